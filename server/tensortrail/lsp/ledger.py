"""The latest report from each file that a check starts from, and which reports are out of date."""

import sys
from collections import Counter
from collections.abc import Iterable
from dataclasses import dataclass, replace
from itertools import takewhile
from pathlib import Path

from tensortrail.findings import Finding, merge
from tensortrail.lsp.projects import Project
from tensortrail.project.cache import Outcome
from tensortrail.project.probes import ABSENT, Probe


@dataclass(frozen=True, slots=True)
class _Entry:
    project: Project
    read: frozenset[str]  # interned: thousands of reports name the same few hundred files
    absent: frozenset[str]
    present: dict[str, str]  # the other paths that were probed, and how they looked
    files: frozenset[Path]  # where its findings stand
    doubts: frozenset[str]


class _Change:
    def __init__(self, paths: set[Path]) -> None:
        self._files = _names(paths)
        self._with_folders = _names(paths.union(*(path.parents for path in paths)))  # a new file may make a package

    def touches(self, entry: _Entry) -> bool:
        is_apart = self._files.isdisjoint(entry.read) and entry.present.keys().isdisjoint(self._files)
        return not (is_apart and self._with_folders.isdisjoint(entry.absent))


class Ledger:
    def __init__(self) -> None:
        self.now = 0
        self.due: dict[Path, None] = {}  # the starts that need a check, oldest first
        self._entries: dict[Path, _Entry] = {}
        self._found: dict[Path, dict[Path, list[Finding]]] = {}  # by the file they stand in, then by start
        self._doubts: Counter[str] = Counter()  # by how many reports raise each
        self._changed_at: dict[Path, int] = {}  # latest last
        self._witnesses: dict[Path, dict[Path, bool]] = {}

    def starts(self) -> set[Path]:
        return {*self._entries, *self.due}

    def project(self, start: Path) -> Project | None:
        entry = self._entries.get(start)
        return entry.project if entry else None

    def findings_in(self, path: Path) -> list[Finding]:
        return self.merged(finding for found in self._found.get(path, {}).values() for finding in found)

    def merged(self, findings: Iterable[Finding]) -> list[Finding]:
        return merge(findings, self._doubts)

    def findings_caused_elsewhere(self, start: Path) -> list[Finding]:
        files = self._entries[start].files - {start} if start in self._entries else ()
        return [finding for path in sorted(files) for finding in self._found.get(path, {}).get(start, ())]

    def is_current(self, path: Path) -> bool:
        """Whether every report with a finding in `path` is up to date."""
        return self.due.keys().isdisjoint(self._found.get(path, {}))

    def witnesses(self, path: Path) -> dict[Path, bool]:
        """Other starts that added to what was known of `path` before it changed, and are yet to be heard again.

        True for one that added a whole finding.
        """
        return self._witnesses.get(path, {})

    def files_read(self) -> set[str]:
        return set[str]().union(*(entry.read for entry in self._entries.values()))

    def probes(self) -> set[Probe]:
        """Those of the reports that are taken to be up to date."""
        entries = [entry for start, entry in self._entries.items() if start not in self.due]
        absent = set[str]().union(*(entry.absent for entry in entries))
        return {(name, ABSENT) for name in absent}.union(*(entry.present.items() for entry in entries))

    def changed(self, paths: set[Path]) -> None:
        """Findings in these files go at once, since their positions are stale; others stay until checked again."""
        self.now += 1
        for path in paths:
            self._changed_at.pop(path, None)
            self._changed_at[path] = self.now
            if witnesses := _witnesses(path, self._found.pop(path, {})):
                self._witnesses.setdefault(path, {}).update(witnesses)
        change = _Change(paths)
        self.due |= {start: None for start, entry in self._entries.items() if change.touches(entry)}

    def record(self, start: Path, project: Project, report: Outcome, begun: int) -> set[Path] | None:
        """The files to show again; None if something that the report rests on changed after the time `begun`."""
        files = frozenset(finding.span.path for finding in report.findings)
        absent = _names(name for name, look in report.probes if look == ABSENT)
        present = {sys.intern(name): sys.intern(look) for name, look in report.probes if look != ABSENT}
        entry = _Entry(project, _names((*report.read, *files, start)), absent, present, files, _names(report.doubts))
        since = takewhile(lambda path: self._changed_at[path] > begun, reversed(self._changed_at))
        if _Change(set(since)).touches(entry):
            return None
        affected = self._doubted_by(entry.doubts) | self.forget(start)
        self._entries[start] = entry
        self._doubts.update(entry.doubts)
        for finding in report.findings:
            self._found.setdefault(finding.span.path, {}).setdefault(start, []).append(finding)
        return affected | files

    def forget(self, start: Path) -> set[Path]:
        """The files to show again."""
        self.due.pop(start, None)
        entry = self._entries.pop(start, None)
        affected = {start, *(entry.files if entry else ())}
        for doubt in entry.doubts if entry else ():
            self._doubts[doubt] -= 1
            if not self._doubts[doubt]:
                del self._doubts[doubt]
        for path in affected:
            self._found.get(path, {}).pop(start, None)
        for path in [path for path, witnesses in self._witnesses.items() if start in witnesses]:
            affected.add(path)
            del self._witnesses[path][start]
            if not self._witnesses[path]:
                del self._witnesses[path]
        return affected | self._doubted_by(entry.doubts if entry else frozenset())

    def _doubted_by(self, doubts: frozenset[str]) -> set[Path]:
        """The files with an error that hangs on one of these."""
        return {
            path
            for path, by_start in self._found.items()
            if any(not doubts.isdisjoint(finding.unless) for found in by_start.values() for finding in found)
        }


def _names(paths: Iterable[Path | str]) -> frozenset[str]:
    return frozenset(sys.intern(str(path)) for path in paths)


def _witnesses(path: Path, found: dict[Path, list[Finding]]) -> dict[Path, bool]:
    """Few of a helper's many callers tell anything new: another finding, a worse one, or that a fix is unsafe."""
    known = {(finding.span, finding.rule): finding for finding in found.pop(path, ())}
    witnesses: dict[Path, bool] = {}
    for start, findings in found.items():
        for finding in findings:
            before = known.get((finding.span, finding.rule))
            after = merge([before, finding])[0] if before else finding
            if not before or replace(after, call=None) != replace(before, call=None):
                known[finding.span, finding.rule] = after
                witnesses[start] = witnesses.get(start) or not before
    return witnesses
