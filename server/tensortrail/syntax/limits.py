"""Keeps from libcst what would crash it or fill the memory."""

import re

MAX_BRACKETS = 200
MAX_INDENT = 1000
MAX_CHAIN = 2000
_TABLE_CHARACTERS = 20_000
_TOKEN = re.compile(r"[-+*/%@&|^~<>.()\[\]{},;\n]|\b(?:and|or|not|if|for|lambda|await|yield)\b")
_ELIF = re.compile(r"^([ \t]*)(elif|if)\b|^[ \t]*case\b", re.MULTILINE)
_TOO_INDENTED = re.compile(rf"\n[ \t]{{{MAX_INDENT}}}[ \t]*+[^\n]*:[ \t]*\n")
_BRACKET = re.compile(r"[()\[\]{}]")
_CALL = re.compile(r"\w\(")


def past_limit(code: str) -> str | None:
    """Why this masked text is too deeply nested, if it is."""
    if len(code) < MAX_CHAIN and sum(map(code.count, "([{")) <= MAX_BRACKETS:
        return None
    if _TOO_INDENTED.search(code):
        return f"a block is indented by more than {MAX_INDENT} columns"
    if _longest_elif_chain(code) > MAX_CHAIN:
        return f"an `if` has more than {MAX_CHAIN} branches"
    outer: list[tuple[int, int]] = []
    chain = floor = 0  # operators on the way to this token, and those of them that a comma does not end
    for token in _TOKEN.findall(code):
        if token in "([{":
            outer.append((chain + 1, floor))
            floor = chain = chain + 1
            if len(outer) > MAX_BRACKETS:
                return f"brackets are nested more than {MAX_BRACKETS} deep"
        elif token in ")]}":
            chain, floor = outer.pop() if outer else (chain, floor)
        elif token == ",":
            chain = floor
        elif token in ";\n":
            if not outer:
                chain = floor = 0
        else:
            chain += 1
            floor += token == "lambda"
        if chain > MAX_CHAIN:
            return f"an expression chains more than {MAX_CHAIN} operations"
    return None


def _longest_elif_chain(code: str) -> int:
    chains: dict[str, int] = {}
    longest = 0
    for indent, word in _ELIF.findall(code):
        chains[indent] = 0 if word == "if" else chains.get(indent, 0) + 1
        longest = max(longest, sum(chains.values()))
    return longest


def without_tables(text: str, code: str) -> str:
    """Replaces the inside of each huge bracket of plain data with `*_,`. Nothing else moves."""
    if len(code) < _TABLE_CHARACTERS:
        return text
    opened: list[int] = []
    tables: list[tuple[int, int]] = []
    for bracket in _BRACKET.finditer(code):
        if bracket[0] in "([{":
            opened.append(bracket.end())
        elif opened:
            start, end = opened.pop(), bracket.start()
            if end - start > _TABLE_CHARACTERS and not (tables and tables[-1][0] > start):
                tables += [] if _CALL.search(code, start, end) else [(start, end)]
    for start, end in reversed(tables):
        *lines, last = text[start:end].split("\n")
        filler = "*_," + "\n" * len(lines) + " " * len(last) if lines else "*_,".ljust(len(last))
        text = text[:start] + filler + text[end:]
    return text
