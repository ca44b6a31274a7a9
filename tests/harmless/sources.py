"""Edited text that remembers where each of its statements stood before.

An edit leaves a statement's `lineno` alone, and gives a new statement that of the one it serves, or `NOWHERE`.
"""

import ast
from typing import NamedTuple

MAIN = "main.py"
NOWHERE = 0


class Source(NamedTuple):
    text: str
    origins: dict[int, int]  # for each line, the first line of its statement in the original


def statements(tree):
    """Outer ones first."""
    return [node for node in ast.walk(tree) if isinstance(node, ast.stmt)]


def unedited(text):
    return _traced(text, ast.parse(text))


def written(tree):
    return _traced(ast.unparse(tree) + "\n", tree)


def _traced(text, tree):
    pairs = zip(statements(ast.parse(text)), statements(tree), strict=True)
    return Source(text, {line: old.lineno for new, old in pairs for line in range(new.lineno, new.end_lineno + 1)})


def new_statements(text, origin=NOWHERE):
    tree = ast.parse(text)
    for statement in statements(tree):
        statement.lineno = origin
    return tree.body


def imports(tree):
    return [statement for statement in tree.body if isinstance(statement, ast.Import | ast.ImportFrom)]


def imported_names(tree):
    return {alias.asname or alias.name.partition(".")[0] for statement in imports(tree) for alias in statement.names}
