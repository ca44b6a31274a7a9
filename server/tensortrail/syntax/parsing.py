"""Parses one definition at a time. libcst is imported on first use, since many runs need none of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, per_definition
from tensortrail.syntax.facts import Facts
from tensortrail.syntax.limits import past_limit, without_tables
from tensortrail.syntax.recovery import repair

if TYPE_CHECKING:
    import libcst as cst

# Lets an indented definition parse with its columns as they are.
_WRAPPER = "if 1:\n"


@dataclass(frozen=True, slots=True)
class Problem:
    line: int  # from 0, within the definition
    reason: str


@dataclass(frozen=True)
class Lowered:
    body: list[ir.Node]
    facts: Facts
    size: int  # in nodes
    problem: Problem | None


# Model files repeat each other word for word.
_BY_TEXT: WeakValueDictionary[str, Lowered] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Tree:
    module: "cst.Module | None"
    wrapped: bool
    problem: Problem | None

    def lower(self) -> "tuple[Lowered, list[cst.CSTNode]]":
        from tensortrail.syntax.lowering import Lowering

        lowering = Lowering()
        body = lowering.block(self.module.body) if self.module else []
        if self.wrapped and body and isinstance(body[0], ir.If):
            body = body[0].body
        return Lowered(body, lowering.facts, len(lowering.nodes), self.problem), lowering.nodes


@per_definition
def lowered(definition: Definition) -> Lowered:
    found = _BY_TEXT.get(definition.text)
    if found is None:
        found = _BY_TEXT[definition.text] = parse(definition.text, definition.code, definition.kind).lower()[0]
    return found


def parse(text: str, code: str, kind: str) -> Tree:
    if reason := past_limit(code):
        return Tree(None, False, Problem(0, reason))
    text = without_tables(text, code)
    wrapped = _is_indented(text)
    if module := _parse(_as_module(text, kind)):
        return Tree(module, wrapped, None)
    repaired, line = repair(text, lambda source: _parse(source) is not None)
    module = None if line is None else _parse(_as_module(repaired, kind))
    return Tree(module, wrapped, Problem(line or 0, "this is not valid Python 3"))


def _is_indented(text: str) -> bool:
    return text.lstrip("\f").startswith((" ", "\t"))


def _as_module(text: str, kind: str) -> str:
    return (_WRAPPER if _is_indented(text) else "") + text + (" pass\n" if kind == "class" else "\n")


def _parse(source: str) -> "cst.Module | None":
    import libcst as cst

    try:
        return cst.parse_module(source)
    except (cst.ParserSyntaxError, cst.CSTValidationError, cst.CSTLogicError, UnicodeError):
        return None
