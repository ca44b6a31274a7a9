"""What the interpreter saw. The rules turn these into findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tensortrail.library.sharing import Fate
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard
from tensortrail.values.memory import Copy, Foreign
from tensortrail.values.places import Device
from tensortrail.values.ranks import Extent
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller, Step, Surroundings
from tensortrail.values.unknown import Unknown, Value


@dataclass(slots=True, eq=False)
class Operand:
    tensor: Tensor
    position: int  # among the operation's parameters
    if_tensor: Unknown | None = None  # the value, when it could as well be a number
    index: int | None = None  # within a list
    is_one_of_many: bool = False  # it stands for any number of that list's elements
    is_at_an_end: bool = False  # of that list


@dataclass(eq=False)
class Event:
    site: Site
    caller: Caller | None = field(default=None, init=False)
    time: int = field(default=0, init=False)
    always: bool = field(default=True, init=False)  # it happens whenever the line is reached
    is_expected: bool = field(default=False, init=False)  # the code waits for just this failure
    is_caught: bool = field(default=False, init=False)  # some handler would recover from it
    skipped_statements: bool = field(default=False, init=False)  # the run met some that did not parse
    is_always_tensor: bool = field(
        default=False, init=False
    )  # the operands at fault were never seen to be anything else


@dataclass(eq=False)
class Sharing(Event):
    """An operation whose result shares memory today, and would not after a fix."""

    copy: Copy = field(init=False)
    fate: Fate = field(init=False)


@dataclass(eq=False)
class View(Sharing):
    tensor: Tensor
    target: tuple[Extent, ...]


@dataclass(eq=False)
class ViewRejected(View):
    pass


@dataclass(eq=False)
class SuppliedView(View):
    """A view that merges axes of a tensor whose layout the caller chooses."""


@dataclass(eq=False)
class ViewAccepted(Event):
    """A view that works, in the run of its own function or for a caller that passed a strided tensor."""


@dataclass(eq=False)
class Softmax(Event):
    """`site` is where `dim` is or should be written; for a layer that is its constructor."""

    name: str
    tensor: Tensor | None  # None for a layer that is built but not yet applied
    dim: int | None
    applied_at: Site | None = None
    needs_dim: bool = False  # this form raises without one
    result: Tensor | None = None
    is_method: bool = False
    sure_rank: int | None = None  # as shown by then, on every way there
    has_channels: bool = False  # axis 1 holds the channels of a convolution
    rank: int | None = field(default=None, init=False)
    batch_evidence: Step | None = field(default=None, init=False)  # that the normalised axis is the batch


@dataclass(eq=False)
class DevicesMixed(Event):
    stray: Operand  # the one that is on the host, on the wrong card, or came from disk
    other: Operand
    parameters: tuple[str, ...]  # the operation's, by name
    operator: str
    form: str
    takes_numbers: bool
    is_written: bool  # the operation writes into `stray`
    surroundings: Surroundings
    conditions: Guard  # under which it fails
    proofs: frozenset[object]
    has_host_uses: bool = field(default=False, init=False)  # moving `stray` at its source could break another line

    def is_proven(self, value: Value) -> bool:
        """Whether no run gets here unless the value is a tensor."""
        tensor = value.tensor if isinstance(value, Unknown) else value
        if isinstance(value, Unknown) and value.is_tensor and not value.is_optional:
            return True
        return isinstance(tensor, Tensor) and all(
            storage.is_tensor or storage in self.proofs for storage in tensor.storages if isinstance(storage, Foreign)
        )


@dataclass(eq=False)
class MoveDropped(Sharing):
    """A host tensor's `.to(...)` as a statement, which leaves the tensor where it is."""

    destinations: Sequence[tuple[Guard, Device]]
    only_moves: bool  # it is given a device, and nothing that could change the dtype or the layout


@dataclass(eq=False)
class SeenOnHost(Event):
    """An operation all of whose tensors some caller keeps on the host."""


@dataclass(eq=False)
class HostOnlyCall(Sharing):
    tensor: Tensor
    what: str
    position: int  # of the argument
    keyword: str = ""
    in_sequence: bool = False
    converts: bool = True  # the callee is known to make an array of it, and to give no tensor back
