"""The interpreter's place in a run, and the dispatch that the other modules of this package fill in."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from functools import partial
from typing import Any, Literal, NamedTuple, TypeVar

from tensortrail.flow.budget import Budget
from tensortrail.flow.gifts import Gift
from tensortrail.flow.observer import Observer
from tensortrail.flow.program import Program
from tensortrail.flow.surroundings import surroundings_of
from tensortrail.library.context import Context
from tensortrail.library.log import Log
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard, Test
from tensortrail.values.joining import Option, join
from tensortrail.values.objects import Choice, FunctionValue, Scope
from tensortrail.values.sizes import Arithmetic
from tensortrail.values.state import Changes, State
from tensortrail.values.stores import Proofs, Store
from tensortrail.values.trails import Surroundings
from tensortrail.values.value import Value

Exit = Literal["return", "raise", "break", "continue"] | None
"""How a block ended. None: by running off its end."""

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
    """One activation of a function, a class body or a top-level statement."""

    definition: Definition
    scope: Scope
    function: FunctionValue | None = None
    receiver: Value = None
    path_mark: int = 0  # how long the path was when it began
    statement_mark: int = 0  # and when its present statement did
    returns: list[Option] = field(default_factory=list)
    outer_names: dict[str, Store] = field(default_factory=dict)  # declared `global` or `nonlocal`
    names_met: set[ir.Node] = field(default_factory=set)


class Activation(NamedTuple):
    """A call in progress, or the function that the run started from."""

    function: FunctionValue
    node: ir.Function
    receiver: Value
    distance: int = 0  # from the start; see `flow.distance`
    carried: frozenset[Gift] | None = None  # what every call on the way here was given; None if none counts yet


class Machine(NamedTuple):
    """Never changed: code that runs in another frame or mode gets a copy."""

    program: Program
    state: State
    log: Log
    context: Context
    frame: Frame
    scope: Scope  # that of the frame, or of a comprehension within it
    budget: Budget
    active: tuple[Activation, ...] = ()
    is_building: bool = False  # within the `__init__` of an object that others will use
    is_repeating: bool = False  # within a second turn of a loop that only checks what a fix would do
    observer: Observer | None = None

    @classmethod
    def starting(cls, program: Program, definition: Definition, observer: Observer | None = None) -> "Machine":
        state = State()
        log, scope = Log(state), Scope(program.globals_of(definition.path), None)
        context = Context(state, Arithmetic(), log)
        return cls(program, state, log, context, Frame(definition, scope), scope, Budget(), observer=observer)

    def within(self, frame: Frame) -> "Machine":
        context = self.context._replace(surroundings=partial(self._surroundings, frame))
        return self._replace(frame=frame, scope=frame.scope, context=context)

    def in_context(self, context: Context) -> "Machine":
        is_own_code = context.caller is None and not context.is_muted
        return self._replace(context=context, observer=self.observer if is_own_code else None)

    def evaluate(self, node: ir.Node) -> Value:
        value = _EXPRESSIONS[type(node)](self, node)
        if self.observer:
            self.observer.note(self.site(node), value)
        return value

    def observe(self, node: ir.Node, value: Value) -> None:
        if self.observer:
            self.observer.note(self.site(node), value)

    def run(self, block: Sequence[ir.Node]) -> Exit:
        if self.program.cancelled():
            raise Cancelled
        frame, budget, path = self.frame, self.budget, self.state.path
        for statement in block:
            budget.spent += 1
            frame.statement_mark = len(path)
            if ending := _STATEMENTS[type(statement)](self, statement):
                return ending
        return None

    def site(self, node: ir.Node) -> Site:
        return Site(self.frame.definition, node.id)

    def _surroundings(self, frame: Frame) -> Surroundings:
        if self.is_building:
            return Surroundings()  # a module that is being built has not been moved yet
        outer = self.program.globals_of(frame.definition.path) if frame.function else Store()
        return surroundings_of(self.state, frame.scope.variables, frame.receiver, outer, frame.statement_mark)

    def fork(self, arms: Sequence[tuple[Guard, Callable[[], Exit]]]) -> Exit:
        """Runs each arm from the present state, and goes on from what they have in common."""
        state = self.state
        outcomes = [(guard, *state.attempt(guard, action)) for guard, action in arms]
        going_on = [outcome for outcome in outcomes if outcome[1] is None]
        if len(going_on) == len(outcomes):
            state.merge([(guard, changes) for guard, _, _, changes in outcomes])
            return None

        # What a returning arm wrote to objects stays; what it wrote to its own variables, or proved, does not.
        lasting = [outcome for outcome in outcomes if outcome[1] != "raise"]
        state.merge([(guard, self._part(changes, False)) for guard, _, _, changes in lasting])
        state.merge([(guard, self._part(changes, True)) for guard, end, _, changes in lasting if end != "return"])
        if len(going_on) == 1:
            state.assume(going_on[0][2])
        return None if going_on else min((outcome[1] for outcome in lasting if outcome[1]), default="raise")

    def _part(self, changes: Changes, is_private: bool) -> Changes:
        variables = self.frame.scope.variables
        return {
            slot: change
            for slot, change in changes.items()
            if (change[0] is variables or type(change[0]) is Proofs) is is_private
        }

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
