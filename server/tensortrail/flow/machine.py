"""The interpreter's state, and the dispatch that the other modules of this package fill in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from itertools import islice
from pathlib import Path
from typing import Any, TypeVar

from tensortrail.library.context import Context
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.modules import Module
from tensortrail.project.reach import Reach
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.parsing import Lowered, lowered
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard, Test
from tensortrail.values.joining import Option, join
from tensortrail.values.memory import Copy
from tensortrail.values.objects import Choice, FunctionValue, Instance, Scope, Store
from tensortrail.values.places import Device
from tensortrail.values.state import Changes
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Surroundings
from tensortrail.values.unknown import Unknown, Value

Exit = str | None
"""How a block ended: "return", "raise", "break", "continue", or None by running off its end."""

F = TypeVar("F", bound=Callable[..., Any])
_EXPRESSIONS: dict[type, Callable[["Machine", Any], Value]] = {}
_STATEMENTS: dict[type, Callable[["Machine", Any], Exit]] = {}


def _registrar(table: dict[type, Any]) -> Callable[[type], Callable[[F], F]]:
    return lambda kind: lambda handler: table.setdefault(kind, handler)


evaluates = _registrar(_EXPRESSIONS)
executes = _registrar(_STATEMENTS)


class Cancelled(Exception):
    """The result is no longer wanted."""


@dataclass(slots=True, eq=False)
class Frame:
    definition: Definition
    scope: Scope
    function: FunctionValue | None = None
    receiver: Value = None
    path_mark: int = 0
    statement_mark: int = 0  # how long the path was when the present statement began
    returns: list[Option] = field(default_factory=list)
    outer_names: dict[str, Store] | None = None  # declared `global` or `nonlocal`
    names_met: set[ir.Node] = field(default_factory=set)


class Machine:
    frame: Frame

    def __init__(self, project: Project, reach: Reach, cancelled: Callable[[], bool]) -> None:
        self.project = project
        self.reach = reach
        self.cancelled = cancelled
        self.context = Context()
        self.state = self.context.state
        self.context.surroundings = self._surroundings
        self.footprint = Footprint()
        self.parsed: dict[Definition, Lowered] = {}
        self.skipped: set[Definition] = set()  # judged by their text alone
        self.judged: dict[tuple[Definition, int], int] = {}  # the traits that were asked for
        self.globals: dict[Path, Store] = {}
        self.definitions: dict[Definition, Value] = {}  # the one value of each function and class
        self.picked: dict[object, Value] = {}  # by call: the results that hold nothing changeable
        self.holders: dict[tuple[int, str], list[Copy]] = {}  # by store and name: the copies that a variable has held
        self.counters: dict[Unknown, bool] = {}  # whether each is that of its loop's first turn
        self.first_turn_tests = 0
        self.is_repeating = False
        self.active: list[tuple[ir.Function, Value]] = []  # the calls in progress, with their receivers
        self.closures: list[Value] = []  # inner functions and classes of the starting definition
        self.main: Path | None = None  # the file that runs as `__main__`
        self.is_building = False  # within the `__init__` of an object that others will use
        self.building_depth = 0
        self.reaches_view = True  # some `view` is near enough to the start of this run
        self.idle_depth = 0  # calls in progress that are followed for their result alone
        self.is_result_unused = False  # of the call about to be made
        # Statements run count down the fuel. Below the floor, calls are not followed and loops run once.
        self.fuel = self.floor = 0

    def evaluate(self, node: ir.Node) -> Value:
        return _EXPRESSIONS[type(node)](self, node)

    def observe(self, node: ir.Node, value: Value) -> None:
        """Told of each name that is assigned; see `Observer`."""

    def finish_run(self) -> None:
        """Told when a run has ended, while what it learned still holds."""

    def run(self, block: Sequence[ir.Node]) -> Exit:
        for statement in block:
            self.fuel -= 1
            self.frame.statement_mark = len(self.state.path)
            if not self.fuel & 15 and self.cancelled():
                raise Cancelled
            if ending := _STATEMENTS[type(statement)](self, statement):
                return ending
        return None

    def site(self, node: ir.Node) -> Site:
        return Site(self.frame.definition, node.id)

    def module(self, path: Path) -> Module | None:
        return self.project.module(path, self.footprint)

    def traits(self, definition: Definition, hops: int) -> int:
        if (definition, hops) not in self.judged:
            self.judged[definition, hops] = self.reach.traits(definition, hops, self.footprint)
        return self.judged[definition, hops]

    def body_of(self, definition: Definition) -> list[ir.Node]:
        if definition not in self.parsed:
            self.parsed[definition] = lowered(definition)
        return self.parsed[definition].body

    def globals_of(self, path: Path) -> Store:
        if path not in self.globals:
            store = self.globals[path] = Store()
            store.born = 0
        return self.globals[path]

    def _surroundings(self) -> Surroundings:
        branch = islice(self.state.path.items(), self.frame.statement_mark)
        return Surroundings(self._names_in_scope(), frozenset(branch))

    def _names_in_scope(self) -> list[tuple[str, Value]]:
        """The variables that are sure to be set here, nearest first."""
        if self.is_building:
            return []
        frame = self.frame
        found = [(str(name), value) for name, value in frame.scope.variables.items()]
        if isinstance(receiver := frame.receiver, Instance) and found and found[0][1] is receiver:
            attributes = receiver.attributes.items()
            found += [
                (f"{found[0][0]}.{name}", value)
                for name, value in attributes
                if isinstance(name, str) and name.isidentifier() and not isinstance(value, Tensor)
            ]
        if frame.function:
            variables = frame.scope.variables
            found += [
                (str(name), value)
                for name, value in self.globals_of(frame.definition.path).items()
                if name not in variables
            ]
        return [
            (name, value)
            for name, value in found
            if isinstance(value, (Tensor, Device, str))
            or (isinstance(value, Choice) and len(value.options) > 1)
            or (isinstance(value, Unknown) and not (value.is_optional and self.state.path.get(("none", value), True)))
        ]

    def within(self, frame: Frame, action: Callable[[], Value]) -> Value:
        outer = getattr(self, "frame", frame)
        self.frame = frame
        result = action()
        self.frame = outer
        return result

    def fork(self, arms: Sequence[tuple[Guard, Callable[[], Exit]]]) -> Exit:
        """Runs each arm from the present state, and goes on from what they have in common."""
        state = self.state
        outcomes = [(guard, *state.attempt(guard, action)) for guard, action in arms]
        private = (id(self.frame.scope.variables), id(state.ranks), id(state.proofs))
        going_on = [outcome for outcome in outcomes if outcome[1] is None]
        if len(going_on) == len(outcomes):
            state.merge([(guard, changes) for guard, _, _, changes in outcomes])
            return None

        def part(changes: Changes, is_private: bool) -> Changes:
            return {slot: change for slot, change in changes.items() if (slot[0] in private) is is_private}

        # What a returning arm wrote to objects stays; what it wrote to its own variables does not.
        lasting = [outcome for outcome in outcomes if outcome[1] != "raise"]
        state.merge([(guard, part(changes, False)) for guard, _, _, changes in lasting])
        state.merge([(guard, part(changes, True)) for guard, ending, _, changes in lasting if ending != "return"])
        if len(going_on) == 1:
            state.assume(going_on[0][2])
        return None if going_on else min((str(outcome[1]) for outcome in lasting), default="raise")

    def branch(self, arms: Sequence[tuple[Guard, Callable[[], Value]]]) -> Value:
        """`fork` for expressions."""
        outcomes = [(guard, *self.state.attempt(guard, action)) for guard, action in arms]
        self.state.merge([(guard, changes) for guard, _, _, changes in outcomes])
        return join([(guard, value) for guard, value, _, _ in outcomes])

    def either(self, test: Test, if_true: Callable[[], Value], if_false: Callable[[], Value]) -> Value:
        return self.branch([(test.if_true, if_true), (test.if_false, if_false)])

    def each(self, choice: Choice, action: Callable[[Value], Value]) -> Value:
        """Applies the action to each option that it could work on, which None is not."""
        options = [option for option in self.state.feasible(choice) if option[1] is not None]
        if len(options) == 1:
            return self.state.under(options[0][0], lambda: action(options[0][1]))
        return self.branch([(guard, partial(action, value)) for guard, value in options])
