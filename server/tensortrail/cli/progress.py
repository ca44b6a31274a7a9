"""A progress bar, for a run on a terminal that takes long enough to need one."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager

from tensortrail.cli.terminal import understands_escapes, write

_WIDTH = 24
_INTERVAL_S = 0.1
_CLEAR_LINE = "\r\x1b[K"


@contextmanager
def progress(total: int) -> Iterator[Callable[[], None]]:
    """Gives the function to call after each file."""
    visible = total > 1 and understands_escapes(sys.stderr)
    done, drawn_at = 0, time.monotonic()

    def advance() -> None:
        nonlocal done, drawn_at
        done += 1
        if visible and time.monotonic() - drawn_at > _INTERVAL_S:
            drawn_at = time.monotonic()
            write(sys.stderr, f"{_CLEAR_LINE}Checking [{'=' * (_WIDTH * done // total):{_WIDTH}}] {done}/{total}")

    try:
        yield advance
    finally:
        if visible:
            write(sys.stderr, _CLEAR_LINE)
