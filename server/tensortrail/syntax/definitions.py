"""Cuts a file into top-level statements and class members, without parsing them."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field
from functools import wraps
from itertools import pairwise
from pathlib import Path
from typing import Any, Literal, TypeVar
from unicodedata import normalize

from tensortrail.syntax.masking import bracket_balance, mask

T = TypeVar("T")
_CONTINUES = re.compile(r"(?:else|elif|except|finally)\b|[)\]}]")
_NEVER_IN_BRACKETS = re.compile(r"(?:def|class|import|async\s+def)\s|@[^\W\d].*\s+(?:@|def\s|class\s|async\s)")
_HEADER = re.compile(r"^[ \t\f]*(def|class|async\s+def)\s+(\w+)", re.MULTILINE)
_WORD = re.compile(r"[^\W\d]\w*|\*")
_HEADER_TOKEN = re.compile(r"[()\[\]{}:]")
_FIRST_BODY_LINE = re.compile(r"[ \t]*\n(?:[ \t\f]*\n)*\f*([ \t]+)")


@dataclass(eq=False, slots=True)
class Definition:
    """A function, a class header or another statement. It keeps its identity while its text stays."""

    path: Path
    kind: Literal["def", "class", "statement"]
    name: str
    text: str
    code: str  # the text with strings and comments masked
    line: int
    members: list["Definition"] = field(default_factory=list)
    memo: dict[object, Any] = field(default_factory=dict)

    @property
    def last_line(self) -> int:
        return self.line + self.text.count("\n")


def per_definition(compute: Callable[[Definition], T]) -> Callable[[Definition], T]:
    """Remembers a result on the definition, so that it goes when an edit replaces that."""

    @wraps(compute)
    def remembered(definition: Definition) -> T:
        if compute not in definition.memo:
            definition.memo[compute] = compute(definition)
        result: T = definition.memo[compute]
        return result

    return remembered


@per_definition
def words_in(definition: Definition) -> frozenset[str]:
    """Its tokens that could be names, and `*`. They tell what need not be parsed, and what unparsed code may touch."""
    return frozenset(_WORD.findall(normalize("NFKC", definition.code)))


def split_definitions(path: Path, text: str, earlier: list[Definition] | None = None) -> list[Definition]:
    """`text` has LF line ends. Definitions of `earlier` whose text is unchanged are moved and reused."""
    return _Splitter(path, text).split(0, len(text), "", earlier or [])


def with_members(definitions: list[Definition]) -> Iterator[Definition]:
    for definition in definitions:
        yield definition
        yield from with_members(definition.members)


class _Splitter:
    def __init__(self, path: Path, text: str) -> None:
        self.path = path
        self.text = text
        self.code = mask(text)
        self.offset, self.line = 0, 1

    def split(self, start: int, end: int, indent: str, earlier: list[Definition]) -> list[Definition]:
        reusable: dict[tuple[str, str], list[Definition]] = {}
        for definition in reversed(earlier):
            reusable.setdefault((definition.kind, definition.text), []).append(definition)
        starts = self._statement_starts(start, end, indent)
        return [self._definition(a, b, indent, reusable) for a, b in pairwise([*starts, end])]

    def _definition(
        self, start: int, end: int, indent: str, reusable: dict[tuple[str, str], list[Definition]]
    ) -> Definition:
        self.line += self.text.count("\n", self.offset, start)
        self.offset = start
        code = self.code[start:end].rstrip()
        header = _HEADER.search(code) if code.lstrip().startswith("@") else _HEADER.match(code)
        kind: Literal["def", "class", "statement"] = "statement"
        body = None
        if header and header[1] != "class":
            kind = "def"
        elif header and len(indent) < 100 and (body := _FIRST_BODY_LINE.match(code, _header_end(code, header.end()))):
            kind, code = "class", code[: body.start()]
        text = self.text[start : start + len(code)]
        if twins := reusable.get((kind, text)):
            definition = twins.pop()
            definition.line = self.line
        else:
            definition = Definition(self.path, kind, header[2] if header else "", text, code, self.line)
        if body:
            first = start + body.string.rfind("\n", 0, body.start(1)) + 1
            definition.members = self.split(first, end, body[1], definition.members)
        return definition

    def _statement_starts(self, start: int, end: int, indent: str) -> list[int]:
        code = self.code
        # A line indented less than the body is an error; starting a statement there confines it.
        margin = rf"[ \t]{{0,{len(indent)}}}"
        lines = [(m.start(1), m.end()) for m in re.compile(rf"\n(\f*{margin})(?=\S)").finditer(code, start, end)]
        if first := re.compile(rf"\f*{margin}(?=\S)").match(code, start, end):
            lines.insert(0, first.span())
        starts: list[int] = []
        enclosed: list[int] = []  # lines inside brackets: statements after all, if those never close
        depth, counted, decorated = 0, start, False
        for line, word in lines:
            depth += bracket_balance(code, counted, line)
            counted = line
            if starts and _CONTINUES.match(code, word):
                continue
            if depth > 0 and not _NEVER_IN_BRACKETS.match(code, word):
                enclosed.append(line)
                continue
            if depth > 0:
                starts += enclosed
            if depth > 0 or not decorated:
                starts.append(line)
            depth, enclosed, decorated = 0, [], code[word] == "@"
        if enclosed and depth + bracket_balance(code, counted, end) > 0:
            starts += enclosed
        if code[start : starts[0] if starts else end].strip():
            starts.insert(0, start)
        return starts


def _header_end(code: str, position: int) -> int:
    depth = 0
    for token in _HEADER_TOKEN.finditer(code, position):
        if token[0] != ":":
            depth += 1 if token[0] in "([{" else -1
        elif depth == 0:
            return token.end()
    return len(code)
