"""What the library needs to know of the run, and what it learns there."""

from collections.abc import Callable, Sequence

from tensortrail.library.events import Event
from tensortrail.library.sharing import MemoryLog
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Fact
from tensortrail.values.layouts import looks_channels_last, replaced, row_major
from tensortrail.values.memory import Foreign
from tensortrail.values.objects import Many
from tensortrail.values.places import MOVABLE, NOWHERE, Device, Where
from tensortrail.values.ranks import Extent, OpenShape, Run, any_axes
from tensortrail.values.sizes import Arithmetic, Product, Size, symbols
from tensortrail.values.state import State
from tensortrail.values.tensors import (
    ASSUMED_LAYOUT,
    GUESSED_RANK,
    LAYOUT_DOUBTS,
    MAYBE_FOREIGN,
    UNCLEAR_LAYOUT,
    Tensor,
)
from tensortrail.values.trails import Caller, Step, Surroundings, extended
from tensortrail.values.unknown import Unknown, Value, number

_MOST_AXES = 16
_FIXED_BY_NAMING_A_DEVICE = frozenset(("factory", "random", "legacy", "shared", "load", "model", "dropped"))


class Unmodelled(Exception):
    """The operation is used in a way that we do not follow, so its result is unknown."""


class Context:
    def __init__(self) -> None:
        self.state = State()
        self.sums = Arithmetic()
        self.caller: Caller | None = None
        self.expected: frozenset[str] = frozenset()  # exceptions that the code is waiting for
        self.is_guarded = False  # within a catch-all `except`
        self.is_caught = False
        self.is_muted = False
        self.memory = MemoryLog(self.state)
        self.surroundings: Callable[[], Surroundings] = Surroundings
        self.default_device: Device | None = None
        self.picks_cards = False  # the code may have changed the current card
        self.has_evaluated = False  # some module was put in evaluation mode
        self.frozen_time: int | None = None  # while a postponed `__init__` runs: when it was called
        self.move_conditions: set[Fact] = set()  # under which something went to an accelerator
        self.excused: set[Site] = set()  # host tensors, by cause, that something moves in place
        self.begin_run()

    def begin_run(self) -> None:
        """Forgets what one function showed, before the next starts from the same objects."""
        self.events: list[Event] = []
        self.passed: set[Site] = set()  # operations that were seen to work at least once
        self.varied: set[tuple[Site, int]] = set()  # operands, by position, that were seen not to be proper tensors
        self.portable: set[object] = set()  # arguments that the code expects on any device
        self.host_uses: set[Site] = set()  # host tensors, by cause, that some line needs on the host
        self.memory.begin_run()
        self.convolved: dict[object, tuple[Extent, ...]] = {}  # the shapes of convolutions' results, by storage
        self.inspected: set[object] = set()  # layouts whose strides the code looked at
        self.batch_axes: dict[object, Step] = {}  # a size, or a storage whose first axis is the batch
        self.pooled: dict[Size, int] = {}  # size -> when an axis of that size was last summed over

    def now(self) -> int:
        return self.state.tick() if self.frozen_time is None else self.frozen_time

    def emit(self, event: Event, raises: str | None = None) -> None:
        if not self.is_muted:
            event.is_expected = raises in self.expected
            event.is_caught = raises is not None and (event.is_expected or self.is_caught)
            event.caller, event.time = self.caller, self.state.tick()
            event.always = self.caller is None and not self.is_guarded
            self.events.append(event)

    def step(self, trail: Step | None, site: Site, effect: str, kind: str = "") -> Step:
        step = extended(trail, site, effect, self.caller, kind)
        if kind in _FIXED_BY_NAMING_A_DEVICE:
            step.surroundings = self.surroundings()
        return step

    def has_channels(self, tensor: Tensor) -> bool:
        """Whether its axis 1 holds the channels of a convolution."""
        return (
            self.convolved.get(tensor.storages[0]) == tensor.shape
            and tensor.axes[0].depth == 0
            and (tensor.is_plain or looks_channels_last(tensor.axes))
        )

    def mark_portable(self, device: Device, is_plain_sign: bool = False) -> None:
        """A general helper that handles any device says nothing of its caller's arguments."""
        if device.where is Where.ARGUMENT and (is_plain_sign or self.caller is None):
            self.portable.add(device.key)

    def mark_batch(self, size: Extent, site: Site, reason: str) -> None:
        key = size.size(0) if isinstance(size, Run) else size
        if not isinstance(key, int) and key not in self.batch_axes:
            self.batch_axes[key] = self.step(None, site, reason)

    def mark_pooled(self, size: Extent) -> None:
        if not isinstance(size, Run):
            self.pooled[size] = self.state.tick()

    # From values to tensors and sizes

    def tensor(self, value: Value) -> Tensor:
        """The value, now that the code uses it as a tensor."""
        if isinstance(value, Product):
            sources = [symbol for symbol in symbols(value) if not symbol.is_number]
            value = self.sums.symbol("tensor", value)
            if len(sources) == 1:
                value.device, value.unclear_layout = sources[0].device, sources[0].unclear_layout
            else:
                value.device = next((source.device for source in sources if source.device), None)
                value.unclear_layout = any(source.unclear_layout for source in sources)
        if isinstance(value, Unknown):
            value.tensor = value.tensor or self.supposed(value)
            value = value.tensor
        if not isinstance(value, Tensor):
            return unknown_tensor(NOWHERE, UNCLEAR_LAYOUT | MAYBE_FOREIGN)
        return self.settled(value)

    def supposed(self, value: Unknown) -> Tensor:
        """What the value is if it is a tensor."""
        doubts = UNCLEAR_LAYOUT if value.unclear_layout else ASSUMED_LAYOUT
        device = value.device or NOWHERE
        is_ours = value.is_tensor or device.where in MOVABLE
        tensor = unknown_tensor(device, doubts | (0 if is_ours else MAYBE_FOREIGN))
        tensor.storages = (Foreign(value.via, value.is_tensor and not value.is_optional),)
        tensor.supply, tensor.dtype = value.supply, "bool" if value.truth else None
        if (
            (made := tensor.device.trail)
            and made.kind in ("loader", "loaded")
            and isinstance(run := tensor.shape[0], Run)
        ):
            run.shape.has_axes = True
            if made.kind == "loader":
                self.mark_batch(run, made.site, "puts the batch first")
        return tensor

    def settled(self, tensor: Tensor) -> Tensor:
        """The tensor, given what this path has shown of its rank and layout."""
        if self.inspected and layout_key(tensor) in self.inspected:
            verdict = self.state.path.get(layout_key(tensor))
            if verdict or (verdict is None and ("strides", layout_key(tensor)) in self.inspected):
                doubts = tensor.doubts & ~LAYOUT_DOUBTS | (0 if verdict else UNCLEAR_LAYOUT)
                tensor = Tensor(row_major(tensor.shape), doubts, tensor.device, tensor.storages, tensor.dtype)
        for index, axis in enumerate(tensor.axes):
            run = axis.size
            if type(run) is Run:
                known = self.state.ranks.get(run.shape)
                if not isinstance(known, tuple):
                    break
                if known[0] < run.start + run.end:
                    return reopened(tensor)
                axes = replaced(tensor.axes, index, run.sizes_given(known[0]))
                return tensor.with_axes(axes, GUESSED_RANK if known[1] else 0)
        return tensor

    def with_rank(self, tensor: Tensor, rank: int, is_guess: bool = False) -> Tensor:
        """Learns the rank from code that would fail with any other."""
        index = tensor.run_index
        if index is not None and len(tensor.axes) - 1 <= rank <= _MOST_AXES:
            self.learn_length(
                tensor.shape[index], rank - len(tensor.axes) + 1, is_guess or bool(tensor.doubts & GUESSED_RANK)
            )
            tensor = self.settled(tensor)
        if tensor.rank != rank:
            if not tensor.doubts & GUESSED_RANK and index is None:
                raise Unmodelled
            tensor = tensor.with_axes(row_major([number() for _ in range(rank)]), UNCLEAR_LAYOUT)
        if is_guess or not tensor.doubts & GUESSED_RANK:
            return tensor
        sure = tensor.with_axes(tensor.axes, ASSUMED_LAYOUT if tensor.trail else 0)
        sure.doubts &= ~GUESSED_RANK
        return sure

    def as_if_rank(self, tensor: Tensor, rank: int) -> Tensor:
        """Like `with_rank`, for one operation only."""
        index = tensor.run_index
        run = None if index is None else tensor.axes[index].size
        if index is None or not isinstance(run, Run) or rank < len(tensor.axes) - 1:
            return tensor
        sizes = run.sizes_given(rank - len(tensor.axes) + 1 + run.start + run.end)
        return tensor.with_axes(replaced(tensor.axes, index, sizes), GUESSED_RANK)

    def learn_length(self, run: Value, length: int, is_guess: bool = False) -> None:
        if isinstance(run, Run) and run.shape not in self.state.ranks:
            self.state.write(self.state.ranks, run.shape, (length + run.start + run.end, is_guess))

    def exposed(self, tensor: Tensor, dims: Sequence[Value]) -> tuple[Tensor, list[int]]:
        """The tensor with `dims` taken out of its run of unknown axes, and their positions."""
        wanted = [dim for dim in dims if type(dim) is int and abs(dim) < _MOST_AXES]
        if len(wanted) < len(dims):
            raise Unmodelled
        index = tensor.run_index
        if index is not None and wanted:
            after = len(tensor.axes) - index - 1
            front, back = max(max(wanted) + 1 - index, 0), max(-min(wanted) - after, 0)
            run = tensor.axes[index].size
            assert isinstance(run, Run)
            if back and index and run.start:  # the run may well be empty
                return self.exposed(reopened(tensor), wanted)
            if front or back:
                is_guess = may_pass_the_run(tensor, wanted) or (front and back)
                tensor = tensor.with_axes(
                    replaced(tensor.axes, index, run.split(front, back)), GUESSED_RANK if is_guess else 0
                )
        count = len(tensor.axes)
        if not all(-count <= dim < count for dim in wanted):
            raise Unmodelled
        return tensor, [dim % count for dim in wanted]

    def spliced(self, items: Sequence[Value]) -> tuple[Value, ...]:
        """The items, with each run whose length is now known written out."""
        if Run not in map(type, items):
            return tuple(items)
        found: list[Value] = []
        for item in items:
            if isinstance(item, Run) and isinstance(known := self.state.ranks.get(item.shape), tuple):
                found += item.sizes_given(known[0])
            else:
                found.append(item)
        return tuple(found)

    def size(self, value: Value) -> Size:
        if isinstance(value, Unknown):
            value.is_number = True
            return value
        if isinstance(value, Product):
            return value
        return int(value) if isinstance(value, int) and not isinstance(value, bool) else number()

    def sizes(self, values: Sequence[Value]) -> list[Extent]:
        """A shape, given as separate sizes or as one sequence."""
        if len(values) == 1:
            only = values[0]
            if (items := self.state.items(only)) is not None:
                values = items
            elif isinstance(only, Unknown) and not only.is_number:
                only.run = only.run or any_axes(True)
                values = [only.run]
        found = [
            item if isinstance(item, Run) else any_axes(True) if isinstance(item, Many) else self.size(item)
            for item in self.spliced(values)
        ]
        runs = [index for index, size in enumerate(found) if isinstance(size, Run)]
        if len(runs) > 1:
            found[runs[0] : runs[-1] + 1] = [any_axes(True)]
        return found if len(found) <= _MOST_AXES else [any_axes(True)]


def may_pass_the_run(tensor: Tensor, dims: Sequence[Value]) -> bool:
    """Whether one of `dims` could fall beyond the run of unknown axes, if that is short."""
    index = tensor.run_index
    if index is None:
        return False
    after = len(tensor.axes) - index - 1
    return any(isinstance(dim, int) and ((after and dim >= max(index, 1)) or (index and dim < -after)) for dim in dims)


def layout_key(tensor: Tensor) -> object:
    """The atom for "this tensor is contiguous"."""
    return "contiguous", tensor.storages, tensor.trail


def unknown_tensor(device: Device, doubts: int) -> Tensor:
    return Tensor(row_major([any_axes()]), doubts, device, (Foreign(),))


def reopened(tensor: Tensor) -> Tensor:
    """Forgets all of the shape but its leading sizes."""
    shape = OpenShape(not tensor.may_be_scalar, tensor.shape[: tensor.run_index or 0])
    forgotten = tensor.with_axes(row_major([shape.run()]), 0 if tensor.is_plain else UNCLEAR_LAYOUT)
    forgotten.trail = None
    return forgotten


def is_on_host(tensor: Tensor) -> bool:
    return tensor.device.where is Where.HOST
