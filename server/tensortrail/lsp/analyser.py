"""The engine's workspaces, one for each project, kept in step with the editor's buffers."""

import traceback
from collections.abc import Callable, Collection, Mapping
from pathlib import Path

from tensortrail.engine.workspace import Cancelled, Workspace
from tensortrail.lsp.projects import Imports
from tensortrail.project.cache import Outcome
from tensortrail.rules.not_analysed import not_analysed

Changes = Mapping[Path, str | None]  # a buffer's text, or None for "read the disk again"


class Analyser:
    """Not thread-safe, and only for a thread from `start_deep_thread`."""

    def __init__(self, *, interactive: bool) -> None:
        self._interactive = interactive
        self._texts: dict[Path, str] = {}
        self._workspaces: dict[Imports, Workspace] = {}

    def update(self, changes: Changes, in_use: Collection[Imports]) -> None:
        self._texts = with_changes(self._texts, changes)
        workspaces, self._workspaces = self._workspaces, {}  # one that fails here is dropped, not left stale
        for imports, workspace in workspaces.items():
            if imports in in_use:
                for path, text in changes.items():
                    workspace.set_text(path, text)
                if on_disk := [path for path, text in changes.items() if text is None]:
                    workspace.refresh(on_disk)
                self._workspaces[imports] = workspace

    def workspace(self, imports: Imports) -> Workspace:
        if imports not in self._workspaces:
            workspace = Workspace(imports.root, imports.environment, interactive=self._interactive)
            for path, text in self._texts.items():
                workspace.set_text(path, text)
            self._workspaces[imports] = workspace
        return self._workspaces[imports]

    def check(
        self, imports: Imports, path: Path, rules: frozenset[str], cancelled: Callable[[], bool] = lambda: False
    ) -> Outcome | None:
        """None if cancelled."""
        try:
            report = self.workspace(imports).check(path, rules, cancelled)
        except Cancelled:
            return None
        except Exception:
            self._workspaces.pop(imports, None)
            return failure(path, traceback.format_exc())
        read = tuple(map(str, {path, *report.read}))
        return Outcome(report.findings, read, tuple(report.probes), report.faults, tuple(report.doubts), report.gaps)


def with_changes(texts: dict[Path, str], changes: Changes) -> dict[Path, str]:
    return {path: text for path, text in {**texts, **changes}.items() if text is not None}


def failure(path: Path, fault: str) -> Outcome:
    return Outcome((not_analysed(path, "tensortrail failed on this file; see its log"),), (str(path),), faults=(fault,))
