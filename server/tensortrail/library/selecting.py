"""Operators that pick or place elements by index. Their kernels want every tensor on one device."""

from tensortrail.library.elementwise import broadcast, pointwise
from tensortrail.library.reductions import with_size
from tensortrail.library.table import Call, op
from tensortrail.values.objects import Many
from tensortrail.values.ranks import amount, any_axes
from tensortrail.values.sizes import product
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import located, number
from tensortrail.values.value import Value


@op("gather", "input! dim index!")
def gather(call: Call, x: Tensor, _: Value, index: Tensor) -> Value:
    if index.rank is None and x.rank is not None:
        index = call.context.with_rank(index, x.rank)
    return call.fresh(index.shape)


@op("take", "input! index!")
def take(call: Call, _: Tensor, index: Tensor) -> Value:
    return call.fresh(index.shape)


@op("take_along_dim", "input! indices!")
def take_along_dim(call: Call, x: Tensor, _: Tensor) -> Value:
    return call.fresh([any_axes(True)])


@op("index_select", "input! dim index!")
def index_select(call: Call, x: Tensor, dim: Value, index: Tensor) -> Value:
    return call.fresh(with_size(call, x, dim, product(map(amount, index.shape))))


@op("masked_select", "input! mask!")
@op("bincount", "input! weights?")
def unknown_vector(call: Call, *_: Value) -> Value:
    return call.fresh([number()], None)


@op("scatter scatter_add scatter_reduce", "input! dim index! src?")
@op("index_add index_copy", "input! dim index! source!")
def scatter(call: Call, x: Tensor, *_: Value) -> Value:
    return call.fresh(x.shape, doubts=0 if x.is_plain else UNCLEAR_LAYOUT)


@op("masked_scatter", "input! mask! source!")
def masked_scatter(call: Call, x: Tensor, mask: Tensor, _: Tensor) -> Value:
    return call.fresh(broadcast(call, [x, mask])[0], doubts=0 if x.is_plain else UNCLEAR_LAYOUT)


@op("index_fill", "input! dim index!")
def index_fill(call: Call, x: Tensor, *_: Value) -> Value:
    return pointwise(call, [x])


@op("nonzero argwhere", "input! as_tuple=False")
def nonzero(call: Call, x: Tensor, as_tuple: Value) -> Value:
    if as_tuple is False:
        return call.fresh([number(), number() if x.rank is None else x.rank], "int64", UNCLEAR_LAYOUT)
    indices = call.fresh([number()], "int64", UNCLEAR_LAYOUT)
    return (Many(indices),) if x.rank is None else (indices,) * max(x.rank, 1)


@op("bucketize", "input! boundaries!", method=False)
def bucketize(call: Call, x: Tensor, _: Tensor) -> Value:
    return call.fresh(x.shape, "int64")


@op("searchsorted", "sorted_sequence! input?", method=False)
def searchsorted(call: Call, _: Tensor, x: Value) -> Value:
    return call.fresh(x.shape if isinstance(x, Tensor) else [any_axes()], "int64")


@op("one_hot", "input! num_classes=-1", method=False)
def one_hot(call: Call, x: Tensor, classes: Value) -> Value:
    return call.fresh([*x.shape, number() if classes == -1 else call.context.size(classes)], "int64")


@op("embedding", "input! weight!", method=False)
def embedding(call: Call, x: Tensor, weight: Tensor) -> Value:
    weight = call.context.with_rank(weight, 2)
    return call.fresh([*x.shape, weight.shape[1]], weight.dtype)


@op("multinomial", "input! num_samples")
def multinomial(call: Call, x: Tensor, count: Value) -> Value:
    return call.fresh(with_size(call, x, -1, call.context.size(count)), "int64")


@op("equal", "input! other!")
@op("allclose", "input! other!", scalars=True)
def equal(call: Call, *_: Tensor) -> Value:
    return number()


@op("diagonal as_strided real imag resize resize_as", "input!")
def unfollowed_view(call: Call, x: Tensor) -> Value:
    call.context.log.memory.lose(x)
    return device_only(call)


@op("unique unique_consecutive diff diag diag_embed inverse det trace quantile histc", "input!")
@op(
    "fft.fft fft.ifft fft.rfft fft.irfft fft.fft2 fft.ifft2 fft.rfft2 fft.irfft2 fft.fftn fft.ifftn fft.fftshift "
    "fft.ifftshift linalg.inv linalg.det linalg.pinv linalg.cholesky linalg.svd linalg.eigh linalg.qr gumbel_softmax "
    "logsigmoid rot90 fold affine_grid",
    "input!",
    method=False,
)
@op("cross kron", "input! other!")
@op(
    "linalg.cross linalg.solve linalg.solve_triangular cdist tensordot cosine_similarity pairwise_distance",
    "input! other!",
    method=False,
)
@op("stft istft", "input! n_fft hop_length win_length window?")
def device_only(call: Call, *_: Value) -> Value:
    """Only the device is followed."""
    return located(call.device, unclear_layout=True)
