"""Follows a call into one of the user's functions."""

import re
from collections.abc import Callable

from tensortrail.flow import (
    calls,
    lifetimes,
    parameters,
    relevance,
    sharing,
)
from tensortrail.flow.machine import Frame, Machine, evaluates
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import join
from tensortrail.values.objects import (
    Arguments,
    Bound,
    Choice,
    ClassValue,
    External,
    FunctionValue,
    Instance,
    Scope,
)
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller
from tensortrail.values.unknown import Unknown, Value, unclear

YIELDED = "<yielded>"
_SHAREABLE = (ClassValue, External, Bound, FunctionValue, Unknown, str, int, float, type(None))
_PREPARES = re.compile(r"\.contiguous\(|\.(?:cuda|cpu|to)\(.*\bfor\b|\b(?:kw)?args?\b[\w\[\]]*\.(?:cuda|cpu|to)\(")
_DEEPEST_CALL = 14


def function_node(m: Machine, function: FunctionValue) -> ir.Function | None:
    if function.node is None:
        body = m.body_of(function.definition)
        if body and isinstance(body[0], ir.Assign) and isinstance(body[0].value, ir.Function):
            function.node = body[0].value
    return function.node


def call_function(m: Machine, function: FunctionValue, arguments: Arguments, site: Site) -> Value:
    worth = relevance.worth(m, function, arguments)
    if worth is relevance.Worth.NOTHING:
        return calls.unknown_call(m, arguments.rest() if function.owner else arguments, site, is_layer=True)
    m.is_result_unused = False
    receiver = arguments.get(0, "") if function.owner else None
    is_affordable = m.fuel > m.floor and len(m.active) < _DEEPEST_CALL
    node = function_node(m, function) if is_affordable else None
    if node and node.is_generator and node.decorators:  # a context manager, which we would run out of order
        lifetimes.lose_track(m, receiver)
        node = None
    if node is None or any(active is node and other is receiver for active, other in m.active):
        cut_short = calls.unknown_call(m, arguments.rest() if function.owner else arguments, site)
        cut_short.unclear_layout = True
        return cut_short
    if not m.is_building or function.owner or function.scope:
        return _follow(m, function, node, arguments, site, worth)
    # Helpers that pick a layer class by name are called for every layer, and give the same each time.
    key = node, *map(_identity, arguments.values()), *arguments.keywords, arguments.is_open
    if key not in m.picked:
        result = _follow(m, function, node, arguments, site, worth)
        if not all(
            isinstance(value, _SHAREABLE) for given in (result, *arguments.values()) for value in _options(given)
        ):
            return result
        m.picked[key] = result
    return m.picked[key]


def _identity(value: Value) -> object:
    return (type(value), value) if isinstance(value, (int, float, str)) else value


def _follow(
    m: Machine, function: FunctionValue, node: ir.Function, arguments: Arguments, site: Site, worth: "relevance.Worth"
) -> Value:
    receiver = arguments.get(0, "") if function.owner else None
    arguments = hidden(m, arguments) if prepares_arguments(m, function, node) else arguments
    context = m.context
    outer = context.caller, context.is_guarded, m.floor, m.idle_depth
    m.idle_depth += worth is relevance.Worth.RESULT
    name = f"{function.owner.name}.{node.name}" if function.owner else node.name
    context.caller = Caller(site, name, context.caller, any(map(_is_strided, arguments.values())))
    # One call may not use up what the rest of its caller needs.
    m.floor += (m.fuel - m.floor) // 4
    result = run_function(m, function, node, lambda: parameters.bind(m, node, arguments), receiver)
    context.caller, context.is_guarded, m.floor, m.idle_depth = outer
    return result


def prepares_arguments(m: Machine, function: FunctionValue, node: ir.Function) -> bool:
    """Whether a decorator may copy or move the tensors on their way in. Others are taken to change nothing."""
    for decorator in node.decorators:
        name = getattr(decorator.callee if isinstance(decorator, ir.Call) else decorator, "name", "")
        sources = m.reach.named(function.definition.path, name, m.footprint)
        m.skipped.update(sources)
        if "contiguous" in name or name == "singledispatch" or any(_PREPARES.search(source.code) for source in sources):
            return True
    return False


def hidden(m: Machine, arguments: Arguments) -> Arguments:
    m.context.memory.lose(tuple(arguments.values()))

    def hide(value: Value) -> Value:
        return (
            unclear()
            if any(isinstance(option, Tensor) or getattr(option, "device", None) for option in _options(value))
            else value
        )

    keywords = {name: hide(value) for name, value in arguments.keywords.items()}
    return Arguments([*map(hide, arguments.positional)], keywords, arguments.is_open)


def _options(value: Value) -> list[Value]:
    return [option for _, option in value.options] if isinstance(value, Choice) else [value]


def _is_strided(value: Value) -> bool:
    return any(isinstance(option, Tensor) and option.trail for option in _options(value))


def run_function(
    m: Machine, function: FunctionValue, node: ir.Function, bind: Callable[[], Value], receiver: Value
) -> Value:
    state = m.state
    function.was_called = True
    if m.is_building and isinstance(receiver, Instance):
        receiver.helpers.add(function.definition)
    frame = Frame(function.definition, Scope(state.new_store(), function.scope), function, receiver, len(state.path))
    outer, m.frame = m.frame, frame
    m.active.append((node, receiver))
    evidence = state.evidence_mark()
    bind()
    for name, value in frame.scope.variables.items() if m.context.memory.copies else ():
        sharing.note_holder(m, str(name), value)
    if node.is_generator:
        frame.scope.variables[YIELDED] = state.new_list(())
    if m.run(node.body) is None:
        frame.returns.append((state.assumed_since(frame.path_mark), None))
    if m.context.memory.copies:
        sharing.note_unseen_uses(m, node.body)
        m.context.memory.export(tuple(value for _, value in frame.returns), node.name)
    if len(frame.returns) > 1:
        state.doubt_since(evidence)
    m.active.pop()
    m.frame = outer
    state.forget_after(frame.path_mark)
    if node.is_generator:
        return frame.scope.variables[YIELDED]
    returns = frame.returns
    if len(returns) > 1:
        common = returns[0][0].intersection(*(guard for guard, _ in returns))
        returns = [(guard - common, value) for guard, value in returns]
    return join(returns)


@evaluates(ir.Function)
def _closure(m: Machine, node: ir.Function) -> Value:
    closure = FunctionValue(m.frame.definition, node, m.frame.scope)
    if m.context.caller is None and not m.context.is_muted:
        m.closures.append(closure)
    return closure
