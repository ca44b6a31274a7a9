"""The steps that explain a tensor's layout or device."""

from collections.abc import Sequence
from dataclasses import dataclass

from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS, Guard

_LONGEST = 10


@dataclass(frozen=True, slots=True)
class Surroundings:
    """What held at one point of a run."""

    names: Sequence[tuple[str, object]] = ()  # the variables that a fix here could name, nearest first
    path: Guard = ALWAYS  # the conditions under which its statement runs


@dataclass(slots=True, eq=False)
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
    kind: str = ""  # what a fix needs to know: "factory", "attribute", ...
    length: int = 1
    makes_empty: bool = False  # a tensor with no elements
    surroundings: Surroundings | None = None  # where a fix could name a device


def extended(trail: Step | None, site: Site, effect: str, caller: Caller | None, kind: str = "") -> Step:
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
