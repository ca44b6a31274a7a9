"""Lines as Python counts them: only CR and LF end one."""

import re

LINE_END = re.compile(r"\r\n|\r|\n")


def with_lf(text: str) -> str:
    return LINE_END.sub("\n", text) if "\r" in text else text


def line_starts(text: str) -> list[int]:
    return [0, *(end.end() for end in LINE_END.finditer(text))]
