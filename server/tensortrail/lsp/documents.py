"""Immutable snapshots of files and notebooks, which place the engine's spans in the editor's documents."""

from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

from lsprotocol import types

from tensortrail.findings import Span
from tensortrail.lsp.positions import Encoding
from tensortrail.project.lines import LINE_END
from tensortrail.project.notebooks import Notebook


@dataclass(frozen=True)
class Buffer:
    """One text document of the protocol: a file or a cell. Only CR and LF end a line, unlike in pygls."""

    uri: str
    version: int | None
    lines: Sequence[str]
    is_python: bool = True

    @classmethod
    def opened(cls, item: types.TextDocumentItem) -> "Buffer":
        return cls(item.uri, item.version, LINE_END.split(item.text), item.language_id == "python")

    @property
    def text(self) -> str:
        return "\n".join(self.lines)

    def edited(
        self, version: int, changes: Iterable[types.TextDocumentContentChangeEvent], encoding: Encoding
    ) -> "Buffer":
        buffer = self
        for change in changes:
            if isinstance(change, types.TextDocumentContentChangePartial):
                lines = list(buffer.lines)
                first, start = buffer.point(change.range.start, encoding)
                last, end = buffer.point(change.range.end, encoding)
                lines[first : last + 1] = LINE_END.split(lines[first][:start] + change.text + lines[last][end:])
            else:
                lines = LINE_END.split(change.text)
            buffer = replace(buffer, lines=lines)
        return replace(buffer, version=version)

    def point(self, position: types.Position, encoding: Encoding) -> tuple[int, int]:
        """A line and a code point, both from 0."""
        if position.line >= len(self.lines):
            return len(self.lines) - 1, len(self.lines[-1])
        return position.line, encoding.code_points(self.lines[position.line], position.character)

    def position(self, line: int, column: int, encoding: Encoding) -> types.Position:
        if line >= len(self.lines):
            line, column = len(self.lines) - 1, len(self.lines[-1])
        return types.Position(line, encoding.units(self.lines[line], column))


@dataclass(frozen=True, eq=False)
class TextFile:
    uri: str
    path: Path
    buffers: tuple[Buffer, ...]
    encoding: Encoding

    @cached_property
    def text(self) -> str:
        """What the engine reads."""
        return self.buffers[0].text

    def locate(self, span: Span) -> types.Location:
        buffer, first_line = self._buffer_at(span.line)
        start = buffer.position(max(span.line - first_line, 0), max(span.column - 1, 0), self.encoding)
        end = buffer.position(max(span.end_line - first_line, 0), max(span.end_column - 1, 0), self.encoding)
        return types.Location(buffer.uri, types.Range(start, end))

    def span_of(self, uri: str, selection: types.Range) -> Span:
        buffer = self.buffer(uri)
        first_line = self._first_line(buffer)
        line, column = buffer.point(selection.start, self.encoding)
        end_line, end_column = buffer.point(selection.end, self.encoding)
        return Span(self.path, first_line + line, column + 1, first_line + end_line, end_column + 1)

    def buffer(self, uri: str) -> Buffer:
        return next(buffer for buffer in self.buffers if buffer.uri == uri)

    def name_line(self, line: int) -> str:
        return f"line {line}"

    def _buffer_at(self, line: int) -> tuple[Buffer, int]:
        return self.buffers[0], 1

    def _first_line(self, buffer: Buffer) -> int:
        return 1


class OpenNotebook(TextFile):
    """Its buffers are its cells."""

    @cached_property
    def notebook(self) -> Notebook:
        return Notebook([cell.text if cell.is_python else "" for cell in self.buffers])

    @cached_property
    def text(self) -> str:
        return self.notebook.text

    def name_line(self, line: int) -> str:
        cell, line = self.notebook.locate(line)
        number = sum(buffer.is_python for buffer in self.buffers[: cell + 1])
        return f"line {line} of code cell {number}"

    def _buffer_at(self, line: int) -> tuple[Buffer, int]:
        cell = self.notebook.locate(line)[0]
        return self.buffers[cell], self.notebook.line_of(cell, 1)

    def _first_line(self, buffer: Buffer) -> int:
        return self.notebook.line_of(self.buffers.index(buffer), 1)


@dataclass(frozen=True, eq=False)
class ClosedNotebook(TextFile):
    """Only the editor can name a cell, so everything in it stands at the top of the file."""

    notebook: Notebook

    @cached_property
    def text(self) -> str:
        return self.notebook.text

    def locate(self, span: Span) -> types.Location:
        return types.Location(self.uri, types.Range(types.Position(0, 0), types.Position(0, 0)))

    def name_line(self, line: int) -> str:
        cell, line = self.notebook.locate(line)
        return f"line {line} of cell {cell + 1}"
