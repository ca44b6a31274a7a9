"""Operators that join or repeat tensors."""

from collections.abc import Sequence
from functools import reduce

from tensortrail.library.context import Unmodelled
from tensortrail.library.reductions import size_at, with_size
from tensortrail.library.reshaping import expanded, reshaped, unsqueeze
from tensortrail.library.table import Call, dims_of, fixed, is_tensor, members, op
from tensortrail.values import layouts
from tensortrail.values.objects import Many
from tensortrail.values.ranks import Extent, Run, amount, any_axes
from tensortrail.values.sizes import product, times
from tensortrail.values.tensors import ASSUMED_LAYOUT, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, number
from tensortrail.values.value import Value


def in_suggested_format(call: Call, shape: Sequence[Extent], sources: Sequence[Tensor], doubts: int = 0) -> Tensor:
    """Channels-last if all the sources look so, else contiguous."""
    clear = [source for source in sources if not source.doubts & UNCLEAR_LAYOUT]
    deciding = [s for s in clear if not layouts.looks_channels_last(s.axes) and (s.rank is not None or s.is_plain)]
    if deciding:
        is_sure = any(not s.doubts & ASSUMED_LAYOUT or s.rank not in (None, 4, 5) for s in deciding)
        made = call.fresh(shape, doubts=0 if is_sure else ASSUMED_LAYOUT)
        made.supply = sources[0].supply if len(sources) == 1 and made.rank in (4, 5) else None
        return made
    if any(isinstance(size, Run) for size in shape):
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)
    if len(shape) not in (4, 5):
        return call.fresh(shape)
    if len(clear) < len(sources) or any(source.rank != len(shape) for source in sources):
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)
    return call.laid_out(layouts.channels_last(shape), sources[0], "keeps the channels last in memory", doubts=doubts)


@op("cat concat concatenate", "tensors[] dim=0", method=False)
def cat(call: Call, tensors: list[Tensor | Many], dim: Value) -> Value:
    parts = [part for part in members(tensors) if part.shape != (0,)]
    if not parts:
        raise Unmodelled
    model = max(parts, key=lambda part: (part.rank is not None, len(part.axes)))
    if model.rank is not None:
        parts = [call.context.with_rank(part, model.rank, True) if part.rank is None else part for part in parts]
    total: Extent = number()
    if not any(isinstance(item, Many) for item in tensors):
        total = reduce(call.context.sums.plus, [amount(size_at(call, part, dim)) for part in parts])
    call.dtype = model.dtype if all(part.dtype == model.dtype for part in parts) else None
    return in_suggested_format(call, with_size(call, model, dim, total), parts)


@op("stack", "tensors[] dim=0", method=False)
def stack(call: Call, tensors: list[Tensor | Many], dim: Value) -> Value:
    """A `cat` along `dim`, which is then split; only a new last axis is made first."""
    parts = members(tensors)
    if not parts or type(dim) is not int:
        raise Unmodelled
    model = max(parts, key=lambda part: part.rank is not None)
    count = number() if any(isinstance(item, Many) for item in tensors) else len(parts)
    if model.rank is not None and (position := dim % (model.rank + 1)) < model.rank:
        size = model.shape[position]
        joined = in_suggested_format(call, with_size(call, model, position, times(count, amount(size))), parts)
        return joined.with_axes(layouts.replaced(joined.axes, position, [count, size]))
    return in_suggested_format(
        call, with_size(call, unsqueeze(call, model, dim), dim, count), [unsqueeze(call, part, dim) for part in parts]
    )


@op("hstack vstack row_stack dstack column_stack", "tensors[]", method=False)
@op("nn.utils.rnn.pad_sequence", "sequences[]", method=False)
@op("block_diag cartesian_prod", "*tensors[]", method=False)
def stack_somehow(call: Call, tensors: list[Tensor | Many]) -> Value:
    is_plain = all(part.is_plain for part in members(tensors))
    return call.fresh([any_axes(True)], doubts=ASSUMED_LAYOUT if is_plain else UNCLEAR_LAYOUT)


@op("repeat tile", "input! *dims")
def repeat(call: Call, x: Tensor, counts: tuple[Value, ...]) -> Value:
    repeats = call.context.sizes(counts)
    if any(isinstance(count, Run) for count in repeats) or (x.rank is None and call.name == "tile"):
        return call.fresh([any_axes(True)])
    if x.rank is None:
        return call.fresh([number() for _ in repeats])
    rank = max(len(repeats), len(x.axes))
    pairs = zip([1] * (rank - len(x.axes)) + list(x.shape), [1] * (rank - len(repeats)) + repeats, strict=True)
    return call.fresh([times(amount(size), amount(count)) for size, count in pairs])


@op("repeat_interleave", "input! repeats dim")
def repeat_interleave(call: Call, x: Tensor, repeats: Value, dim: Value) -> Value:
    is_even = not is_tensor(repeats) and repeats is not None
    count = (repeats if isinstance(repeats, Unknown) else call.context.size(repeats)) if is_even else number()
    if dim is None:
        return call.fresh([times(product(map(amount, x.shape)), count)])
    return call.fresh(with_size(call, x, dim, times(amount(size_at(call, x, dim)), count)))


@op("roll", "input! shifts dims")
def roll(call: Call, x: Tensor, _: Value, dims: Value) -> Value:
    """A `cat` of two slices on the CPU, and always contiguous on CUDA."""
    return call.fresh(x.shape) if dims is None else in_suggested_format(call, x.shape, [x], ASSUMED_LAYOUT)


@op("meshgrid", "*tensors[] indexing='ij'", method=False)
def meshgrid(call: Call, tensors: list[Tensor | Many], indexing: Value) -> Value:
    if any(isinstance(item, Many) for item in tensors) or indexing not in ("ij", "xy", None):
        return (Many(call.unknown()),)
    vectors = fixed(tensors)
    order = list(range(len(vectors)))
    if indexing == "xy":
        order[:2] = order[1::-1]
    shape = [product(map(amount, vectors[index].shape)) for index in order]
    return tuple(
        expanded(call, reshaped(call, vector, [size if i == order[own] else 1 for i, size in enumerate(shape)]), shape)
        for own, vector in enumerate(vectors)
    )


@op("pad", "input! pad mode='constant' padding", method=False)
def pad(call: Call, x: Tensor, amounts: Value, mode: Value, layer_amounts: Value) -> Value:
    context = call.context
    amounts = layer_amounts if amounts is None else amounts
    sides = [amounts] * 2 * max(len(x.axes) - 2, 1) if type(amounts) is int else dims_of(call, amounts)
    if (
        len(sides) % 2
        or any(isinstance(side, (Many, Run)) for side in sides)
        or (type(amounts) is int and x.rank is None)
    ):
        shape: list[Extent] = [any_axes(True)] if x.rank is None else [number() for _ in x.axes]
        return call.fresh(shape, doubts=ASSUMED_LAYOUT if x.is_plain else UNCLEAR_LAYOUT)
    x = context.exposed(x, range(-len(sides) // 2, 0))[0]
    shape = list(x.shape)
    for index, side in enumerate(sides):
        shape[-1 - index // 2] = context.size(context.sums.plus(amount(shape[-1 - index // 2]), context.size(side)))
    if not x.is_plain and (mode != "constant" or all(type(side) is int and side <= 0 for side in sides)):
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)
    return in_suggested_format(call, shape, [x], ASSUMED_LAYOUT)
