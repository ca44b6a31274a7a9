"""The hash by which GitHub's code scanning knows a line, as its action `upload-sarif` computes it."""

from functools import reduce

from tensortrail.project.lines import line_starts, with_lf

_WINDOW = 100  # UTF-16 code units
_END_OF_FILE = "\uffff"


class LineHashes:
    """A line is known by the text from its start on, without spaces and tabs, and by how often that came before."""

    def __init__(self, data: bytes) -> None:
        text = with_lf(data.decode(errors="replace")).replace(" ", "").replace("\t", "")
        padded = text + _END_OF_FILE + "\0" * _WINDOW
        self._windows = [_window(padded[start : start + _WINDOW]) for start in line_starts(text)]

    def of(self, line: int) -> str:
        window = self._windows[line - 1]
        units = (int.from_bytes(window[at : at + 2]) for at in range(0, len(window), 2))
        value = reduce(lambda value, unit: value * 37 + unit, units) % 2**64
        return f"{value:x}:{self._windows[:line].count(window)}"


def _window(text: str) -> bytes:
    return text.encode("utf-16-be")[: 2 * _WINDOW]
