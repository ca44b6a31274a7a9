"""What the interpreter saw. The rules turn these into findings."""

from collections.abc import Sequence
from dataclasses import dataclass, field

from tensortrail.library.sharing import Fate
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard
from tensortrail.values.memory import Copy
from tensortrail.values.places import Device
from tensortrail.values.ranks import Extent
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller, Step, Surroundings
from tensortrail.values.unknown import Unknown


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
    always: bool = field(default=True, init=False)  # it happens whenever the line is reached, and on no assumption
    is_expected: bool = field(default=False, init=False)  # the code waits for just this failure
    is_caught: bool = field(default=False, init=False)  # some handler would recover from it
    skipped_statements: bool = field(default=False, init=False)  # the run met some that did not parse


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
    # The rest is known once the run has ended.
    rank: int | None = field(default=None, init=False)
    axis: "SoftmaxAxis | None" = field(default=None, init=False)


@dataclass(frozen=True, slots=True)
class SoftmaxAxis:
    """What the code shows of the axis that a softmax normalises."""

    size: Extent
    called_batch: Step | None  # the step that took an axis of its size for the batch
    scored_as_batch: Step | None  # the loss that took this very axis of the result for the batch
    is_summed_later: bool
    has_other_softmax: bool  # the same tensor is normalised over another axis too


@dataclass(eq=False)
class OnDevices(Event):
    """An operation that fails for where its tensors are."""

    conditions: Guard = field(init=False)  # under which it fails
    is_excusable: bool = field(default=True, init=False)  # a skipped move would show that nothing is on a GPU
    # The rest is known once the run has ended.
    has_skipped_move: bool = field(default=False, init=False)  # a test that guards a move elsewhere failed here
    is_portable: bool = field(default=False, init=False)  # the code expects the argument at fault on any device
    is_always_tensor: bool = field(default=False, init=False)  # no operand at fault was seen to be anything else


@dataclass(eq=False)
class DevicesMixed(OnDevices):
    stray: Operand  # the one that is on the host, on the wrong card, or came from disk
    other: Operand
    parameters: tuple[str, ...]  # the operation's, by name
    operator: str
    form: str
    takes_numbers: bool
    is_written: bool  # the operation writes into `stray`
    surroundings: Surroundings
    proofs: frozenset[object]
    # The rest is known once the run has ended.
    has_host_uses: bool = field(default=False, init=False)  # moving `stray` at its source could break another line
    are_tensors: bool = field(default=True, init=False)  # neither operand is likely to be a number
    is_moved_in_place: bool = field(default=False, init=False)  # a module moves `stray` after all


@dataclass(eq=False)
class HostOnlyCall(OnDevices, Sharing):
    tensor: Tensor
    what: str
    position: int  # of the argument
    keyword: str = ""
    in_sequence: bool = False
    converts: bool = True  # the callee is known to make an array of it, and to give no tensor back
    is_side_table: bool = field(default=False, init=False)  # an attribute of a tensor, which does not move with it


@dataclass(eq=False)
class MoveDropped(Sharing):
    """A host tensor's `.to(...)` as a statement, which leaves the tensor where it is."""

    destinations: Sequence[tuple[Guard, Device]]
    only_moves: bool  # it is given a device, and nothing that could change the dtype or the layout


@dataclass(eq=False)
class SeenOnHost(Event):
    """An operation all of whose tensors some caller keeps on the host."""
