"""A notebook's cells as one Python text, in which no line or column of a cell has moved."""

import re
from bisect import bisect_right
from collections.abc import Sequence

from tensortrail.project.ipython import as_python
from tensortrail.project.lines import with_lf

_INDENTED = re.compile(r"(?>(?:[ \t]*+(?:#.*)?\n)*)[ \t]++\S")


class Notebook:
    """Cells count from 0, as `cells` does, and lines from 1. Pass "" for a cell that is not Python code."""

    def __init__(self, cells: Sequence[str]) -> None:
        self.cells = tuple(map(with_lf, cells))
        self._heights = [cell.count("\n") + 1 for cell in self.cells]
        self._first_lines = []
        pieces, line = [], 1
        for cell in self.cells:
            python = as_python(cell) + "\n"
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
