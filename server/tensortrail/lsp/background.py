"""Work that waits for a pause in typing: looking over the disk, and checking closed files."""

import asyncio
import time
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tensortrail.lsp.disk import Disk
from tensortrail.lsp.foreground import Foreground
from tensortrail.lsp.projects import Projects
from tensortrail.lsp.scan_process import Request
from tensortrail.lsp.session import Session
from tensortrail.project.discovery import SUFFIXES
from tensortrail.project.probes import Probe

_PAUSE_SECONDS = 0.25
_POLL_SECONDS = 2
_POLL_SECONDS_IF_WATCHED = 30  # installed packages lie outside what an editor watches
_POLL_REST_FACTOR = 50  # a large tree is polled less often
_SCANNER_IDLE_SECONDS = 120
_FILES_WORTH_PROGRESS = 20
_NOTABLE_NAMES = frozenset({"pyproject.toml", ".gitignore"})


class Background:
    def __init__(self, session: Session, foreground: Foreground) -> None:
        self._session = session
        self._foreground = foreground
        self._surveyed = False
        self._reported: set[Path] = set()
        self._survey_wanted = asyncio.Event()

    def survey_soon(self) -> None:
        self._survey_wanted.set()

    def files_changed(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path.suffix in SUFFIXES:
                self._reported.add(path)
            if ".git" not in path.parts and (path.suffix in ("", *SUFFIXES) or path.name in _NOTABLE_NAMES):
                self.survey_soon()

    async def survey(self) -> None:
        """Finds what changed on disk, then rests until there is reason to look again."""
        session = self._session
        await self._pause()
        self._survey_wanted.clear()
        started, known = time.monotonic(), session.projects
        reported, self._reported = self._reported, set()
        projects, files, session.disk, changed = await asyncio.to_thread(
            _look, known, session.disk, session.ledger.files_read(), session.ledger.probes(), list(session.store.open)
        )
        session.disk_changed(changed | reported)
        if session.projects is known:  # else the settings have changed, and another survey is due
            self._surveyed = True
            session.adopt(projects, files)
        cost = time.monotonic() - started
        await asyncio.sleep(cost)
        rest = max(
            _POLL_SECONDS_IF_WATCHED if session.editor.watches_files else _POLL_SECONDS, cost * _POLL_REST_FACTOR
        )
        with suppress(TimeoutError):
            await asyncio.wait_for(self._survey_wanted.wait(), rest)

    async def scan(self) -> None:
        """Checks the closed files that are due, then rests until there are more."""
        session = self._session
        await session.until(lambda: self._surveyed)
        await self._pause()
        is_first = not session.diagnostics.all_callers_heard
        worth_showing = len(session.ledger.due) >= (1 if is_first else _FILES_WORTH_PROGRESS)
        token = await session.editor.begin_progress("tensortrail: checking files") if worth_showing else None
        try:
            await self._check_due_files(token)
            session.scan_finished()
        finally:
            if token:
                session.editor.end_progress(token)
        try:
            await asyncio.wait_for(session.until(self._next_start), _SCANNER_IDLE_SECONDS)
        except TimeoutError:
            await session.scanner.stop()  # gives its memory back

    async def _check_due_files(self, token: str | None) -> None:
        session = self._session
        done = shown = 0
        while start := self._next_start():
            project, begun, left = session.projects.of(start), session.ledger.now, len(session.ledger.due)
            request = Request(project.imports, start, project.settings.rules, session.projects.imports(), left == 1)
            outcome = await session.scanner.check(request)
            if start not in session.store.open:  # one opened meanwhile needs the foreground's check, which has hints
                session.record(start, project, outcome, begun)
            done += 1
            if token and (percentage := 100 * done // (done + left - 1)) > shown:
                session.editor.report_progress(token, f"{done}/{done + left - 1}", shown := percentage)
            await self._pause()

    def _next_start(self) -> Path | None:
        return next((start for start in self._session.ledger.due if start not in self._session.store.open), None)

    async def _pause(self) -> None:
        session = self._session
        while True:
            await session.until(lambda: not self._foreground.next_start())
            wait = session.last_edit + _PAUSE_SECONDS - time.monotonic()
            if wait <= 0:
                return
            await asyncio.sleep(wait)


def _look(
    known: Projects, disk: Disk, read: set[str], probes: set[Probe], opened: list[Path]
) -> tuple[Projects, list[Path], Disk, set[Path]]:
    projects = known.afresh()
    files = projects.files_to_scan()
    for path in opened:
        projects.of(path)
    return projects, files, *disk.look_again(read.union(map(str, files)), probes)
