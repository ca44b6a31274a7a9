"""What the runs of one unit have seen so far. Unlike the state, it is not undone after a branch."""

from enum import Enum, auto

from tensortrail.library.events import Event
from tensortrail.library.sharing import MemoryLog
from tensortrail.library.sketch import Sketch
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard
from tensortrail.values.memory import held
from tensortrail.values.objects import Instance
from tensortrail.values.ranks import Extent
from tensortrail.values.sizes import Size
from tensortrail.values.state import State
from tensortrail.values.trails import Step
from tensortrail.values.unknown import LikelyTensor, Unknown
from tensortrail.values.value import Value


class Need(Enum):
    """What a run could have judged better, or would have changed, had it known its arguments."""

    LAYOUTS = auto()  # it viewed a tensor whose layout it took on trust
    SUPPLIERS = auto()  # and merged axes of an argument
    TENSORS = auto()  # it left a view, a softmax or a meeting of devices open
    DEVICES = auto()  # it fails if an argument is on a GPU
    MOVES = auto()  # it puts something on an accelerator
    CODE = auto()  # it gave a tensor of its own to an unknown callee
    CALLEES = auto()  # it called an unknown, or a method of one
    OBJECTS = auto()  # it may change the lists, dicts and objects that it is given
    RECEIVER = auto()  # it changes the object whose method it is
    FAULTS = auto()  # it fails by itself, so a caller may catch that, or share in its fix
    EVERYTHING = auto()  # it changes a setting of the whole program

    __hash__ = object.__hash__  # Enum's own is slow


class Log:
    def __init__(self, state: State) -> None:
        self.memory = MemoryLog(state)
        self.sketch = Sketch()
        self.has_evaluated = False  # some module was put in evaluation mode
        self.speaks_of_devices = False  # some code named a device, asked for one, or let unknown code move a module
        self.sets_default_device = False
        self.picks_cards = False  # the code has changed the current card
        self.move_conditions: dict[Site, set[Guard]] = {}  # under which something went to an accelerator
        self.owners: dict[object, Instance] = {}  # of the parameters that were read on the host, by storage
        self.excused: set[Site] = set()  # host tensors, by cause, that something moves in place
        self.begin_run()

    def leave_open(self, need: Need = Need.TENSORS) -> None:
        """More knowledge of the values could change a verdict."""
        self.needs.add(need)
        self.sketch.question()

    def note_computed_with(self, value: Value) -> None:
        if isinstance(value, LikelyTensor) and value.origin.supply:
            self.tensor_inputs.add(value.origin.supply)

    def note_unread(self, options: Value) -> None:
        """An operator could make nothing of these, though it might of a caller's constants."""
        for value in held(options):
            if isinstance(value, Unknown) and value.origin.supply:
                self.unread_parameters.add(value.origin.supply.parameter)

    def begin_run(self) -> None:
        """Forgets what one function showed, before the next starts from the same objects."""
        self.memory.begin_run()
        self.events: list[Event] = []
        self.needs: set[Need] = set()
        self.unread_parameters: set[str] = set()  # those that an operator got as an axis or an option
        self.gaps: set[str] = set()  # why some of the run was not followed
        self.passed: set[Site] = set()  # operations that were seen to work at least once
        self.varied: set[tuple[Site, int]] = set()  # operands, by position, that were seen not to be proper tensors
        self.portable: set[object] = set()  # arguments that the code expects on any device
        self.tensor_inputs: set[object] = set()  # those of `forward` that are tensors, and no batches of them
        self.host_uses: set[Site] = set()  # host tensors, by cause, that some line may need on the host
        self.convolved: dict[object, tuple[Extent, ...]] = {}  # the shapes of convolutions' results, by storage
        self.inspected: set[object] = set()  # layouts whose strides the code looked at
        self.batch_axes: dict[object, Step] = {}  # a size, or a storage whose first axis is the batch
        self.compared: set[Size] = set()  # the columns of matrix products
        self.pooled: dict[Size, int] = {}  # size -> when an axis of that size was last summed over
        self.has_called_overridable = False  # a subclass could make that call give a tensor of another rank
        self.has_put_off_a_cause = False  # a call whose result can cause a fault
        self.has_open_softmax = False  # what follows may show what its axis is
        self.turn_tests = 0  # counts what could go differently in a later turn of a loop
