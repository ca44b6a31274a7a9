"""Views of a part of a tensor."""

from collections.abc import Sequence

from tensortrail.library.context import Context, Unmodelled, may_pass_the_run
from tensortrail.library.table import Call, op
from tensortrail.values import layouts
from tensortrail.values.layouts import Axes
from tensortrail.values.objects import Many, SliceValue
from tensortrail.values.ranks import Run, amount
from tensortrail.values.sizes import Size, factors, over, symbols, times
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import number
from tensortrail.values.value import Value

TAKES_PART = "takes a part, which leaves gaps in memory"
_MOST_PIECES = 16


def sliced(context: Context, axes: Axes, index: int, cut: SliceValue) -> Axes:
    if cut.start is None and cut.stop is None and cut.step is None:
        return axes
    length = amount(axes[index].size)
    start, stop, step = (None if part is None else context.size(part) for part in (cut.start, cut.stop, cut.step))
    step = 1 if step is None else step
    if factors(step)[0] <= 0:
        raise Unmodelled
    if (
        isinstance(length, int)
        and isinstance(step, int)
        and isinstance(start, int | None)
        and isinstance(stop, int | None)
    ):
        return layouts.resized(axes, index, len(range(length)[slice(start, stop, step)]), step)
    if length == 1:
        return axes
    sums = context.sums

    def position(bound: Size) -> Size:
        return sums.plus(length, bound) if factors(bound)[0] < 0 else bound

    kept = sums.minus(length if stop is None else position(stop), position(start or 0))
    if stop is None and start is not None and factors(start)[0] < 0:
        kept = times(-1, start)
    if isinstance(kept, int) and kept <= 0:
        raise Unmodelled
    if step != 1:
        to_the_end = stop is None and isinstance(start or 0, int) and 0 <= factors(start or 0)[0] < factors(step)[0] + 1
        size = (
            -(-kept // step)
            if isinstance(kept, int) and isinstance(step, int)
            else over(length if to_the_end else kept, step)
        )
        return layouts.resized(axes, index, size, step)
    drops_some = (isinstance(start, int) and start > 0) or (isinstance(stop, int) and stop < 0)
    return layouts.resized(axes, index, kept, skipped=number() if drops_some else None)


def _piece(call: Call, x: Tensor, index: int, size: Size, is_proper: bool = False) -> Tensor:
    is_open = is_proper and bool(symbols(over(amount(x.axes[index].size), size)))
    return call.alias(x, layouts.resized(x.axes, index, size, skipped=number() if is_open else None), TAKES_PART)


@op("narrow", "input! dim start length")
def narrow(call: Call, x: Tensor, dim: Value, start: Value, length: Value) -> Value:
    x, (index,) = call.context.exposed(x, [dim])
    return _piece(call, x, index, call.context.size(length), type(start) is int and start > 0)


@op("select", "input! dim index")
def select(call: Call, x: Tensor, dim: Value, _: Value = None) -> Tensor:
    opened, (index,) = call.context.exposed(x, [dim])
    is_unsure = may_pass_the_run(x, [dim])  # it may have been the last axis
    return call.alias(
        opened, layouts.selected(opened.axes, index), TAKES_PART * (index > 0), UNCLEAR_LAYOUT if is_unsure else 0
    )


@op("unbind", "input! dim=0")
def unbind(call: Call, x: Tensor, dim: Value) -> Value:
    opened, (index,) = call.context.exposed(x, [dim])
    piece, count = select(call, x, dim), opened.axes[index].size
    return (piece,) * count if isinstance(count, int) and count <= _MOST_PIECES else (Many(piece),)


def _pieces(call: Call, x: Tensor, index: int, sizes: Sequence[Value]) -> Value:
    def piece(size: Value) -> Value:
        if isinstance(size, (Many, Run)):
            return Many(_piece(call, x, index, number()))
        return _piece(call, x, index, call.context.size(size), len(sizes) > 1)

    if len(sizes) > _MOST_PIECES:
        return (Many(piece(sizes[0])),)
    return tuple(map(piece, sizes))


@op("split split_with_sizes", "input! split_size dim=0 split_size_or_sections split_sizes")
def split(call: Call, x: Tensor, size: Value, dim: Value, *other_names: Value) -> Value:
    if isinstance(size, str):
        raise Unmodelled
    x, (index,) = call.context.exposed(x, [dim])
    size = next((given for given in (size, *other_names) if given is not None), None)
    if (sizes := call.context.state.items(size)) is not None:
        return _pieces(call, x, index, sizes)
    return _even_pieces(call, x, index, call.context.size(size))


def _even_pieces(call: Call, x: Tensor, index: int, size: Size) -> Value:
    length = amount(x.axes[index].size)
    if isinstance(length, int) and isinstance(size, int) and 0 < length <= size * _MOST_PIECES:
        return _pieces(call, x, index, [min(size, length - start) for start in range(0, length, size)])
    count = over(length, size)
    if isinstance(count, int) and 0 < count <= _MOST_PIECES:
        return _pieces(call, x, index, [size] * count)
    return (Many(_piece(call, x, index, size)),)


@op("chunk", "input! chunks dim=0")
def chunk(call: Call, x: Tensor, chunks: Value, dim: Value) -> Value:
    x, (index,) = call.context.exposed(x, [dim])
    length, count = amount(x.axes[index].size), call.context.size(chunks)
    both_known = isinstance(length, int) and isinstance(count, int) and count > 0
    return _even_pieces(call, x, index, -(-length // count) if both_known else over(length, count))  # type: ignore[operator]


@op("tensor_split", "input! indices dim=0 sections")
def tensor_split(call: Call, x: Tensor, indices: Value, dim: Value, sections: Value) -> Value:
    x, (index,) = call.context.exposed(x, [dim])
    length, count = x.axes[index].size, sections or indices
    if type(count) is int and count > 0:
        if isinstance(length, int):
            return _pieces(
                call, x, index, [(length + count - 1 - i) // count for i in range(min(count, _MOST_PIECES + 1))]
            )
        return chunk(call, x, count, index)
    cuts = call.context.state.items(indices)
    if cuts is None or any(isinstance(cut, (Many, Run)) for cut in cuts):
        return (Many(_piece(call, x, index, number())),)
    bounds = zip((None, *cuts), (*cuts, None), strict=True)
    return tuple(
        call.alias(x, sliced(call.context, x.axes, index, SliceValue(a, b, None)), TAKES_PART) for a, b in bounds
    )
