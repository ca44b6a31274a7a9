"""Whether strides allow a view. After ATen's `computeStride`, with a third answer for unknown sizes.

A view is legal when each block of axes that is contiguous in memory maps onto whole axes of the target.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from enum import Enum, auto
from itertools import chain, islice, pairwise

from tensortrail.values.layouts import Axes, Axis, is_contiguous, renumbered, row_major, split_axis, strides
from tensortrail.values.ranks import Extent, Run, amount
from tensortrail.values.sizes import Size, factors, is_one, may_be_whole, over, product, symbols, times
from tensortrail.values.unknown import Unknown, number

_MOST_MATCHES = 64
_MOST_AXES = 14


class Verdict(Enum):
    LEGAL = auto()
    LIKELY = auto()  # legal if sizes agree that look meant to
    UNKNOWN = auto()
    UNLIKELY = auto()  # legal only by a coincidence between sizes
    ILLEGAL = auto()


@dataclass(slots=True)
class _Block:
    size: Size
    depth: float
    gap: Size


@dataclass(slots=True)
class _Match:
    groups: list[Sequence[Extent]]  # the target's axes, block by block
    ratios: list[Size]  # each block's size over its group's

    def doubt(self) -> tuple[int, int]:
        open_equations = sum(ratio != 1 and -1 not in g for ratio, g in zip(self.ratios, self.groups, strict=True))
        return open_equations, sum(len(group) for group in self.groups if -1 in group)

    def is_coincidence(self, axes: Axes) -> bool:
        """It needs a whole axis to have length 1, or a size of one block turns up in the group of another."""
        sizes = {amount(size) for size in (*(axis.size for axis in axes), *chain(*self.groups))} - {1, -1}
        equations = [(ratio, group) for ratio, group in zip(self.ratios, self.groups, strict=True) if -1 not in group]
        if any(ratio in sizes or over(1, ratio) in sizes for ratio, _ in equations):
            return True
        # What a -1 would take says little where quotients hold symbols that are no part of them.
        has_quotient = any(_with_sign(size, -1) for size in sizes)
        spare = [ratio for ratio, _ in equations] if has_quotient else self.ratios
        left_over = {symbol for ratio in spare for symbol in _with_sign(ratio, 1)}
        return any(
            left_over & _with_sign(ratio, -1) & _with_sign(amount(size), 1)
            for ratio, group in equations
            for size in group
        )


def _with_sign(size: Size, sign: int) -> set[Unknown]:
    """The symbols above the line, or below it."""
    return {symbol for symbol, exponent in factors(size)[2] if exponent * sign > 0}


def completed(axes: Sequence[Axis], target: Sequence[Extent]) -> list[Extent]:
    """The target with its -1 worked out."""
    if -1 not in target:
        return list(target)
    rest = over(product([amount(axis.size) for axis in axes]), product([amount(s) for s in target if s != -1]))
    return [(rest if may_be_whole(rest) else number()) if size == -1 else size for size in target]


def view(axes: Axes, target: Sequence[Extent]) -> tuple[Verdict, Axes]:
    """The verdict, and the axes that `reshape` would give."""
    sizes = completed(axes, target)
    if is_contiguous(axes):
        return Verdict.LEGAL, row_major(sizes)
    verdict, viewed = _judge(axes, target, sizes, _blocks(axes))
    if verdict in (Verdict.UNLIKELY, Verdict.ILLEGAL):
        if any(
            _judge(fewer, target, sizes, _blocks(fewer))[0].value < Verdict.UNLIKELY.value
            for fewer in _excuses(axes, target)
        ):
            verdict = Verdict.UNKNOWN
        elif any(axis.gap != 0 and is_one(axis.gap) is None for axis in axes):
            closed = tuple(a._replace(gap=1) if is_one(a.gap) is None else a for a in axes)
            if _judge(closed, target, sizes, _blocks(closed))[0] is not Verdict.ILLEGAL:
                verdict = Verdict.UNLIKELY
    return verdict, viewed or row_major(sizes)


def fails_for_all_sizes(axes: Axes, target: Sequence[Extent]) -> bool:
    """Whether the view is illegal even if each unknown size is 1."""
    if view(axes, target)[0] is not Verdict.ILLEGAL or not all(isinstance(axis.gap, int) for axis in axes):
        return False

    def least(size: Extent) -> int:
        return size if isinstance(size, int) else 1

    known = tuple(axis for axis in axes if isinstance(axis.size, int))
    return view(known, [*map(least, target)])[0] is Verdict.ILLEGAL


def merges_axes(axes: Axes, target: Sequence[Extent]) -> bool:
    """Whether some layout of a tensor of this shape would forbid the view."""
    real = [size for size in target if size != 1]
    runs = [axis.size for axis in axes if isinstance(axis.size, Run) and axis.size not in target]
    if not runs:
        apart = [_Block(amount(a.size), a.depth, a.gap) for a in axes if a.size != 1]
        return _judge(axes, target, completed(axes, target), apart)[0] in (Verdict.UNLIKELY, Verdict.ILLEGAL)
    if any(isinstance(size, Run) for size in target):
        return False
    own = runs[0].shape.owns
    if any(sum(map(own, symbols(amount(size)))) > 1 or size == runs[0].total for size in real):
        return True
    if -1 not in real or (len(real) == 1 and len(target) > 1):  # `view(-1, 1)` is nearly always given a vector
        return False
    return len(real) <= 2 or real[0] == -1 or all(size == -1 or own(amount(size)) for size in real)


def _excuses(axes: Axes, target: Sequence[Extent]) -> Iterator[Axes]:
    """The tensor without axes that the code suggests may be absent or of length 1."""
    if ones := [axis.size for axis in axes if isinstance(axis.size, Unknown) and axis.size.may_be_one]:
        yield tuple(axis for axis in axes if axis.size not in ones)
    wanted = {symbol for size in target for symbol in symbols(amount(size))}
    for index, axis in enumerate(axes):
        is_cut = index > 0 and axes[index - 1].gap != 1
        is_split = is_cut and target[0] == -1 and axis.size == product(map(amount, target[1:]))
        if is_split and any(isinstance(later.size, Run) for later in axes[index + 1 :]):
            yield axes[: index + 1]  # a slice that is split to fit exactly was taken from the last axis
        if isinstance(axis.size, Run):
            absent = axis.size not in target and (axis.size.start > 0 or (axis.size.end > 1 and axis.gap == 1))
        elif isinstance(axis.size, int) or wanted.intersection(symbols(axis.size)) or 1 not in target:
            absent = False
        else:
            absent = -1 not in target or (len(target) > 2 and 0 < index < len(target) - 1 and target[index] == 1)
        if absent:
            yield axes[:index] + axes[index + 1 :]


def _judge(axes: Axes, target: Sequence[Extent], sizes: list[Extent], blocks: list[_Block]) -> tuple[Verdict, Axes]:
    if len(blocks) < 2:
        return Verdict.LEGAL, renumbered(split_axis(sizes, 0, blocks[0].gap if blocks else 1))
    own = [axis.size for axis in axes]
    if 0 in own or len(target) > _MOST_AXES or any(isinstance(size, Run) and size not in own for size in target):
        return Verdict.UNKNOWN, ()
    spare = over(product([block.size for block in blocks]), product([amount(s) for s in target if s != -1]))
    if not (may_be_whole(spare) if -1 in target else spare == 1 or (is_one(spare) is None and spare not in own)):
        return Verdict.UNKNOWN, ()  # the sizes do not add up: another mistake, or a size of 1 that we missed
    matches = list(islice(_matches(blocks, target), _MOST_MATCHES))
    if not matches:
        return Verdict.ILLEGAL, ()
    plausible = sorted((match for match in matches if not match.is_coincidence(axes)), key=_Match.doubt)
    if not plausible:
        return Verdict.UNLIKELY, ()
    best = plausible[0]
    open_equations = best.doubt()[0]
    if open_equations > 1 or (open_equations and len(plausible) > 1 and plausible[1].doubt() == best.doubt()):
        return Verdict.UNKNOWN, ()
    viewed: list[Axis] = []
    for block, group in zip(blocks, best.groups, strict=True):
        viewed += split_axis(sizes[len(viewed) : len(viewed) + len(group)], block.depth, block.gap)
    return Verdict.LIKELY if open_equations else Verdict.LEGAL, renumbered(viewed)


def _blocks(axes: Axes) -> list[_Block]:
    real = [axis for axis in axes if axis.size != 1]
    if not real:
        return []
    steps = strides(real)
    blocks = [_Block(amount(real[0].size), real[0].depth, real[0].gap)]
    for (outer_stride, outer), (stride, axis) in pairwise(zip(steps, real, strict=True)):
        size = amount(axis.size)
        if outer_stride == times(stride, size):
            in_between = any(outer.depth < other.depth < axis.depth and other.gap != 0 for other in real)
            blocks[-1].size = times(blocks[-1].size, size)
            blocks[-1].gap = number() if in_between and axis.gap != 0 else axis.gap
        else:
            blocks.append(_Block(size, axis.depth, axis.gap))
    return blocks


def _matches(blocks: Sequence[_Block], target: Sequence[Extent]) -> Iterator[_Match]:
    """Each way to deal the target's axes to the blocks that the sizes do not rule out."""
    block, rest = blocks[0], blocks[1:]
    ratio = block.size
    for end, size in enumerate(target[: len(target) - len(rest)], 1):
        ratio = ratio if size == -1 else over(ratio, amount(size))
        group = target[:end]
        if (size == 1 if rest else end < len(target)) or all(size == 1 for size in group):
            continue
        if may_be_whole(ratio) if -1 in group else is_one(ratio) is not False:
            for tail in _matches(rest, target[end:]) if rest else [_Match([], [])]:
                yield _Match([group, *tail.groups], [ratio, *tail.ratios])
