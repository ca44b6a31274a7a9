"""Just enough of Python's lexical grammar to tell code from strings and comments, also in broken code."""

import re

LINE_END = re.compile(r"\r\n|\r|\n")

LEXEME = re.compile(
    r"""
      (?P<comment>\#[^\n]*)
    | (?P<string>(?P<quotes>'''|\"\"\")(?:\\.|(?!(?P=quotes)).)*+(?P=quotes)?
               | (?P<quote>['"])(?:\\.|(?!(?P=quote))[^\n])*+(?P=quote)?)
    | (?P<continuation>\\\n)
    | (?P<open>[(\[{])
    | (?P<close>[)\]}])
    | (?P<newline>\n)
    """,
    re.VERBOSE | re.DOTALL,
)
