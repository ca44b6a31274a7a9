"""Applies edits to a file's bytes, and changes no other byte."""

import json
import re
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensortrail.findings import Edit
from tensortrail.project.lines import line_starts
from tensortrail.project.sources import encoding_of, is_notebook, parse_notebook

_Splice = tuple[int, int, str]
_SEPARATORS = re.compile(r"[\s,:]*")
_JSON_CHARACTER = re.compile(r"\\u[dD][89abAB]\w\w\\u[dD][c-fC-F]\w\w|\\u\w{4}|\\.|.", re.DOTALL)
_DECODER = json.JSONDecoder()


def rewritten(path: Path, data: bytes, edits: Iterable[Edit]) -> bytes:
    """The edits must not overlap. Raises `UnicodeError` if the file's encoding would not keep the result exact."""
    encoding = json.detect_encoding(data) if is_notebook(path) else encoding_of(data)
    text = data.decode(encoding)
    if text.encode(encoding) != data:
        raise UnicodeError(f"writing it as {encoding} would change other bytes")
    splices = _in_notebook(data, text, edits) if is_notebook(path) else _in_source(text, edits)
    pieces, done = [], 0
    for start, end, new in sorted(splices):
        pieces += [text[done:start], new]
        done = end
    return ("".join(pieces) + text[done:]).encode(encoding)


def _in_source(text: str, edits: Iterable[Edit]) -> Iterator[_Splice]:
    starts = line_starts(text)
    for edit in edits:
        span = edit.span
        yield starts[span.line - 1] + span.column - 1, starts[span.end_line - 1] + span.end_column - 1, edit.text


def _in_notebook(data: bytes, raw: str, edits: Iterable[Edit]) -> Iterator[_Splice]:
    notebook = parse_notebook(data)
    cells = _elements(raw, _member(raw, raw.index("{"), "cells"))
    for edit in edits:
        cell, line = notebook.locate(edit.span.line)
        source = _member(raw, cells[cell], "source")
        characters = [c for start in _strings(raw, source) for c in _characters(raw, start)]
        starts = line_starts("".join(_DECODER.raw_decode(raw, source)[0]))
        first = starts[line - 1] + edit.span.column - 1
        last = starts[line - 1 + edit.span.end_line - edit.span.line] + edit.span.end_column - 1
        at = characters[first][0] if first < len(characters) else characters[-1][1]
        yield at, at, json.dumps(edit.text, ensure_ascii=raw.isascii())[1:-1]
        yield from ((start, end, "") for start, end in characters[first:last])


def _elements(raw: str, start: int) -> list[int]:
    """Where each value of the JSON array at `start` begins; for an object, its keys and values in turn."""
    found, position = [], start + 1
    while (gap := _SEPARATORS.match(raw, position)) and raw[gap.end()] not in "]}":
        found.append(gap.end())
        position = _DECODER.raw_decode(raw, gap.end())[1]
    return found


def _member(raw: str, start: int, key: str) -> int:
    elements = _elements(raw, start)
    keys = (_DECODER.raw_decode(raw, position)[0] for position in elements[::2])
    return dict(zip(keys, elements[1::2], strict=True))[key]


def _strings(raw: str, source: int) -> list[int]:
    return [source] if raw[source] == '"' else _elements(raw, source)


def _characters(raw: str, string: int) -> Iterator[tuple[int, int]]:
    end = _DECODER.raw_decode(raw, string)[1]
    return (character.span() for character in _JSON_CHARACTER.finditer(raw, string + 1, end - 1))
