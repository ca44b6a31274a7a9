"""Operators that work along an axis."""

from tensortrail.library.context import Unmodelled, may_pass_the_run
from tensortrail.library.elementwise import arithmetic, pointwise
from tensortrail.library.events import Softmax
from tensortrail.library.inspection import extent_at
from tensortrail.library.log import Need
from tensortrail.library.table import SAME, Call, dims_of, is_tensor, op
from tensortrail.values.objects import Fields
from tensortrail.values.ranks import Extent, amount, any_axes
from tensortrail.values.sizes import over
from tensortrail.values.tensors import GUESSED_RANK, MAYBE_FOREIGN, NUMPY, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, located, number
from tensortrail.values.value import Value

_DTYPES = {"argmax": "int64", "argmin": "int64", "count_nonzero": "int64", "all": "bool", "any": "bool"}


def reduced(call: Call, x: Tensor, dim: Value, keepdim: Value, dtype: str | None = SAME) -> Tensor:
    if not isinstance(keepdim, (bool, int)):
        return call.fresh([any_axes()], dtype)
    if dim is None:
        return call.fresh(([any_axes()] if x.rank is None else [1] * len(x.axes)) if keepdim else [], dtype)
    try:
        opened, positions = call.context.exposed(x, dims_of(call, dim))
    except Unmodelled:
        return call.fresh([any_axes()], dtype)
    for position in positions:
        call.context.mark_pooled(opened.axes[position].size)
    if may_pass_the_run(x, dims_of(call, dim)):
        return call.fresh([any_axes()], dtype)
    shape = [1 if i in positions else size for i, size in enumerate(opened.shape) if keepdim or i not in positions]
    return call.fresh(shape, dtype, UNCLEAR_LAYOUT if x.doubts & NUMPY and not x.is_plain else 0)


def with_size(call: Call, x: Tensor, dim: Value, size: Extent) -> list[Extent]:
    """The shape of `x` with another size at `dim`."""
    try:
        opened, (position,) = call.context.exposed(x, [dim])
    except Unmodelled:
        return [any_axes(True)] if x.rank is None else [number() for _ in x.axes]
    if may_pass_the_run(x, [dim]):
        return [any_axes(True)]
    return [*opened.shape[:position], size, *opened.shape[position + 1 :]]


def size_at(call: Call, x: Tensor, dim: Value) -> Extent:
    try:
        opened, (position,) = call.context.exposed(x, [dim])
    except Unmodelled:
        return number()
    return number() if may_pass_the_run(x, [dim]) else opened.axes[position].size


@op("sum nansum mean nanmean prod amax amin logsumexp argmax argmin all any count_nonzero", "input! dim keepdim=False")
def reduce(call: Call, x: Tensor, dim: Value, keepdim: Value) -> Value:
    return reduced(call, x, dim, keepdim, _DTYPES.get(call.name, x.dtype if "float" in (x.dtype or "") else None))


@op("std var", "input! dim unbiased keepdim=False")
def spread(call: Call, x: Tensor, dim: Value, _: Value, keepdim: Value) -> Value:
    return reduced(call, x, None if isinstance(dim, bool) else dim, keepdim)


@op("std_mean var_mean", "input! dim unbiased keepdim=False", method=False)
def spread_and_mean(call: Call, x: Tensor, *options: Value) -> Value:
    return spread(call, x, *options), spread(call, x, *options)


@op("norm", "input! p dim keepdim=False")
@op("linalg.norm linalg.vector_norm", "input! ord dim keepdim=False", method=False)
def norm(call: Call, x: Tensor, _: Value, dim: Value, keepdim: Value) -> Value:
    return reduced(call, x, dim, keepdim)


@op("max min median", "input! dim keepdim=False other")
def extreme(call: Call, x: Tensor, dim: Value, keepdim: Value, other: Value) -> Value:
    if is_tensor(other := dim if other is None else other):
        second = call.context.tensor(other)
        call.agree([x, second], scalars_travel=True)
        return arithmetic(call, x, second)
    if isinstance(dim, Unknown) and not dim.is_number:
        return located(x.device)
    values = reduced(call, x, dim, keepdim)
    if dim is None or call.doubts & NUMPY:
        return values
    return Fields(("values", "indices"), (values, call.fresh(values.shape, "int64")))


@op("topk", "input! k dim=-1")
def topk(call: Call, x: Tensor, k: Value, dim: Value) -> Value:
    shape = with_size(call, x, dim, call.context.size(k))
    return Fields(("values", "indices"), (call.fresh(shape), call.fresh(shape, "int64")))


@op("sort argsort", "input!")
def sort(call: Call, x: Tensor) -> Value:
    indices = pointwise(call, [x], "int64")
    return indices if call.name == "argsort" else Fields(("values", "indices"), (pointwise(call, [x]), indices))


@op("cummax cummin", "input!")
def running_extreme(call: Call, x: Tensor) -> Value:
    return Fields(("values", "indices"), (call.fresh(x.shape), call.fresh(x.shape, "int64")))


@op("cumsum cumprod logcumsumexp", "input!")
def accumulate(call: Call, x: Tensor) -> Value:
    return call.fresh(x.shape, None if x.dtype == "bool" else SAME)


@op("tril triu", "input!")
def triangle(call: Call, x: Tensor) -> Value:
    return call.fresh(x.shape)


@op("normalize", "input!", method=False)
def normalize(call: Call, x: Tensor) -> Value:
    return pointwise(call, [x])


@op("glu", "input! dim=-1", method=False)
def glu(call: Call, x: Tensor, dim: Value) -> Value:
    shape = with_size(call, x, dim, over(amount(size_at(call, x, dim)), 2))
    return call.fresh(shape, doubts=0 if x.is_plain else UNCLEAR_LAYOUT)


@op("softmax log_softmax", "input! dim")
@op("softmin special.softmax special.log_softmax", "input! dim", method=False)
def softmax(call: Call, x: Tensor, dim: Value) -> Value:
    result = call.fresh(x.shape)
    if not call.doubts & (MAYBE_FOREIGN | NUMPY) and (dim is None or type(dim) is int):
        needs_dim = dim is None and call.form in ("method", "function")
        applied_at = call.site if call.layer_site else None
        event = Softmax(
            call.layer_site or call.site, call.name, x, dim, applied_at, needs_dim, result, call.form == "method"
        )
        event.sure_rank = None if x.doubts & GUESSED_RANK or call.context.log.has_called_overridable else x.rank
        event.has_channels = call.context.has_channels(x)
        _note_open_axis(call, x, dim)
        call.context.emit(event, "TypeError" if needs_dim else None)
    elif isinstance(dim, Unknown):
        call.context.log.note_unread(dim)
    elif dim != -1:
        call.context.log.leave_open()
    return result


def _note_open_axis(call: Call, x: Tensor, dim: int | None) -> None:
    """More knowledge, or what follows, may show it to be the batch."""
    log = call.context.log
    if dim is None or dim in (0, -len(x.axes) if x.rank else 0) or extent_at(x.shape, dim) in log.batch_axes:
        log.has_open_softmax = True
        log.turn_tests += dim is None  # a later turn may bring another rank
        log.leave_open()
    elif dim != -1 and x.supply:
        log.needs.add(Need.TENSORS)
