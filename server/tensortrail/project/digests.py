"""What files held when a run first looked at them."""

import hashlib
import os
import time
from pathlib import Path

from tensortrail.project.probes import Probes
from tensortrail.project.sources import Unreadable, read_bytes

MISSING = ""
_CLOCK_TICK_NS = 20_000_000  # file times lag the clock by up to this


def digest(data: bytes) -> str:
    return hashlib.sha256(data).hexdigest()[:32]


class Digests:
    """By content, since a checkout in CI gives every file a new time."""

    def __init__(self) -> None:
        self._started = time.time_ns() - _CLOCK_TICK_NS
        self._digests: dict[str, str] = {}
        self.probes = Probes()

    def of(self, path: str) -> str:
        if path not in self._digests:
            try:
                self._digests[path] = digest(read_bytes(Path(path))) if os.path.lexists(path) else MISSING
            except Unreadable as reason:
                self._digests[path] = str(reason)
        return self._digests[path]

    def touched_during_run(self, path: str) -> bool:
        """If so, the analysis may have read other text than the digest stands for."""
        try:
            status = os.stat(path)
        except OSError:
            return self.of(path) != MISSING
        now = time.time_ns() + _CLOCK_TICK_NS
        return any(self._started <= moment <= now for moment in (status.st_mtime_ns, status.st_ctime_ns))
