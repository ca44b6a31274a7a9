"""Stands something harmless in for each statement that does not parse, so that the rest still counts."""

import re
import symtable
import warnings
from collections.abc import Callable

from tensortrail.syntax.masking import bracket_balance, mask

_BLOCK_WORD = re.compile(r"\s*(if|elif|else|for|while|with|try|except|finally|def|class|async)\b")
_TARGET = re.compile(r"\s*([^\W\d][\w.]*(?:\s*,\s*[^\W\d][\w.]*)*)\s*=(?!=)")
_CONTEXT = {
    "elif": "if _: pass\n{}",
    "else": "if _: pass\n{}",
    "except": "try: pass\n{}",
    "finally": "try: pass\n{}",
    "try": "{}\nfinally: pass",
}
_STAND_INS = {"elif": "elif _:", "else": "else:", "try": "try:", "except": "except _:", "finally": "finally:"}
_MAX_STATEMENT_LINES = 300


def is_plainly_valid(source: str) -> bool:
    """CPython's check is ten times faster than libcst, but may be older than the code: only trust its yes."""
    try:
        with warnings.catch_warnings(action="ignore"):
            symtable.symtable(source, "", "exec")
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True


def repair(text: str, parses: Callable[[str], bool]) -> tuple[str, int | None]:
    """The text with no line moved, and the index of the first line that was replaced."""
    code = mask(text)
    lines = [m.span() for m in re.finditer(r"[^\n]+", code) if m[0].strip()]
    indents = [len(code[a:b]) - len(code[a:b].lstrip()) for a, b in lines] + [0]

    def is_statement(first: int, last: int) -> bool:
        start, end = lines[first][0] + indents[first], lines[last][1]
        source = _in_context(text[start:end], code[start:end].rstrip())
        return is_plainly_valid(source) or parses(source)

    pieces, done, first_broken, index = [], 0, None, 0
    while index < len(lines):
        last, depth = index, bracket_balance(code, *lines[index])
        while depth > 0 and last + 1 < min(len(lines), index + _MAX_STATEMENT_LINES):
            last += 1
            depth += bracket_balance(code, *lines[last])
        start = lines[index][0]
        block = _BLOCK_WORD.match(code, start)
        if not is_statement(index, last):
            last = index
            while (
                not block
                and last + 1 < len(lines)
                and _hangs(code, lines[last + 1][0], indents[last + 1], indents[index])
            ):
                last += 1
            target = _TARGET.match(code, start)
            stand_in = _STAND_INS.get(block[1], "if _:") if block else f"{target[1]} = _" if target else "pass"
        elif code[start : lines[last][1]].rstrip().endswith(":") and indents[last + 1] <= indents[index]:
            stand_in = text[start : start + len(code[start : lines[last][1]].rstrip())].lstrip()
        else:
            index = last + 1
            continue
        if stand_in.endswith(":") and indents[last + 1] <= indents[index]:
            stand_in += " pass"
        end = lines[last][1]
        padding = "\n" * (text.count("\n", start, end) - stand_in.count("\n"))
        pieces += [text[done : start + indents[index]], stand_in, padding]
        done, index = end, last + 1
        if first_broken is None:
            first_broken = text.count("\n", 0, start)
    return "".join(pieces) + text[done:], first_broken


def _hangs(code: str, start: int, indent: int, statement_indent: int) -> bool:
    return indent > statement_indent or code[start + indent] in ")]}"


def _in_context(statement: str, code: str) -> str:
    """A program that parses just when this statement, or block header, is well formed."""
    if code.startswith("@"):
        return statement + "\ndef _(): pass"
    if code.endswith(":"):
        statement += "\n case _: pass" if code.startswith("match") else "\n  pass"
        if code.startswith("case"):
            return "match _:\n " + statement
    word = _BLOCK_WORD.match(code)
    return _CONTEXT.get(word[1] if word else "", "{}").format(statement) + "\n"
