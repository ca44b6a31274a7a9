"""Text for a terminal: colour, and users' text made harmless."""

import os
import sys
from typing import TextIO

STYLES = {"error": "1;31", "warning": "1;33", "note": "1;32", "help": "1;36", "frame": "1;34", "bold": "1"}


def printable(text: str) -> str:
    """Spells out line ends, escape sequences and invisible characters."""
    if text.isprintable():
        return text
    return "".join(character if character.isprintable() else ascii(character)[1:-1] for character in text)


def wants_colour(stream: TextIO) -> bool:
    if os.environ.get("NO_COLOR"):
        return False
    return bool(os.environ.get("FORCE_COLOR")) or understands_escapes(stream)


def understands_escapes(stream: TextIO) -> bool:
    old_console = sys.platform == "win32" and not {"WT_SESSION", "TERM", "TERM_PROGRAM"} & set(os.environ)
    return stream.isatty() and os.environ.get("TERM") != "dumb" and not old_console


def write(stream: TextIO, output: str | bytes) -> None:
    """Flushes. A reader that has left, like `head`, is no fault."""
    data = memoryview(output.encode(stream.encoding, "backslashreplace") if isinstance(output, str) else output)
    try:
        while data:
            data = data[stream.buffer.write(data) :]
        stream.buffer.flush()
    except BrokenPipeError:
        pass


def tell(message: str) -> None:
    """One line for the user, apart from the findings."""
    write(sys.stderr, printable(message) + "\n")


def counted(number: int, noun: str) -> str:
    return f"{number} {noun}{'' if number == 1 else 's'}"
