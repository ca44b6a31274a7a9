"""What `--diff` prints: a patch that `git apply` takes."""

import os
import re
from difflib import diff_bytes, unified_diff

from tensortrail.cli.terminal import printable

_LINE = re.compile(rb"[^\n]*\n|[^\n]+")


def patch(path: str, old: bytes, new: bytes) -> bytes:
    lines = diff_bytes(unified_diff, _LINE.findall(old), _LINE.findall(new), _quoted(f"a/{path}"), _quoted(f"b/{path}"))
    return b"".join(line if line.endswith(b"\n") else line + b"\n\\ No newline at end of file\n" for line in lines)


def for_terminal(diff: bytes) -> str:
    lines = diff.decode("utf-8", "backslashreplace").replace("\r\n", "\n").split("\n")
    return "\n".join(printable(line.expandtabs(4)) for line in lines)


def _quoted(path: str) -> bytes:
    name = os.fsencode(path)
    if path.isprintable() and not re.search(r'["\\]', path):
        return name + b"\t" * (" " in path)
    return b'"' + re.sub(rb'[^ -~]|["\\]', lambda byte: b"\\%03o" % byte[0][0], name) + b'"'
