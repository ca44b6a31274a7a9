"""Shapes whose rank is not known: a run stands for any number of axes."""

from collections.abc import Sequence

from tensortrail.values.sizes import Size
from tensortrail.values.unknown import number


class OpenShape:
    """The shape of one unknown tensor. Its sizes get symbols as the code asks for them, from either end."""

    __slots__ = ("_runs", "has_axes", "sizes")

    def __init__(self, has_axes: bool = False, leading: "Sequence[Extent]" = ()) -> None:
        self.has_axes = has_axes  # it is not 0-dim
        self.sizes: dict[int, Size] = dict(enumerate(map(amount, leading))) if leading else {}
        self._runs: dict[tuple[int, int], Run] = {}

    def size(self, index: int) -> Size:
        if index not in self.sizes:
            self.sizes[index] = number()
        return self.sizes[index]

    def size_given(self, rank: int, index: int) -> Size:
        return self.sizes.get(index) or self.sizes.get(index - rank) or self.size(index)

    def owns(self, symbol: Size) -> bool:
        return symbol in self.sizes.values()

    def run(self, start: int = 0, end: int = 0) -> "Run":
        if (start, end) not in self._runs:
            self._runs[start, end] = Run(self, start, end)
        return self._runs[start, end]


class Run:
    """The axes of `shape`, less `start` at the front and `end` at the back. Contiguous within itself."""

    __slots__ = ("end", "shape", "start", "total")

    def __init__(self, shape: OpenShape, start: int, end: int) -> None:
        self.shape, self.start, self.end = shape, start, end
        self.total = number()

    def __repr__(self) -> str:
        return "..."

    def size(self, index: int) -> Size:
        return self.shape.size(self.start + index if index >= 0 else index - self.end)

    def split(self, front: int, back: int) -> "list[Extent]":
        rest = self.shape.run(self.start + front, self.end + back)
        return [*map(self.size, range(front)), rest, *map(self.size, range(-back, 0))]

    def sizes_given(self, rank: int) -> list[Size]:
        return [self.shape.size_given(rank, index) for index in range(self.start, rank - self.end)]


Extent = Size | Run


class Rank(int):
    """A known rank. Unlike other numbers, those of two branches are kept apart, as code branches on them."""


class RankOf:
    """What `x.dim()` gives for an open shape: its rank plus `extra`."""

    __slots__ = ("extra", "shape")

    def __init__(self, shape: OpenShape, extra: int) -> None:
        self.shape, self.extra = shape, extra


def any_axes(has_axes: bool = False) -> Run:
    return OpenShape(has_axes).run()


def amount(extent: Extent) -> Size:
    return extent.total if isinstance(extent, Run) else extent
