"""A file's Python text."""

from pathlib import Path
from tokenize import open as open_python


class Unreadable(Exception):
    """The message tells the user why."""


def read_source(path: Path) -> str:
    try:
        with open_python(path) as file:
            return file.read()
    except (OSError, SyntaxError, UnicodeError) as error:
        raise Unreadable(str(error)) from error
