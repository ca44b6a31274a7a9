"""Where a tensor lives."""

from dataclasses import dataclass
from enum import Enum, Flag, auto

from tensortrail.syntax.sites import Site
from tensortrail.values.trails import Step


class Where(Enum):
    HOST = auto()
    CARD = auto()  # a named accelerator, such as "cuda:1"
    CHOSEN = auto()  # wherever a device variable says
    MODULE = auto()  # wherever the user of this module moves it
    INPUT = auto()  # wherever an argument of `forward` is
    ARGUMENT = auto()  # wherever an argument of any other function is
    SAVED = auto()  # wherever it was saved from
    UNKNOWN = auto()

    __hash__ = object.__hash__  # Enum's own is slow


class Reason(Flag):
    """How a tensor came to be where it is."""

    STATED = 0
    DEFAULT = auto()  # its factory was given no device
    BUILT = auto()  # with a module that no move has reached
    BATCHED = auto()  # by a DataLoader
    LOADED = auto()
    CONDITIONAL = auto()  # by a move under a test
    ATTRIBUTE = auto()  # a module holds it, but does not move it
    EMPTY = auto()  # it has no elements
    BOUND = auto()  # its factory ignores the default device


@dataclass(frozen=True, slots=True, eq=False)
class Device:
    """Also the value of `x.device` and `torch.device(...)`."""

    where: Where
    key: object = None  # tells devices of one kind apart
    trail: Step | None = None
    reason: Reason = Reason.STATED
    cause: Site | None = None  # what put it there

    @property
    def identity(self) -> tuple[Where, object]:
        return self.where, self.key

    def via(self, step: Step, reason: Reason = Reason.STATED) -> "Device":
        """The same place, with more to say of it."""
        return Device(self.where, self.key, step, self.reason | reason, self.cause or step.site)

    def since(self, step: Step, reason: Reason = Reason.STATED) -> "Device":
        """The same place, which a tensor reaches at this step."""
        return Device(self.where, self.key, step, reason, step.site)


NOWHERE = Device(Where.UNKNOWN)
HOST = Device(Where.HOST)
HOST_UNLESS_SET = Device(Where.UNKNOWN, "a default")  # a global that names the host, which other code may overwrite
PARTICULAR = frozenset((Where.HOST, Where.CARD, Where.SAVED))
MOVABLE = frozenset((Where.CHOSEN, Where.MODULE, Where.INPUT))
ACCELERATORS = frozenset(("cuda", "mps", "xpu", "npu", "hpu", "mlu", "musa", "mtia", "xla", "hip"))


def named_device(name: str) -> Device:
    kind = name.partition(":")[0]
    return HOST if kind == "cpu" else Device(Where.CARD, name) if kind in ACCELERATORS else NOWHERE


def are_different_cards(first: object, second: object) -> bool:
    """A card without an index is the current one, taken to be the first; one with `?` may be any."""
    (kind, _, index), (other_kind, _, other_index) = str(first).partition(":"), str(second).partition(":")
    index, other_index = index or "0", other_index or "0"
    return kind != other_kind or (index.isdigit() and other_index.isdigit() and index != other_index)
