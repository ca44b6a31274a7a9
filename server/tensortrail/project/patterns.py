"""File patterns in the syntax of .gitignore."""

import os
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any


class Patterns:
    """Patterns that are relative to one folder."""

    def __init__(self, folder: Path, lines: Iterable[str]) -> None:
        from pathspec import GitIgnoreSpec  # slow to import, and many runs have no patterns

        self._prefix = os.path.join(folder, "")
        self.invalid: list[str] = []
        patterns: list[Any] = []
        for line in lines:
            try:
                patterns += GitIgnoreSpec.from_lines([line], backend="simple").patterns
            except (ValueError, re.error):
                self.invalid.append(line)
        self._spec = GitIgnoreSpec(patterns, backend="simple")

    def verdict(self, path: str | Path, *, is_folder: bool = False) -> bool | None:
        """True if a pattern matches, False if a `!` pattern takes that back, None if none speaks of the path."""
        name = str(path)
        if not name.startswith(self._prefix):
            return None
        return self._spec.check_file(name.removeprefix(self._prefix) + "/" * is_folder).include
