"""Operators that make a tensor."""

from collections.abc import Sequence

from tensortrail.library.context import Unmodelled
from tensortrail.library.devices import as_device, on_host, sent_to
from tensortrail.library.elementwise import dense_like, pointwise
from tensortrail.library.moving import as_dtype, converted
from tensortrail.library.table import Call, is_tensor, op
from tensortrail.values.objects import DType, Many
from tensortrail.values.places import NOWHERE, Device, Reason, Where
from tensortrail.values.ranks import Extent, Run, any_axes
from tensortrail.values.sizes import SIZE_TYPES, Size, is_number, over
from tensortrail.values.tensors import ASSUMED_LAYOUT, NUMPY, UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Sign, Unknown, has_unclear_layout, number
from tensortrail.values.value import Value

_LEGACY = {
    "Tensor": "float32", "FloatTensor": "float32", "DoubleTensor": "float64", "HalfTensor": "float16",
    "LongTensor": "int64", "IntTensor": "int32", "ByteTensor": "uint8", "BoolTensor": "bool",
}  # fmt: skip
_BOUND = Reason.DEFAULT | Reason.BOUND


def _place(call: Call, dtype: Value, device: Value, default: str | None, template: Tensor | None = None) -> None:
    """Settles the device and dtype of what this call makes."""
    if isinstance(device, Unknown):
        call.context.state.note(device, Sign.DEVICE)
    if chosen := as_device(device):
        call.device = sent_to(call.context, call.site, chosen, "makes a tensor on")
    elif template:
        call.device = template.device
    else:
        call.device = call.context.default_device or _made_on_host(call, _kind_of_factory(call))
        if isinstance(dtype, DType) and dtype.source:
            call.context.mark_portable(dtype.source, is_plain_sign=True)
    call.dtype = default if dtype is None else as_dtype(dtype)
    is_borrowed = template or (isinstance(device, Device) and device.cause)
    call.doubts = UNSURE if is_borrowed and (not template or template.doubts & UNSURE) else 0


def _kind_of_factory(call: Call) -> StepKind:
    if call.keywords.get("pin_memory", False) is not False:
        return StepKind.SHARED
    if call.keywords.get("generator") is not None:
        return StepKind.LEGACY  # it must be made beside its generator
    return StepKind.RANDOM if "rand" in call.name else StepKind.FACTORY


def _made_on_host(call: Call, kind: StepKind, reason: Reason = Reason.DEFAULT) -> Device:
    return on_host(call.context, call.site, "makes a tensor on the CPU", kind, reason)


@op("zeros ones empty rand randn", "*size dtype device", method=False)
def filled(call: Call, size: tuple[Value, ...], dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, "float32")
    return call.fresh(call.context.sizes(size))


@op("normal", "mean? std? size dtype device")
def normal(call: Call, mean: Value, std: Value, size: Value, dtype: Value, device: Value) -> Value:
    if size is None:
        return call.fresh(pointwise(call, [mean, std]).shape, doubts=UNCLEAR_LAYOUT)
    call.name = "randn"
    return filled(call, (size,), dtype, device)


@op("full", "size fill_value *_ dtype device", method=False)
def full(call: Call, size: Value, fill: Value, _: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, _dtype_of(fill))
    return call.fresh(call.context.sizes([size]))


@op("randint", "*bounds size dtype device", method=False)
def randint(call: Call, bounds: tuple[Value, ...], size: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, "int64")
    return call.fresh(call.context.sizes(bounds[-1:] if size is None else [size]))


@op("arange", "*bounds start end step dtype device", method=False)
def arange(
    call: Call, bounds: tuple[Value, ...], start: Value, end: Value, step: Value, dtype: Value, device: Value
) -> Value:
    given = [*bounds, *(part for part in (start, end) if part is not None)]
    first, last, stride = (0, *given, step or 1) if len(given) == 1 else (*given, step or 1, 1, 1)[:3]
    are_whole = all(isinstance(part, SIZE_TYPES) for part in (first, last, stride))
    _place(call, dtype, device, "int64" if are_whole else None)
    count: Size = number()
    if type(first) is int and type(last) is int and type(stride) is int and stride:
        count = max(-((first - last) // stride), 0)
    elif are_whole:
        context = call.context
        count = over(context.sums.minus(context.size(last), context.size(first)), context.size(stride))
    return call.fresh([count if count != -1 else number()])


@op("linspace logspace", "start end steps *_ dtype device", method=False)
def linspace(call: Call, _: Value, __: Value, steps: Value, rest: Value, dtype: Value, device: Value) -> Value:
    return vector(call, steps, rest, dtype, device)


@op("randperm hann_window hamming_window blackman_window kaiser_window fft.fftfreq", "n *_ dtype device", method=False)
def vector(call: Call, length: Value, _: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, "int64" if call.name == "randperm" else "float32")
    return call.fresh([call.context.size(length)])


@op("eye", "n m *_ dtype device", method=False)
def eye(call: Call, rows: Value, columns: Value, _: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, "float32")
    return call.fresh([call.context.size(rows), call.context.size(rows if columns is None else columns)])


@op("nn.Transformer.generate_square_subsequent_mask", "sz device dtype", method=False)
def causal_mask(call: Call, size: Value, device: Value, dtype: Value) -> Value:
    return eye(call, size, None, None, dtype, device)


@op("tril_indices triu_indices", "*_ dtype device", method=False)
def triangle_indices(call: Call, _: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, "int64")
    return call.fresh([2, number()])


@op(
    "zeros_like ones_like empty_like full_like rand_like randn_like randint_like",
    "input~ *_ dtype device memory_format",
    method=False,
)
def like(call: Call, x: Tensor, _: Value, dtype: Value, device: Value, memory_format: Value) -> Value:
    doubts = call.doubts
    _place(call, dtype, device, x.dtype, x)
    call.doubts = doubts
    return dense_like(call, x, memory_format)


@op("new_zeros new_ones new_empty", "input~ *size dtype device")
def new_filled(call: Call, x: Tensor, size: tuple[Value, ...], dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, x.dtype, x)
    return call.fresh(call.context.sizes(size))


@op("new_full", "input~ size *_ dtype device")
def new_full(call: Call, x: Tensor, size: Value, _: Value, dtype: Value, device: Value) -> Value:
    return new_filled(call, x, (size,), dtype, device)


@op("new_tensor", "input~ data *_ dtype device")
def new_tensor(call: Call, x: Tensor, data: Value, _: Value, dtype: Value, device: Value) -> Value:
    _place(call, dtype, device, x.dtype, x)
    return _from_data(call, data)


@op("new", "input~ *data")
def new(call: Call, x: Tensor, data: tuple[Value, ...]) -> Value:
    _place(call, None, None, x.dtype, x)
    return _from_sizes_or_data(call, data)


@op("tensor as_tensor asarray scalar_tensor", "data dtype device", method=False)
def tensor(call: Call, data: Value, dtype: Value, device: Value) -> Value:
    source = call.context.tensor(data) if is_tensor(data) else None
    is_array = source is not None and bool(source.doubts & NUMPY)
    _place(
        call,
        dtype,
        device,
        source.dtype if source else _dtype_of(_first_leaf(call, data)),
        None if is_array else source,
    )
    if source and call.name != "tensor":
        if is_array and device is None and not call.context.default_device:
            call.device = _made_on_host(call, StepKind.SHARED)
        shared = converted(call, source, call.dtype, call.device)
        shared.doubts &= ~NUMPY
        return shared
    if device is None and not source and isinstance(data, Unknown) and _may_be_tensor(call, data):
        call.device = NOWHERE  # a tensor stays on its device
    return _from_data(call, data)


@op(" ".join(_LEGACY) + " " + " ".join(f"cuda.{name}" for name in _LEGACY if name != "Tensor"), "*data", method=False)
def legacy(call: Call, data: tuple[Value, ...]) -> Value:
    card, _, name = call.name.rpartition(".")
    _place(call, None, "cuda" if card else None, _LEGACY[name])
    if not card and (call.context.default_device is None or name != "Tensor"):
        may_share = len(data) == 1 and isinstance(data[0], (Tensor, Unknown))
        reason = Reason.DEFAULT if call.name == "Tensor" else _BOUND
        call.device = _made_on_host(call, StepKind.SHARED if may_share else StepKind.LEGACY, reason)
    return _from_sizes_or_data(call, data)


@op("from_numpy", "input~", method=False)
def from_numpy(call: Call, array: Tensor) -> Value:
    shared = call.alias(array, array.axes)
    shared.doubts &= ~NUMPY
    shared.device = on_host(call.context, call.site, "gives a tensor on the CPU", StepKind.SHARED, _BOUND)
    return shared


@op("nn.Parameter nn.Buffer nn.parameter.Parameter nn.parameter.Buffer", "data~", method=False)
def parameter(call: Call, data: Tensor) -> Value:
    made = call.alias(data, data.axes)
    made.is_parameter = True
    call.context.log.memory.lose(data)
    return made


def _may_be_tensor(call: Call, data: Unknown) -> bool:
    """`torch.tensor` is nearly always given Python data, and `as_tensor` is meant for either."""
    is_from_tensors = data.device is not None and data.device.where is not Where.ARGUMENT
    return not data.is_number and (call.name != "tensor" or Sign.POLYMORPHIC in data.evidence or is_from_tensors)


def _from_sizes_or_data(call: Call, data: tuple[Value, ...]) -> Tensor:
    if len(data) == 1 and not (isinstance(data[0], SIZE_TYPES) and is_number(data[0])):
        if type(data[0]) is tuple:  # a `torch.Size` means a shape, and a plain tuple data
            return call.fresh([any_axes(True)])
        made = _from_data(call, data[0], has_axes=True)
        made.storages += getattr(data[0], "storages", ())
        return made
    return call.fresh(call.context.sizes(data or [0]))


def _from_data(call: Call, data: Value, has_axes: bool = False) -> Tensor:
    if is_tensor(data):
        return dense_like(call, call.context.tensor(data))
    shape = data_shape(call, data)
    if shape and isinstance(shape[0], Run):
        return call.fresh([any_axes(has_axes)], doubts=UNCLEAR_LAYOUT if has_unclear_layout(data) else ASSUMED_LAYOUT)
    return call.fresh(shape)


def data_shape(call: Call, data: Value, depth: int = 0) -> Sequence[Extent]:
    if depth > 8:
        raise Unmodelled
    items = call.context.state.items(data)
    if items is None:
        if isinstance(data, float) or (isinstance(data, SIZE_TYPES) and is_number(data)):
            return []
        return data.shape if isinstance(data, Tensor) and data.doubts & NUMPY else [any_axes()]
    if not items:
        return [0]
    length = number() if any(isinstance(item, (Many, Run)) for item in items) else len(items)
    first = items[0].element if isinstance(items[0], Many) else items[0]
    return [length, *([] if isinstance(first, Run) else data_shape(call, first, depth + 1))]


def _first_leaf(call: Call, data: Value) -> Value:
    """Stands for the dtype of nested lists, if all their entries are alike."""
    for _ in range(8):
        items = call.context.state.items(data)
        if not items or len({type(item) for item in items}) > 1:
            break
        data = items[0]
    return data


def _dtype_of(scalar: Value) -> str | None:
    return {bool: "bool", int: "int64", float: "float32"}.get(type(scalar))
