"""The steps that explain a tensor's layout or device. They are for messages and fixes, and decide nothing."""

from collections.abc import Sequence
from dataclasses import dataclass
from enum import Enum, auto
from typing import TYPE_CHECKING

from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS, Guard

if TYPE_CHECKING:
    from tensortrail.values.places import Device

_LONGEST = 10


class StepKind(Enum):
    """What a fix at this step would have to work with."""

    OTHER = auto()
    FACTORY = auto()  # it takes `device=`
    RANDOM = auto()  # the same, but its values depend on the device
    LEGACY = auto()  # it takes no `device=`
    SHARED = auto()  # the same, and its memory is pinned or an array's
    LOAD = auto()
    MODEL = auto()
    MOVED = auto()
    DROPPED = auto()  # a move whose result is not kept
    ATTRIBUTE = auto()
    PLAIN_LIST = auto()
    PLAIN_DICT = auto()
    ARGUMENT = auto()


@dataclass(frozen=True, slots=True)
class Nameable:
    """A variable through which a fix could name a device."""

    name: str
    places: "Sequence[tuple[Guard, Device]]"  # empty if it is only likely to be a tensor
    is_tensor: bool
    unproven: frozenset[object] = frozenset()  # the memory of what is only taken for a tensor


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What held at one point of a run."""

    names: Sequence[Nameable] = ()  # nearest first
    path: Guard = ALWAYS  # the conditions under which its statement runs


@dataclass(frozen=True, slots=True, eq=False)
class Caller:
    """One level of the call stack."""

    site: Site
    callee: str
    outer: "Caller | None"
    passes_strided: bool = False


@dataclass(slots=True, eq=False)
class Step:
    """`effect` completes a sentence whose subject is the code at `site`."""

    site: Site
    effect: str
    caller: Caller | None
    previous: "Step | None" = None
    kind: StepKind = StepKind.OTHER
    length: int = 1
    surroundings: Surroundings | None = None  # where a fix could name a device


def extended(trail: Step | None, site: Site, effect: str, caller: Caller | None, kind: StepKind) -> Step:
    """A long trail keeps its beginning and its newest step."""
    if trail and trail.length >= _LONGEST:
        trail = trail.previous
    return Step(site, effect, caller, trail, kind, trail.length + 1 if trail else 1)


def steps(trail: Step | None) -> list[Step]:
    found = []
    while trail:
        found.append(trail)
        trail = trail.previous
    return found[::-1]


def callers(caller: Caller | None) -> list[Caller]:
    """Outermost first."""
    found = []
    while caller:
        found.append(caller)
        caller = caller.outer
    return found[::-1]
