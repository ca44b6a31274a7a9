"""What the server knows of the workspace, and what each event makes stale. Lives on the event loop."""

import asyncio
import time
from collections.abc import Callable, Iterable
from pathlib import Path

from tensortrail.lsp.diagnostics import Diagnostics
from tensortrail.lsp.disk import Disk
from tensortrail.lsp.editor import Editor
from tensortrail.lsp.ledger import Ledger
from tensortrail.lsp.options import Options
from tensortrail.lsp.positions import Encoding
from tensortrail.lsp.projects import Project, Projects
from tensortrail.lsp.scanner import Scanner
from tensortrail.lsp.store import Store
from tensortrail.lsp.tables import Tables
from tensortrail.lsp.uris import path_of, stand_in_path, uri_of
from tensortrail.lsp.worker import Worker
from tensortrail.project.cache import Outcome

# A fault that a caller causes would blink with each keystroke if its file were shown before that caller is heard.
_WAIT_FOR_CALLERS_SECONDS = 0.3


class Session:
    def __init__(self, editor: Editor, encoding: Encoding) -> None:
        self.editor = editor
        self.store = Store(encoding, self._path_of, self._uri_of)
        self.ledger = Ledger()
        self.disk = Disk()
        self.worker = Worker()
        self.scanner = Scanner()
        self.projects = Projects((), Options(), Tables())
        self.diagnostics = Diagnostics(editor, self.store, self.ledger, lambda path: self.projects.of(path).settings)
        self.unchecked: dict[Path, None] = {}  # open files whose present text has no report, the latest edit last
        self.last_edit = time.monotonic()
        self.edits = 0
        self._scanned: set[Path] = set()
        self._unsaved: set[Path] = set()  # open files that have differed from the disk
        self._moved = asyncio.Event()

    async def until(self, condition: Callable[[], object]) -> None:
        while not condition():
            await self._moved.wait()

    def announce(self) -> None:
        """Has everyone in `until` look again."""
        self._moved.set()
        self._moved = asyncio.Event()

    def is_settled(self, path: Path) -> bool:
        return path not in self.ledger.due and not self.ledger.witnesses(path)

    def buffer_changed(self, path: Path | None) -> None:
        """After an open, an edit or a close."""
        if path is None:
            return
        self.edits += 1
        self.last_edit = time.monotonic()
        file = self.store.open.get(path)
        text = file.text if file else None
        self.worker.update({path: text})
        if path in self._unsaved or (file and (text != self.store.on_disk(path).text or self.disk.has_changed(path))):
            self._unsaved.add(path)
            self.scanner.update({path: text})
            self.ledger.changed({path})
        self.unchecked.pop(path, None)
        if not file:
            self._unsaved.discard(path)
        if file and self.projects.of(path).checks(path):
            self.unchecked[path] = self.ledger.due[path] = None
        else:
            self._show({path} if path in self._scanned else self.ledger.forget(path))
        self.announce()

    def disk_changed(self, paths: set[Path]) -> None:
        if paths := paths - self._unsaved:
            # An editor that does not reload an open file now holds other text than the disk.
            texts = {path: file.text if (file := self.store.open.get(path)) else None for path in paths}
            self._unsaved |= paths & self.store.open.keys()
            self.edits += 1
            self.worker.update(texts)
            self.scanner.update(texts)
            self.ledger.changed(paths)
            self.unchecked |= dict.fromkeys(paths & self.store.open.keys() & self.ledger.due.keys())
            self._show(paths)
            self.announce()

    def adopt(self, projects: Projects, scanned: Iterable[Path] | None = None) -> None:
        """A new reading of the settings, and with `scanned` also of which files there are."""
        self.projects = projects
        starts = {path for path in self.store.open if projects.of(path).checks(path)}
        if scanned is not None:
            self._scanned = set(scanned)
            starts |= self._scanned
        for start in self.ledger.starts() - starts - self._scanned:
            self.unchecked.pop(start, None)
            self._show(self.ledger.forget(start))
        self.ledger.due |= dict.fromkeys(sorted(s for s in starts if self.ledger.project(s) != projects.of(s)))
        self.editor.show_problems(projects.problems())
        self.announce()

    def record(self, start: Path, project: Project, outcome: Outcome, begun: int) -> None:
        """Unless it is already out of date."""
        self.editor.log_faults(start, outcome.faults)
        if start in self.ledger.due and project == self.projects.of(start):
            affected = self.ledger.record(start, project, outcome, begun)
            if affected is not None:
                self.unchecked.pop(start, None)
                self._show(affected)
                self.announce()

    def scan_finished(self) -> None:
        if not self.diagnostics.all_callers_heard:
            self.diagnostics.all_callers_heard = True
            self._show(self.ledger.starts())
            self.announce()

    def _show(self, paths: Iterable[Path]) -> None:
        for path in paths:
            if path in self.store.open and any(self.ledger.witnesses(path).values()):
                asyncio.get_running_loop().call_later(_WAIT_FOR_CALLERS_SECONDS, self._publish, path)
            else:
                self._publish(path)

    def _publish(self, path: Path) -> None:
        if path not in self.unchecked:
            self.diagnostics.publish(path)

    def _path_of(self, uri: str) -> Path:
        folders = self.projects.folders
        return path_of(uri) or stand_in_path(uri, folders[0].path if folders else Path.cwd())

    def _uri_of(self, path: Path) -> str:
        return uri_of(path, ((folder.path, folder.uri) for folder in self.projects.folders))
