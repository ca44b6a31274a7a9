"""Follows a call into one of the user's functions."""

from collections.abc import Callable
from functools import partial

from tensortrail.flow import calls, decorators, distance, exposure, lifetimes, parameters, reuse, sharing
from tensortrail.flow.machine import Activation, Frame, Machine, evaluates
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS
from tensortrail.values.joining import join
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, FunctionValue, Instance, Scope, options_of
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller
from tensortrail.values.unknown import Unknown, located, unclear
from tensortrail.values.value import ABSENT, Value

YIELDED = "<yielded>"
_DEEPEST_CALL = 100
_MOST_NESTED = 2  # calls of one method, on objects that hold one another


def function_node(m: Machine, function: FunctionValue) -> ir.Function | None:
    if function.node is None:
        body = m.program.code_of(function.definition).body
        if body and isinstance(body[0], ir.Assign) and isinstance(body[0].value, ir.Function):
            function.node = body[0].value
    return function.node


def call_function(m: Machine, function: FunctionValue, arguments: Arguments, site: Site) -> Value:
    result = _call(m, function, arguments, site)
    if function.node and decorators.caches(function.node):
        m.log.memory.lose(result)  # other calls get the same memory
    return result


def _call(m: Machine, function: FunctionValue, arguments: Arguments, site: Site) -> Value:
    node = function_node(m, function)
    if node is None:
        return _cut_short(m, function, arguments, "it does not parse")
    if node.decorators and (wrapper := decorators.applied(m, function, node)) is not function:
        if isinstance(wrapper, Unknown):
            _suppose_undecorated(m, function, arguments, site)
            return _cut_short(m, function, arguments, "a decorator of it is not understood")
        return calls.call(m, wrapper, arguments, site)
    if (result := reuse.from_summary(m, function, node, arguments, site)) is not ABSENT:
        return result
    call = distance.activation(m, function, node, arguments)
    if (result := distance.from_afar(m, call, arguments)) is not ABSENT:
        return result
    receiver, receivers = call.receiver, [other.receiver for other in m.active if other.node is node]
    if len(receivers) >= _MOST_NESTED or any(other is receiver for other in receivers):
        return _cut_short(m, function, arguments, "it is recursive")
    budget = m.budget.for_call() if len(m.active) < _DEEPEST_CALL else None
    if budget is None:
        return _cut_short(m, function, arguments, "the budget ran out")
    name = f"{function.owner.name}.{node.name}" if function.owner else node.name
    caller = Caller(site, name, m.context.caller, any(map(_is_strided, arguments.values())))
    inner = m._replace(context=m.context._replace(caller=caller), budget=budget, observer=None)
    run = partial(run_function, inner, call, lambda callee: parameters.bind(callee, node, arguments))
    result = exposure.at_unknown_times(m, run) if node.is_generator else run()
    m.budget.spent += budget.spent
    is_overridable = isinstance(receiver, Instance) and receiver.is_lasting and not m.is_building
    m.log.has_called_overridable |= is_overridable and result is not None and getattr(receiver, "site", 0) is None
    return lifetimes.doubted(m, result) if is_overridable and result is not None else result


def _suppose_undecorated(m: Machine, function: FunctionValue, arguments: Arguments, site: Site) -> None:
    """Whatever else a decorator does, it is taken to leave on a GPU what may be on one. Only faults are kept."""

    def blurred(value: Value) -> Value:
        device = exposure.movable_device(value)
        return located(device, unclear_layout=True) if device else unclear()

    if not function.owner and exposure.movable_device(arguments.values()):
        keywords = {name: blurred(value) for name, value in arguments.keywords.items()}
        given = Arguments([*map(blurred, arguments.positional)], keywords, is_open=True, is_result_used=False)
        supposing = m.in_context(m.context._replace(is_supposed=True))
        m.state.attempt(ALWAYS, lambda: call_function(supposing, decorators.bare(function), given, site))


def _cut_short(m: Machine, function: FunctionValue, arguments: Arguments, reason: str) -> Value:
    name = function.node.name if function.node else function.definition.name
    m.log.gaps.add(f"a call of `{name}` was not followed: {reason}")
    exposure.forget_outer_writes(m, function)
    return calls.call_unknown(m, (name,), arguments, is_unclear=True)


def hidden(m: Machine, arguments: Arguments) -> Arguments:
    """As they may be after code that copies or moves them."""

    def hide(value: Value) -> Value:
        has_tensors = any(isinstance(inner, Tensor) or getattr(inner, "device", None) for inner in held(value))
        return unclear() if has_tensors else value

    sharing.lose(m, arguments.values())
    keywords = {name: hide(value) for name, value in arguments.keywords.items()}
    return Arguments([*map(hide, arguments.positional)], keywords, arguments.is_open)


def _is_strided(value: Value) -> bool:
    return any(isinstance(option, Tensor) and option.is_strided for _, option in options_of(value))


def run_function(outer: Machine, call: Activation, bind: Callable[[Machine], None]) -> Value:
    state, function, node, receiver = outer.state, call.function, call.node, call.receiver
    function.was_called = True
    if outer.is_building and isinstance(receiver, Instance):
        receiver.helpers.add(function.definition)
    frame = Frame(function.definition, Scope(state.new_store(), function.scope), function, receiver, len(state.path))
    m, evidence = outer._replace(active=(*outer.active, call)).within(frame), state.evidence_mark()
    bind(m)
    if m.log.memory.copies:
        sharing.note_parameters(m)
    if node.is_generator:
        frame.scope.variables[YIELDED] = state.new_list(())
    if m.run(node.body) is None:
        frame.returns.append((state.assumed_since(frame.path_mark), None))
    if m.log.memory.copies:
        sharing.note_unseen_uses(m, node.body)
        m.log.memory.export(tuple(value for _, value in frame.returns), node.name)
    if len(frame.returns) > 1:
        state.doubt_since(evidence)
    state.forget_after(frame.path_mark)
    return frame.scope.variables[YIELDED] if node.is_generator else _result(frame)


def _result(frame: Frame) -> Value:
    returns = frame.returns
    if len(returns) > 1:
        common = returns[0][0].intersection(*(guard for guard, _ in returns))
        returns = [(guard - common, value) for guard, value in returns]
    return join(returns)


@evaluates(ir.Function)
def _closure(m: Machine, node: ir.Function) -> Value:
    closure = FunctionValue(m.frame.definition, node, m.scope)
    if m.context.caller is None and not m.context.is_muted:
        m.program.closures.append(closure)
    return closure
