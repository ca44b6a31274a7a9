"""The engine's face: files in; findings, hover and hints out."""

import sys
import traceback
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from pathlib import Path

from tensortrail import models  # noqa: F401
from tensortrail.engine.insight import Description, Hint, describe, hints
from tensortrail.engine.store import Result, ResultStore, gather
from tensortrail.engine.units import Unit, unit_around, units_of
from tensortrail.findings import Finding, Gap, Report, merge
from tensortrail.flow.machine import Cancelled
from tensortrail.project.environment import Environment
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.modules import Module
from tensortrail.rules.judging import judge, needs_events
from tensortrail.rules.not_analysed import not_analysed
from tensortrail.rules.safety import raised_doubts
from tensortrail.rules.scene import Scene
from tensortrail.syntax.definitions import with_members

__all__ = ["Cancelled", "Workspace"]

_RECURSION_LIMIT = 50_000  # the limits in `syntax.limits` keep well within it


def _never() -> bool:
    return False


class _Faults:
    """Our own. Each costs only the step that it happened in."""

    def __init__(self, path: Path) -> None:
        self._path = path
        self.tracebacks: list[str] = []
        self.findings: list[Finding] = []

    @contextmanager
    def confined(self, line: int = 1) -> Iterator[None]:
        try:
            yield
        except Cancelled:
            raise
        except Exception as error:
            self.tracebacks.append(traceback.format_exc(limit=-30))
            reason = f"a fault in tensortrail ({type(error).__name__}) stopped the analysis here"
            self.findings.append(not_analysed(self._path, reason, line))


class Workspace:
    """Not thread-safe. A result never depends on what was checked before, nor on `reuse`."""

    def __init__(self, root: Path, environment: Environment, *, interactive: bool = False, reuse: bool = True) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self._project = Project(root, environment)
        self._store = ResultStore(self._project, reuse=reuse)
        self._interactive = interactive

    def set_text(self, path: Path, text: str | None) -> None:
        generation = self._project.generation
        self._project.set_text(path, text)
        self._store.forget(path if generation == self._project.generation else None)

    def refresh(self, paths: Iterable[Path]) -> None:
        self._project.refresh(paths)
        self._store.forget(None)

    def check(self, path: Path, rules: frozenset[str], cancelled: Callable[[], bool] = _never) -> Report:
        if self._project.trim():
            self._store.forget(None)
        module = self._project.read(path)
        if not isinstance(module, Module):
            return Report(_selected([not_analysed(path, str(module))], rules), frozenset((path,)))
        faults, footprint = _Faults(path), Footprint({path: module})
        results: dict[Unit, Result] = {}
        with faults.confined():
            self._start_at(path, footprint, cancelled)
            for unit in units_of(module) if needs_events(rules) else ():
                with faults.confined((unit.owner or unit.starts[0]).line):
                    results[unit] = self._store.result(unit)
        gather((result.basis for result in results.values()), footprint)
        scene = self._scene(module, results, footprint)
        findings: list[Finding] = []
        doubts = set().union(*(result.record.touched_names for result in results.values()))
        with faults.confined():
            findings += judge(scene, rules)
            doubts.update(raised_doubts(scene))
        return Report(
            _selected(merge([*findings, *faults.findings], doubts), rules),
            frozenset(footprint.modules),
            self._project.probes(footprint.absent),
            tuple(faults.tracebacks),
            frozenset(doubts),
            tuple(_gaps(results)),
        )

    def hover(self, path: Path, line: int, column: int, cancelled: Callable[[], bool] = _never) -> Description | None:
        module = self._project.read(path)
        if not isinstance(module, Module):
            return None
        self._start_at(path, Footprint(), cancelled)
        around = next((d for d in with_members(module.definitions) if d.line <= line <= d.last_line), None)
        unit = around and unit_around(module, around)
        return describe(self._store.result(unit, True).tensors or {}, around, line, column) if unit and around else None

    def hints(self, path: Path, cancelled: Callable[[], bool] = _never) -> list[Hint]:
        module = self._project.read(path)
        if not isinstance(module, Module):
            return []
        self._start_at(path, Footprint(), cancelled)
        found = {hint for unit in units_of(module) for hint in hints(self._store.result(unit, True).tensors or {})}
        return sorted(found, key=lambda hint: hint.span)

    def _start_at(self, path: Path, footprint: Footprint, cancelled: Callable[[], bool]) -> None:
        self._store.cancelled, self._store.observed = cancelled, path if self._interactive else None
        if self._project.start_at(path, footprint):
            self._store.forget(None)

    def _scene(self, module: Module, results: dict[Unit, Result], footprint: Footprint) -> Scene:
        records = [result.record for result in results.values()]
        scripts = (result for unit, result in results.items() if unit.owner is None)
        return Scene(
            self._project,
            module,
            footprint,
            [event for record in records for event in record.events],
            {definition for script in scripts for definition in script.basis.definitions},
            any(record.speaks_of_devices for record in records),
            any(record.sets_default_device for record in records),
        )


def _gaps(results: dict[Unit, Result]) -> Iterator[Gap]:
    for unit, result in results.items():
        for start, reasons in result.record.gaps.items():
            names = dict.fromkeys(part.name for part in (unit.owner, start) if part and part.name)
            yield Gap(start.path, start.line, ".".join(names) or "top-level code", "; ".join(sorted(reasons)))


def _selected(findings: Iterable[Finding], rules: frozenset[str]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.rule in rules)
