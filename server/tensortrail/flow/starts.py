"""Chooses, from the text alone, the definitions that runs start from."""

import builtins
import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass
from functools import lru_cache

from tensortrail.project.imports import NEVER_READ, Footprint
from tensortrail.project.modules import Module
from tensortrail.project.reach import HOST, MOVES, SOFTMAX, STRIDES, VIEWS, Reach, own_traits
from tensortrail.syntax.definitions import Definition, with_members

FARTHEST_VIEW = 3  # definitions between a run's start and a view that it may break
_FARTHEST_SOURCE = 2
_CALL = re.compile(r"(?<![\w.])(?<!def )([^\W\d]\w*(?:\.\w+)*)(?:\[[^\[\]]*\])?\(")
_NOT_CALLEES = frozenset((*dir(builtins), *keyword.kwlist, "logger", "_logger", "kwargs"))
_IMPORT = re.compile(r"^[ \t]*(?:from|import) +([\w.]+)", re.MULTILINE)
_PARAMETERS = re.compile(r"def \w+\(\s*self\b(.*?)\)\s*(?:->[^:]*)?:\s", re.DOTALL)
_MAY_BE_TENSOR = re.compile(r"Tensor|,\s*\*?\w+\s*(?:,|$|=\s*None)")


@dataclass(frozen=True, slots=True)
class Unit:
    """A function, a class, or a file's top-level code. Units share nothing."""

    owner: Definition | None  # None for the top-level code
    starts: tuple[Definition, ...]


def units_of(module: Module, is_wanted: Callable[[Definition, Definition | None], bool]) -> list[Unit]:
    """`is_wanted` gets each definition, with its class."""
    if not module.mentions_torch and all(name.partition(".")[0] in NEVER_READ for name in _IMPORT.findall(module.text)):
        return []
    units = []
    for definition in with_members(module.definitions):
        if definition.kind == "class":
            starts = [
                member for member in definition.members if member.kind != "class" and is_wanted(member, definition)
            ]
            if starts:
                units.append(Unit(definition, tuple(starts)))
    units += [Unit(d, (d,)) for d in module.definitions if d.kind == "def" and is_wanted(d, None)]
    statements = [
        d for d in module.definitions if d.kind == "statement" and not d.code.startswith(("import ", "from "))
    ]
    if any(is_wanted(statement, None) for statement in statements):
        units.append(Unit(None, tuple(statements)))
    return units


@dataclass
class Chooser:
    module: Module
    reach: Reach
    footprint: Footprint

    def can_cause_a_finding(self, definition: Definition, owner: Definition | None) -> bool:
        """It can fail by itself, or hand what one call makes to another."""
        own = own_traits(definition)
        if own & (VIEWS | SOFTMAX):
            return True
        is_module = owner is not None and any(member.name == "forward" for member in owner.members)
        if definition.name == "__init__":  # it is run anyway when a method needs an attribute
            return bool(own & HOST and own & MOVES) or (
                not is_module and "nn." in definition.code and bool(own & HOST or "batch_first" in definition.code)
            )
        if own & HOST:
            return True
        if owner and is_module and definition.name != "forward" and not self._is_another_way_in(definition, owner):
            return False
        if definition.name not in ("forward", "backward") and not self._hands_something_on(definition, own):
            return False
        whole = owner if owner and "self." in definition.code else definition
        close, near = self._traits(whole, 1), self._traits(whole, _FARTHEST_SOURCE)
        if close & (HOST | SOFTMAX) or (own & MOVES and (near & HOST or not is_module)):
            return True
        return bool(near & STRIDES and self._traits(whole, FARTHEST_VIEW) & VIEWS)

    def _traits(self, definition: Definition, hops: int) -> int:
        return self.reach.traits(definition, hops, self.footprint)

    def _is_another_way_in(self, method: Definition, owner: Definition) -> bool:
        """A module's method that takes a tensor, and that no other method calls."""
        parameters = _PARAMETERS.search(method.code)
        if parameters and not _MAY_BE_TENSOR.search(parameters[1]):
            return False
        return not any(f"self.{method.name}(" in other.code for other in owner.members if other is not method)

    def _hands_something_on(self, definition: Definition, own: int) -> bool:
        needed = 1 if own else 2
        for name in _callees(definition.code):
            root, _, rest = name.partition(".")
            if self.module.may_bind(root) and not self.module.is_variable(root):
                targets = self.reach.named(definition.path, name, self.footprint)
                needed -= root in ("torch", "F", "nn") or any(
                    self._traits(t, _FARTHEST_SOURCE) or t.kind == "class" for t in targets
                )
            else:
                needed -= not rest or own > 0 or root == "self"
            if not needed:
                return True
        return False


@lru_cache(maxsize=8192)
def _callees(code: str) -> list[str]:
    return [name for name in _CALL.findall(code) if name.partition(".")[0] not in _NOT_CALLEES]
