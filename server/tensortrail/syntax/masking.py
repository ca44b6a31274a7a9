"""Blanks out strings and comments, so that plain searches see code alone."""

import re

# Groups are atomic, never possessive: early releases of Python 3.11 match `(?:...)*+` wrongly.
# After a backslash no long string starts, or each of many such would be searched for its end in vain.
_QUOTED = r"""
    \"\"\"(?<!\\\"\"\") (?>(?:[^"\\]++|\\.|"(?!""))*) \"\"\"
  | '''(?<!\\''') (?>(?:[^'\\]++|\\.|'(?!''))*) '''
  | " (?>(?:[^"\\\n]++|\\.)*) "?
  | ' (?>(?:[^'\\\n]++|\\.)*) '?
"""
_NOT_CODE = re.compile(rf"\#[^\n]* | \\\n | {_QUOTED}", re.VERBOSE | re.DOTALL)
_FORMAT_PREFIX = re.compile(r"(?<!\w)(?:[ft]r?|r[ft])\Z", re.IGNORECASE)
_FORMAT_TOKEN = re.compile(r"""\\[^{}]|\"\"\"|'''|\{\{|["'{}()\[\]:#\n]""", re.DOTALL)
_MAX_FORMAT_NESTING = 20


def mask(text: str) -> str:
    """Text of the same length. Line ends inside strings and after backslashes become spaces."""
    pieces = []
    done = 0
    search = _NOT_CODE.search
    while match := search(text, done):
        start, end = match.span()
        pieces.append(text[done:start])
        first = text[start]
        if first in "#\\":
            pieces.append(" " * (end - start))
        else:
            if "{" in match[0]:
                end = _string_end(text, match, 0)
            closed = end - start > 1 and text[end - 1] == first
            pieces.append(first + " " * (end - start - 2) + first if closed else first.ljust(end - start))
        done = end
    pieces.append(text[done:])
    return "".join(pieces)


def _string_end(text: str, match: re.Match[str], nesting: int) -> int:
    """Since Python 3.12, the fields of an f-string may hold its own quotes, comments and line ends."""
    start, end = match.span()
    if nesting > _MAX_FORMAT_NESTING or not _FORMAT_PREFIX.search(text, max(start - 2, 0), start):
        return end
    quote = text[start : start + 3] if text.startswith(text[start] * 3, start) else text[start]
    open_marks: list[str] = []  # brackets, and ":" once a field's format has begun
    position = start + len(quote)
    while found := _FORMAT_TOKEN.search(text, position, end + 2000):
        token, position = found[0], found.end()
        if not open_marks or open_marks[-1] == ":":
            if token.startswith(quote):
                return end if open_marks else found.start() + len(quote)
            if token == "\n" and len(quote) == 1:
                break
            if token == "{" or (token == "{{" and open_marks):
                open_marks.extend(token)
            elif token == "}" and open_marks:
                open_marks.pop()
        elif token[0] in "\"'#" and (inner := _NOT_CODE.match(text, found.start())):
            position = inner.end() if token == "#" else _string_end(text, inner, nesting + 1)
        elif token[0] in "{([":
            open_marks.extend(token)
        elif token in "})]":
            open_marks.pop()
        elif token == ":" and open_marks[-1] == "{" and (len(open_marks) == 1 or open_marks[-2] == ":"):
            open_marks[-1] = ":"
    return end


def bracket_balance(code: str, start: int, end: int) -> int:
    piece = code[start:end]
    count = piece.count
    return count("(") + count("[") + count("{") - count(")") - count("]") - count("}")
