"""`view`, `reshape` and the operators built on them."""

from collections.abc import Sequence

from tensortrail.library.context import Context, Unmodelled
from tensortrail.library.events import SuppliedView, View, ViewAccepted, ViewRejected
from tensortrail.library.log import Need
from tensortrail.library.table import Call, dims_of, op
from tensortrail.values import layouts, viewing
from tensortrail.values.layouts import Axes, Axis
from tensortrail.values.objects import DType, External
from tensortrail.values.ranks import Extent, OpenShape, Run, amount
from tensortrail.values.sizes import Size, are_alike, over, product, resolved, symbols
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, LAYOUT_DOUBTS, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import number
from tensortrail.values.value import Value
from tensortrail.values.viewing import Verdict

_FAILING = (Verdict.UNLIKELY, Verdict.ILLEGAL)
_DOUBTS = {Verdict.UNKNOWN: UNCLEAR_LAYOUT, Verdict.LIKELY: ASSUMED_LAYOUT, Verdict.UNLIKELY: ASSUMED_LAYOUT}


def reshaped(call: Call, x: Tensor, target: Sequence[Extent], must_share: bool = False) -> Tensor:
    if sum(size == -1 for size in target) > 1 or any(isinstance(size, int) and size < -1 for size in target):
        raise Unmodelled
    if x.is_strided:
        own = {symbol for size in x.shape for symbol in symbols(amount(size))}
        target = [size if isinstance(size, Run) else resolved(size, own) for size in target]
    verdict, axes = _judged(call.context, x, target)
    result = call.alias(x, axes, doubts=_DOUBTS.get(verdict, 0))
    if x.doubts & GUESSED_RANK and result.run_index is None:
        result.doubts = result.doubts & ~GUESSED_RANK | (ASSUMED_LAYOUT if result.is_strided else 0)
    if verdict is Verdict.ILLEGAL and not must_share and not x.doubts & (ASSUMED_LAYOUT | GUESSED_RANK):
        result.storages = (object(),)
    merges = x.supply is not None and verdict not in _FAILING and viewing.merges_axes(x.axes, target)
    if merges or verdict in _FAILING:
        result.supply = None
    if must_share and verdict in _FAILING:
        _reject(call, x, target, result)
    elif must_share:
        _accept(call, x, verdict)
        if merges:
            _note_merged_argument(call, x, target, result)
    return result


def _judged(context: Context, x: Tensor, target: Sequence[Extent]) -> tuple[Verdict, Axes]:
    if x.doubts & UNCLEAR_LAYOUT:
        return Verdict.UNKNOWN, layouts.row_major(viewing.completed(x.axes, target))
    verdict, axes = viewing.view(x.axes, target)
    if verdict not in _FAILING:
        return verdict, axes
    is_shaky = verdict is Verdict.UNLIKELY and x.doubts & GUESSED_RANK and -1 not in target
    is_excused = is_shaky or _drops_the_plane(x, target) or _sizes_were_tested(context, x, target)
    return Verdict.UNKNOWN if is_excused else verdict, axes


def _reject(call: Call, x: Tensor, target: Sequence[Extent], result: Tensor) -> None:
    call.context.log.leave_open(Need.FAULTS)
    event = _reported(call, ViewRejected(call.site, x, tuple(target)), result)
    event.always &= not x.doubts & (ASSUMED_LAYOUT | GUESSED_RANK) and viewing.fails_for_all_sizes(x.axes, target)


def _accept(call: Call, x: Tensor, verdict: Verdict) -> None:
    log, caller = call.context.log, call.context.caller
    log.passed.add(call.site)
    if x.doubts & UNCLEAR_LAYOUT:
        log.leave_open(Need.LAYOUTS)
    elif x.is_strided and verdict is not Verdict.LEGAL:
        log.leave_open()
    if x.supply:
        log.needs.add(Need.LAYOUTS)
    if verdict is not Verdict.UNKNOWN and (caller is None or caller.passes_strided):
        call.context.emit(ViewAccepted(call.site))


def _note_merged_argument(call: Call, x: Tensor, target: Sequence[Extent], result: Tensor) -> None:
    if x.supply and (x.supply.is_public or x.supply.is_gradient):
        _reported(call, SuppliedView(call.site, x, tuple(target)), result)
    else:
        call.context.log.needs.add(Need.SUPPLIERS)


def _reported(call: Call, event: View, result: Tensor) -> View:
    event.copy = call.context.log.memory.watch(event.tensor)
    result.storages += (event.copy,)
    call.context.emit(event, "RuntimeError", [event.tensor])
    return event


def _drops_the_plane(x: Tensor, target: Sequence[Extent]) -> bool:
    """Viewing (N, C, H, W) as (-1, C) makes sense only if H and W are 1."""
    is_open = x.rank == 4 and not any(isinstance(size, int) for size in x.shape[2:])
    return (
        is_open
        and layouts.looks_channels_last(x.axes)
        and len(target) == 2
        and target[0] == -1
        and are_alike(amount(target[1]), amount(x.shape[1]))
    )


def _sizes_were_tested(context: Context, x: Tensor, target: Sequence[Extent]) -> bool:
    """Whether this branch runs only for a scalar, or when one of the tensor's sizes is 1, or a slice is the whole."""
    own = {symbol for axis in x.axes for symbol in symbols(amount(axis.size))}
    in_gaps = {symbol for axis in x.axes for symbol in symbols(axis.gap)}
    # The size that was tested may be one of these under another symbol.
    drops_some = -1 not in target and not own <= {symbol for size in target for symbol in symbols(amount(size))}
    for atom, holds in context.state.path.items():
        if holds and type(atom) is tuple and type(atom[0]) is OpenShape and atom[1] == 0 and atom[0].run().total in own:
            return True
        if type(atom) is tuple and atom[0] in ("eq", "lt"):
            kind, left, right = atom
            if (
                kind == "eq"
                and holds
                and ((right == 1 and (left in own or drops_some)) or (left in in_gaps and right in in_gaps))
            ):
                return True
            if kind == "lt" and ((left in own and right == 2) if holds else (left == 1 and right in own)):
                return True
    return False


@op("view", "input! *size dtype")
def view(call: Call, x: Tensor, size: tuple[Value, ...], dtype: Value) -> Value:
    if dtype is not None or not size or isinstance(size[0], DType | External | str | None):
        raise Unmodelled
    return reshaped(call, x, call.context.sizes(size), must_share=True)


@op("view_as reshape_as", "input! other~")
def view_as(call: Call, x: Tensor, other: Tensor) -> Value:
    return reshaped(call, x, other.shape, must_share=call.name == "view_as")


@op("reshape", "input! *size")
def reshape(call: Call, x: Tensor, size: tuple[Value, ...]) -> Value:
    return reshaped(call, x, call.context.sizes(size))


@op("flatten", "input! start_dim=0 end_dim=-1")
def flatten(call: Call, x: Tensor, start: Value, end: Value) -> Value:
    if not x.axes:
        return reshaped(call, x, [1])
    index = x.run_index
    if index is not None and end == -1 and type(start) is int and start >= 0:
        x = call.context.exposed(x, [start - 1] if start else [])[0]
        first, last = start, len(x.axes) - 1
    elif index is not None and start == 0 and type(end) is int and end < 0:
        x = call.context.exposed(x, [end + 1] if end < -1 else [])[0]
        first, last = 0, len(x.axes) + end
    else:
        x, (first, last) = call.context.exposed(x, [start, end])
    if first > last:
        raise Unmodelled
    shape = x.shape
    return reshaped(call, x, [*shape[:first], product(map(amount, shape[first : last + 1])), *shape[last + 1 :]])


@op("ravel", "input!")
def ravel(call: Call, x: Tensor) -> Value:
    return reshaped(call, contiguous(call, x, None), [-1])


@op("unflatten", "input! dim sizes unflattened_size")
def unflatten(call: Call, x: Tensor, dim: Value, sizes: Value, layer_sizes: Value) -> Value:
    x, (index,) = call.context.exposed(x, [dim])
    parts = viewing.completed([x.axes[index]], call.context.sizes([sizes or layer_sizes]))
    if x.run_index is not None and any(isinstance(size, Run) for size in parts):
        raise Unmodelled
    return call.alias(x, layouts.replaced(x.axes, index, parts))


@op("unsqueeze", "input! dim")
def unsqueeze(call: Call, x: Tensor, dim: Value) -> Tensor:
    if type(dim) is not int:
        raise Unmodelled
    position = 0 if dim == 0 else len(x.axes)
    if dim not in (0, -1):
        x, (neighbour,) = call.context.exposed(x, [dim - 1 if dim > 0 else dim + 1])
        position = neighbour + (dim > 0)
    return call.alias(x, layouts.unsqueezed(x.axes, position))


@op("squeeze", "input! *dim")
def squeeze(call: Call, x: Tensor, dim: tuple[Value, ...]) -> Value:
    """Naming an axis of unknown size shows that it is 1; with none named, any might be."""
    if not dim or dim == (None,):
        if not all(isinstance(size, int) for size in x.shape):
            return call.alias(x, call.unknown().axes, doubts=0 if x.is_plain else UNCLEAR_LAYOUT)
        positions = list(range(len(x.axes)))
    else:
        x, positions = call.context.exposed(x, dims_of(call, dim))
    gone = [i for i in positions if not isinstance(x.axes[i].size, int) or x.axes[i].size == 1]
    doubts = GUESSED_RANK if any(x.axes[i].size != 1 for i in gone) else 0
    if any(x.axes[i].gap != 1 and x.axes[i].size != 1 for i in gone):
        doubts |= UNCLEAR_LAYOUT
    return call.alias(x, tuple(axis for i, axis in enumerate(x.axes) if i not in gone), doubts=doubts)


@op("atleast_1d atleast_2d", "input!", method=False)
def at_least(call: Call, x: Tensor) -> Value:
    if x.rank is None:
        return call.alias(x, call.unknown().axes, doubts=0 if x.is_plain else UNCLEAR_LAYOUT)
    while len(x.axes) < int(call.name[-2]):
        x = unsqueeze(call, x, 0)
    return x


@op("contiguous", "input! memory_format")
def contiguous(call: Call, x: Tensor, memory_format: Value) -> Tensor:
    made = in_format(call, x, memory_format or External("torch.contiguous_format"))
    is_copy = memory_format is None and not x.is_plain and not x.doubts & LAYOUT_DOUBTS
    made.storages = made.storages if is_copy else x.storages
    return made


def in_format(call: Call, x: Tensor, memory_format: Value) -> Tensor:
    """A copy in an explicit memory format."""
    name = memory_format.name if isinstance(memory_format, External) else ""
    if name == "torch.contiguous_format":
        return call.fresh(x.shape)
    if name not in ("torch.channels_last", "torch.channels_last_3d"):
        return call.fresh(x.shape, doubts=UNCLEAR_LAYOUT)
    x = call.context.with_rank(x, 5 if name.endswith("3d") else 4)
    return call.laid_out(layouts.channels_last(x.shape), None, "puts the channels last in memory")


@op("expand broadcast_to", "input! *size")
def expand(call: Call, x: Tensor, size: tuple[Value, ...]) -> Value:
    return expanded(call, x, call.context.sizes(size))


@op("expand_as", "input! other~")
def expand_as(call: Call, x: Tensor, other: Tensor) -> Value:
    if other.rank is None and x.rank is not None and x.rank > 1:
        other = call.context.with_rank(other, x.rank, is_guess=True)
    return expanded(call, x, other.shape, other.doubts & GUESSED_RANK)


def expanded(call: Call, x: Tensor, target: Sequence[Extent], doubts: int = 0) -> Tensor:
    runs = [i for i, size in enumerate(target) if isinstance(size, Run)]
    if x.run_index is not None and not runs:
        x = call.context.with_rank(x, len(target), is_guess=True)
    lead = len(target) - len(x.axes)
    aligned = lead >= 0 and all(
        axis.size is size or not (isinstance(axis.size, Run) or isinstance(size, Run))
        for axis, size in zip(x.axes, target[lead:], strict=True)
    )
    if not aligned:
        return call.alias(x, layouts.row_major([number() if s == -1 else s for s in target]), doubts=UNCLEAR_LAYOUT)
    axes = [Axis(size, i - lead - 1, int(size == 1)) for i, size in enumerate(target[:lead])]
    for axis, size in zip(x.axes, target[lead:], strict=True):
        if size == -1 or size == axis.size or (isinstance(axis.size, int) and axis.size != 1):
            axes.append(axis)
        elif axis.size == 1:
            axes.append(Axis(size, axis.depth, 0))
        else:  # an unknown size that is either 1 or already right
            axes.append(Axis(size, axis.depth, axis.gap))
            if x.supply:
                call.context.log.needs.add(Need.TENSORS)
            doubts |= ASSUMED_LAYOUT if x.is_plain else UNCLEAR_LAYOUT
    repeats = any(axis.gap == 0 for axis in axes)
    return call.alias(x, layouts.renumbered(axes), "repeats elements without copying them" * repeats, doubts)


@op("view_as_real", "input!", method=False)
def view_as_real(call: Call, x: Tensor) -> Value:
    axes = [*x.axes, Axis(2, 1e6, 1)]
    result = call.alias(x, layouts.renumbered(axes))
    result.dtype = None
    return result


@op("view_as_complex", "input!", method=False)
def view_as_complex(call: Call, x: Tensor) -> Value:
    x = call.context.exposed(x, [-1])[0]
    result = call.alias(x, x.axes[:-1])
    result.dtype = None
    return result


@op("unfold", "input! dimension size step")
def unfold(call: Call, x: Tensor, dim: Value, size: Value, step: Value) -> Value:
    context = call.context
    x, (index,) = context.exposed(x, [dim])
    width, stride = context.size(size), context.size(step)
    length, depth, gap = x.axes[index]
    count = window_count(context, amount(length), width, stride)
    parts = [Axis(count, depth, over(stride, width) if width != 1 else stride), Axis(width, depth + 0.5, 1)]
    if gap != 1:
        return call.alias(
            x, layouts.row_major([*x.shape[:index], count, *x.shape[index + 1 :], width]), doubts=UNCLEAR_LAYOUT
        )
    if count == 1:
        axes, parts[0] = layouts.resized(x.axes, index, width), Axis(1, depth, 1)
    else:
        axes = layouts.resized(x.axes, index, count, stride)
    return call.alias(
        x, layouts.renumbered([*axes[:index], parts[0], *axes[index + 1 :], parts[1]]), "cuts it into windows"
    )


def window_count(context: Context, length: Size, width: Size, stride: Size) -> Size:
    if width == stride:
        return context.sums.floor_over(length, width)
    spare = context.sums.minus(length, width)
    steps = (
        context.sums.floor_over(spare, stride)
        if isinstance(spare, int) or stride == 1
        else context.sums.number(spare, stride)
    )
    count = context.sums.plus(steps, 1)
    if isinstance(count, int) and count < 1:
        raise Unmodelled
    return count
