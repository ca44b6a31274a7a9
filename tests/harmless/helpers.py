"""Extracts chains of helper functions, from one to ten deep."""

import ast
import re
from itertools import cycle

from tests.harmless.sources import MAIN, NOWHERE, imported_names, imports, new_statements, statements, written

_DEPTHS = (10, 1, 4, 7, 2, 9, 3, 6, 8, 5)
_MAKER = re.compile(r"(torch|np)\.(zeros|ones|empty|full|eye|arange|tensor|rand|randn|randint|randperm)|nn\.[A-Z]\w+")


def values_passed_through(text):
    """Each value that is assigned or returned passes down one chain, which all of them share, and comes back."""
    tree, depths = ast.parse(text), cycle(_DEPTHS)
    for statement in _giving_values(tree):
        statement.value = ast.Call(ast.Name(f"_same_{next(depths)}"), [statement.value], [])
    return _with_helpers(tree, _chain("_same", max(_DEPTHS), ["value"], "value") if _giving_values(tree) else [])


def makers_extracted(text):
    """Each tensor, array or layer that a factory makes comes from a chain of its own."""
    tree = ast.parse(text)
    calls = [(call, s.lineno) for s in statements(tree) for call in _own_calls(s)]
    return _extracted(tree, [(call, line) for call, line in calls if _MAKER.fullmatch(ast.unparse(call.func))])


def operations_extracted(text):
    """Where a method or a library's function gives the value to assign or return, a chain of its own calls that."""
    tree = ast.parse(text)
    values = [(statement.value, statement.lineno) for statement in _giving_values(tree)]
    calls = [(value, line) for value, line in values if isinstance(value, ast.Call)]
    return _extracted(tree, [(call, line) for call, line in calls if isinstance(call.func, ast.Attribute)])


def _giving_values(tree):
    return [s for s in statements(tree) if isinstance(s, ast.Assign | ast.AugAssign | ast.Return) and s.value]


def _own_calls(node):
    """Not those of the statements within it."""
    for child in ast.iter_child_nodes(node):
        if not isinstance(child, ast.stmt):
            yield from _own_calls(child)
            if isinstance(child, ast.Call):
                yield child


def _extracted(tree, calls):
    helpers, libraries = [], imported_names(tree)
    for index, ((call, origin), depth) in enumerate(zip(calls, cycle(_DEPTHS))):
        operands = _replace_operands(call, libraries)
        helpers += _chain(f"_part{index}", depth, list(operands), ast.unparse(call), origin)
        call.func, call.args, call.keywords = ast.Name(f"_part{index}_{depth}"), list(operands.values()), []
    return _with_helpers(tree, helpers)


def _replace_operands(call, libraries):
    """Puts parameters in the place of all but literals and libraries, and gives what each stands for, in order.

    A helper thus holds one operation on unknown values, and has no fault of its own when it is analysed alone.
    """
    operands = {}

    def replaced(node):
        if isinstance(node, ast.Starred):
            return ast.Starred(replaced(node.value))
        names = {part.id for part in ast.walk(node) if isinstance(part, ast.Name)}
        if names <= libraries and not any(isinstance(part, ast.Call) for part in ast.walk(node)):
            return node
        parameter = f"operand{len(operands)}"
        operands[parameter] = node
        return ast.Name(parameter)

    call.func.value = replaced(call.func.value)
    call.args = [replaced(argument) for argument in call.args]
    for keyword in call.keywords:
        keyword.value = replaced(keyword.value)
    return operands


def _chain(stem, depth, parameters, result, origin=NOWHERE):
    """`stem_1` gives `result`, and each of the others calls the one before."""
    listed = ", ".join(parameters)
    bodies = [result, *(f"{stem}_{level}({listed})" for level in range(1, depth))]
    text = "".join(f"def {stem}_{level}({listed}):\n    return {body}\n" for level, body in enumerate(bodies, 1))
    return new_statements(text, origin)


def _with_helpers(tree, helpers):
    start = tree.body.index(imports(tree)[0]) + 1
    tree.body[start:start] = helpers
    return {MAIN: written(tree)}
