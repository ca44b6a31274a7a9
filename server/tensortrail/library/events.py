"""What the interpreter saw. The rules turn these into findings."""

from dataclasses import dataclass, field

from tensortrail.syntax.sites import Site
from tensortrail.values.ranks import Extent
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller, Names, Step
from tensortrail.values.unknown import Unknown


@dataclass(slots=True, eq=False)
class Operand:
    tensor: Tensor
    position: int  # among the operation's parameters
    if_tensor: Unknown | None = None  # the value, when it could as well be a number
    index: int | None = None  # within a list
    is_one_of_many: bool = False  # it stands for any number of that list's elements


@dataclass(eq=False)
class Event:
    site: Site
    caller: Caller | None = field(default=None, init=False)
    time: int = field(default=0, init=False)
    always: bool = field(default=True, init=False)  # it happens whenever the line is reached
    is_always_tensor: bool = field(
        default=False, init=False
    )  # the operands at fault were never seen to be anything else


@dataclass(eq=False)
class View(Event):
    tensor: Tensor
    target: tuple[Extent, ...]
    result: Tensor
    is_written: bool = field(default=False, init=False)  # the result or its base is written to later, or may be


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
    names: Names  # what a fix here could name
    has_host_uses: bool = field(default=False, init=False)  # moving `stray` at its source could break another line


@dataclass(eq=False)
class SeenOnHost(Event):
    """An operation all of whose tensors some caller keeps on the host."""


@dataclass(eq=False)
class HostOnlyCall(Event):
    tensor: Tensor
    what: str
    position: int  # of the argument
    keyword: str = ""
    in_sequence: bool = False
    is_written: bool = field(default=False, init=False)  # a write through the array would go to a copy
