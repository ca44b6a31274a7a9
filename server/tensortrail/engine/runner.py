"""Runs one unit: each of its functions with unknown arguments, or its top-level code in order."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field
from functools import partial

from tensortrail.engine.arguments import Start, gradients_for, run_with_unknowns
from tensortrail.engine.units import Unit
from tensortrail.flow import budget, calls, classes, names, reuse, sharing
from tensortrail.flow.machine import Frame, Machine
from tensortrail.flow.observer import Observer
from tensortrail.flow.plugs import model_of
from tensortrail.flow.program import Program
from tensortrail.flow.summaries import Summary, summarise
from tensortrail.library import placement
from tensortrail.library.conclusions import conclude
from tensortrail.library.events import Event
from tensortrail.models import autograd
from tensortrail.project.modules import Module
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS
from tensortrail.values.objects import Arguments, ClassValue, FunctionValue, Instance, Many, Move, Scope
from tensortrail.values.places import Device, Where
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import ABSENT, Value

_MOST_CLOSURES = 200
Reruns = dict[Definition, set[Site]]  # starts that need more than a sketch, with the calls that they can do without
Action = Callable[[Machine], object]


@dataclass(slots=True)
class Record:
    """What the runs of a unit showed."""

    events: list[Event] = field(default_factory=list)
    touched_names: set[str] = field(default_factory=set)  # see `MemoryLog`
    gaps: dict[Definition, set[str]] = field(default_factory=dict)  # by start: why it was only partly followed
    speaks_of_devices: bool = False
    sets_default_device: bool = False
    summary: Summary | None = None


class Runner:
    def __init__(self, program: Program, module: Module, unit: Unit, record: Record, observer: Observer | None) -> None:
        self._module, self._unit, self._observer = module, unit, observer
        self._record = record
        self._wanted: Reruns | None = None
        self._unsettled: Reruns = {}
        self._settings: dict[Unknown, str] = {}  # the parameters of the class's `__init__`
        program.basis.footprint.modules[module.path] = module
        self.machine = Machine.starting(program, unit.owner or unit.starts[0], observer)

    def run(self, only: Reruns | None = None) -> Reruns:
        """Adds to the record what its starts show. Without `only`, each is run as a sketch."""
        m, unit, self._wanted = self.machine, self._unit, only
        if unit.owner is None:
            self._start(unit.starts[0], self._script)
        elif isinstance(value := names.defined(m, unit.owner), ClassValue):
            self._class(value)
        elif isinstance(value, FunctionValue):
            self._start(unit.owner, partial(self._summarised, Start(value)))
        self._record.speaks_of_devices |= m.log.speaks_of_devices
        self._record.sets_default_device |= m.log.sets_default_device
        return self._unsettled

    def summarise_method(self, name: str) -> Summary | None:
        """From a sketch, whose events are left to the class's own unit."""
        m, owner = self.machine._replace(budget=budget.for_start()), self._unit.owner
        kind = names.defined(m, owner) if owner else None
        if isinstance(kind, ClassValue) and isinstance(method := classes.find_member(m, kind, name), FunctionValue):
            m.log.sketch.begin_run(None)
            self._summarised(Start(method, self._any_instance(kind)), m)
        return self._record.summary

    def _start(self, definition: Definition, action: Action) -> None:
        """One run, whose changes the next does not see."""
        if self._wanted is not None and definition not in self._wanted:
            return
        m = self.machine._replace(budget=budget.for_start())

        def run() -> None:
            action(m)
            self._run_closures(m)
            if (needless := m.log.sketch.needless_in_a_second_run()) is not None:
                self._unsettled[definition] = needless
                if self._observer:
                    self._observer.discard_run()
            else:
                self._note_gaps(definition)
                self._finish_run(m)

        m.log.begin_run()
        m.log.sketch.begin_run(None if self._wanted is None else self._wanted[definition])
        m.program.closures.clear()
        m.state.attempt(ALWAYS, run)

    def _note_gaps(self, definition: Definition) -> None:
        gaps = self.machine.log.gaps
        if gaps:
            self._record.gaps.setdefault(definition, set()).update(gaps)
            gaps.clear()

    def _finish_run(self, m: Machine) -> None:
        events = conclude(m.context)
        if events and self._has_skipped_statements():
            for event in events:
                event.skipped_statements = True
        self._record.events += events
        self._record.touched_names |= m.log.memory.touched_names
        if self._observer:
            self._observer.finish_run(m.context)

    def _has_skipped_statements(self) -> bool:
        run = self.machine.program.basis.definitions
        cut_off = self._module.cut_off
        return any(code.problem or definition in cut_off for definition, code in run.items())

    def _run_closures(self, m: Machine) -> None:
        """The inner functions and classes that nothing called."""
        own_globals = m.program.globals_of(self._module.path)
        for index, closure in enumerate(m.program.closures):
            fresh = m._replace(budget=budget.for_start())
            if index >= _MOST_CLOSURES:
                m.log.gaps.add(f"it holds more than {_MOST_CLOSURES} inner functions")
                break
            if isinstance(closure, ClassValue):
                for _, action in self._methods(closure, list(closure.members), True):
                    m.state.attempt(ALWAYS, partial(action, fresh))
            elif isinstance(closure, FunctionValue) and not closure.was_called:
                # Its outer variables may have been others when it was called.
                is_inner = closure.scope is not None and closure.scope.variables is not own_globals
                inner = fresh.in_context(m.context._replace(is_supposed=is_inner))
                m.state.attempt(ALWAYS, partial(run_with_unknowns, inner, Start(closure, is_public=False)))

    def _script(self, m: Machine) -> None:
        m.program.main = self._module.path
        variables = m.scope.variables
        for definition in self._module.definitions:
            if definition.kind != "statement":
                variables[definition.name] = names.defined(m, definition)
                continue
            body = m.program.code_of(definition).body
            here = m._replace(budget=budget.for_start()).within(Frame(definition, m.scope))
            here.run(body)
            if m.log.memory.copies:
                sharing.note_unseen_uses(here, body)
            self._note_gaps(definition)
        for name, value in variables.items() if m.log.memory.copies else ():
            m.log.memory.name_global(value, self._module.path, str(name))

    def _summarised(self, start: Start, m: Machine) -> None:
        ending = run_with_unknowns(m, start)
        is_inert = reuse.is_inert(m, ending.result)
        cost = m.budget.spent
        self._record.summary = summarise(m.context, ending.result, ending.parameters, self._settings, cost, is_inert)

    def _class(self, kind: ClassValue) -> None:
        starts = self._unit.starts
        wanted = list(dict.fromkeys(member.name for member in starts if member.kind == "def"))
        for definition, action in self._methods(kind, wanted, self._unit.is_whole):
            self._start(definition, action)
        for member in starts:
            if member.kind == "statement":
                self._start(member, partial(_class_statement, member))

    def _methods(
        self, kind: ClassValue, wanted: list[str], with_inherited: bool
    ) -> Iterable[tuple[Definition, Action]]:
        """Each with the definition that it starts from."""
        m, instance = self.machine, self._any_instance(kind)
        is_function = autograd.is_function(kind)
        for name in (key for each in wanted for key in (each, classes.setter_key(each))):
            method = classes.own_member(m, kind, name) if name in kind.members else None
            if not isinstance(method, FunctionValue):
                continue
            if name == "__init__":
                yield method.definition, lambda _: instance.pending and instance.pending()
            elif is_function and name == "backward":
                yield method.definition, partial(_backward, kind, method)
            else:
                yield method.definition, partial(self._method, Start(method, instance), kind)
        inherited = classes.find_member(m, kind, "forward") if with_inherited else None
        if isinstance(inherited, FunctionValue) and inherited.owner is not kind:
            yield kind.definition, partial(self._method, Start(inherited, instance), kind)

    def _method(self, start: Start, kind: ClassValue, m: Machine) -> None:
        method = start.function
        if method.owner is not kind:
            is_ours = m.program.project.owns(method.definition.path) and "__init__" in kind.members
            m = m.in_context(m.context._replace(is_supposed=True, is_muted=not is_ours))._replace(observer=None)
        if kind.definition is self._unit.owner and method.definition.name == "forward":
            self._summarised(start, m)
        else:
            run_with_unknowns(m, start)

    def _any_instance(self, kind: ClassValue) -> Instance:
        m = self.machine
        instance = classes.new_instance(m, kind, None)
        instance.is_lasting = True
        init = classes.find_member(m, kind, "__init__")

        def hand_over() -> None:
            if instance.is_module:
                instance.attributes[placement.MOVE] = Move(m.state.tick(), Device(Where.MODULE, instance))

        def initialise(builder: Machine) -> None:
            builder = builder._replace(budget=budget.for_start())
            model_of(instance).create(builder, instance)
            if isinstance(init, FunctionValue):
                builder = builder.in_context(builder.context._replace(is_muted=init.owner is not kind))
                parameters = run_with_unknowns(builder, Start(init, instance)).parameters
                self._settings.update(parameters if kind.definition is self._unit.owner else {})
            elif init is not ABSENT:
                site = Site(kind.definition, 0)
                anything = Arguments([Many(Unknown())], is_open=True)
                calls.call(builder, classes.bound(builder, init, instance, site), anything, site)
            hand_over()

        hand_over()  # a method may ask where it is before anything needs its `__init__`
        classes.postpone(m, instance, initialise)
        return instance


def _class_statement(statement: Definition, m: Machine) -> None:
    m.within(Frame(statement, Scope(m.state.new_store(), None))).run(m.program.code_of(statement).body)


def _backward(kind: ClassValue, backward: FunctionValue, m: Machine) -> None:
    """It gets gradients shaped like the results of `forward`, in any layout."""
    saved, forward = autograd.new_context(m), classes.find_member(m, kind, "forward")
    results: Value = None
    if isinstance(forward, FunctionValue) and "setup_context" not in kind.members:
        results = run_with_unknowns(m, Start(forward, is_public=False, given=(saved,))).result
    run_with_unknowns(m, Start(backward, is_public=False, given=(saved, *gradients_for(m, backward, results))))
