"""The findings of earlier runs, by the file that each started from.

One file of plain JSON for each project, rule set and environment. It is replaced whole, so a second run at the
same time sees the old one or the new one; whatever is wrong with it, it only counts as empty.
"""

import json
import os
import sys
from collections.abc import Iterable, Mapping
from contextlib import suppress
from dataclasses import astuple, dataclass
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import Any

from platformdirs import user_cache_path

from tensortrail.findings import Edit, Finding, Fix, Gap, Span, TrailStep
from tensortrail.project.atomic import write_atomically
from tensortrail.project.digests import Digests, digest
from tensortrail.project.environment import Environment
from tensortrail.project.probes import Probe

MAX_CACHE_BYTES = 100_000_000
MAX_CACHE_FILES = 200


@dataclass(frozen=True, slots=True)
class Outcome:
    """A `Report` whose many paths are strings, which are cheap to send between processes and to store."""

    findings: tuple[Finding, ...]
    read: tuple[str, ...]
    probes: tuple[Probe, ...] = ()
    faults: tuple[str, ...] = ()
    doubts: tuple[str, ...] = ()
    gaps: tuple[Gap, ...] = ()


class Cache:
    def __init__(self, root: Path, rules: frozenset[str], environment: Environment, digests: Digests) -> None:
        self._key = digest(ascii((str(root), sorted(rules), environment.fingerprint(), _own_fingerprint())).encode())
        self._file = user_cache_path("tensortrail", appauthor=False) / "findings" / self._key
        self._digests = digests
        self._entries: dict[str, tuple[Outcome, Mapping[str, str]]] = {}  # each with the digests of what it read
        with suppress(OSError, ValueError, TypeError, LookupError, AttributeError, RecursionError):
            self._load()

    def get(self, path: Path) -> Outcome | None:
        if str(path) not in self._entries:
            return None
        outcome, digests = self._entries[str(path)]
        now, look = self._digests.of, self._digests.probes.look
        unchanged = all(now(file) == digests[file] for file in outcome.read)
        return outcome if unchanged and all(look(probed) == seen for probed, seen in outcome.probes) else None

    def store(self, outcomes: Mapping[Path, Outcome]) -> None:
        digests = {file: self._digests.of(file) for outcome in outcomes.values() for file in outcome.read}
        unsettled = set(filter(self._digests.touched_during_run, digests))
        for path, outcome in outcomes.items():
            if not outcome.faults and unsettled.isdisjoint(outcome.read):
                self._entries[str(path)] = outcome, digests
        with suppress(OSError):  # a full disk or a read-only home only costs time
            self._file.parent.mkdir(mode=0o700, parents=True, exist_ok=True)
            if not self._file.is_symlink():
                body = self._encoded()
                write_atomically(self._file, self._seal(body) + b"\n" + body, durable=False)
            _evict(self._file.parent)

    def _seal(self, body: bytes) -> bytes:
        return digest(self._key.encode() + body).encode()

    def _load(self) -> None:
        if not self._file.is_file() or self._file.stat().st_size > MAX_CACHE_BYTES:
            return
        seal, _, body = self._file.read_bytes().partition(b"\n")
        if seal != self._seal(body):
            return
        rows, entries = json.loads(body)
        table = list(map(tuple, rows))
        for path, (findings, read, probed, doubts, gaps) in entries.items():
            digests = dict(table[index] for index in read)
            probes = tuple(table[index] for index in probed)
            partial = tuple(Gap(Path(file), *rest) for file, *rest in gaps)
            outcome = Outcome(tuple(map(_finding, findings)), tuple(digests), probes, (), tuple(doubts), partial)
            self._entries[path] = outcome, digests
        os.utime(self._file)  # eviction goes by last use

    def _encoded(self) -> bytes:
        table: dict[tuple[str, str], int] = {}

        def indices(files: Iterable[tuple[str, str]]) -> list[int]:
            return [table.setdefault(file, len(table)) for file in files]

        entries = {
            path: (
                [astuple(finding) for finding in outcome.findings],
                indices((file, digests[file]) for file in outcome.read),
                indices(outcome.probes),
                outcome.doubts,
                outcome.gaps,
            )
            for path, (outcome, digests) in self._entries.items()
            if os.path.lexists(path)
        }
        return json.dumps([list(table), entries], separators=(",", ":"), default=str).encode()


def _finding(fields: list[Any]) -> Finding:
    rule, severity, span, message, (first, last), trail, fixes, call, unless, cause = fields
    return Finding(
        rule,
        severity,
        _span(span),
        message,
        (first, last),
        tuple(TrailStep(_span(place), text) for place, text in trail),
        tuple(
            Fix(title, safe, tuple(Edit(_span(place), text) for place, text in edits), guess, undecided, tuple(doubts))
            for title, safe, edits, guess, undecided, doubts in fixes
        ),
        _span(call) if call else None,
        tuple(unless),
        _span(cause) if cause else None,
    )


def _span(fields: list[Any]) -> Span:
    return Span(Path(fields[0]), *fields[1:])


@cache
def _own_fingerprint() -> str:
    """Our source, and the versions of Python and libcst."""
    files = sorted(Path(__file__).parents[1].rglob("*.py"))
    if (libcst := find_spec("libcst")) and libcst.origin:
        files += Path(libcst.origin).parent.glob("_version.py")
    return sys.version + digest(b"\0".join(file.read_bytes() for file in files))


def _evict(folder: Path) -> None:
    files = sorted(os.scandir(folder), key=lambda file: -file.stat(follow_symlinks=False).st_mtime_ns)
    size = 0
    for count, file in enumerate(files, 1):
        size += file.stat(follow_symlinks=False).st_size
        if size > MAX_CACHE_BYTES or count > MAX_CACHE_FILES:
            with suppress(OSError):
                os.unlink(file)
