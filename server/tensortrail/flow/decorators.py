"""Decorators. One that was seen to pass a call on unchanged is skipped, and any other is applied."""

from dataclasses import replace

from tensortrail.flow import calls, functions, lifetimes
from tensortrail.flow.machine import Frame, Machine
from tensortrail.flow.plugs import builtin
from tensortrail.flow.summaries import Transparency
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    ITEMS,
    Arguments,
    Bound,
    ClassValue,
    External,
    FunctionValue,
    ListValue,
    Scope,
    options_of,
)
from tensortrail.values.places import Device, Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, located
from tensortrail.values.value import Value

_ROLES = frozenset("staticmethod classmethod property cached_property setter deleter".split())
_HARMLESS = (
    *("builtins.", "abc.", "typing.", "typing_extensions.", "dataclasses.", "enum.", "jaxtyping.", "beartype."),
    *("functools.wraps", "functools.lru_cache", "functools.cache", "functools.total_ordering", "warnings.deprecated"),
    *("torch.no_grad", "torch.enable_grad", "torch.inference_mode", "torch.set_grad_enabled", "torch.autocast"),
    *("torch.amp.", "torch.cuda.amp.", "torch.jit.", "torch.compile", "torch._dynamo.", "torch.fx.", "torch.autograd."),
)
_CLEAR = Transparency(passes_arguments=True, passes_result=True)


def role(m: Machine, method: FunctionValue) -> str:
    """Which of the decorators that change how a method is bound it has."""
    node = functions.function_node(m, method)
    return next((name for name in map(_last_name, node.decorators if node else ()) if name in _ROLES), "")


def caches(node: ir.Function) -> bool:
    callees = (each.callee if isinstance(each, ir.Call) else each for each in node.decorators)
    return any(_last_name(callee) in ("lru_cache", "cache", "cached_property") for callee in callees)


def _last_name(node: ir.Node) -> str:
    return node.name if isinstance(node, (ir.Name, ir.Attribute)) else ""


def bare(function: FunctionValue) -> FunctionValue:
    """As its first decorator gets it."""
    plain = replace(function)
    plain.decorated = plain
    return plain


def applied(m: Machine, function: FunctionValue, node: ir.Function) -> Value:
    """What is called in the function's place; the function itself if that makes no difference."""

    def apply_all(earlier: Machine) -> Value:
        plain = bare(function)
        outer = earlier.within(Frame(function.definition, Scope(m.state.new_store(), function.scope)))
        value: Value = plain
        for decorator in reversed(node.decorators):
            if _transparency(outer, decorator) != _CLEAR:
                value = calls.call(outer, outer.evaluate(decorator), Arguments([value]), outer.site(decorator))
        return function if value is plain else value

    if function.decorated is None:
        function.decorated = Unknown()  # for a decorator that calls the function
        function.decorated = lifetimes.earlier(m, apply_all) or Unknown()
    return function.decorated


def replaces_arguments(m: Machine, function: FunctionValue, node: ir.Function) -> bool:
    """Whether a decorator was seen to copy or move the arguments on their way in."""

    def ask(earlier: Machine) -> bool:
        outer = earlier.within(Frame(function.definition, Scope(m.state.new_store(), function.scope)))
        return any((seen := _transparency(outer, each)) and seen.converts_arguments for each in node.decorators)

    return bool(node.decorators and lifetimes.earlier(m, ask))


def note_class_decorators(m: Machine, node: ir.Class, made: ClassValue) -> None:
    made.is_record |= any(_callee(m, each) == External("dataclasses.dataclass") for each in node.decorators)
    made.decorators = node.decorators
    made.scope = m.scope


def is_replaced(m: Machine, kind: ClassValue) -> bool:
    """Whether a decorator that we do not understand stands between the class and its callers."""

    def ask(earlier: Machine) -> bool:
        outer = earlier.within(Frame(kind.definition, Scope(m.state.new_store(), kind.scope)))
        return any(_transparency(outer, decorator) != _CLEAR for decorator in kind.decorators)

    if kind.decorators:
        kind.is_replaced, kind.decorators = bool(lifetimes.earlier(m, ask)), ()
    if kind.is_replaced:
        m.log.gaps.add(f"a decorator of `{kind.name}` is not understood")
    return kind.is_replaced


def _callee(m: Machine, decorator: ir.Node) -> Value:
    return m.evaluate(decorator.callee if isinstance(decorator, ir.Call) else decorator)


def _transparency(m: Machine, decorator: ir.Node) -> Transparency | None:
    """None if we cannot tell."""
    if _last_name(decorator) in _ROLES:
        return _CLEAR
    callee = _callee(m, decorator)
    if isinstance(callee, External):
        return _CLEAR if callee.name.startswith(_HARMLESS) else None
    if isinstance(callee, FunctionValue) and not callee.scope and not callee.owner:
        return m.program.summaries.of_decorator(callee.definition, isinstance(decorator, ir.Call), m.program.basis)
    return probe(m, m.evaluate(decorator), m.site(decorator))


def probe(m: Machine, decorator: Value, site: Site) -> Transparency | None:
    """Decorates a stand-in that notes what it is given, and calls what comes of that."""
    received, returned = m.state.new_list(()), Unknown()
    stand_in = Bound(External("tensortrail.probe"), (received, returned))
    wrapper = calls.call(m, decorator, Arguments([stand_in]), site)
    wrappers = [option for option in _options(wrapper) if not isinstance(option, Unknown)]
    if all(option is stand_in for option in wrappers):
        return _CLEAR if wrappers else None
    given: list[Value] = [located(Device(Where.ARGUMENT, position)) for position in range(3)]
    result = calls.call(m, wrapper, Arguments(given), site)
    seen = held(received)
    if not seen:
        return None
    return Transparency(
        all(any(value is own for own in given) for value in seen),
        all(value is returned for value in _options(result)),
        Tensor in map(type, seen),
    )


def _options(value: Value) -> list[Value]:
    return [option for _, option in options_of(value)]


@builtin("tensortrail.probe")
def _stand_in(m: Machine, arguments: Arguments, site: Site) -> Value:
    received, returned, *given = arguments.positional
    if isinstance(received, ListValue):
        received.store[ITEMS] = (*held(received), *given)
    return returned


@builtin("functools.wraps")
def _wraps(m: Machine, arguments: Arguments, site: Site) -> Value:
    return External("functools.update_wrapper")


@builtin("functools.update_wrapper")
def _update_wrapper(m: Machine, arguments: Arguments, site: Site) -> Value:
    return arguments.get(0, "wrapper")
