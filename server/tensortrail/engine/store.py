"""Keeps the result of each unit for as long as what it rests on is unchanged, and hands out its summary."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tensortrail.engine.runner import Record, Reruns, Runner
from tensortrail.engine.units import Unit, core_unit
from tensortrail.flow import calls, decorators, names
from tensortrail.flow.machine import Machine
from tensortrail.flow.observer import Observer, Seen
from tensortrail.flow.program import Basis, Program
from tensortrail.flow.summaries import Summary, Transparency
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.lookup import Lookup
from tensortrail.project.modules import Module
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Arguments

_MOST_RESULTS = 6000
_DEEPEST = 200  # summaries that wait for one another


@dataclass(frozen=True, slots=True)
class _Probe:
    decorator: Definition
    is_factory: bool


@dataclass(frozen=True, slots=True)
class _Method:
    owner: Definition
    name: str


_Key = Unit | _Probe | _Method


@dataclass(slots=True)
class Result:
    basis: Basis
    record: Record
    tensors: Seen | None = None  # None if no one was looking
    transparency: Transparency | None = None
    is_recursive: bool = False


class _Cycle(Exception):
    """A summary is needed to make itself. Every run on the way starts again, and does without."""

    def __init__(self, head: _Key) -> None:
        self.head = head


class ResultStore:
    """A result never depends on what was asked before: each comes from a run of its own."""

    def __init__(self, project: Project, *, reuse: bool) -> None:
        self._project, self._reuse = project, reuse
        self._lookup = Lookup(project)
        self._results: dict[tuple[int, _Key], Result] = {}  # by the project's generation; the latest used last
        self._verdicts: dict[Basis, bool] = {}  # whether each still holds, since the last change
        self._running: list[_Key] = []
        self._recursive: set[_Key] = set()
        self.cancelled: Callable[[], bool] = lambda: False
        self.observed: Path | None = None  # the file whose tensors are wanted

    def forget(self, path: Path | None) -> None:
        """This file has changed; with None, any may have."""
        self._lookup.forget(path)
        self._verdicts.clear()
        self._recursive.clear()

    def result(self, key: _Key, needs_tensors: bool = False) -> Result:
        slot = self._project.generation, key
        found = self._results.pop(slot, None)
        if found is None or not self._holds(found.basis) or (needs_tensors and found.tensors is None):
            found = self._computed(key)
            self._verdicts[found.basis] = True
        if self._reuse:
            self._results[slot] = found
            if len(self._results) > _MOST_RESULTS:
                self._verdicts.pop(self._results.pop(next(iter(self._results))).basis, None)
        return found

    def of(self, owner: Definition, asker: Basis) -> Summary | None:
        result = self._for_reuse(core_unit(owner), asker)
        return result.record.summary if result else None

    def of_method(self, owner: Definition, name: str, asker: Basis) -> Summary | None:
        result = self._for_reuse(core_unit(owner) if name == "forward" else _Method(owner, name), asker)
        return result.record.summary if result else None

    def of_decorator(self, decorator: Definition, is_factory: bool, asker: Basis) -> Transparency | None:
        result = self._for_reuse(_Probe(decorator, is_factory), asker)
        return result.transparency if result else None

    def _for_reuse(self, key: _Key, asker: Basis) -> Result | None:
        if key in self._recursive or self._running[-1:] == [key] or len(self._running) > _DEEPEST:
            return None
        if key in self._running:
            self._recursive.update(self._running[self._running.index(key) :])
            raise _Cycle(key)
        result = self.result(key)
        asker.reused.add(result.basis)
        return None if result.is_recursive else result

    def _computed(self, key: _Key) -> Result:
        self._running.append(key)
        try:
            while True:
                try:
                    result = self._attempt(key)
                except _Cycle as cycle:
                    if cycle.head != key:
                        raise
                else:
                    result.is_recursive = key in self._recursive
                    return result
        finally:
            self._running.pop()

    def _attempt(self, key: _Key) -> Result:
        if isinstance(key, Unit):
            return self._run(key)
        return self._probe(key) if isinstance(key, _Probe) else self._run_method(key)

    def _run_method(self, key: _Method) -> Result:
        basis, summary = Basis(), None
        if module := self._project.module(key.owner.path, basis.footprint):
            runner = Runner(self._program(basis), module, Unit(key.owner, ()), Record(), None)
            summary = runner.summarise_method(key.name)
        return Result(basis, Record(summary=summary))

    def _program(self, basis: Basis) -> Program:
        return Program(self._project, self._lookup, self, self.cancelled, basis)

    def _run(self, unit: Unit) -> Result:
        """A sketch of all its starts, and then a full run of those that the sketch could not settle."""
        path, basis, record = (unit.owner or unit.starts[0]).path, Basis(), Record()
        observer = Observer() if path == self.observed else None
        if module := self._project.module(path, basis.footprint):
            unsettled: Reruns = {start: set() for start in unit.starts[:1]}  # top-level code is not worth a sketch
            if unit.owner:
                unsettled = Runner(self._program(basis), module, unit, record, observer).run()
            if unsettled:
                Runner(self._program(basis), module, unit, record, observer).run(unsettled)
        return Result(basis, record, observer.tensors if observer else None)

    def _probe(self, probe: _Probe) -> Result:
        program, site = self._program(Basis()), Site(probe.decorator, 0)
        program.module(probe.decorator.path)
        m = Machine.starting(program, probe.decorator)
        m = m.in_context(m.context._replace(is_muted=True))
        decorator = names.defined(m, probe.decorator)
        if probe.is_factory:
            decorator = calls.call(m, decorator, Arguments([], is_open=True), site)
        return Result(program.basis, Record(), transparency=decorators.probe(m, decorator, site))

    def _holds(self, basis: Basis) -> bool:
        if basis not in self._verdicts:
            self._verdicts[basis] = self._is_unchanged(basis) and all(map(self._holds, basis.reused))
        return self._verdicts[basis]

    def _is_unchanged(self, basis: Basis) -> bool:
        def now(path: Path) -> Module | None:
            return found if isinstance(found := self._project.read(path), Module) else None

        modules = (item for footprint in _footprints(basis) for item in footprint.modules.items())
        return (
            all((new := now(path)) is old or (new and old and new.outline == old.outline) for path, old in modules)
            and all((new := now(d.path)) and d in new.live for d in (*basis.definitions, *basis.consulted))
            and all(
                (new := now(path)) and new.is_changed_by_functions(name) == answer
                for (path, name), answer in basis.changed_globals.items()
            )
        )


def _footprints(basis: Basis) -> Iterator[Footprint]:
    yield basis.footprint
    yield from (found.footprint for found in basis.lookups)


def gather(bases: Iterable[Basis], into: Footprint) -> None:
    """The files and the probed paths that these rest on, with the summaries that they used."""
    pending = list(bases)
    seen, footprints = set(pending), {}
    for basis in pending:
        footprints.update({id(footprint): footprint for footprint in _footprints(basis)})
        pending += (new := basis.reused - seen)
        seen |= new
    for footprint in footprints.values():
        into.modules.update(footprint.modules)
        into.absent |= footprint.absent
