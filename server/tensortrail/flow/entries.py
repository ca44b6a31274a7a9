"""Runs one unit: each of its functions with unknown arguments, or its top-level code in order."""

import re
from collections.abc import Callable
from functools import partial
from itertools import pairwise

from tensortrail.flow import calls, classes, functions, names, parameters, sharing, torch_modules
from tensortrail.flow.machine import Frame, Machine
from tensortrail.flow.starts import FARTHEST_VIEW, Unit
from tensortrail.library import placement
from tensortrail.library.conclusions import conclude
from tensortrail.library.events import Event
from tensortrail.project.modules import Module
from tensortrail.project.traits import OPEN_VIEWS, VIEWS
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, with_members
from tensortrail.syntax.parsing import syntax_problem
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import Arguments, ClassValue, FunctionValue, Instance, Many, Scope
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import Supply, Tensor
from tensortrail.values.unknown import Unknown, Value

_FUEL = 700
_SCRIPT_FUEL = 6000
_MOST_CLOSURES = 200
_GIVEN_MOVED_BATCHES = frozenset(("forward", "training_step", "validation_step", "test_step", "predict_step"))
_HOST_WORK = re.compile(r"collat|Dataset|Sampler", re.IGNORECASE)


class Runner:
    def __init__(self, m: Machine, module: Module, unit: Unit) -> None:
        self.m, self.module, self.unit = m, module, unit
        self.events: list[Event] = []
        self.doubts: set[str] = set()
        m.footprint.modules[module.path] = module
        m.frame = Frame(unit.owner or unit.starts[0], Scope(m.globals_of(module.path), None))
        m.context.picks_cards = "set_device" in module.text or "cuda.device(" in module.text
        if module.sets_default_device:
            m.context.default_device = NOWHERE

    def run(self) -> list[Event]:
        owner = self.unit.owner
        self.m.reaches_view = owner is None or bool(
            self.m.traits(owner, 0) & VIEWS or self.m.traits(owner, FARTHEST_VIEW) & OPEN_VIEWS
        )
        if owner is None:
            self._start(self._script, _SCRIPT_FUEL)
        elif isinstance(value := names.defined(self.m, owner), ClassValue):
            self._class(value, self.unit.starts, self._start)
        elif isinstance(value, FunctionValue):
            self._start(lambda: self._function(value, None))
        return self.events

    def _start(self, action: calls.Action, fuel: int = _FUEL) -> None:
        """One run, whose changes the next does not see."""
        m = self.m

        def run() -> None:
            action()
            for index, closure in enumerate(m.closures):
                m.fuel = max(m.fuel, fuel // 4)
                if isinstance(closure, ClassValue):
                    self._class(closure, None, lambda inner: m.state.attempt(ALWAYS, inner))
                elif isinstance(closure, FunctionValue) and not closure.was_called and index < _MOST_CLOSURES:
                    # Its outer variables may have been others when it was called.
                    m.context.is_guarded = closure.scope is not None and closure.scope.variables is not m.globals_of(
                        self.module.path
                    )
                    m.state.attempt(ALWAYS, lambda: self._function(closure, None, is_public=False))  # noqa: B023
                    m.context.is_guarded = False
            is_broken = any(parsed.problem for parsed in m.parsed.values()) or self._is_cut_off()
            for event in conclude(m.context):
                event.skipped_statements = is_broken
                self.events.append(event)
            self.doubts |= m.context.memory.touched_names
            m.finish_run()

        m.context.begin_run()
        m.fuel, m.floor, m.closures = fuel, 0, []
        m.state.attempt(ALWAYS, run)

    def _is_cut_off(self) -> bool:
        """A line that does not parse may have ended a definition early, and left its rest to the next."""
        following = dict(pairwise(with_members(self.module.definitions))) if self.m.context.events else {}
        after = (following.get(definition) for definition in self.m.parsed)
        return any(other and other.kind == "statement" and syntax_problem(other) for other in after)

    def _script(self) -> None:
        m = self.m
        m.main = self.module.path
        scope, starts = m.frame.scope, set(self.unit.starts)
        for definition in self.module.definitions:
            if definition.kind != "statement":
                scope.variables[definition.name] = names.defined(m, definition)
            elif definition in starts:
                m.frame, m.fuel = Frame(definition, scope), max(m.fuel, _FUEL // 2)
                m.run(m.body_of(definition))
                if m.context.memory.copies:
                    sharing.note_unseen_uses(m, m.body_of(definition))
        for name, value in scope.variables.items() if m.context.memory.copies else ():
            m.context.memory.name_global(value, self.module.path, str(name))

    def _class(
        self, kind: ClassValue, starts: tuple[Definition, ...] | None, start: Callable[[calls.Action], object]
    ) -> None:
        m = self.m
        if kind.derives_from("torch.autograd.") and "backward" in kind.members:
            start(lambda: self._autograd_function(kind))
        instance = self._any_instance(kind)
        members = kind.members if starts is None else {member.name for member in starts if member.kind == "def"}
        for name in [name for name in kind.members if str(name).rstrip("=") in members]:
            method = classes.own_member(m, kind, name)
            if name == "__init__":
                start(lambda: instance.pending and instance.pending())
            elif isinstance(method, FunctionValue) and not (
                kind.derives_from("torch.autograd.") and name == "backward"
            ):
                start(lambda: self._function(method, instance))  # noqa: B023
        inherited = classes.find_member(m, kind, "forward")
        if isinstance(inherited, FunctionValue) and inherited.owner is not kind and "__init__" in members:
            start(lambda: self._inherited(inherited, instance))
        for member in starts or ():
            if member.kind == "statement":
                start(partial(self._class_statement, member))

    def _class_statement(self, statement: Definition) -> None:
        m = self.m
        m.within(Frame(statement, Scope(m.state.new_store(), None)), lambda: m.run(m.body_of(statement)))

    def _inherited(self, method: FunctionValue, instance: Instance) -> None:
        if self.m.project.owns(method.definition.path):
            self.m.context.is_guarded = True
            self._function(method, instance)
            self.m.context.is_guarded = False

    def _any_instance(self, kind: ClassValue) -> Instance:
        m = self.m
        instance = classes.new_instance(m, kind, None)
        instance.is_lasting = True
        init = classes.find_member(m, kind, "__init__")

        def initialise() -> None:
            if isinstance(init, FunctionValue):
                was_muted = m.context.is_muted
                m.context.is_muted |= init.owner is not kind
                self._function(init, instance)
                m.context.is_muted = was_muted
            elif init is not ABSENT:
                site = Site(kind.definition, 0)
                calls.call(m, classes.bound(m, init, instance, site), Arguments([Many(Unknown())], is_open=True), site)
            if instance.is_module:
                instance.attributes[placement.MOVE] = placement.Move(m.state.tick(), Device(Where.MODULE, instance))

        classes.postpone(m, instance, initialise)
        return instance

    def _function(
        self,
        function: FunctionValue,
        instance: Instance | None,
        is_public: bool = True,
        given: list[Value] | None = None,
    ) -> Value:
        m = self.m
        node = functions.function_node(m, function)
        if node is None:
            return Unknown()
        how = classes.decoration(function)
        first: list[Value] = given or []
        if instance and how != "staticmethod":
            first = [instance.kind if how == "classmethod" else instance]
        is_forward = node.name in _GIVEN_MOVED_BATCHES and instance is not None and instance.is_module
        is_public &= not node.name.startswith("_") or node.name == "__call__"

        def bind() -> None:
            named = [*node.positional[len(first) :], *node.keyword_only]
            keywords = {p.name: self._argument(function, node, p, is_forward, is_public) for p in named}
            if is_forward and named and isinstance(main_input := keywords[named[0].name], Unknown):
                main_input.is_likely_tensor = named[0].annotation is None and node.name == "forward"
            rest = (
                [Many(self._argument(function, node, node.rest, is_forward, is_public))]
                if node.rest and not given
                else []
            )
            leading = [keywords.pop(p.name, None) for p in node.positional[len(first) :]]
            arguments = Arguments([*first, *leading, *rest], keywords, is_open=True)
            parameters.bind(
                m,
                node,
                functions.hidden(m, arguments) if functions.prepares_arguments(m, function, node) else arguments,
            )

        return functions.run_function(m, function, node, bind, first[0] if first and instance else None)

    def _argument(
        self, function: FunctionValue, node: ir.Function, parameter: ir.Parameter, is_forward: bool, is_public: bool
    ) -> Value:
        value = parameters.unknown_for(self.m, parameter)
        if isinstance(value, Unknown) and node.name != "__init__":
            site = Site(function.definition, parameter.id)
            owner = function.owner
            is_host_work = _HOST_WORK.search(f"{node.name} {owner.definition.code if owner else ''}"[:300])
            if is_forward or not is_host_work:
                trail = self.m.context.step(
                    None, site, f"is an argument of `{node.name}`, and may be on a GPU", "argument"
                )
                value.device = Device(Where.INPUT if is_forward else Where.ARGUMENT, value, trail)
            value.supply = Supply(site, is_public)
        return value

    def _autograd_function(self, kind: ClassValue) -> None:
        """`backward` gets gradients shaped like the results of `forward`, in any layout."""
        m = self.m
        saved = torch_modules.function_context(m)
        forward, backward = classes.find_member(m, kind, "forward"), classes.own_member(m, kind, "backward")
        node = functions.function_node(m, backward) if isinstance(backward, FunctionValue) else None
        if not node or not isinstance(backward, FunctionValue):
            return
        results: Value = None
        if isinstance(forward, FunctionValue) and "setup_context" not in kind.members:
            results = self._function(forward, None, False, [saved])
        shapes = m.state.items(results) or (results,)
        gradients: list[Value] = []
        for index, parameter in enumerate([*node.positional[1:], *([node.rest] if node.rest else [])]):
            gradient = Unknown(parameter.name)
            gradient.is_tensor, gradient.device = True, NOWHERE
            gradient.supply = Supply(Site(backward.definition, parameter.id), is_gradient=True)
            if index < len(shapes) and isinstance(result := shapes[index], Tensor) and result.rank is not None:
                gradient.tensor = m.context.supposed(gradient).with_axes(row_major(result.shape))
            gradients.append(Many(gradient) if parameter is node.rest else gradient)
        self._function(backward, None, False, [saved, *gradients])
