"""What the library needs to know of the run, and what it learns there."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

from tensortrail.library.events import Event
from tensortrail.library.log import Log
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import looks_channels_last, replaced, row_major
from tensortrail.values.memory import Foreign, memory_of
from tensortrail.values.objects import Many
from tensortrail.values.places import MOVABLE, NOWHERE, Device, Reason, Where
from tensortrail.values.ranks import Extent, OpenShape, Run, any_axes
from tensortrail.values.sizes import Arithmetic, Product, Size, origin_of
from tensortrail.values.state import State
from tensortrail.values.tensors import (
    ASSUMED_LAYOUT,
    GUESSED_RANK,
    LAYOUT_DOUBTS,
    MAYBE_FOREIGN,
    UNCLEAR_LAYOUT,
    UNSURE,
    Tensor,
)
from tensortrail.values.trails import Caller, Step, StepKind, Surroundings, extended
from tensortrail.values.unknown import Blur, Comparison, Sign, Unknown, number
from tensortrail.values.value import Value

_MOST_AXES = 16
_FIXED_BY_NAMING_A_DEVICE = (
    *(StepKind.FACTORY, StepKind.RANDOM, StepKind.LEGACY, StepKind.SHARED),
    *(StepKind.LOAD, StepKind.MODEL, StepKind.DROPPED),
)
# Keys of `State.signs`.
DEFAULT_DEVICE = "the default device was set"
SETTINGS = "the run read a constant that other code may set"


class Unmodelled(Exception):
    """The operation is used in a way that we do not follow, so its result is unknown."""


class Context(NamedTuple):
    """The first three fields are the unit's. The others are modes: a block that runs in another one gets a copy."""

    state: State
    sums: Arithmetic
    log: Log
    surroundings: Callable[[], Surroundings] = Surroundings
    caller: Caller | None = None
    expected: frozenset[str] = frozenset()  # exceptions that the code is waiting for
    is_caught: bool = False  # within a catch-all `except`
    is_supposed: bool = False  # the code may never run with these values
    is_muted: bool = False  # its faults are for another run to report
    frozen_time: int | None = None  # within a postponed `__init__`: when it was called
    block_device: Device | None = None  # of the enclosing `with torch.device(...)`

    @property
    def default_device(self) -> Device | None:
        return self.block_device or (NOWHERE if DEFAULT_DEVICE in self.state.signs else None)

    def now(self) -> int:
        return self.state.tick() if self.frozen_time is None else self.frozen_time

    def emit(self, event: Event, raises: str | None = None, tensors: Sequence[Tensor] = ()) -> None:
        """`tensors` are those at fault."""
        if self.is_muted:
            return
        event.caller, event.time = self.caller, self.state.tick()
        event.is_expected = raises in self.expected
        event.is_caught = raises is not None and (event.is_expected or self.is_caught)
        event.always = not (
            self.caller or self.is_supposed or self.is_caught or SETTINGS in self.state.signs
        ) and not any(tensor.doubts & UNSURE or self.log.memory.was_handed_out(tensor) for tensor in tensors)
        self.log.events.append(event)

    def rest_on_settings(self) -> None:
        if SETTINGS not in self.state.signs:
            self.state.write(self.state.signs, SETTINGS, True)

    def step(self, trail: Step | None, site: Site, effect: str, kind: StepKind = StepKind.OTHER) -> Step:
        step = extended(trail, site, effect, self.caller, kind)
        if kind in _FIXED_BY_NAMING_A_DEVICE:
            step.surroundings = self.surroundings()
        return step

    def has_channels(self, tensor: Tensor) -> bool:
        """Whether its axis 1 holds the channels of a convolution."""
        is_as_convolved = self.log.convolved.get(tensor.storages[0]) == tensor.shape
        return is_as_convolved and (tensor.is_plain or looks_channels_last(tensor.axes))

    def mark_portable(self, device: Device, is_plain_sign: bool = False) -> None:
        """A general helper that handles any device says nothing of its caller's arguments."""
        if device.where is Where.ARGUMENT and (is_plain_sign or self.caller is None):
            self.log.portable.add(device.key)

    def mark_batch(self, size: Extent, site: Site, reason: str) -> None:
        key = size.size(0) if isinstance(size, Run) else size
        if not isinstance(key, int) and key not in self.log.batch_axes:
            self.log.batch_axes[key] = self.step(None, site, reason)

    def mark_scored(self, scores: Tensor, site: Site, reason: str) -> None:
        """Its first axis is taken for the batch."""
        if scores.shape[0] != 1:  # one row is made of a vector on purpose
            self.log.batch_axes.setdefault(scores.storages[0], self.step(None, site, reason))

    def mark_pooled(self, size: Extent) -> None:
        if not isinstance(size, Run):
            self.log.pooled[size] = self.state.tick()

    # From values to tensors and sizes

    def tensor(self, value: Value) -> Tensor:
        """The value, now that the code uses it as a tensor."""
        if type(value) is Tensor:
            return self.settled(value)
        if isinstance(value, Product):
            value = self.sums.symbol("tensor", value, origin=origin_of(value)._replace(supply=None))
        if not isinstance(value, Unknown):
            return unknown_tensor(NOWHERE, UNCLEAR_LAYOUT | MAYBE_FOREIGN)
        tensor = value.tensor
        if tensor is None:
            if value.origin.put_off:
                self.log.sketch.question()
            self.state.note(value, Sign.TENSOR, tensor := self.supposed(value))
        return self.settled(tensor)

    def supposed(self, value: Unknown) -> Tensor:
        """What the value is if it is a tensor. Its shape and memory are the same in every branch."""
        origin, device = value.origin, value.device or NOWHERE
        doubts = UNSURE | (UNCLEAR_LAYOUT if origin.unclear_layout else ASSUMED_LAYOUT)
        doubts |= 0 if value.is_tensor or device.where in MOVABLE else MAYBE_FOREIGN
        first = value.evidence.get(Tensor)
        if isinstance(first, Tensor):
            return Tensor(first.axes, doubts, device, first.storages, first.dtype, None, origin.supply)
        is_sure = value.is_tensor and Sign.OPTIONAL not in value.evidence
        is_loaded = device.where is Where.HOST and bool(device.reason & (Reason.BATCHED | Reason.LOADED))
        shape = OpenShape(has_axes=is_loaded or device.where is Where.INPUT)
        memory, dtype = memory_of(value), "bool" if isinstance(value, Comparison) else None
        memory.is_tensor = is_sure
        value.evidence[Tensor] = first = Tensor(
            row_major([shape.run()]), doubts, device, (memory,), dtype, None, origin.supply
        )
        if shape.has_axes and device.reason & Reason.BATCHED and device.cause:
            self.mark_batch(shape.run(), device.cause, "puts the batch first")
        if isinstance(value, Blur):
            self.log.gaps.add("a tensor has too many alternatives")
        return first

    def settled(self, tensor: Tensor) -> Tensor:
        """The tensor, given what this path has shown of its rank and layout."""
        if self.log.memory.outdated and tensor.storages[0] in self.log.memory.outdated:
            return Tensor(row_major([any_axes()]), UNCLEAR_LAYOUT | UNSURE, NOWHERE, (Foreign(), *tensor.storages))
        if self.log.inspected and layout_key(tensor) in self.log.inspected:
            verdict = self.state.path.get(layout_key(tensor))
            if verdict or (verdict is None and ("strides", layout_key(tensor)) in self.log.inspected):
                doubts = tensor.doubts & ~LAYOUT_DOUBTS | (0 if verdict else UNCLEAR_LAYOUT)
                tensor = Tensor(row_major(tensor.shape), doubts, tensor.device, tensor.storages, tensor.dtype)
        for index, axis in enumerate(tensor.axes):
            run = axis.size
            if type(run) is Run:
                known = self.state.known_rank(run.shape)
                if known is None:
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
        sure = tensor.with_axes(tensor.axes, ASSUMED_LAYOUT if tensor.is_strided else 0)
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
            if isinstance(item, Run) and (known := self.state.known_rank(item.shape)):
                found += item.sizes_given(known[0])
            else:
                found.append(item)
        return tuple(found)

    def size(self, value: Value) -> Size:
        if isinstance(value, Unknown):
            if not value.is_number:
                self.state.note(value, Sign.NUMBER)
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
                values = [only.evidence.setdefault(Run, any_axes(True))]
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
    return "contiguous", tensor.storages, tuple((a.depth, a.gap) for a in tensor.axes) if tensor.is_strided else None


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
