"""Edits that change no syntax tree."""

import ast

from tests.harmless.sources import MAIN, Source, statements, unedited, written

_ABOVE = "# TODO: try on a gpu, with torch.set_default_device('cuda') or model.to(device), and except RuntimeError"
_BESIDE = "  # was x.t().view(-1).cuda(), then .contiguous().cpu().numpy() and softmax(dim=0) over the batch"


def reformatted(text):
    """Without its comments, and with every statement on a line of its own."""
    return {MAIN: written(ast.parse(text))}


def commented(text):
    """A comment above every statement, and another at its end."""
    found, origins = statements(ast.parse(text)), unedited(text).origins
    starts, ends = {statement.lineno for statement in found}, {statement.end_lineno for statement in found}
    lines = []
    for number, line in enumerate(text.split("\n"), 1):
        if number in starts:
            lines.append((line.removesuffix(line.lstrip()) + _ABOVE, number))
        lines.append((line + _BESIDE if number in ends else line, number))
    moved = {new: origins[old] for new, (_, old) in enumerate(lines, 1) if old in origins}
    return {MAIN: Source("\n".join(line for line, _ in lines), moved)}
