"""From an IR node back to its libcst node and its place. Slow, so used only where there is something to show."""

from functools import lru_cache
from typing import NamedTuple

import libcst as cst
from libcst.metadata import MetadataWrapper, PositionProvider

from tensortrail.findings import Span
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.parsing import parse
from tensortrail.syntax.sites import Site

_BLOCKS = (cst.BaseCompoundStatement, cst.ExceptHandler, cst.MatchCase)


class Extent(NamedTuple):
    """Lines from 0 within the definition, columns from 0."""

    line: int
    column: int
    end_line: int
    end_column: int


class _Positions:
    def __init__(self, text: str, code: str, kind: str) -> None:
        tree = parse(text, code, kind)
        self.lines = text.split("\n")
        self.nodes = tree.lower()[1]
        self.first_line = 2 if tree.wrapped else 1
        self.ranges = MetadataWrapper(tree.module or cst.Module([]), unsafe_skip_copy=True).resolve(PositionProvider)

    def extent(self, node: cst.CSTNode) -> Extent:
        found = self.ranges[node]
        start, end = found.start, found.end
        return Extent(start.line - self.first_line, start.column, end.line - self.first_line, end.column)


_positions = lru_cache(maxsize=256)(_Positions)


class Located:
    """One definition's nodes, with their places in the file as it is now."""

    def __init__(self, definition: Definition) -> None:
        self.definition = definition
        self._positions = _positions(definition.text, definition.code, definition.kind)
        self.nodes = self._positions.nodes

    def span(self, node: cst.CSTNode) -> Span:
        line, column, end_line, end_column = self._positions.extent(node)
        first = self.definition.line
        return Span(self.definition.path, first + line, column + 1, first + end_line, end_column + 1)

    def text(self, node: cst.CSTNode) -> str:
        return self.between(self.span(node))

    def between(self, span: Span) -> str:
        first = self.definition.line
        lines = self._positions.lines[span.line - first : span.end_line - first + 1] or [""]
        lines[-1] = lines[-1][: span.end_column - 1]
        lines[0] = lines[0][span.column - 1 :]
        return "\n".join(lines)

    def outer_span(self, node: cst.CSTNode) -> Span:
        """With the parentheses round it, which libcst leaves out."""
        if not isinstance(node, cst.BaseExpression) or not node.lpar:
            return self.span(node)
        start, end = self.span(node.lpar[0]), self.span(node.rpar[-1])
        return Span(start.path, start.line, start.column, end.end_line, end.end_column)

    def statement(self, node: cst.CSTNode) -> cst.CSTNode:
        """The innermost statement around the node."""
        inner = self._positions.extent(node)
        best, best_extent = node, None
        for candidate in self._positions.ranges:
            if isinstance(candidate, (cst.BaseSmallStatement, *_BLOCKS)):
                extent = self._positions.extent(candidate)
                holds = extent[:2] <= inner[:2] and inner[2:] <= extent[2:]
                if holds and (best_extent is None or extent[:2] > best_extent[:2]):
                    best, best_extent = candidate, extent
        return best

    def statement_lines(self, node: cst.CSTNode) -> tuple[int, int]:
        """The lines of the node's statement; for a compound one, of its header."""
        statement = self.statement(node)
        span = self.span(statement)
        if isinstance(statement, _BLOCKS) and isinstance(body := getattr(statement, "body", None), cst.IndentedBlock):
            return span.line, max(self.span(body.header.newline).line, self.span(node).line)
        return span.line, span.end_line


def locate(site: Site) -> tuple[Located, cst.CSTNode]:
    located = Located(site.definition)
    return located, located.nodes[site.node]
