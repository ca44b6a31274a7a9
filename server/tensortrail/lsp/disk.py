"""Which files changed on disk. Editors watch only the workspace, and some watch nothing."""

import os
import time
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tensortrail.project.probes import Probe, Probes

_CLOCK_TICK_NS = 20_000_000  # file times lag the clock


class Stamp(NamedTuple):
    modified: int
    touched: int
    size: int
    inode: int


def stamp_of(path: str | Path) -> Stamp | None:
    try:
        status = os.stat(path)
    except (OSError, ValueError):
        return None
    return Stamp(status.st_mtime_ns, max(status.st_mtime_ns, status.st_ctime_ns), status.st_size, status.st_ino)


class Disk:
    """The stamps of one moment."""

    def __init__(self) -> None:
        self._taken = time.time_ns() - _CLOCK_TICK_NS
        self._stamps: dict[str, Stamp | None] = {}
        self._looks: dict[str, str] = {}

    def look_again(self, files: Iterable[str], probes: Iterable[Probe]) -> tuple["Disk", set[Path]]:
        """The present, and what changed, among the paths seen before and those that analysis has met since."""
        now, look, seen = Disk(), Probes().look, {*self._looks.items(), *probes}
        now._stamps = {name: stamp_of(name) for name in {*self._stamps, *files}}
        now._looks = {name: look(name) for name, _ in seen}
        changed = [name for name, stamp in now._stamps.items() if self._differs(name, stamp)]
        changed += (name for name, before in seen if now._looks[name] != before)
        return now, set(map(Path, changed))

    def has_changed(self, path: Path) -> bool:
        return self._differs(str(path), stamp_of(path))

    def _differs(self, name: str, stamp: Stamp | None) -> bool:
        if name in self._stamps:
            return stamp != self._stamps[name]
        return stamp is None or stamp.touched >= self._taken
