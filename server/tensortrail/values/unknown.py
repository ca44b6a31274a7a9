"""Values that the code does not show. Each is compared by identity, and can stand as a symbol in a size."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from enum import Enum, IntEnum, auto
from itertools import count
from typing import TYPE_CHECKING, Final, NamedTuple

from tensortrail.values.stores import Evidence
from tensortrail.values.value import Value

if TYPE_CHECKING:
    from tensortrail.values.conditions import Truth
    from tensortrail.values.objects import Instance
    from tensortrail.values.places import Device
    from tensortrail.values.sizes import Size
    from tensortrail.values.tensors import Supply, Tensor


class Sign(Enum):
    """What a use suggests of an unknown value. `State.note` enters one."""

    NUMBER = auto()
    TENSOR = auto()  # it holds the tensor that the value became
    DECLARED_TENSOR = auto()  # by an annotation or a contract, and so PyTorch's
    OPTIONAL = auto()  # it may be None
    POLYMORPHIC = auto()  # the code tests its type, so one use says nothing of another
    DEVICE = auto()
    MODULE = auto()
    MOVES_IN_PLACE = auto()
    DISPLACED = auto()  # it is no longer known to be where it came from
    REFILLED = auto()  # its items may be others now; this holds what tells the new ones from the old

    __hash__ = object.__hash__  # Enum's own is slow


class PutOff(IntEnum):
    """What a value is of the result of a call that a sketch did not follow."""

    NOTHING = 0
    DATA = 1  # or a class, or an attribute of an object
    LAYER = 2  # within a container that moves it
    OBJECT = 3
    EXACTING = 4  # an object whose code can fail for the tensors that it is given


class Origin(NamedTuple):
    """What follows from where a value came from. Its parts and elements share it."""

    device: "Device | None" = None  # where it is, should it be a tensor
    unclear_layout: bool = False  # it came from a strided tensor, so it cannot be taken as contiguous
    supply: "Supply | None" = None
    via: tuple[str, ...] = ()  # the names of the last calls and attributes that gave it
    within: "Instance | None" = None  # it is a part of this module
    put_off: PutOff = PutOff.NOTHING


ANYWHERE: Final = Origin()
_UNCLEAR: Final = Origin(unclear_layout=True)
_NAME: Final = object()
_next_serial = count().__next__


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Unknown:
    origin: Origin = ANYWHERE
    evidence: Evidence = field(default_factory=Evidence, kw_only=True)  # signs; and its name and parts, once made
    serial: int = field(default_factory=_next_serial, kw_only=True)

    def __repr__(self) -> str:
        return self.name or f"?{self.serial}"

    @property
    def name(self) -> str:
        """That of the first variable to hold it."""
        return str(self.evidence.get(_NAME, ""))

    def named(self, name: str) -> "Unknown":
        self.evidence.setdefault(_NAME, name)
        return self

    @property
    def is_number(self) -> bool:
        return Sign.NUMBER in self.evidence

    @property
    def is_tensor(self) -> bool:
        return Sign.DECLARED_TENSOR in self.evidence

    @property
    def is_likely_tensor(self) -> bool:
        return False

    @property
    def may_be_one(self) -> bool:
        """As a size, it is not taken to exceed 1."""
        return False

    @property
    def tensor(self) -> "Tensor | None":
        """What it became on its first use as a tensor."""
        return self.evidence.get(Sign.TENSOR)  # type: ignore[return-value]

    @property
    def device(self) -> "Device | None":
        return None if Sign.DISPLACED in self.evidence else self.origin.device

    def part(self, key: object, via: str = "") -> Value:
        """The same attribute or item is the same value each time."""
        slot = key, self.evidence.get(Sign.REFILLED)
        if slot not in self.evidence:
            self.evidence[slot] = self.like(via)
        return self.evidence[slot]

    def like(self, via: str = "") -> "Unknown":
        """Another value from the same source, such as one of its elements."""
        origin = self.origin
        if via or Sign.DISPLACED in self.evidence:
            names = (*origin.via[-2:], via) if via else origin.via
            put_off = min(origin.put_off, PutOff.DATA) if via else origin.put_off
            origin = Origin(self.device, origin.unclear_layout, origin.supply, names, origin.within, put_off)
        return Unknown(origin)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class LikelyTensor(Unknown):
    """As the first argument of `forward` is."""

    @property
    def is_likely_tensor(self) -> bool:
        return True


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Alternatives(Unknown):
    """One of these sizes, by branch; or a parameter whose default is one of them."""

    options: "tuple[Size, ...]" = ()
    may_be_one: bool = False


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Counter(Unknown):
    """A loop's index."""

    start: int | None = None
    is_first: bool | None = None  # whether this is the first turn; None outside the loop


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Sum(Unknown):
    terms: "tuple[Size, Size]" = (0, 0)

    @property
    def is_likely_tensor(self) -> bool:
        return any(isinstance(term, Unknown) and term.is_likely_tensor for term in self.terms)


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Comparison(Unknown):
    """It means `truth`, unless it compares tensors."""

    truth: "Truth" = True


@dataclass(frozen=True, slots=True, eq=False, repr=False)
class Blur(Unknown):
    """Alternatives that there was no room for."""


def as_number(value: Unknown, name: str = "") -> Unknown:
    """For a value that was just made."""
    value.evidence[Sign.NUMBER] = True
    return value.named(name) if name else value


def number(name: str = "") -> Unknown:
    return as_number(Unknown(), name)


def one_or_more() -> Unknown:
    return as_number(Alternatives(may_be_one=True))


def counter(start: Value, is_first: bool | None = None) -> Unknown:
    return as_number(Counter(start=start if type(start) is int else None, is_first=is_first))


def named(name: str) -> Unknown:
    return Unknown().named(name)


def located(device: "Device | None", unclear_layout: bool = False) -> Unknown:
    return Unknown(Origin(device, unclear_layout))


def unclear() -> Unknown:
    return Unknown(_UNCLEAR)


def put_off_in(values: Iterable[Value]) -> PutOff:
    return max((value.origin.put_off for value in values if isinstance(value, Unknown)), default=PutOff.NOTHING)


def has_unclear_layout(value: Value) -> bool:
    return isinstance(value, Unknown) and value.origin.unclear_layout
