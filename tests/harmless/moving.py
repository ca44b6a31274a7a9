"""Moves a program's script, which is all that follows its last definition, away from the rest."""

import ast
import symtable

from tests.harmless.sources import MAIN, imported_names, imports, new_statements, written

_GUARD = "__name__ == '__main__'"
_DEFINITION = ast.FunctionDef | ast.ClassDef | ast.Import | ast.ImportFrom


def wrapped_in_main(text):
    """The script's variables become local, but for those that the rest uses."""
    tree = ast.parse(text)
    head, script = _head_and_script(tree)
    if script:
        is_guarded = _is_guard(script[-1])
        name = "outer_main" if "main" in _assigned(head) else "main"
        function, call = new_statements(f"def {name}(): pass\n{f'if {_GUARD}: ' * is_guarded}{name}()")
        shared = sorted(_assigned(script) & _globals_used(head))
        function.body = new_statements(f"global {', '.join(shared)}") if shared else []
        function.body += script[0].body if is_guarded else script
        tree.body = [*head, function, call]
    return {MAIN: written(tree)}


def split_into_files(text):
    """The rest goes to a module that the script imports, unless it needs the script's variables."""
    tree = ast.parse(text)
    head, script = _head_and_script(tree)
    names = sorted(_assigned(head) - imported_names(tree))
    if not names or _assigned(script) & _globals_used(head):
        return {MAIN: written(tree)}
    main = [*imports(tree), *new_statements(f"from parts import {', '.join(names)}"), *script]
    return {MAIN: written(ast.Module(main, [])), "parts.py": written(ast.Module(head, []))}


def _head_and_script(tree):
    """Constants stay with the definitions, where a guard shows that they are no part of the script."""
    if _is_guard(tree.body[-1]):
        return tree.body[:-1], tree.body[-1:]
    end = max(index for index, statement in enumerate(tree.body, 1) if isinstance(statement, _DEFINITION))
    return tree.body[:end], tree.body[end:]


def _is_guard(statement):
    return isinstance(statement, ast.If) and ast.unparse(statement.test) == _GUARD


def _symbols(body):
    return symtable.symtable(ast.unparse(ast.Module(body, [])), MAIN, "exec")


def _assigned(body):
    return {symbol.get_name() for symbol in _symbols(body).get_symbols() if symbol.is_assigned()}


def _globals_used(body):
    tables = [_symbols(body)]
    for table in tables:
        tables += table.get_children()
    return {symbol.get_name() for table in tables for symbol in table.get_symbols() if symbol.is_global()}
