"""One file's definitions, and which of them binds each top-level name."""

import re
from functools import cached_property, lru_cache
from pathlib import Path

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, split_definitions, with_members
from tensortrail.syntax.parsing import lowered

WORD = re.compile(r"[^\W\d]\w*")
_LINE_END = re.compile(r"\r\n?")
_COMPOUND = re.compile(r"\s*(?:if|try|with|for|while|match|class|import|from)\b|\s*@")
_TARGETS = re.compile(r"[^=]*(?:=\s*\w+\s*(?==[^=]))*")
_STAR = re.compile(r"import\s*\*")
_RENAMED = re.compile(r"\b([a-z]\w*|\w*Softm\w+)\s+as\s+(\w+)")
_MAIN_GUARD = re.compile(r"if\W+__name__\s*==")
_BOUND = re.compile(r"(?:^|[:;,(]|\b(?:as|for)\s)[ \t]*(\w++)(?!\s*\()|\b(?:def|class)\s+(\w+)", re.MULTILINE)
_LONGEST_SEARCH = 50_000

Binding = Definition | ir.Import | list[Definition] | None


class Module:
    def __init__(self, path: Path, text: str, earlier: "Module | None" = None) -> None:
        self.path = path
        self.text = _LINE_END.sub("\n", text.removeprefix("\ufeff"))
        self._earlier = earlier.definitions if earlier else None
        self._bindings: dict[str, Binding] = {}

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
    def mentions_torch(self) -> bool:
        return "torch" in self.text

    @cached_property
    def speaks_of_devices(self) -> bool:
        return any(word in self.text for word in ("cuda", "device", ".to(", "gpu", "Trainer", "ccelerat", "ightning"))

    @cached_property
    def sets_default_device(self) -> bool:
        return "set_default_device" in self.text or "set_default_tensor_type" in self.text

    @cached_property
    def rebound_globals(self) -> frozenset[str]:
        """Names that some function declares `global`."""
        lines = re.findall(r"global ([\w, ]+)", self.text)
        return frozenset(name for line in lines for name in WORD.findall(line))

    @cached_property
    def renamed_from_torch(self) -> frozenset[str]:
        """Functions whose usual words do not show where they are used."""
        statements = [d.code for d in self.definitions if d.code.startswith("from torch")]
        return frozenset(new for code in statements for old, new in _RENAMED.findall(code) if old != "functional")

    def changes_container(self, name: str) -> bool:
        """Whether any line adds to the global list or dict of this name."""
        return (
            re.search(rf"{re.escape(name)}(?:\.(?:append|extend|update|add)\(|\[[^\[\]]*\]\s*=)", self.text) is not None
        )

    @cached_property
    def _mentions(self) -> dict[str, list[Definition]]:
        """For each name, the definitions that may bind or change it."""
        found: dict[str, list[Definition]] = {}
        for definition in self.definitions:
            code = definition.code
            if definition.kind != "statement":
                names = [definition.name]
            elif _MAIN_GUARD.match(code):
                continue
            elif _COMPOUND.match(code) or ";" in code:
                names = WORD.findall(code)
            else:
                targets = _TARGETS.match(code)
                names = WORD.findall(targets[0].partition("(")[0] or targets[0]) if targets else []
            for name in dict.fromkeys(names):
                found.setdefault(name, []).append(definition)
        return found

    @cached_property
    def star_imports(self) -> list[ir.Import]:
        """The last one first."""
        if not _STAR.search(self.text):
            return []
        statements = [d for d in self.definitions if d.kind == "statement" and _STAR.search(d.code)]
        return [node for d in reversed(statements) for node in _imports(lowered(d).body) if node.name == "*"]

    def may_bind(self, name: str) -> bool:
        return name in self._mentions

    def is_variable(self, name: str) -> bool:
        return not isinstance(self.binding(name), (Definition, ir.Import))

    def binding(self, name: str) -> Binding:
        """A `def` or `class`, an import, or the statements to run to find the value."""
        if name not in self._bindings:
            self._bindings[name] = self._find_binding(name)
        return self._bindings[name]

    def _find_binding(self, name: str) -> Binding:
        statements: list[Definition] = []
        for definition in reversed(self._mentions.get(name, [])):
            if definition.kind != "statement":
                return definition
            if "import" in definition.code:
                for node in _imports(lowered(definition).body):
                    if node.name == name:
                        return node
            if not definition.code.startswith(("import ", "from ")) and name in _bound_names(
                definition.code[:_LONGEST_SEARCH]
            ):
                statements.insert(0, definition)
        return statements or None


@lru_cache(maxsize=256)
def _bound_names(code: str) -> frozenset[str]:
    return frozenset(first or second for first, second in _BOUND.findall(code))


def _imports(body: list[ir.Node]) -> list[ir.Import]:
    found: list[ir.Import] = []
    for node in body:
        if isinstance(node, ir.Import):
            found.append(node)
        elif isinstance(node, (ir.If, ir.Try)):
            found += _imports(node.body) + _imports(node.orelse)
        elif isinstance(node, ir.With):
            found += _imports(node.body)
    return found
