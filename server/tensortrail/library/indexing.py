"""`x[...]`, to read and to write."""

from tensortrail.library.context import Context, Unmodelled, may_pass_the_run
from tensortrail.library.cutting import TAKES_PART, sliced
from tensortrail.library.devices import agree, require_host
from tensortrail.library.elementwise import KEEPS_LAYOUT, broadcast
from tensortrail.library.events import HostOnlyCall, Operand
from tensortrail.library.table import Call, is_tensor, op
from tensortrail.values import layouts
from tensortrail.values.layouts import Axes, Axis
from tensortrail.values.objects import Many, SliceValue
from tensortrail.values.places import Where
from tensortrail.values.ranks import Run
from tensortrail.values.sizes import SIZE_TYPES, is_number
from tensortrail.values.tensors import ASSUMED_LAYOUT, NUMPY, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, located, number
from tensortrail.values.value import Value


def _parts(call: Call, index: Value) -> list[Value]:
    """Each part of the index as None, `...`, a slice, 0 for any integer, a tensor, or an Unknown."""

    def part(value: Value) -> Value:
        if value is None or value is ... or isinstance(value, SliceValue):
            return value
        if is_tensor(value):
            tensor = call.context.tensor(value)
            return 0 if tensor.rank == 0 and tensor.dtype != "bool" else tensor
        if isinstance(value, SIZE_TYPES) and is_number(value) and not isinstance(value, bool):
            return 0
        items = call.context.state.items(value)
        if items and all(type(item) is int for item in items):
            return Tensor(layouts.row_major([len(items)]), NUMPY, call.device, (object(),), "int64")
        return Unknown()

    return [part(value) for value in (index if type(index) is tuple else (index,))]


def _is_whole(part: Value) -> bool:
    return isinstance(part, SliceValue) and part.start is None and part.stop is None and part.step is None


def _width(part: Value) -> int | None:
    """How many axes a part uses up."""
    if isinstance(part, Tensor):
        return part.rank if part.dtype == "bool" else 1 if part.dtype or part.rank == 1 else None
    return None if isinstance(part, Unknown) else int(part is not None and part is not ...)


@op("getitem", "input! index", method=False)
def getitem(call: Call, x: Tensor, index: Value) -> Value:
    if isinstance(index, str):
        call.context.log.memory.lose(x)
        return located(x.device)
    parts = _parts(call, index)
    for part in parts if x.device.where is Where.HOST else ():
        if isinstance(part, Tensor) and not part.doubts & NUMPY:
            _check_index_of_host(call, x, part)
    widths = [_width(part) for part in parts]
    if None in widths or parts.count(...) > 1:
        return _of_unknown_rank(call, x, parts)
    dots = parts.index(...) if ... in parts else len(parts)
    front, back = sum(filter(None, widths[:dots])), sum(filter(None, widths[dots:]))
    if x.rank is None and front > 1 and dots == len(parts) and _is_whole(parts[-1]):
        x = call.context.with_rank(x, front, is_guess=True)  # a last `:` is written for the last axis
    opened = call.context.exposed(x, [*range(front), *range(-back, 0)])[0]
    if front + back > len(opened.axes):
        raise Unmodelled
    is_unsure = (
        may_pass_the_run(x, [front - 1, -back] if back else [front - 1] * bool(front)) and 0 in parts[1:]
    )  # it may have picked from the last axis
    axes, picks = _basic(call.context, opened.axes, parts, len(opened.axes) - front - back)
    cuts = any(part == 0 or (isinstance(part, SliceValue) and not _is_whole(part)) for part in parts)
    widens = sum(axis.gap != 1 for axis in axes) > sum(axis.gap != 1 for axis in opened.axes)
    viewed = call.alias(opened, axes, TAKES_PART * (cuts and widens), UNCLEAR_LAYOUT if is_unsure else 0)
    return _advanced(call, viewed, picks) if picks else viewed


def _check_index_of_host(call: Call, x: Tensor, index: Tensor) -> None:
    if x.doubts & NUMPY:
        if not _may_be_one_number(index):
            require_host(call.context, HostOnlyCall(call.site, index, "an index into a NumPy array", -1, "index"))
    elif index.dtype == "bool" or not index.may_be_scalar or index.device.where in (Where.INPUT, Where.MODULE):
        call.agree([x, index])


def _may_be_one_number(tensor: Tensor) -> bool:
    """NumPy then asks for that number, which any device can give."""
    return tensor.may_be_scalar and tensor.dtype != "bool"


def _of_unknown_rank(call: Call, x: Tensor, parts: list[Value]) -> Tensor:
    only_the_first_picks = all(part is ... or isinstance(part, SliceValue) for part in parts[1:])
    result = call.unknown(ASSUMED_LAYOUT if x.is_plain and only_the_first_picks else UNCLEAR_LAYOUT)
    result.dtype, result.storages = x.dtype, x.storages
    if isinstance(run := result.shape[0], Run):
        run.shape.has_axes = any(
            part is None or isinstance(part, SliceValue) or (isinstance(part, Tensor) and not part.may_be_scalar)
            for part in parts
        )
    return result


def _basic(context: Context, axes: Axes, parts: list[Value], skipped: int) -> tuple[Axes, list[tuple[int, Tensor]]]:
    """Applies all but the tensors, and gives those with the axis that each starts at."""
    position, picks = 0, []
    for part in parts:
        if part is ...:
            position += skipped
        elif part is None:
            axes = layouts.unsqueezed(axes, position)
        elif isinstance(part, SliceValue):
            axes = sliced(context, axes, position, part)
        elif isinstance(part, Tensor):
            picks.append((position, part))
            position += _width(part) or 0
        else:
            axes = layouts.selected(axes, position)
        position += part is None or isinstance(part, SliceValue)
    return axes, picks


def _advanced(call: Call, x: Tensor, picks: list[tuple[int, Tensor]]) -> Tensor:
    used = [start + offset for start, pick in picks for offset in range(_width(pick) or 0)]
    indices = [call.fresh([number()]) if pick.dtype == "bool" else pick for _, pick in picks]
    picked, aligned = broadcast(call, indices)
    if not used or (x.run_index is not None and any(isinstance(size, Run) for size in picked)):
        raise Unmodelled
    at = used[0] if used == list(range(used[0], used[-1] + 1)) else 0
    rest = [axis for position, axis in enumerate(x.axes) if position not in used]
    shape = [*(axis.size for axis in rest[:at]), *picked, *(axis.size for axis in rest[at:])]
    operands: list[list[Axis | None]] = [[*rest[:at], *[None] * len(picked), *rest[at:]]]
    for index in filter(None, aligned):
        spread = [axis if axis.size != 1 else None for axis in index.axes]
        operands.append([*[None] * (at + len(picked) - len(spread)), *spread, *[None] * (len(rest) - at)])
    axes = layouts.in_order(shape, layouts.elementwise_order(operands, len(shape)))
    is_clear = all(index.is_plain or index.rank == 1 for index in indices) and not x.doubts & NUMPY
    return call.laid_out(axes, x, KEEPS_LAYOUT, doubts=0 if is_clear else UNCLEAR_LAYOUT)


@op("setitem", "input~ index value", method=False)
def setitem(call: Call, x: Tensor, index: Value, value: Value) -> Value:
    """Integers and slices copy across devices; a tensor index does not."""
    context = call.context
    context.log.memory.write(x)
    if not isinstance(value, Tensor) or value.doubts & NUMPY:
        context.log.passed.add(call.site)
        context.log.varied.add((call.site, -1))
        return None
    is_scalar = value.may_be_scalar or all(size == 1 for size in value.shape)
    if x.doubts & NUMPY:
        parts = _parts(call, index)
        may_be_an_element = len(parts) >= (x.rank or 0) and not any(isinstance(part, SliceValue) for part in parts)
        if not (may_be_an_element and value.may_be_scalar):
            require_host(context, HostOnlyCall(call.site, value, "a NumPy array", -1, "value"))
    elif not is_scalar and any(isinstance(part, Tensor) and not part.may_be_scalar for part in _parts(call, index)):
        call.in_place, call.form = True, "assignment"
        agree(call, [Operand(x, 0), Operand(context.settled(value), 2)], ("input", "index", "value"))
    return None


def rows(call: Call, x: Tensor) -> tuple[Value, ...]:
    """What iterating over a tensor gives."""
    call.operands = [x]
    try:
        count = call.context.exposed(x, [0])[0].shape[0]
        row = getitem(call, x, 0)
    except Unmodelled:
        return (Many(call.unknown()),)
    return (row,) * count if isinstance(count, int) and count <= 8 else (Many(row),)
