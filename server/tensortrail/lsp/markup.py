"""The engine's plain text, in which backticks mark code, as Markdown in which the user's words stay text."""

import re

_CODE = re.compile(r"`([^`]+)`")
# Markdown, HTML, VS Code's $(icons), and what would make a bare address a link.
_SPECIAL = re.compile(r"[\\`*_\[\]<>&#|~$@]|:(?=//)|(?<=www)\.")
_UNPRINTABLE = re.compile(r"[\s\x00-\x1f\x7f-\x9f]+")


def one_line(text: str) -> str:
    return _UNPRINTABLE.sub(" ", text).strip()


def prose(text: str) -> str:
    pieces = _CODE.split(one_line(text))
    # With nothing between them, the backticks of two code spans would run together.
    return "".join(
        code(piece) if index % 2 else _escaped(piece) or " " * (0 < index < len(pieces) - 1)
        for index, piece in enumerate(pieces)
    )


def code(text: str) -> str:
    text = one_line(text) or " "
    fence = "`" * (1 + max(map(len, re.findall("`+", text)), default=0))
    padding = " " * (len(fence) > 1)
    return f"{fence}{padding}{text}{padding}{fence}"


def _escaped(text: str) -> str:
    return _SPECIAL.sub(r"\\\g<0>", text)
