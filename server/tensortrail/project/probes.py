"""What import resolution can learn of a path. A result holds while each path that it probed still looks the same."""

import os
import stat
from contextlib import suppress

ABSENT = ""
FILE = "file:"  # these two are followed by the path without links
FOLDER = "folder:"
LISTING = "*.py"  # as a path's last part, it asks for the names of the folder's Python files

Probe = tuple[str, str]  # a path, and how it looked


class Probes:
    """How each path looked when it was first asked for."""

    def __init__(self) -> None:
        self._looks: dict[str, str] = {}
        self._real_folders: dict[str, str] = {}

    def look(self, path: str) -> str:
        if path not in self._looks:
            self._looks[path] = ABSENT
            with suppress(OSError, ValueError):
                self._looks[path] = self._examine(path)
        return self._looks[path]

    def is_outdated(self, path: str) -> bool:
        return path in self._looks and self._looks[path] != Probes().look(path)

    def _examine(self, path: str) -> str:
        folder, name = os.path.split(path)
        if name == LISTING:
            return "/".join(sorted(entry for entry in os.listdir(folder) if entry.endswith(".py")))
        mode = os.lstat(path).st_mode
        if stat.S_ISLNK(mode):
            mode, real = os.stat(path).st_mode, os.path.realpath(path)
        else:
            if folder not in self._real_folders:
                self._real_folders[folder] = os.path.realpath(folder)
            real = os.path.join(self._real_folders[folder], name)
        return FILE + real if stat.S_ISREG(mode) else FOLDER + real if stat.S_ISDIR(mode) else ABSENT
