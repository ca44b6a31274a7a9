"""Divides a file into units. Together they hold every function, method and top-level statement."""

from collections.abc import Iterator
from dataclasses import dataclass

from tensortrail import guesses
from tensortrail.project.modules import Module
from tensortrail.syntax.definitions import Definition, with_members
from tensortrail.syntax.parsing import lowered

_CORE = ("__init__", "forward", "backward")


@dataclass(frozen=True, slots=True)
class Unit:
    """Starts that run one after another, on the same objects. Units share no values."""

    owner: Definition | None  # a function or a class; None for a file's top-level code
    starts: tuple[Definition, ...]
    is_whole: bool = True  # as a module, it also runs a `forward` that it inherits


def core_unit(owner: Definition) -> Unit:
    """A function; or those methods of a class that make a module what it is."""
    if owner.kind == "def":
        return Unit(owner, (owner,))
    return Unit(owner, tuple(member for member in owner.members if member.kind == "def" and member.name in _CORE))


def units_of(module: Module) -> Iterator[Unit]:
    for owner in with_members(module.definitions):
        if owner.kind == "class":
            core = core_unit(owner)
            left_out = {*core.starts, *_helpers_of_init(owner)}
            rest = tuple(member for member in owner.members if member not in left_out and _may_start(member))
            if starts := (*core.starts, *rest):
                yield Unit(owner, starts)
    yield from (core_unit(definition) for definition in module.definitions if definition.kind == "def")
    if statements := tuple(definition for definition in module.definitions if definition.kind == "statement"):
        yield Unit(None, statements)


def unit_around(module: Module, definition: Definition) -> Unit | None:
    """One that starts from it."""
    own = next((unit for unit in units_of(module) if definition in unit.starts), None)
    holders = (owner for owner in with_members(module.definitions) if definition in owner.members)
    return own or next((Unit(owner, (definition,), False) for owner in holders), None)


def _may_start(member: Definition) -> bool:
    return member.kind == "def" or (member.kind == "statement" and lowered(member).facts.has_calls)


def _helpers_of_init(owner: Definition) -> list[Definition]:
    """The private methods that only `__init__` names. They run before any move, so they start no run after one."""
    by_init: set[str] = set()
    by_others: set[str] = set()
    for member in owner.members:
        (by_init if member.name == "__init__" else by_others).update(lowered(member).facts.names - {member.name})
    only_by_init = by_init - by_others
    return [member for member in owner.members if member.name in only_by_init and guesses.is_private(member.name)]
