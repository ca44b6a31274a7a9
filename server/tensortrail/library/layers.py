"""The layers of `torch.nn`. Each names its constructor's parameters, and the operator that gets them by name."""

from dataclasses import dataclass
from functools import cached_property

from tensortrail.library import placement
from tensortrail.library.context import Context
from tensortrail.library.devices import as_device, sent_to
from tensortrail.library.events import Softmax
from tensortrail.library.table import OPS, TAKE_INPLACE, Parameter, apply, bind, parse_signature
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import row_major
from tensortrail.values.memory import Foreign
from tensortrail.values.objects import Arguments, DictValue, Instance, Many, Owned
from tensortrail.values.ranks import Extent, any_axes
from tensortrail.values.sizes import over
from tensortrail.values.stores import Store
from tensortrail.values.tensors import ASSUMED_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, number
from tensortrail.values.value import Value

_BUILT_AT = "__init__"
_OPTIONS = ("options",)


@dataclass
class Layer:
    op: str
    signature: str = ""
    weight: str | None = None  # the parameters that give its shape; "" if we do not follow that

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return parse_signature(self.signature)


_CONVOLUTION = "in_channels out_channels kernel_size stride=1 padding=0"
_RECURRENT = "input_size hidden_size num_layers=1 {}bias batch_first=False dropout bidirectional=False proj_size=0"
_ACTIVATIONS = {
    "Sigmoid": "sigmoid", "Tanh": "tanh", "GELU": "gelu", "Softplus": "softplus", "Softsign": "softsign",
    "Tanhshrink": "tanhshrink", "Softshrink": "softshrink", "Hardshrink": "hardshrink", "LogSigmoid": "logsigmoid",
    "Identity": "identity", "ReLU": "relu", "ReLU6": "relu6", "SiLU": "silu", "Mish": "mish", "SELU": "selu",
    "Hardswish": "hardswish", "Hardsigmoid": "hardsigmoid", "Hardtanh": "hardtanh", "Threshold": "threshold",
    "ELU": "elu", "CELU": "celu", "LeakyReLU": "leaky_relu", "LocalResponseNorm": "local_response_norm",
}  # fmt: skip
_LOSSES = {"MSELoss": "mse_loss", "L1Loss": "l1_loss", "SmoothL1Loss": "smooth_l1_loss", "KLDivLoss": "kl_div"}
LAYERS: dict[str, Layer] = {
    **{name: Layer(op) for name, op in _ACTIVATIONS.items()},
    **{name: Layer(op, "size_average reduce reduction='mean'") for name, op in _LOSSES.items()},
    "HuberLoss": Layer("huber_loss", "reduction='mean'"),
    "CrossEntropyLoss": Layer("cross_entropy", "weight size_average ignore_index reduce reduction='mean'"),
    "NLLLoss": Layer("nll_loss", "weight size_average ignore_index reduce reduction='mean'"),
    "BCELoss": Layer("binary_cross_entropy", "weight size_average reduce reduction='mean'"),
    "BCEWithLogitsLoss": Layer(
        "binary_cross_entropy_with_logits", "weight size_average reduce reduction='mean' pos_weight"
    ),
    "Linear": Layer("linear", "in_features out_features", "out_features in_features"),
    "LazyLinear": Layer("linear", "out_features", "out_features in_features"),
    "Bilinear": Layer("bilinear", "in1_features in2_features out_features", "out_features in1_features in2_features"),
    "Embedding": Layer("embedding", "num_embeddings embedding_dim", "num_embeddings embedding_dim"),
    "LayerNorm": Layer("layer_norm", "normalized_shape eps elementwise_affine=True", ""),
    "RMSNorm": Layer("rms_norm", "normalized_shape eps elementwise_affine=True", ""),
    "GroupNorm": Layer("group_norm", "num_groups num_channels eps affine=True", "num_channels"),
    "SyncBatchNorm": Layer("batch_norm", "num_features", "num_features"),
    "PReLU": Layer("prelu", "num_parameters=1", "num_parameters"),
    "Softmax": Layer("softmax", "dim"),
    "LogSoftmax": Layer("log_softmax", "dim"),
    "Softmin": Layer("softmin", "dim"),
    "GLU": Layer("glu", "dim=-1"),
    "Dropout": Layer("dropout", "p=0.5"),
    "AlphaDropout": Layer("alpha_dropout", "p=0.5"),
    "Flatten": Layer("flatten", "start_dim=1 end_dim=-1"),
    "Unflatten": Layer("unflatten", "dim unflattened_size"),
    "Upsample": Layer("interpolate", "size scale_factor"),
    "UpsamplingNearest2d": Layer("interpolate", "size scale_factor"),
    "UpsamplingBilinear2d": Layer("interpolate", "size scale_factor"),
    "PixelShuffle": Layer("pixel_shuffle", "upscale_factor"),
    "PixelUnshuffle": Layer("pixel_unshuffle", "downscale_factor"),
    "Unfold": Layer("im2col", "kernel_size dilation=1 padding=0 stride=1"),
    "CosineSimilarity": Layer("cosine_similarity"),
    "RNN": Layer("layer.rnn", _RECURRENT.format("nonlinearity "), ""),
    "GRU": Layer("layer.rnn", _RECURRENT.format(""), ""),
    "LSTM": Layer("layer.lstm", _RECURRENT.format(""), ""),
    "RNNCell": Layer("layer.rnn_cell", "input_size hidden_size", ""),
    "GRUCell": Layer("layer.rnn_cell", "input_size hidden_size", ""),
    "LSTMCell": Layer("layer.lstm_cell", "input_size hidden_size", ""),
    "MultiheadAttention": Layer(
        "layer.attention", "embed_dim num_heads dropout bias add_bias_kv add_zero_attn kdim vdim batch_first=False", ""
    ),
    "TransformerEncoderLayer": Layer("layer.transformer", "", ""),
    "TransformerDecoderLayer": Layer("layer.transformer", "", ""),
    "TransformerEncoder": Layer("layer.transformer", "", ""),
    "TransformerDecoder": Layer("layer.transformer", "", ""),
}
for _n in "123":
    LAYERS |= {
        f"Conv{_n}d": Layer(
            f"conv{_n}d", f"{_CONVOLUTION} dilation=1 groups=1", "out_channels in_channels/ kernel_size"
        ),
        f"ConvTranspose{_n}d": Layer(
            f"conv_transpose{_n}d", f"{_CONVOLUTION} output_padding=0 groups=1", "in_channels out_channels/ kernel_size"
        ),
        f"BatchNorm{_n}d": Layer("batch_norm", "num_features", "num_features"),
        f"InstanceNorm{_n}d": Layer("instance_norm", "num_features eps momentum affine=False", "num_features"),
        f"MaxPool{_n}d": Layer(
            f"max_pool{_n}d", "kernel_size stride padding=0 dilation=1 return_indices=False ceil_mode=False"
        ),
        f"AvgPool{_n}d": Layer(f"avg_pool{_n}d", "kernel_size stride padding=0 ceil_mode=False"),
        f"AdaptiveAvgPool{_n}d": Layer(f"adaptive_avg_pool{_n}d", "output_size"),
        f"AdaptiveMaxPool{_n}d": Layer(f"adaptive_max_pool{_n}d", "output_size return_indices=False"),
        f"Dropout{_n}d": Layer(f"dropout{_n}d", "p=0.5"),
        f"ZeroPad{_n}d": Layer("pad", "padding"),
        f"ConstantPad{_n}d": Layer("pad", "padding"),
        f"ReflectionPad{_n}d": Layer("pad", "padding mode='reflect'"),
        f"ReplicationPad{_n}d": Layer("pad", "padding mode='replicate'"),
    }
LAYERS |= {
    "Rearrange": Layer("einops.rearrange", "pattern"),
    "Reduce": Layer("einops.reduce", "pattern reduction"),
}


def layer_named(name: str) -> Layer | None:
    return LAYERS.get(name.rpartition(".")[2]) if name.startswith(("torch.nn.", "einops.layers.torch.")) else None


def initialise(context: Context, site: Site, module: Instance, layer: Layer, arguments: Arguments) -> None:
    attributes = module.attributes
    for parameter, value in zip(layer.parameters, bind(layer.parameters, arguments), strict=True):
        if isinstance(value, Tensor):
            value = Owned(value, context.now())
        elif parameter.name in ("kernel_size", "stride", "padding", "dilation") and layer.op.startswith("conv"):
            value = (value,) * int(layer.op[-2]) if type(value) is int else value
        attributes[parameter.name] = value
    module.sites[_BUILT_AT] = site
    if layer.op in TAKE_INPLACE:
        last = arguments.positional[-1] if len(arguments.positional) > len(layer.parameters) else False
        unnamed = Unknown() if arguments.is_open else last if type(last) not in (int, float) else False
        attributes["inplace"] = arguments.keywords.get("inplace", unnamed)
    if layer.op.startswith("einops."):
        attributes[_OPTIONS] = options = DictValue(Store())
        options.store.update(arguments.keywords)
    if "softm" in layer.op and attributes["dim"] is None:
        context.emit(Softmax(site, layer.op, None, None))
    device = arguments.keywords.get("device", Unknown() if arguments.is_open and context.caller is None else None)
    if chosen := as_device(context.state.narrow(device)):
        placement.move(context, module, sent_to(context, site, chosen, "builds it on"))


def weight_of(context: Context, module: Instance, layer: Layer, name: str = "weight") -> Owned:
    """Made on first use, since most weights are never looked at."""
    shape: list[Extent] = []
    for part in (layer.weight or "").split():
        value = module.attributes.get(part.rstrip("/"))
        if part == "kernel_size":
            sizes = (
                (value,) * int(layer.op[-2]) if getattr(value, "is_number", False) else context.state.items(value) or ()
            )
            is_known = len(sizes) == int(layer.op[-2]) and Many not in map(type, sizes)
            shape += map(context.size, sizes) if is_known else [number() for _ in range(int(layer.op[-2]))]
        elif part.endswith("/"):
            shape.append(over(context.size(value), context.size(module.attributes.get("groups", 1))))
        else:
            shape.append(context.size(value))
    if name == "bias":
        shape = [number()] if "transpose" in layer.op else shape[:1]
    tensor = Tensor(
        row_major(shape or [any_axes(True)]),
        ASSUMED_LAYOUT,
        placement.WITH_ITS_MODULE,
        (Foreign(within=module),),
        "float32",
    )
    owned = module.attributes[name] = Owned(tensor, 0)
    return owned


def forward(context: Context, site: Site, module: Instance, layer: Layer, arguments: Arguments) -> Value:
    row, attributes = OPS[layer.op], module.attributes
    options = attributes.get(_OPTIONS)
    keywords = {str(name): value for name, value in options.store.items()} if isinstance(options, DictValue) else {}
    has_weight = attributes.get("affine", True) is True and attributes.get("elementwise_affine", True) is True
    if layer.weight is not None and has_weight and "weight" not in attributes:
        weight_of(context, module, layer)
    for name in (*row.names[1:], "inplace"):
        if name in attributes and name != "bias":
            value = attributes[name]
            keywords[name] = placement.read(context, module, value) if isinstance(value, Owned) else value
    given = Arguments(
        arguments.positional, keywords | arguments.keywords, arguments.is_open and not arguments.positional
    )
    in_place = attributes.get("inplace") is True
    return apply(context, site, row, given, "layer", in_place, module.sites.get(_BUILT_AT))
