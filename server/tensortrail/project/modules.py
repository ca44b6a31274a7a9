"""One file's definitions, and which of them binds each top-level name."""

from collections.abc import Collection, Iterable, Iterator
from functools import cached_property
from itertools import pairwise
from pathlib import Path

from tensortrail.project.lines import with_lf
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, per_definition, split_definitions, with_members, words_in
from tensortrail.syntax.facts import How
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.walking import names_bound, statements_in

Binding = Definition | ir.Import | list[Definition] | None


class Module:
    def __init__(self, path: Path, text: str, earlier: "Module | None" = None) -> None:
        self.path = path
        self.text = with_lf(text.removeprefix("\ufeff"))
        self._earlier = earlier.definitions if earlier else None
        self._binders: dict[str, list[Definition]] = {}
        self._changed: dict[str, bool] = {}

    @cached_property
    def definitions(self) -> list[Definition]:
        earlier, self._earlier = self._earlier, None
        return split_definitions(self.path, self.text, earlier)

    @cached_property
    def live(self) -> frozenset[Definition]:
        return frozenset(with_members(self.definitions))

    @cached_property
    def outline(self) -> int:
        """Changes when a name could come to mean something else, but not with a function's body."""
        return hash(
            tuple(d.name if d.kind == "def" else (d.text, len(d.members)) for d in with_members(self.definitions))
        )

    @cached_property
    def cut_off(self) -> frozenset[Definition]:
        """Those that a line which does not parse may have ended early."""
        pairs = pairwise(with_members(self.definitions))
        return frozenset(first for first, second in pairs if second.kind == "statement" and lowered(second).problem)

    @cached_property
    def imports(self) -> list[ir.Import]:
        """Those that run when it is loaded."""
        return [node for d in self._candidates.get("import", ()) if not _is_for_checkers(d) for node in _imports(d)]

    @cached_property
    def star_imports(self) -> list[ir.Import]:
        """The last one first."""
        return [node for d in reversed(self._candidates.get("*", ())) for node in _imports(d) if node.name == "*"]

    def binders(self, name: str) -> list[Definition]:
        """The top-level definitions that bind or change it, in order."""
        if name not in self._binders:
            candidates = self._candidates.get(name, ())
            self._binders[name] = [d for d in candidates if d.kind != "statement" or name in _names_set(d)]
        return self._binders[name]

    def binding(self, name: str) -> Binding:
        """A `def` or `class`, an import, or the statements to run to find the value."""
        statements: list[Definition] = []
        for definition in reversed(self.binders(name)):
            imports = (node for node in _imports(definition) if node.name == name)
            source = next(imports, None) if definition.kind == "statement" else definition
            if source is definition and any(name in _names_bound(statement) for statement in statements):
                return [definition, *statements]
            if source:
                return source
            statements.insert(0, definition)
        return statements or None

    def is_rebound_after(self, name: str, reader: Definition) -> bool:
        """If so, what a function finds under that name depends on when it is called."""
        binders = self.binders(name)
        if len(binders) < 2 or binders[-1].line <= reader.line:
            return False
        setters = [d for d in binders if d.kind != "statement" or (name in _names_bound(d) and not _imports(d))]
        return len(setters) > 1 and setters[-1].line > reader.line and not _is_overload(setters[-2])

    def is_changed_by_functions(self, name: str) -> bool:
        """Whether one sets the global of this name, or adds to it."""
        if name not in self._changed:
            self._changed[name] = any(
                name in facts.outer_names or any(c.variable == name and c.how is not How.MOVED for c in facts.changes)
                for facts in (lowered(function).facts for function in self._functions_with(name))
            )
        return self._changed[name]

    def _functions_with(self, word: str) -> Iterator[Definition]:
        return (d for d in with_members(self.definitions) if d.kind == "def" and word in words_in(d))

    @cached_property
    def _candidates(self) -> dict[str, list[Definition]]:
        """For each word, the top-level definitions that have to be parsed to see whether they bind it."""
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            for word in words_in(definition) if definition.kind == "statement" else (definition.name,):
                found.setdefault(word, []).append(definition)
        return found


def mentions(definitions: Iterable[Definition], names: Collection[str]) -> bool:
    """Whether one of them has a variable, an attribute or an import of one of these names."""
    return any(not words_in(d).isdisjoint(names) and not lowered(d).facts.names.isdisjoint(names) for d in definitions)


@per_definition
def _names_bound(statement: Definition) -> frozenset[str]:
    return frozenset(name for node in statements_in(lowered(statement).body) for name in names_bound(node))


@per_definition
def _names_set(statement: Definition) -> frozenset[str]:
    return _names_bound(statement).union(change.variable for change in lowered(statement).facts.changes)


@per_definition
def _imports(definition: Definition) -> list[ir.Import]:
    """Not those that only stand in after a failure."""

    def within(body: list[ir.Node]) -> Iterator[ir.Import]:
        for node in body:
            if isinstance(node, ir.Import):
                yield node
            elif isinstance(node, (ir.If, ir.Try, ir.With)):
                yield from within([*node.body, *getattr(node, "orelse", ())])

    return list(within(lowered(definition).body))


def _is_for_checkers(statement: Definition) -> bool:
    """Lazy packages name thousands of modules under `if TYPE_CHECKING:`."""
    tests = (node.test for node in lowered(statement).body if isinstance(node, ir.If))
    return any(isinstance(test, (ir.Name, ir.Attribute)) and test.name == "TYPE_CHECKING" for test in tests)


def _is_overload(definition: Definition) -> bool:
    return definition.kind == "def" and "overload" in lowered(definition).facts.names
