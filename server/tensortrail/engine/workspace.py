"""Runs the analysis over a project's files, and remembers what an edit did not touch."""

import sys
import traceback
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from pathlib import Path

from tensortrail.engine.insight import Description, Hint, describe, hints
from tensortrail.findings import Finding, Report, merge
from tensortrail.flow.entries import Runner
from tensortrail.flow.machine import Cancelled, Machine
from tensortrail.flow.observer import Observer
from tensortrail.flow.starts import Chooser, Unit, units_of
from tensortrail.library.events import (
    DevicesMixed,
    Event,
    HostOnlyCall,
    MoveDropped,
    SeenOnHost,
    Softmax,
    SuppliedView,
    ViewAccepted,
)
from tensortrail.project.environment import Environment
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.modules import Module
from tensortrail.project.reach import Reach
from tensortrail.project.traits import MOVES, STRIDES, own_traits
from tensortrail.rules.catalogue import RULES
from tensortrail.rules.not_analysed import not_analysed
from tensortrail.rules.safety import raised_doubts
from tensortrail.syntax.definitions import Definition, with_members
from tensortrail.syntax.parsing import Problem, syntax_problem
from tensortrail.syntax.sites import Site
from tensortrail.values.tensors import Tensor

__all__ = ["Cancelled", "Workspace"]

_RECURSION_LIMIT = 50_000  # the limits in `syntax.limits` keep well within it
_MOST_REMEMBERED_FILES = 40


@dataclass(slots=True)
class _Result:
    events: list[Event]
    doubts: set[str]
    tensors: dict[Site, list[Tensor | None]]
    outlines: dict[Path, int | None]
    definitions: list[Definition]  # those that were run
    problems: dict[Definition, Problem | None]  # of those that were parsed
    judged: dict[tuple[Definition, int], int]
    read: set[Path]
    absent: set[Path]
    generation: int
    is_script: bool


def _never() -> bool:
    return False


class Workspace:
    """Not thread-safe. A result never depends on what was checked before."""

    def __init__(self, root: Path, environment: Environment, *, interactive: bool = False) -> None:
        sys.setrecursionlimit(max(sys.getrecursionlimit(), _RECURSION_LIMIT))
        self._project = Project(root, environment)
        self._reach = Reach(self._project)
        self._interactive = interactive
        self._results: dict[Path, dict[Unit, _Result]] = {}

    def set_text(self, path: Path, text: str | None) -> None:
        generation = self._project.generation
        self._project.set_text(path, text)
        self._reach.forget(path if generation == self._project.generation else None)

    def refresh(self, paths: Iterable[Path]) -> None:
        self._project.refresh(paths)
        self._reach.forget()

    def check(self, path: Path, rules: frozenset[str], cancelled: Callable[[], bool] = _never) -> Report:
        if self._project.trim():
            self._reach.forget()
        module = self._project.read(path)
        if not isinstance(module, Module):
            return Report(_selected([not_analysed(path, str(module))], rules), frozenset((path,)))
        findings: list[Finding] = []
        faults: list[str] = []
        results: list[_Result] = []

        def guarded(action: Callable[[], object], line: int) -> None:
            try:
                action()
            except Cancelled:
                raise
            except Exception as error:
                faults.append(traceback.format_exc(limit=-30))
                findings.append(
                    not_analysed(
                        path, f"a fault in tensortrail ({type(error).__name__}) stopped the analysis here", line
                    )
                )

        units: list[Unit] = []
        footprint = Footprint()
        guarded(lambda: self._start_at(path, footprint), 1)
        guarded(lambda: units.extend(self._units(module, footprint)), 1)
        for unit in units:
            guarded(lambda: results.append(self._result(module, unit, cancelled)), (unit.owner or unit.starts[0]).line)  # noqa: B023
        self._drop_stale(module)
        events = _without_host_script_noise(module, results)
        guarded(lambda: findings.extend(self._judge(path, events, rules)), 1)
        guarded(lambda: findings.extend(_syntax_findings(module, results)), 1)
        read = frozenset({path}.union(footprint.modules, footprint.glanced, *(result.read for result in results)))
        probes = self._project.probes(footprint.absent.union(*(result.absent for result in results)))
        doubts = frozenset(raised_doubts(module, events)).union(*(result.doubts for result in results))
        return Report(_selected(merge(findings, doubts), rules), read, probes, tuple(faults), doubts)

    def hover(self, path: Path, line: int, column: int, cancelled: Callable[[], bool] = _never) -> Description | None:
        module = self._project.read(path)
        if not isinstance(module, Module):
            return None
        self._start_at(path, Footprint())
        around = next((d for d in with_members(module.definitions) if d.line <= line <= d.last_line), None)
        units = [*self._results.get(path, ()), *units_of(module, lambda definition, _: definition is around)]
        unit = next((unit for unit in units if around in unit.starts), None)
        return (
            describe(self._result(module, unit, cancelled).tensors, around, line, column) if unit and around else None
        )

    def hints(self, path: Path, cancelled: Callable[[], bool] = _never) -> list[Hint]:
        module = self._project.read(path)
        if not isinstance(module, Module):
            return []
        self._start_at(path, Footprint())
        units = self._units(module, Footprint())
        covered = {start for unit in units for start in unit.starts}
        units += units_of(
            module, lambda d, _: d not in covered and d.name != "__init__" and bool(own_traits(d) & (STRIDES | MOVES))
        )
        return sorted(
            {hint for unit in units for hint in hints(self._result(module, unit, cancelled).tensors)},
            key=lambda hint: hint.span,
        )

    def _start_at(self, path: Path, footprint: Footprint) -> None:
        if self._project.start_at(path, footprint):
            self._reach.forget()

    def _units(self, module: Module, footprint: Footprint) -> list[Unit]:
        return units_of(module, Chooser(module, self._reach, footprint).can_cause_a_finding)

    def _judge(self, path: Path, events: list[Event], rules: frozenset[str]) -> list[Finding]:
        if not any(_may_be_reported(event, rules) for event in events):
            return []
        from tensortrail.rules.scene import Scene  # loads libcst's position machinery

        scene = Scene(self._project, path, events)
        return [
            finding
            for name in sorted(rules & RULES.keys() - {"not-analysed"})
            for finding in RULES[name].module.findings(scene)
        ]

    def _result(self, module: Module, unit: Unit, cancelled: Callable[[], bool]) -> _Result:
        known = self._results.get(module.path, {}).get(unit)
        if known and self._still_holds(known):
            return known
        machine = (Observer if self._interactive else Machine)(self._project, self._reach, cancelled)
        runner = Runner(machine, module, unit)
        events = runner.run()
        footprint = machine.footprint
        outlines = {
            path: read.outline if read and self._interactive else None for path, read in footprint.modules.items()
        }
        tensors = machine.tensors if isinstance(machine, Observer) else {}
        result = _Result(
            events,
            runner.doubts,
            tensors,
            outlines,
            [*machine.parsed, *machine.skipped],
            {definition: parsed.problem for definition, parsed in machine.parsed.items()},
            machine.judged,
            footprint.glanced.union(outlines),
            footprint.absent,
            self._project.generation,
            unit.owner is None,
        )
        if self._interactive:
            self._results.setdefault(module.path, {})[unit] = result
        return result

    def _still_holds(self, result: _Result) -> bool:
        paths = {*result.outlines, *(definition.path for definition in result.definitions)}
        modules = {path: self._project.read(path) for path in paths}
        return (
            result.generation == self._project.generation
            and all(getattr(modules[path], "outline", None) == outline for path, outline in result.outlines.items())
            and all(
                definition in getattr(modules.get(definition.path), "live", ()) for definition in result.definitions
            )
            and all(self._reach.traits(*asked, Footprint()) == traits for asked, traits in result.judged.items())
        )

    def _drop_stale(self, module: Module) -> None:
        path = module.path
        known = self._results.pop(path, {})
        if known:
            self._results[path] = {
                unit: result for unit, result in known.items() if module.live.issuperset(unit.starts or [unit.owner])
            }
        for old in list(self._results)[:-_MOST_REMEMBERED_FILES]:
            del self._results[old]


def _without_host_script_noise(module: Module, results: list[_Result]) -> list[Event]:
    """A script that never speaks of devices shows where the code that it runs lives: on the host."""
    events = [event for result in results for event in result.events]
    if not results or not results[-1].is_script or module.speaks_of_devices:
        return events
    was_run = results[-1].problems
    return [
        e
        for e in events
        if not (
            isinstance(e, (DevicesMixed, HostOnlyCall)) and e.site.definition in was_run and e not in results[-1].events
        )
    ]


def _may_be_reported(event: Event, rules: frozenset[str]) -> bool:
    if isinstance(event, SuppliedView):
        return "view-of-argument" in rules or bool(event.tensor.supply and event.tensor.supply.is_gradient)
    if isinstance(event, Softmax):
        return event.dim is None or event.batch_evidence is not None
    return not isinstance(event, (ViewAccepted, SeenOnHost, MoveDropped))


def _syntax_findings(module: Module, results: list[_Result]) -> list[Finding]:
    known = {definition: problem for result in results for definition, problem in result.problems.items()}
    found = []
    for definition in with_members(module.definitions):
        if problem := known[definition] if definition in known else syntax_problem(definition):
            text = definition.text.split("\n")[problem.line]
            found.append(not_analysed(module.path, problem.reason, definition.line + problem.line, text))
    return found


def _selected(findings: Iterable[Finding], rules: frozenset[str]) -> tuple[Finding, ...]:
    return tuple(finding for finding in findings if finding.rule in rules)
