"""A file's Python text."""

import json
import os
import stat
import tokenize
from pathlib import Path
from typing import Any

from tensortrail.project.lines import with_lf
from tensortrail.project.notebooks import Notebook

MAX_SOURCE_BYTES = 10_000_000
MAX_NOTEBOOK_BYTES = 200_000_000  # mostly outputs


class Unreadable(Exception):
    """The message tells the user why."""


def read_source(path: Path) -> str:
    """With every line end as LF. For a notebook, the text of all its cells."""
    return source_of(path, read_bytes(path))


def is_notebook(path: Path) -> bool:
    return path.suffix.lower() == ".ipynb"


def size_limit(path: Path) -> int:
    return MAX_NOTEBOOK_BYTES if is_notebook(path) else MAX_SOURCE_BYTES


def read_bytes(path: Path) -> bytes:
    try:
        status = os.stat(path)
        if not stat.S_ISREG(status.st_mode) and not stat.S_ISDIR(status.st_mode):
            raise Unreadable("it is not a regular file")  # opening a pipe would wait for ever
        check_size(path, status.st_size)
        return path.read_bytes()
    except OSError as error:
        raise Unreadable(error.strerror or str(error)) from error


def check_size(path: Path, size: int) -> None:
    if size > size_limit(path):
        raise Unreadable(f"it is larger than the limit of {size_limit(path) // 1_000_000} MB")


def source_of(path: Path, data: bytes) -> str:
    check_size(path, len(data))
    if is_notebook(path):
        return parse_notebook(data).text
    try:
        text = data.decode(encoding_of(data))
    except UnicodeDecodeError as error:
        line = len(error.object[: error.start + 1].splitlines())
        raise Unreadable(f"line {line} cannot be decoded as {error.encoding}; is a coding line missing?") from error
    except (SyntaxError, UnicodeError, LookupError) as error:
        raise Unreadable(f"its text cannot be decoded: {error}") from error
    return with_lf(text)


def encoding_of(data: bytes) -> str:
    # Python allows any byte beside the coding line; `detect_encoding` wants UTF-8 there.
    lines = (line.decode(errors="replace").encode() for line in data.splitlines(keepends=True))
    return tokenize.detect_encoding(lines.__next__)[0]


def parse_notebook(data: bytes) -> Notebook:
    try:
        notebook = json.loads(data)
    except (ValueError, RecursionError) as error:
        raise Unreadable(f"the notebook is not valid JSON: {error}") from error
    try:
        metadata = notebook.get("metadata", {})
        language = metadata.get("language_info", {}).get("name") or metadata.get("kernelspec", {}).get("language")
        is_python = "python" in (language or "python").lower()
        cells = ["".join(cell["source"]) if is_python and _is_python(cell) else "" for cell in notebook["cells"]]
    except (AttributeError, KeyError, TypeError) as error:
        raise Unreadable("the notebook does not have the cells of notebook format 4") from error
    return Notebook(cells)


def _is_python(cell: dict[str, Any]) -> bool:
    """VS Code notes a cell's language where it differs from the notebook's."""
    language = (cell.get("metadata") or {}).get("vscode", {}).get("languageId", "python")
    return bool(cell["cell_type"] == "code" and language == "python")
