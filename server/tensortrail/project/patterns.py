"""File patterns in the syntax of .gitignore."""

import os
import re
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

_MANY_STARS = re.compile(r"(^!?|/)\*{3,}(?=/|$)")  # git takes them for two, and dulwich for one


class Patterns:
    """Patterns that are relative to one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        from dulwich.ignore import Pattern  # slow to import, and many runs have no patterns
        from dulwich.wildmatch import MalformedPattern

        self._prefix = os.path.join(folder, "")
        self.invalid: list[str] = []
        self._last_first: list[Pattern] = []
        for line in map(_trimmed, lines):
            if _ends_in_escape(line):
                self.invalid.append(line)
            elif line and not line.endswith("//"):  # to git the last slash marks a folder, and no name ends in one
                with suppress(MalformedPattern):  # such as `[a`, which matches nothing
                    self._last_first.append(Pattern(os.fsencode(_MANY_STARS.sub(r"\1**", line))))
        self._last_first.reverse()

    def verdict(self, path: str | Path, *, is_folder: bool = False) -> bool | None:
        """True if a pattern matches, False if a `!` pattern takes that back, None if none speaks of the path.

        The folders above the path have no say.
        """
        name = str(path)
        if not name.startswith(self._prefix):
            return None
        entry = os.fsencode(name.removeprefix(self._prefix).replace(os.sep, "/"))
        return next((pattern.is_exclude for pattern in self._last_first if pattern.matches(entry, is_folder)), None)

    def cover(self, path: str | Path, *, is_folder: bool = False) -> bool:
        """Whether they match the path or a folder above it. As in git, nothing in such a folder can be taken back."""
        name = str(path)
        while len(name) > len(self._prefix):
            if self.verdict(name, is_folder=is_folder):
                return True
            name, is_folder = os.path.dirname(name), True
        return False


def _trimmed(line: str) -> str:
    """Without a comment, and without trailing spaces that no backslash keeps."""
    line = "" if line.startswith("#") else line.removesuffix("\r")
    bare = line.rstrip(" ")
    return line[: len(bare) + 1] if _ends_in_escape(bare) else bare


def _ends_in_escape(line: str) -> bool:
    return (len(line) - len(line.rstrip("\\"))) % 2 == 1
