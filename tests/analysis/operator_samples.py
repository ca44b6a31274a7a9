"""Uses of every entry of the operator table. `OP` is its name; `x` is (2, 4, 6, 8), `v` (4, 6, 8) and `m` (4, 6).

`x`, `v` and `m` come in each layout. `y` is a contiguous `x`, and `ids` and `mask` have its shape.
"""

_UNARY = (
    "neg negative abs absolute sign sgn ceil floor round trunc frac square relu nan_to_num exp exp2 expm1 log log2 log10 "
    "log1p sqrt rsqrt reciprocal sin cos tan asin acos atan arcsin arccos arctan sinh cosh tanh asinh acosh atanh sigmoid "
    "logit erf erfc erfinv lgamma digamma sinc deg2rad rad2deg isnan isinf isfinite isneginf isposinf signbit logical_not "
    "fliplr flipud tril triu ravel adjoint conj detach clone"
)
_BINARY = (
    "add sub subtract mul multiply pow remainder fmod floor_divide maximum minimum fmax fmin div divide true_divide atan2 "
    "arctan2 hypot copysign xlogy logaddexp eq ne lt le gt ge greater less greater_equal less_equal not_equal logical_and "
    "logical_or logical_xor isclose"
)
_WINDOW = "F.OP({0}, 2)|F.OP({0}, 3, 2, 1)"
_SAMPLES = {
    _UNARY: "x.OP()|torch.OP(v)",
    _BINARY: "x.OP(y)|torch.OP(y, x)|x.OP(y[0, 0])|y[:, :1].OP(x)",
    "pos": "+x",
    "invert": "~(x > 0)",
    "bitwise_not": "(x > 0).OP()",
    "mod": "x % 2",
    "floordiv": "x // y",
    "truediv": "2 / x",
    "and_": "(x > 0) & mask",
    "or_": "bitwise_or(x > 0, mask)",
    "xor": "(x > 0) ^ mask",
    "lshift": "x.long() << 1",
    "rshift": "x.long() >> 1",
    "bitwise_and bitwise_or bitwise_xor": "(x > 0).OP(mask)",
    "gelu silu mish elu selu celu leaky_relu softplus softsign hardswish hardsigmoid tanhshrink softshrink hardshrink "
    "relu6 hardtanh normalize logsigmoid gumbel_softmax": "F.OP(x)",
    "threshold": "F.OP(x, 0.5, 0)",
    "special.expit special.erf": "torch.OP(x)",
    "dropout alpha_dropout dropout2d": "F.OP(x, 0.5, True)|F.OP(x, 0.5, False)",
    "dropout1d": "F.OP(v)",
    "dropout3d": "F.OP(x[None])",
    "clamp clip": "x.OP(0, 1)|x.OP(min=y)",
    "clamp_min clamp_max": "x.OP(0.5)",
    "lerp": "x.OP(y, 0.5)",
    "addcmul addcdiv": "x.OP(y, y)",
    "polar complex": "torch.OP(x, y)",
    "where": "torch.OP(mask, x, y)|torch.OP(x > 0, y, 0)|x.OP(mask, y)|x.OP(x > 0, y)",
    "masked_fill": "x.OP(mask, 0)|x.OP(x > 0, 0)",
    "flip": "x.OP(1)",
    "data T mT mH": "m.OP",
    "t": "m.OP()",
    "requires_grad share_memory uniform zero bernoulli exponential random log_normal cauchy": "x.clone().OP_()",
    "normal": "x.clone().OP_()|torch.OP(x, y)|torch.OP(0, 1, (2, 3))",
    "fill geometric": "x.clone().OP_(0.5)",
    "fill_diagonal": "m.clone().OP_(0)",
    "copy": "x.clone().OP_(y)",
    "as_subclass": "x.OP(torch.Tensor)",
    "identity": "nn.Identity()(x)",
    "autograd.Variable nn.Parameter nn.Buffer nn.parameter.Parameter nn.parameter.Buffer": "torch.OP(x)",
    "broadcast_tensors": "torch.OP(x[:, :, :1], y)",
    # Views
    "view": "x.OP(2, 2, 2, 6, 8)|x.OP(2, 4, 3, 2, 1, 8)|x.OP(torch.int32)",
    "view_as": "x.OP(y)",
    "reshape": "x.OP(-1)|x.OP(8, 48)|x.OP(2, 4, 48)|x.OP(2, 24, 8)|torch.OP(x, (2, 2, 2, -1))",
    "reshape_as": "x.OP(y.flatten(2))",
    "flatten": "x.OP()|x.OP(1)|x.OP(2)|x.OP(0, 1)|x.OP(-3, -2)",
    "unflatten": "x.OP(1, (2, 2))|x.OP(-1, (-1, 4))",
    "unsqueeze": "x.OP(0)|x.OP(2)|x.OP(-1)|x.OP(-2)",
    "squeeze": "x[:, :1].OP(1)|x[:1, :, :1].OP()|x.OP(1)",
    "atleast_1d atleast_2d": "torch.OP(m[0])",
    "contiguous": "x.OP()|x.OP(memory_format=torch.channels_last)",
    "expand broadcast_to": "x[:, :, :1].OP((2, 4, 5, 8))|x.OP((3, 2, 4, 6, 8))",
    "expand_as": "x[:1].OP(y)|v.OP(y)",
    "view_as_real": "torch.OP(torch.complex(x, x))",
    "view_as_complex": "torch.OP(y.view(2, 4, 6, 4, 2).transpose(1, 2))",
    "unfold": "x.OP(2, 2, 2)|x.OP(3, 3, 1)|x.OP(2, 3, 2).OP(3, 3, 2)|x.OP(1, 4, 1)",
    "permute": "x.OP(0, 2, 3, 1)|torch.OP(x, (3, 0, -2, 1))",
    "transpose swapaxes swapdims": "x.OP(1, 2)|x.OP(-1, 0)",
    "movedim moveaxis": "x.OP(1, -1)|x.OP((0, 1), (3, 0))",
    "narrow": "x.OP(2, 1, 3)|x.OP(1, 0, 1)",
    "select": "x.OP(1, 0)|x.OP(-1, 2)",
    "unbind": "x.OP()|x.OP(2)",
    "split": "x.OP(3, 1)|x.OP([2, 6], dim=-1)",
    "split_with_sizes": "x.OP([1, 3], 1)",
    "chunk": "x.OP(2, -1)|x.OP(4, 2)",
    "tensor_split": "x.OP(3, 1)|x.OP([1, 4], 2)",
    "getitem": "x[0]|x[:, 1]|x[:, :, 1:4]|x[..., ::2]|x[..., ::3]|x[:, None, 1:]|x[..., -1, None]|x[:, -1:]|x[1:, :, 0, 2:]|"
    "x[row]|x[:, row]|x[..., row]|x[:, row, row]|x[row, :, row]|x[:, [0, 2]]|x[mask]|x[mask[:, :, 0, 0]]|x[:, ids[0, 0] * 0]|"
    "x[0, :, row]|x[:, 0, row]",
    "setitem": "assigned(x.clone())",
    # Along an axis
    "sum nansum mean nanmean amax amin logsumexp": "x.OP(1)|x.OP((0, -1), keepdim=True)",
    "prod argmax argmin all any max min median": "x.OP()|x.OP(2)|x.OP(dim=-1, keepdim=True)",
    "count_nonzero std var": "x.OP()|x.OP(1)",
    "std_mean var_mean": "torch.OP(x, 1)",
    "norm": "x.OP(2, 1)|x.OP(dim=-1, keepdim=True)",
    "linalg.norm linalg.vector_norm": "torch.OP(x, dim=1)",
    "topk": "x.OP(2)|x.OP(3, 1)",
    "sort argsort cummax cummin cumsum cumprod logcumsumexp softmax log_softmax": "x.OP(1)|x.OP(-1)",
    "softmin glu": "F.OP(x, 1)",
    "special.softmax special.log_softmax": "torch.OP(x, 1)",
    "gather": "x.OP(1, ids)|y.OP(1, x.long())",
    "take": "x.OP(ids)",
    "take_along_dim": "x.OP(ids, 1)",
    "index_select": "x.OP(1, row)",
    "masked_select": "x.OP(mask)",
    "bincount": "row.OP()",
    "scatter scatter_add": "x.OP(1, ids, y)",
    "scatter_reduce": "x.OP(1, ids, y, 'sum')",
    "index_add index_copy": "x.OP(0, row, y)",
    "masked_scatter": "x.OP(mask, y)",
    "index_fill": "x.OP(1, row, 0)",
    "nonzero argwhere": "x.OP()",
    "bucketize": "torch.OP(x, y[0, 0, 0])",
    "searchsorted": "torch.OP(y[0, 0, 0], x)",
    "one_hot": "F.OP(x.long(), 3)",
    "embedding": "F.OP(x.long(), m)|nn.Embedding(3, 5)(ids)",
    "multinomial": "m.OP(2)",
    "equal allclose": "x.OP(y)",
    # Joining
    "cat concat concatenate": "torch.OP([x, x], 1)|torch.OP((x, y))|torch.OP([v, v], dim=-1)",
    "stack": "torch.OP([x, x], 1)|torch.OP([v, v])|torch.OP([v, v], -1)|torch.OP([m, m], 1)",
    "hstack vstack row_stack dstack column_stack nn.utils.rnn.pad_sequence": "torch.OP([x, x])",
    "block_diag": "torch.OP(m, m)",
    "cartesian_prod": "torch.OP(m[0], m[1])",
    "repeat tile": "x.OP(1, 2, 1, 3)|m.OP(2, 1, 1)",
    "repeat_interleave": "x.OP(2, 1)|x.OP(2)",
    "roll": "x.OP(1, 2)|x.OP((1, 1), (1, 2))|x.OP(3)",
    "meshgrid": "torch.OP(m[0], m[:, 0], indexing='ij')|torch.OP([m[0], m[:, 0], row.float()], indexing='xy')",
    "pad": "F.OP(x, (1, 2))|F.OP(x, (0, 0, 1, 1))|F.OP(x, (0, 0))|F.OP(x, (1, 1, 1, 1), 'reflect')|F.OP(v, (0, -1))|nn.ZeroPad2d(1)(x)",
    # Products
    "matmul": "x @ y.mT|x @ y[0, 0, 0]|x @ y[0, 0].T|m @ x|m[0] @ x|v @ x.mT",
    "mm": "m.OP(m.T)",
    "bmm": "v.OP(v.mT)",
    "addmm": "torch.OP(m[0, :4], m, m.T)",
    "baddbmm": "v.OP(v, torch.rand(4, 8, 8))",
    "mv": "m.OP(m[0])",
    "dot outer ger": "m[0].OP(m[1])",
    "linear": "F.OP(x, y[0, 0])|nn.Linear(8, 3)(x)|nn.Linear(6, 3)(m)",
    "bilinear": "nn.Bilinear(8, 8, 3)(x, y)",
    "scaled_dot_product_attention": "F.OP(x, y, y)|F.OP(y, x, x, dropout_p=0.1)",
    "einsum": "torch.OP('bchw,bcvw->bchv', x, y)|torch.OP('bchw,bcvw->bhvc', x, y)|torch.OP('bchw,ch->bw', x, m)|"
    "torch.OP('bchw,kh->kbcw', x, m)|torch.OP('bchw,kh->bkwc', x, m)|torch.OP('bchw->bhwc', x)|torch.OP('bchw->wb', x)|"
    "torch.OP('...hw,...vw->...hv', x, y)|torch.OP('ij,kl->ikjl', m, m)|torch.OP('ij,kj', [m, m])",
    # Images
    "conv1d conv_transpose1d": "F.OP(v, torch.rand(6, 6, 3))",
    "conv2d conv_transpose2d": "F.OP(x, torch.rand(4, 4, 3, 3), padding=1)|F.OP(y, x.transpose(0, 1)[:, :1].expand(4, 4, 6, 8).contiguous())",
    "conv3d conv_transpose3d": "F.OP(x[:, :, None], torch.rand(4, 4, 1, 3, 3))",
    "max_pool1d avg_pool1d": _WINDOW.format("v"),
    "max_pool2d avg_pool2d": _WINDOW.format("x") + "|F.OP(v, 2)",
    "max_pool3d avg_pool3d": _WINDOW.format("x[None]"),
    "adaptive_avg_pool1d adaptive_max_pool1d": "F.OP(v, 2)",
    "adaptive_avg_pool2d adaptive_max_pool2d": "F.OP(x, 2)|F.OP(x, 1)|F.OP(x, (3, 1))",
    "adaptive_avg_pool3d adaptive_max_pool3d": "F.OP(x[None], 2)",
    "batch_norm": "nn.BatchNorm2d(4)(x)|nn.BatchNorm2d(4).eval()(x)|nn.BatchNorm1d(6)(v)|nn.BatchNorm1d(6)(m)",
    "group_norm": "F.OP(x, 2)|F.OP(v, 2)",
    "instance_norm": "F.OP(x)",
    "local_response_norm": "F.OP(x, 2)",
    "prelu": "nn.PReLU()(x)",
    "layer_norm rms_norm": "F.OP(x, (8,))",
    "interpolate upsample": "F.OP(x, (3, 5))|F.OP(x, scale_factor=2, mode='bilinear')|F.OP(v, 5)",
    "pixel_shuffle pixel_unshuffle": "F.OP(x, 2)",
    "grid_sample": "F.OP(x, y[..., :2])",
    "im2col": "F.unfold(x, 2)|nn.Unfold(3, padding=1, stride=2)(x)",
    "cross_entropy nll_loss": "F.OP(x, ids[:, 0])|F.OP(x, ids[:, 0], reduction='none')",
    "binary_cross_entropy binary_cross_entropy_with_logits mse_loss l1_loss smooth_l1_loss huber_loss kl_div": "F.OP(x, y)|F.OP(x, y, reduction='none')",
    # Sequences
    "layer.rnn": "nn.GRU(8, 3, batch_first=True)(v)|nn.RNN(8, 3, 2, bidirectional=True)(v)|nn.GRU(6, 3)(m)",
    "layer.lstm": "nn.LSTM(8, 3, batch_first=True, bidirectional=True)(v)|nn.LSTM(8, 3, proj_size=2)(v)",
    "layer.rnn_cell": "nn.GRUCell(6, 3)(m)|nn.RNNCell(6, 3)(m)",
    "layer.lstm_cell": "nn.LSTMCell(6, 3)(m)",
    "layer.attention": "nn.MultiheadAttention(8, 2)(v, v, v)[0]|nn.MultiheadAttention(8, 2, batch_first=True)(v, v, v)[0]",
    "layer.transformer": "nn.TransformerEncoderLayer(8, 2, 4, batch_first=True)(v)|nn.TransformerDecoderLayer(8, 2, 4, norm_first=True)(v, v)",
    "nn.utils.rnn.pack_padded_sequence nn.utils.rnn.pad_packed_sequence": "nn.utils.rnn.pad_packed_sequence("
    "nn.utils.rnn.pack_padded_sequence(v, [6, 4, 3, 2], True), batch_first=True)",
    "nn.utils.rnn.pack_sequence": "nn.utils.rnn.pad_packed_sequence(torch.OP([m, m]), batch_first=True)",
    # Making and moving
    "zeros ones empty rand randn": "torch.OP(2, 3)|torch.OP(x.shape, dtype=torch.half)|torch.OP(size=(3,))",
    "full": "torch.OP((2, 3), 1)|torch.OP([], 0.5)",
    "randint": "torch.OP(3, (2, 5))|torch.OP(1, 3, size=(2,))",
    "arange": "torch.OP(5)|torch.OP(1, 8, 2)|torch.OP(0, 1, 0.25)|torch.OP(end=3)",
    "linspace logspace": "torch.OP(0, 1, 5)",
    "randperm hann_window hamming_window blackman_window kaiser_window fft.fftfreq eye nn.Transformer.generate_square_subsequent_mask": "torch.OP(5)",
    "tril_indices triu_indices": "torch.OP(3, 3)",
    "zeros_like ones_like empty_like rand_like randn_like": "torch.OP(x)|torch.OP(x, dtype=torch.half, memory_format=torch.contiguous_format)",
    "full_like randint_like": "torch.OP(x, 2)",
    "new_zeros new_ones new_empty": "x.OP(2, 3)|x.OP((2,))",
    "new_full": "x.OP((2, 3), 1)",
    "new_tensor new": "x.OP([[1, 2]])",
    "tensor as_tensor asarray": "torch.OP([[1, 2], [3, 4]])|torch.OP(0.5)|torch.OP(x)|torch.OP(x.numpy())",
    "scalar_tensor": "torch.OP(0.5)",
    "Tensor FloatTensor DoubleTensor HalfTensor LongTensor IntTensor ByteTensor BoolTensor": "torch.OP(2, 3)|torch.OP([1, 0])",
    "from_numpy numpy": "torch.from_numpy(x.numpy())",
    "to": "x.OP('cpu')|x.OP(torch.half)|x.OP(y)|x.OP(dtype=torch.float32)|x.OP(memory_format=torch.channels_last)|"
    "x.OP(memory_format=torch.contiguous_format)|x.OP('cpu', copy=True)",
    "cpu float double half bfloat16 long int short byte bool": "x.OP()",
    "type_as": "x.OP(y)|x.OP(ids)",
    "type": "x.OP(torch.half)",
    "size": "x.OP()|x.OP(1)|x.OP(-1)",
    "shape ndim": "x.OP",
    "dim ndimension numel nelement": "x.OP()",
    "is_contiguous": "y.OP()",
    "is_cuda is_cpu is_mps": "x.OP",
    "grad": "gradient(x.clone())",
    # einops and NumPy
    "einops.rearrange": "einops.rearrange(x, 'b c h w -> b (h w) c')|einops.rearrange(x, 'b (g c) h w -> b g h w c', g=2)|"
    "einops.rearrange(x, '... h w -> w ... h 1')|einops.rearrange(x, 'b ... -> b (...)')",
    "einops.repeat": "einops.repeat(m, 'h w -> h k w', k=3)|einops.repeat(m, 'h w -> (k h) w', k=3)",
    "einops.reduce": "einops.reduce(x, 'b c h w -> b c', 'mean')|einops.reduce(x, 'b c (h 2) w -> b c h w', 'max')|einops.reduce(x, 'b c h w -> w b', 'sum')",
    "einops.einsum": "einops.einsum(x, y, 'b c h w, b c v w -> b h v c')",
    "numpy.zeros numpy.ones numpy.empty": "np.OP((2, 3))|np.OP((2, 3), order='F')",
    "numpy.arange numpy.random.permutation": "np.OP(6)",
    "numpy.frombuffer": "np.OP(bytes(16))",
    "numpy.fromfile": "np.OP(np.__file__, 'uint8')",
    "numpy.memmap": "np.OP(np.__file__, 'uint8', 'r')|np.OP(np.__file__, 'uint8', 'r', shape=(2, 3), order='F')",
    "numpy.full": "np.OP((2, 3), 1)",
    "numpy.random.rand numpy.random.randn": "np.OP(2, 3)",
    "numpy.array numpy.asarray numpy.copy numpy.ascontiguousarray numpy.asfortranarray numpy.transpose numpy.squeeze": "np.OP(x.numpy())",
    "numpy.astype": "x.numpy().astype('float64')|x.numpy().copy().astype('float64')",
    "numpy.T": "x.numpy().T",
    "numpy.swapaxes numpy.moveaxis": "np.OP(x.numpy(), 1, 3)",
    "numpy.expand_dims": "np.OP(x.numpy(), axis=1)",
    "numpy.reshape": "x.numpy().reshape(2, 4, -1)|x.numpy().transpose(0, 2, 3, 1).reshape(-1, 4)",
    "numpy.stack numpy.concatenate": "np.OP([x.numpy(), x.numpy()], axis=1)",
}
# Nothing is claimed of their sizes or strides, and the test holds them to that.
_CLAIM_NOTHING = {
    "unique unique_consecutive diff diag_embed diagonal histc item tolist element_size data_ptr storage_offset "
    "is_floating_point is_complex stride get_device": "x[:1, :1, :1, :1].OP()",
    "diag trace inverse det": "torch.eye(3).OP()",
    "quantile": "x.OP(0.5)",
    "as_strided": "y.OP((2, 2), (1, 2))",
    "real imag": "torch.complex(x, y).OP",
    "resize": "x.clone().OP_(3)",
    "resize_as": "x.clone().OP_(m)",
    "fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.fftshift fft.ifftshift rot90": "torch.OP(x)",
    "linalg.inv linalg.det linalg.pinv linalg.cholesky linalg.svd linalg.eigh linalg.qr": "torch.OP(torch.eye(3))",
    "cross kron linalg.cross linalg.solve cdist tensordot cosine_similarity pairwise_distance": "torch.OP(torch.eye(3), torch.eye(3))",
    "linalg.solve_triangular": "torch.OP(torch.eye(3), torch.eye(3), upper=True)",
    "fold": "F.OP(v[:, :4], (3, 5), 2)",
    "affine_grid": "F.OP(x[:, :2, :3, 0], [2, 1, 3, 3])",
    "stft": "torch.OP(m, 4, return_complex=True)",
    "istft": "torch.OP(torch.complex(v[:, :3], v[:, :3]), 4)",
    "device dtype": "x.OP",
    "backward": "torch.ones(1, requires_grad=True).OP()",
}
# Their sizes depend on the data, or their rank is not followed.
SIZES_UNKNOWN = set(
    "take_along_dim hstack vstack row_stack dstack column_stack nn.utils.rnn.pad_sequence block_diag cartesian_prod "
    "equal allclose logsigmoid gumbel_softmax".split()
)
# These need an accelerator; `test_real_cuda.py` compares them.
NEED_A_CARD = {"cuda", "xpu", "npu", "pin_memory"} | {
    f"cuda.{kind}Tensor" for kind in ("Float", "Double", "Half", "Long", "Int", "Byte", "Bool")
}
HELPERS = """
def assigned(tensor):
    tensor[:, 0] = 1
    return tensor
def gradient(leaf):
    leaf.requires_grad_().sum().backward()
    return leaf.grad
def bitwise_or(a, b):
    return a | b
"""


def _by_name(table):
    return {
        name: [use.replace("OP", name.removeprefix("numpy.")) for use in uses.split("|")]
        for names, uses in table.items()
        for name in names.split()
    }


SAMPLES = _by_name(_SAMPLES)
CLAIM_NOTHING = _by_name(_CLAIM_NOTHING)
