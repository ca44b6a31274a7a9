"""Parses one definition at a time. libcst is imported on first use, since many runs need none of it."""

from dataclasses import dataclass
from typing import TYPE_CHECKING
from weakref import WeakValueDictionary

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, per_definition
from tensortrail.syntax.limits import past_limit, without_tables
from tensortrail.syntax.recovery import is_plainly_valid, repair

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
    problem: Problem | None


# Model files repeat each other word for word.
_BY_TEXT: WeakValueDictionary[str, Lowered] = WeakValueDictionary()


@dataclass(frozen=True, slots=True)
class Tree:
    module: "cst.Module | None"
    wrapped: bool
    problem: Problem | None

    def lower(self) -> "tuple[list[ir.Node], list[cst.CSTNode]]":
        from tensortrail.syntax.lowering import Lowering

        lowering = Lowering()
        body = lowering.block(self.module.body) if self.module else []
        if self.wrapped and body and isinstance(body[0], ir.If):
            body = body[0].body
        return body, lowering.nodes


@per_definition
def lowered(definition: Definition) -> Lowered:
    found = _BY_TEXT.get(definition.text)
    if found is None:
        tree = parse(definition.text, definition.code, definition.kind)
        found = _BY_TEXT[definition.text] = Lowered(tree.lower()[0], tree.problem)
    return found


@per_definition
def syntax_problem(definition: Definition) -> Problem | None:
    """For a definition that was not parsed anyway."""
    code = definition.code
    return (
        None
        if is_plainly_valid(_as_module(code, definition.kind)) and not past_limit(code)
        else lowered(definition).problem
    )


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

    # Every node checks itself when it is made, which is a third of a parse. We make none but the parser's.
    cst.CSTNode.__post_init__ = tuple  # type: ignore[assignment,method-assign]
    try:
        return cst.parse_module(source)
    except (cst.ParserSyntaxError, cst.CSTLogicError, UnicodeError):
        return None
