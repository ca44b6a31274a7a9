"""How a tensor's axes lie in memory.

Strides are not stored, since symbolic ones cannot always be ordered. Each axis keeps its place in memory
order and the gap below it, and strides follow from those.
"""

from collections.abc import Iterable, Sequence
from typing import NamedTuple

from tensortrail.values.ranks import Extent, Run, amount
from tensortrail.values.sizes import Size, over, times


class Axis(NamedTuple):
    size: Extent
    depth: float  # lower is further out in memory
    gap: Size  # stride over the span of the next axis inward: 1 when dense, 0 when broadcast


Axes = tuple[Axis, ...]


def row_major(sizes: Iterable[Extent]) -> Axes:
    return tuple([Axis(size, depth, 1) for depth, size in enumerate(sizes)])


def in_order(sizes: Sequence[Extent], order: Sequence[int]) -> Axes:
    """Dense, with the axes in memory as `order` lists them, outermost first."""
    return tuple([Axis(size, order.index(index), 1) for index, size in enumerate(sizes)])


def channels_last(sizes: Sequence[Extent]) -> Axes:
    return in_order(sizes, [0, *range(2, len(sizes)), 1])


def memory_order(axes: Sequence[Axis]) -> list[int]:
    return sorted(range(len(axes)), key=lambda index: axes[index].depth)


def renumbered(axes: Sequence[Axis]) -> Axes:
    """Whole depths again, after axes were put between others."""
    order = memory_order(axes)
    return tuple([Axis(axis.size, order.index(index), axis.gap) for index, axis in enumerate(axes)])


def is_contiguous(axes: Sequence[Axis]) -> bool:
    last = -1e9
    for size, depth, gap in axes:
        if size != 1:
            if gap != 1 or depth < last:
                return False
            last = depth
    return True


def is_dense(axes: Sequence[Axis]) -> bool:
    return all(axis.gap == 1 or axis.size == 1 for axis in axes)


def looks_channels_last(axes: Sequence[Axis]) -> bool:
    """ATen's `suggest_memory_format`: it goes by the order of the strides and ignores gaps."""
    if len(axes) not in (4, 5) or any(isinstance(a.size, Run) or (a.gap == 0 and a.size != 1) for a in axes):
        return False
    batch, channels, *plane = axes
    chain = [axis.depth for axis in (batch, *plane, channels)]
    return chain == sorted(chain) and any(axis.size != 1 for axis in axes[1:])


def strides(axes: Sequence[Axis]) -> list[Size]:
    found: list[Size] = [0] * len(axes)
    span: Size = 1
    for index in reversed(memory_order(axes)):
        size, _, gap = axes[index]
        if gap != 0:
            found[index] = times(span, gap)
            span = times(found[index], amount(size))
    return found


def resized(axes: Sequence[Axis], index: int, size: Size, step: Size = 1, skipped: Size | None = None) -> Axes:
    """Keeps `size` positions of one axis, `step` apart. The next axis outward now skips the rest."""
    old = axes[index]
    result = list(axes)
    if old.gap == 0 or old.size == 1:
        result[index] = Axis(size, old.depth, old.gap)
        return tuple(result)
    if size == 1:
        skipped = times(amount(old.size), old.gap)
        result[index] = Axis(1, old.depth, 1)
    else:
        skipped = skipped or over(amount(old.size), times(size, step))
        result[index] = Axis(size, old.depth, times(old.gap, step))
    outward = [i for i, axis in enumerate(axes) if axis.depth < old.depth and axis.size != 1 and axis.gap != 0]
    if outward:
        nearest = max(outward, key=lambda i: axes[i].depth)
        result[nearest] = axes[nearest]._replace(gap=times(axes[nearest].gap, skipped))
    return tuple(result)


def selected(axes: Sequence[Axis], index: int) -> Axes:
    kept = resized(axes, index, 1)
    return kept[:index] + kept[index + 1 :]


def unsqueezed(axes: Sequence[Axis], index: int) -> Axes:
    depth = axes[index].depth - 0.5 if index < len(axes) else 1e6
    return renumbered([*axes[:index], Axis(1, depth, 1), *axes[index:]])


def replaced(axes: Sequence[Axis], index: int, sizes: Sequence[Extent]) -> Axes:
    """Splits one axis into `sizes`."""
    _, depth, gap = axes[index]
    if not sizes and gap not in (0, 1):
        axes = resized([*axes[:index], Axis(2, depth, over(gap, 2)), *axes[index + 1 :]], index, 1)
    return renumbered([*axes[:index], *split_axis(sizes, depth, gap), *axes[index + 1 :]])


def split_axis(sizes: Sequence[Extent], depth: float, gap: Size) -> list[Axis]:
    innermost = max((i for i, size in enumerate(sizes) if size != 1), default=-1)
    return [
        Axis(size, depth + i / 1024, gap if size != 1 and (gap == 0 or i == innermost) else 1)
        for i, size in enumerate(sizes)
    ]


def elementwise_order(operands: Sequence[Sequence[Axis | None]], rank: int) -> list[int]:
    """TensorIterator's `reorder_dimensions`: an insertion sort in which earlier operands decide.

    An operand has None where it is broadcast.
    """

    def is_further_out(first: int, second: int) -> bool | None:
        for axes in operands:
            a, b = axes[first], axes[second]
            if a and b and a.gap != 0 and b.gap != 0:
                return a.depth < b.depth
        return None

    order = list(reversed(range(rank)))
    for start in range(1, rank):
        moving = start
        for inner in reversed(range(start)):
            swap = is_further_out(order[inner], order[moving])
            if swap:
                order[inner], order[moving] = order[moving], order[inner]
                moving = inner
            elif swap is not None:
                break
    return order[::-1]
