"""Chooses, from the text alone, the definitions that runs start from."""

import builtins
import keyword
import re
from collections.abc import Callable
from dataclasses import dataclass

from tensortrail.project.imports import NEVER_READ, Footprint
from tensortrail.project.modules import Module
from tensortrail.project.reach import Reach
from tensortrail.project.traits import HOST, MOVES, OPEN_HOST, OPEN_VIEWS, SOFTMAX, STRIDES, VIEWS, names_in, own_traits
from tensortrail.syntax.definitions import Definition, per_definition, with_members

FARTHEST_VIEW = 3  # definitions between a run's start and a view that it may break
_FARTHEST_SOURCE = 2
_CALL = re.compile(r"(?<![\w.])(?<!def )([^\W\d]\w*(?:\.\w+)*)(?:\[[^\[\]]*\])?\(")
_NOT_CALLEES = frozenset((*dir(builtins), *keyword.kwlist, "logger", "_logger", "kwargs"))
_PLAIN_METHODS = frozenset(name for kind in (str, list, dict, set) for name in dir(kind))
_FIRST_ANNOTATION = re.compile(r"def \w+\(\s*(\w+\s*:\s*[^,=)]+|\w+)")
_NO_TENSOR = re.compile(
    r"\w+\s*:\s*(?:str|int|bool|float|Callable|Type|type|Union\[Type|Optional\[(?:str|int))\b|(?:variant|name|arch|pretrained)$"
)
_APPLIES_RESULT = re.compile(r"\b[A-Z]\w*\([^()]*\)(?:\.\w+)?\(")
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
        helpers = _helpers_of_init(owner) if owner else []
        if definition in helpers:  # it runs before any move, and so must not be run after one
            return False
        if definition.name == "__init__" and any(own_traits(helper) & (VIEWS | SOFTMAX | HOST) for helper in helpers):
            return True
        if own & (VIEWS | SOFTMAX) or not self.module.renamed_from_torch.isdisjoint(names_in(definition)):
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
        is_too_plain = len(_callees(definition)) < 2 - bool(own) and not _APPLIES_RESULT.search(definition.code)
        if definition.name not in ("forward", "backward") and (
            is_too_plain or not self._hands_something_on(definition, own)
        ):
            return False
        whole = owner if owner and ("self." in definition.code or "super(" in definition.code) else definition
        close, near = self._traits(whole, 1), self._traits(whole, _FARTHEST_SOURCE)
        if close & (OPEN_HOST | SOFTMAX) or (own & MOVES and (near & OPEN_HOST or not is_module)):
            return True
        nearness = [own, close, near]  # the further off the cause, the closer the view must be
        return any(
            traits & STRIDES and self._traits(whole, FARTHEST_VIEW - hops) & OPEN_VIEWS
            for hops, traits in enumerate(nearness)
        )

    def _traits(self, definition: Definition, hops: int) -> int:
        return self.reach.traits(definition, hops, self.footprint)

    def _is_another_way_in(self, method: Definition, owner: Definition) -> bool:
        """A module's method that takes a tensor, and that no other method calls."""
        parameters = _PARAMETERS.search(method.code)
        if parameters and not _MAY_BE_TENSOR.search(parameters[1]):
            return False
        return not any(f"self.{method.name}(" in other.code for other in owner.members if other is not method)

    def _hands_something_on(self, definition: Definition, own: int) -> bool:
        """Whether it could give a tensor, its own or one call's result, to a call that does work on it."""
        has_taker = _APPLIES_RESULT.search(definition.code) is not None
        sources = (own > 0) + has_taker
        for name in _callees(definition):
            root, _, rest = name.partition(".")
            if root in ("torch", "F", "nn"):
                sources, has_taker = sources + 1, has_taker or root != "nn"
            elif not self.module.may_bind(root) or self.module.is_variable(root):
                is_applied = not rest or root == "self" or rest.rpartition(".")[2] not in _PLAIN_METHODS
                sources, has_taker = sources + is_applied, has_taker or is_applied
            else:
                for target in self.reach.named(definition.path, name, self.footprint)[:1]:
                    sources += target.kind == "class" or bool(self._traits(target, _FARTHEST_SOURCE))
                    has_taker |= bool(rest) or (target.kind == "def" and self._takes_tensors(target))
            if has_taker and sources > 1:
                return True
        return False

    def _takes_tensors(self, function: Definition) -> bool:
        """Not so for one that only builds a model: its first parameter is a name, a flag or a class."""
        first = _FIRST_ANNOTATION.search(function.code)
        return not (first and _NO_TENSOR.match(first[1])) and bool(self._traits(function, _FARTHEST_SOURCE))


def _helpers_of_init(owner: Definition) -> list[Definition]:
    """The private methods that only `__init__` calls."""
    init = next((member for member in owner.members if member.name == "__init__"), None)
    names = {name for name in _callees(init) if name.startswith("self._")} if init else set()
    if names:
        names.difference_update(*(names_in(member) for member in owner.members if member is not init))
    return [member for member in owner.members if f"self.{member.name}" in names]


@per_definition
def _callees(definition: Definition) -> list[str]:
    return [name for name in _CALL.findall(definition.code) if name.partition(".")[0] not in _NOT_CALLEES]
