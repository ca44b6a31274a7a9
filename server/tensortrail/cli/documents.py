"""The text of files as a run sees them: from the disk, from standard input, or fixed and not yet written."""

import os
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tensortrail.findings import Span
from tensortrail.project.notebooks import Notebook
from tensortrail.project.sources import Unreadable, is_notebook, parse_notebook, read_bytes, source_of


@dataclass(frozen=True)
class Place:
    """A span as the user counts it. In a notebook, `cell` counts all cells from 1, and lines count within it."""

    path: str
    cell: int | None
    line: int
    column: int
    end_line: int
    end_column: int

    def __str__(self) -> str:
        return f"{self.path}:{f'cell {self.cell}:' if self.cell else ''}{self.line}:{self.column}"


class Document:
    def __init__(self, path: Path, data: bytes | None = None) -> None:
        self.path = path
        if data is not None:
            self.data = data

    @cached_property
    def data(self) -> bytes:
        return read_bytes(self.path)

    @cached_property
    def text(self) -> str:
        return source_of(self.path, self.data)

    @cached_property
    def notebook(self) -> Notebook | None:
        try:
            return parse_notebook(self.data) if is_notebook(self.path) else None
        except Unreadable:
            return None

    @cached_property
    def lines(self) -> list[str]:
        """As the user wrote them, magics included; none if the file cannot be read."""
        try:
            return self.notebook.written_lines() if self.notebook else self.text.split("\n")
        except Unreadable:
            return []

    def line(self, number: int) -> str:
        return self.lines[number - 1] if 0 < number <= len(self.lines) else ""


class Documents:
    def __init__(self) -> None:
        self.unsaved: dict[Path, Document] = {}
        self._saved: dict[Path, Document] = {}

    def __getitem__(self, path: Path) -> Document:
        return self.unsaved.get(path) or self._saved.setdefault(path, Document(path))

    def return_to_disk(self, path: Path) -> None:
        self.unsaved.pop(path, None)
        self._saved.pop(path, None)

    def name_line(self, path: Path, line: int) -> str:
        place = self.place(Span(path, line, 1, line, 1))
        return f"line {place.line} of cell {place.cell}" if place.cell else f"line {line}"

    def place(self, span: Span, base: str = os.curdir) -> Place:
        path = relative(span.path, base)
        if notebook := self[span.path].notebook:
            cell, line = notebook.locate(span.line)
            return Place(path, cell + 1, line, span.column, line + span.end_line - span.line, span.end_column)
        return Place(path, None, span.line, span.column, span.end_line, span.end_column)


def relative(path: Path, base: str | Path = os.curdir) -> str:
    try:
        return Path(os.path.relpath(path, base)).as_posix()
    except ValueError:  # on another drive
        return path.as_posix()
