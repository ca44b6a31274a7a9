"""Runs the engine in this process. A fully cached run never imports this module."""

import gc
import sys
import traceback
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path

from tensortrail.cli.outcomes import without_report
from tensortrail.cli.projects import Project
from tensortrail.engine.workspace import Workspace
from tensortrail.project.cache import Outcome
from tensortrail.project.deep_stack import start_deep_thread


class Analyser:
    """Keeps a project's workspace while its files follow each other, so that they share parsed definitions."""

    def __init__(self, texts: Mapping[Path, str]) -> None:
        self._texts = texts
        self._workspaces: dict[Path, Workspace] = {}

    def check(self, project: Project, path: Path) -> Outcome:
        try:
            report = self._workspace(project).check(path, project.settings.rules)
        except Exception:
            self._workspaces.pop(project.root, None)
            return without_report(path, "tensortrail failed on it", fault=traceback.format_exc())
        read = _names({path, *report.read})
        return Outcome(report.findings, read, tuple(report.probes), report.faults, tuple(report.doubts), report.gaps)

    def _workspace(self, project: Project) -> Workspace:
        if project.root not in self._workspaces:
            self._workspaces = {project.root: Workspace(project.root, project.environment)}
            for path, text in self._texts.items():
                self._workspaces[project.root].set_text(path, text)
        return self._workspaces[project.root]


def on_deep_stack(work: Callable[[], None]) -> None:
    """Runs `work` to its end, while this thread stays open to Ctrl-C."""
    errors: list[BaseException] = []

    def guarded() -> None:
        try:
            work()
        except BaseException as error:
            errors.append(error)

    gc.freeze()
    gc.set_threshold(100_000, 50, 100)  # at the default, the collector walks the parsed definitions again and again
    thread = start_deep_thread(guarded)
    while thread.is_alive():
        thread.join(0.2)  # on Windows, Ctrl-C cannot break an endless wait
    if errors:
        raise errors[0]


def _names(paths: Iterable[Path]) -> tuple[str, ...]:
    return tuple(sys.intern(str(path)) for path in paths)
