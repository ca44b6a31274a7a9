"""A notebook's cells as one Python text, in which no line or column of a cell has moved."""

import re
from bisect import bisect_right
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace
from pathlib import Path

from tensortrail.findings import Finding
from tensortrail.project.lines import with_lf
from tensortrail.syntax.masking import bracket_balance, mask

_CELL_MAGIC = re.compile(r"\s*%%(\w*)")
_INDENTED = re.compile(r"(?>(?:[ \t]*+(?:#.*)?\n)*)[ \t]++\S")
_RUN_THEIR_CELL = frozenset({"capture", "debug", "prun", "time", "timeit"})
_TARGETS = r"(?P<indent>[ \t]*+)(?P<targets>[\w.,()\[\] *]++=[ \t]*)?"
_TIMED = re.compile(_TARGETS + r"(?P<magic>%time[ \t]+)(?!(?:for|while|if|with)\b)(?=\w)")
_REST = r"(?:\\\n|[^\n])*"
_MAGIC = re.compile(
    rf"""{_TARGETS}(?: [%!?]{_REST}
                     | [\w.*\[\]]+\?\??[ \t]*$
                     | (?:pip|conda|cd|ls|cat|mkdir|rm|cp|mv)[ \t]+(?!(?:if|in|is|and|or|not)\b)(?:[\w~]|[-./]\S){_REST}
                  )""",
    re.VERBOSE | re.MULTILINE,
)


class Notebook:
    """Cells count from 0, as `cells` does, and lines from 1. Pass "" for a cell that is not Python code."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = tuple(map(with_lf, cells))
        self._heights = [cell.count("\n") + 1 for cell in self.cells]
        self._first_lines = []
        pieces, line = [], 1
        for cell in self.cells:
            python = _as_python(cell) + "\n"
            if _INDENTED.match(python):  # IPython allows a whole cell to be indented
                pieces.append("if 1:\n")
                line += 1
            self._first_lines.append(line)
            pieces.append(python)
            line += python.count("\n")
        self.text = "".join(pieces)

    def locate(self, line: int) -> tuple[int, int]:
        """The cell that a line of `text` lies in, and the line within that cell."""
        cell = bisect_right(self._first_lines, line) - 1
        if cell < 0 or (cell + 1 < len(self.cells) and line > self.line_of(cell, self._heights[cell])):
            return cell + 1, 1  # the header of an indented cell
        return cell, line - self._first_lines[cell] + 1

    def written_lines(self) -> list[str]:
        """For each line of `text`, what the user wrote there."""
        lines = self.text.split("\n")
        for first, height, cell in zip(self._first_lines, self._heights, self.cells, strict=True):
            lines[first - 1 : first - 1 + height] = cell.split("\n")
        return lines

    def line_of(self, cell: int, line: int) -> int:
        """The line of `text` for a line of a cell."""
        return self._first_lines[cell] + line - 1


def citing_cells(finding: Finding, name_line: Callable[[Path, int], str]) -> Finding:
    """A message cites "line 9" or "line 9 of a.ipynb" of the joined text. `name_line` gives the user's words for it."""
    files = {step.span.path.name: step.span.path for step in finding.trail}
    names = "|".join(map(re.escape, sorted(files, key=len, reverse=True)))

    def reworded(cited: re.Match[str]) -> str:
        if not cited["line"]:
            return cited[0]  # the user's code
        return name_line(files.get(cited["file"], finding.span.path), int(cited["line"])) + (cited["of"] or "")

    citation = rf"`[^`]*`|(?<=\bon )line (?P<line>\d+)(?P<of> of (?P<file>{names}))?"
    return replace(finding, message=re.sub(citation, reworded, finding.message))


def _as_python(cell: str) -> str:
    if magic := _CELL_MAGIC.match(cell):
        if magic[1] not in _RUN_THEIR_CELL:
            return "\n" * cell.count("\n")
        cell = re.sub(r"[ \t]*%%.*", "", cell, count=1)
    return "".join(_statements(cell))


def _statements(cell: str) -> Iterator[str]:
    """IPython's syntax counts only at the start of a statement: elsewhere `%` and `!=` are operators."""
    code = mask(cell)
    start = 0
    while start < len(cell):
        if timed := _TIMED.match(cell, start):
            yield (
                timed["indent"]
                + (timed["targets"] or "")
                + ("" if timed["targets"] else "0;").ljust(len(timed["magic"]))
            )
            start = timed.end()
        elif magic := _MAGIC.match(cell, start):
            stand_in = magic["targets"] + "get_ipython()" if magic["targets"] else "pass"
            yield magic["indent"] + stand_in + "\n" * magic[0].count("\n")
            start = magic.end()
            if not code.startswith("\n", start):  # a shell line's quotes need not pair up
                code = cell[:start] + mask(cell[start:])
        end = _statement_end(code, start)
        yield cell[start:end]
        start = end


def _statement_end(code: str, start: int) -> int:
    depth = 0
    while end := code.find("\n", start) + 1:
        depth += bracket_balance(code, start, end)
        if depth <= 0:
            return end
        start = end
    return len(code)
