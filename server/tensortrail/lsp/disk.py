"""Which files changed on disk. Editors watch only the workspace, and some watch nothing."""

import os
import time
from collections.abc import Mapping
from pathlib import Path
from typing import NamedTuple

_CLOCK_TICK_NS = 20_000_000  # file times lag the clock


class Stamp(NamedTuple):
    modified: int
    touched: int
    size: int


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_mtime_ns, max(status.st_mtime_ns, status.st_ctime_ns), status.st_size)


class Disk:
    """The stamps of one moment."""

    def __init__(self) -> None:
        self._taken = time.time_ns() - _CLOCK_TICK_NS
        self._stamps: dict[str, Stamp | None] = {}

    def look_again(self, existed: Mapping[str, bool]) -> tuple["Disk", set[Path]]:
        """The present, and what changed, among the paths seen before and those that analysis has met since."""
        now = Disk()
        now._stamps = {name: stamp_of(name) for name in {*self._stamps, *existed}}
        changed = (name for name, stamp in now._stamps.items() if self._differs(name, stamp, existed.get(name, False)))
        return now, set(map(Path, changed))

    def has_changed(self, path: Path) -> bool:
        return self._differs(str(path), stamp_of(path), existed=True)

    def _differs(self, name: str, stamp: Stamp | None, existed: bool) -> bool:
        if name in self._stamps:
            return stamp != self._stamps[name]
        return stamp.touched >= self._taken if stamp else existed
