"""Swaps the arms of every `if`."""

import ast

from tests.harmless.sources import MAIN, new_statements, written


def arms_swapped(text):
    """Conditional expressions too. A missing `else` counts as `else: pass`."""
    tree = ast.parse(text)
    for node in ast.walk(tree):
        if isinstance(node, ast.If | ast.IfExp):
            node.test = ast.UnaryOp(ast.Not(), node.test)
            node.body, node.orelse = node.orelse or new_statements("pass"), node.body
    return {MAIN: written(tree)}
