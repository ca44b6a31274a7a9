"""What a definition names and changes, gathered while it is lowered, so that no one need walk its IR."""

from dataclasses import dataclass, field
from enum import Enum, auto

from tensortrail.syntax import ir


class How(Enum):
    ASSIGNED = auto()
    FILLED = auto()  # as a list or dict is
    MOVED = auto()


_METHODS = {
    **dict.fromkeys("append appendleft extend insert update add setdefault pop clear remove".split(), How.FILLED),
    **dict.fromkeys(("to", "cuda", "cpu"), How.MOVED),
}


@dataclass(frozen=True, slots=True)
class Change:
    """To `variable`, or to `variable.attribute`."""

    variable: str
    attribute: str | None
    how: How
    value: ir.Node | None = None


@dataclass(slots=True)
class Facts:
    names: set[str] = field(default_factory=set)  # of variables, attributes and what is imported
    outer_names: set[str] = field(default_factory=set)  # declared `global` or `nonlocal`
    changes: list[Change] = field(default_factory=list)
    has_calls: bool = False

    def note_target(self, target: ir.Node, value: ir.Node | None) -> None:
        if isinstance(target, ir.Subscript):
            self._note(target.owner, How.FILLED)
        elif isinstance(target, ir.Attribute):
            self._note(target, How.ASSIGNED, value)
        elif isinstance(target, ir.Display):
            for item in target.items:
                self.note_target(item, None)

    def note_call(self, callee: ir.Node) -> None:
        self.has_calls = True
        if type(callee) is ir.Attribute and callee.name in _METHODS:
            self._note(callee.owner, _METHODS[callee.name])

    def _note(self, changed: ir.Node, how: How, value: ir.Node | None = None) -> None:
        while isinstance(changed, ir.Subscript):
            changed = changed.owner
        if isinstance(changed, ir.Name):
            self.changes.append(Change(changed.name, None, how))
        elif isinstance(changed, ir.Attribute) and isinstance(changed.owner, ir.Name):
            self.changes.append(Change(changed.owner.name, changed.name, how, value))
