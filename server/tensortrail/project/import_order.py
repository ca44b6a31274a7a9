"""A module's imports and its edits of `sys.path`, in the order in which they happen."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from weakref import WeakKeyDictionary

from tensortrail.project import strings
from tensortrail.project.modules import Module
from tensortrail.project.path_edits import Edit, edits_of
from tensortrail.project.path_spelling import UNKNOWN, Speller, folder_of
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, per_definition, with_members
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.walking import nodes_in

# Only spares parsing the whole of the many files that cannot name `sys.path`.
_MAY_EDIT = re.compile(r"sys\s*\.\s*path\b|sys\s+as\b|sys\s+import\b")
# A test of one of these holds whenever the edit under it would matter.
_HARMLESS_TESTS = frozenset({"sys.path", "__name__", "__package__", "os.path.exists", "os.path.isdir"})


@dataclass(frozen=True, slots=True)
class Imports:
    node: ir.Import
    is_sure: bool = True


@dataclass(frozen=True, slots=True)
class _Calls:
    function: str
    is_sure: bool = True


Step = Imports | Edit


@dataclass(slots=True)
class ImportOrder:
    on_load: list[Step] = field(default_factory=list)
    later: list[Step] = field(default_factory=list)  # in functions that are not seen to be called

    @property
    def imports(self) -> list[ir.Import]:
        return [step.node for step in (*self.on_load, *self.later) if isinstance(step, Imports)]


_ORDERS: WeakKeyDictionary[Module, ImportOrder] = WeakKeyDictionary()
_EDITORS: WeakKeyDictionary[Module, bool] = WeakKeyDictionary()


def may_edit_path(module: Module) -> bool:
    if module not in _EDITORS:
        _EDITORS[module] = "addsitedir" in module.text or _MAY_EDIT.search(module.text) is not None
    return _EDITORS[module]


def import_order(module: Module) -> ImportOrder:
    """Functions are looked into only where the module may edit the path."""
    if module not in _ORDERS:
        parts = module.definitions
        if may_edit_path(module):
            body = [node for part in parts if part.kind != "class" for node in lowered(part).body]
            members = (member for part in parts for member in with_members(part.members))
            methods = [node for member in members if member.kind == "def" for node in lowered(member).body]
            _ORDERS[module] = _Reader(module, [*body, ir.Class(0, "", [], methods, [])]).order()
        else:
            statements = (part for part in parts if part.kind == "statement" and "import" in part.code)
            _ORDERS[module] = ImportOrder([Imports(node) for part in statements for node in _imports_in(part)])
    return _ORDERS[module]


@per_definition
def _imports_in(definition: Definition) -> list[ir.Import]:
    return [node for node in nodes_in(lowered(definition).body) if isinstance(node, ir.Import)]


@dataclass(slots=True)
class _Block:
    steps: list[Step | _Calls] = field(default_factory=list)
    lines: list[str] = field(default_factory=list)  # for jedi: the edits, and only what they depend on

    def add(self, header: str, inner: "_Block", *, is_sure: bool = True) -> None:
        self.steps += (step if is_sure else replace(step, is_sure=False) for step in inner.steps)
        self.lines += [header, *(f" {line}" for line in inner.lines or ["pass"])] if header else inner.lines


class _Reader:
    def __init__(self, module: Module, body: list[ir.Node]) -> None:
        parts = (part for part in with_members(module.definitions) if "import" in part.code)
        imports = [node for part in parts for node in _imports_in(part)]
        self._speller = Speller(module.path, {n.name: ".".join(filter(None, (n.module, n.member))) for n in imports})
        self._body = body
        self._functions: dict[str, list[Step | _Calls]] = {}
        self._editing: set[str] = set()  # functions whose arguments may be folders
        self._questions = 0

    def order(self) -> ImportOrder:
        known = -1
        # Each pass may show more variables that an edit depends on.
        while known < (known := len(self._speller.used) + len(self._editing)):
            self._functions, self._questions = {}, 0
            top = self._block(self._body)
        answered = list(map(_folders, strings.answers("\n".join(top.lines)))) if self._questions else []

        def unfolded(steps: list[Step | _Calls], is_sure: bool) -> Iterator[Step]:
            for step in steps:
                if isinstance(step, _Calls):
                    yield from unfolded(self._functions.pop(step.function, []), is_sure and step.is_sure)
                else:
                    step = replace(step, folders=answered[step.question]) if isinstance(step, Edit) else step
                    yield replace(step, is_sure=is_sure and step.is_sure)

        on_load = list(unfolded(top.steps, True))
        return ImportOrder(on_load, list(unfolded(list(map(_Calls, self._functions)), False)))

    def _block(self, statements: list[ir.Node], *, returns: bool = False) -> _Block:
        """`returns` tells whether the function's result is needed."""
        block = _Block()
        for statement in statements:
            match statement:
                case ir.Import():
                    block.steps.append(Imports(statement))
                case ir.Assign(targets=[ir.Name(name=name)], value=ir.Function() as function):
                    self._function(name, function, block)
                case ir.Class(body=members) | ir.Assign(value=ir.Class(body=members)):
                    for member in members:
                        if isinstance(member, ir.Assign) and isinstance(member.value, ir.Function):
                            self._function(f"_method{len(self._functions)}", member.value, block)
                case ir.If() | ir.Loop() | ir.With() | ir.Try():
                    self._compound(statement, block, returns)
                case ir.Return(value=ir.Node() as value) if returns:
                    block.lines.append(f"return {self._speller.spell(value)}")
                case _:
                    self._simple(statement, block)
        return block

    def _simple(self, statement: ir.Node, block: _Block) -> None:
        for edit in edits_of(statement, self._speller):
            block.steps.append(replace(edit, question=self._questions))
            self._questions += 1
            block.lines.append(strings.question(edit.spelling))
        match getattr(statement, "value", None):
            case ir.Call(callee=ir.Name(name=name)) as call:
                block.steps.append(_Calls(name))
                if name in self._editing:
                    block.lines.append(self._speller.spell(call))
        if isinstance(statement, ir.AugmentedAssign):
            result = ir.Binary(statement.id, statement.operator, statement.target, statement.value)
            block.lines += self._bindings(statement.target, result)
        elif isinstance(statement, ir.Assign):
            block.lines += (line for target in statement.targets for line in self._bindings(target, statement.value))

    def _bindings(self, target: ir.Node, value: ir.Node) -> list[str]:
        if isinstance(target, ir.Name) and target.name in self._speller.used:
            return [f"{target.name} = {self._speller.spell(value)}"]
        items = target.items if isinstance(target, ir.Display) else []
        return [line for item in items for line in self._bindings(item, ir.Opaque(target.id))]

    def _function(self, name: str, function: ir.Function, block: _Block) -> None:
        self._functions[name] = []
        body = self._block(function.body, returns=name in self._speller.used)
        self._functions[name], body.steps = body.steps, []
        if any(isinstance(s, Edit) or getattr(s, "function", "") in self._editing for s in self._functions[name]):
            self._editing.add(name)
        if body.lines:
            parameters = [
                f"{p.name}={self._speller.spell(p.default)}" if p.default and p.name in self._speller.used else p.name
                for p in (*function.positional, *function.keyword_only)
            ]
            block.add(f"def {name}({', '.join(parameters)}):", body)

    def _compound(self, statement: ir.If | ir.Loop | ir.With | ir.Try, block: _Block, returns: bool) -> None:
        body = self._block(statement.body, returns=returns)
        match statement:
            case ir.If():
                is_harmless = not _HARMLESS_TESTS.isdisjoint(map(self._speller.dotted, nodes_in([statement.test])))
                orelse = self._block(statement.orelse, returns=returns)
                is_needed = bool(body.lines or orelse.lines)
                block.add("if _unknown:" * is_needed, body, is_sure=is_harmless)
                block.add("else:" * is_needed, orelse, is_sure=False)
            case ir.Loop(target=ir.Name(name=name)) if body.lines and name in self._speller.used:
                block.add(f"for {name} in {self._speller.spell(statement.source)}:", body)
            case ir.Loop():
                block.add("while _unknown:" * bool(body.lines), body, is_sure=False)
            case ir.With():
                block.add("", body)
            case ir.Try():
                # An import here may fail, and be tried again after an edit.
                body.steps = [replace(s, is_sure=False) if isinstance(s, Imports) else s for s in body.steps]
                block.add("", body)
                for _, statements in statement.handlers:
                    handler = self._block(statements, returns=returns)
                    block.add("if _unknown:" * bool(handler.lines), handler, is_sure=False)
                block.add("", self._block([*statement.orelse, *statement.final], returns=returns))


def _folders(spellings: list[str]) -> tuple[str | None, ...]:
    if not spellings or any(UNKNOWN in spelled for spelled in spellings):
        return (None,)
    return tuple(dict.fromkeys(filter(None, map(folder_of, spellings))))
