"""Where a tensor lives."""

from dataclasses import dataclass
from enum import Enum, auto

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


@dataclass(slots=True, eq=False)
class Device:
    """Also the value of `x.device` and `torch.device(...)`."""

    where: Where
    key: object = None  # tells devices of one kind apart
    trail: Step | None = None

    @property
    def identity(self) -> tuple[Where, object]:
        return self.where, self.key

    def via(self, trail: Step | None) -> "Device":
        return Device(self.where, self.key, trail)


NOWHERE = Device(Where.UNKNOWN)
MOVABLE = frozenset((Where.CHOSEN, Where.MODULE, Where.INPUT))
ACCELERATORS = frozenset(("cuda", "mps", "xpu", "npu", "hpu", "mlu", "musa", "mtia", "xla", "hip"))


def named_device(name: str) -> Device:
    kind = name.partition(":")[0]
    return Device(Where.HOST) if kind == "cpu" else Device(Where.CARD, name) if kind in ACCELERATORS else NOWHERE


def are_different_cards(first: object, second: object) -> bool:
    """A card without an index is the current one, taken to be the first; one with `?` may be any."""
    (kind, _, index), (other_kind, _, other_index) = str(first).partition(":"), str(second).partition(":")
    index, other_index = index or "0", other_index or "0"
    return kind != other_kind or (index.isdigit() and other_index.isdigit() and index != other_index)
