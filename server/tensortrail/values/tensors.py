"""What is known of one tensor."""

from dataclasses import dataclass

from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import Axes, is_contiguous
from tensortrail.values.places import Device
from tensortrail.values.ranks import Extent, Run
from tensortrail.values.trails import Step

# Doubts, as bits.
ASSUMED_LAYOUT = 1  # rests on an unknown tensor being contiguous, or on a kernel's choice
UNCLEAR_LAYOUT = 2  # the axes tell the sizes only
GUESSED_RANK = 4
MAYBE_FOREIGN = 8  # nothing has shown it to be PyTorch's
NUMPY = 16
UNSURE = 32  # code that we do not see could have supplied another tensor in its place
LAYOUT_DOUBTS = ASSUMED_LAYOUT | UNCLEAR_LAYOUT


@dataclass(slots=True, eq=False)
class Supply:
    """A parameter whose layout is the caller's to choose."""

    site: Site
    is_public: bool = False
    is_gradient: bool = False
    parameter: str = ""


@dataclass(slots=True, eq=False)
class Tensor:
    """Never changed once made."""

    axes: Axes
    doubts: int
    device: Device
    storages: tuple[object, ...]  # the memory that it may share
    dtype: str | None = None
    trail: Step | None = None  # how it came to be strided
    supply: Supply | None = None
    is_parameter: bool = False  # a parameter or buffer, which a module registers on assignment

    @property
    def shape(self) -> tuple[Extent, ...]:
        return tuple([axis.size for axis in self.axes])

    @property
    def run_index(self) -> int | None:
        for index, axis in enumerate(self.axes):
            if type(axis.size) is Run:
                return index
        return None

    @property
    def rank(self) -> int | None:
        return len(self.axes) if self.run_index is None else None

    @property
    def may_be_scalar(self) -> bool:
        return all(
            isinstance(size, Run) and not (size.shape.has_axes and size.start + size.end == 0) for size in self.shape
        )

    @property
    def is_plain(self) -> bool:
        """Contiguous, as far as we know or assume."""
        return not self.doubts & UNCLEAR_LAYOUT and is_contiguous(self.axes)

    @property
    def is_strided(self) -> bool:
        return not self.doubts & UNCLEAR_LAYOUT and not is_contiguous(self.axes)

    def with_axes(self, axes: Axes, doubts: int = 0) -> "Tensor":
        return Tensor(axes, self.doubts | doubts, self.device, self.storages, self.dtype, self.trail, self.supply)

    def on(self, device: Device) -> "Tensor":
        return Tensor(self.axes, self.doubts, device, self.storages, self.dtype, self.trail, self.supply)
