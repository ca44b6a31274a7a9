"""The statements and expressions that need no module of their own."""

from functools import partial

from tensortrail import guesses
from tensortrail.flow import assignment, calls, conditions, containers, functions, iteration
from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.syntax import ir
from tensortrail.syntax.walking import blocks, statements_in
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, Choice, ClassValue, External, Instance, ListValue
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.unknown import Sign, Unknown
from tensortrail.values.value import Value

_OUR_FAILURES = frozenset(("RuntimeError", "TypeError"))
_UNKNOWN = "an exception that we cannot name"
_JUMPS = ("break", "continue")
_CATCH_ALL = frozenset(("Exception", "BaseException"))


@evaluates(ir.Literal)
def _literal(m: Machine, node: ir.Literal) -> Value:
    return node.value


@evaluates(ir.Opaque)
@evaluates(ir.Starred)
def _opaque(m: Machine, node: ir.Node) -> Value:
    return Unknown()


@executes(ir.Return)
def _return(m: Machine, node: ir.Return) -> Exit:
    value = m.evaluate(node.value) if node.value else None
    m.frame.returns.append((m.state.assumed_since(m.frame.path_mark), value))
    return "return"


@executes(ir.Jump)
def _jump(m: Machine, node: ir.Jump) -> Exit:
    return node.kind


@evaluates(ir.Yield)
def _yield(m: Machine, node: ir.Yield) -> Value:
    value = m.evaluate(node.value) if node.value else None
    if isinstance(yielded := m.frame.scope.variables.get(functions.YIELDED), ListValue):
        containers.extend(m, yielded, iteration.elements(m, value, m.site(node)) if node.each else (value,))
    return Unknown()


def _exception_names(m: Machine, node: ir.Node | None) -> set[str]:
    kinds = held(m.evaluate(node)) if node else [External("BaseException")]
    return {kind.name.rpartition(".")[2] if isinstance(kind, (External, ClassValue)) else _UNKNOWN for kind in kinds}


def _expecting(m: Machine, failures: frozenset[str], catches_all: bool = False) -> Machine:
    context = m.context
    if not failures and not catches_all:
        return m
    return m.in_context(
        context._replace(expected=context.expected | failures, is_caught=context.is_caught or catches_all)
    )


@executes(ir.Try)
def _try(m: Machine, node: ir.Try) -> Exit:
    handlers = [(_exception_names(m, kind), body) for kind, body in node.handlers]
    recovering = [(names, body) for names, body in handlers if not _only_raises(body)]
    caught = {name for names, _ in recovering for name in names}
    # A catch-all round a few lines is a fallback for them; round a whole loop it only hides the failure.
    is_fallback = (
        bool(caught & _CATCH_ALL)
        and len(node.body) <= 2
        and not any(isinstance(s, (ir.Loop, ir.Evaluate)) for s in node.body)
    )

    leaves_finally = any(
        isinstance(s, ir.Return) or getattr(s, "kind", "") in _JUMPS for s in statements_in(node.final)
    )
    may_catch = bool(caught & _CATCH_ALL) or _UNKNOWN in caught or leaves_finally

    def attempt() -> Exit:
        failures = _OUR_FAILURES if is_fallback else _OUR_FAILURES & caught
        return _expecting(m, failures, may_catch).run(node.body) or m.run(node.orelse)

    fallbacks = [body for names, body in recovering if not names <= {"ImportError", "ModuleNotFoundError"}]
    if fallbacks:
        works = conditions.coin()
        ending = m.fork([(works.if_true, attempt), *((works.if_false, partial(m.run, body)) for body in fallbacks)])
    else:
        ending = attempt()
    return m.run(node.final) or ending


def _only_raises(body: list[ir.Node]) -> bool:
    is_straight = not any(blocks(node) or isinstance(node, ir.Return) for node in body)
    return is_straight and any(isinstance(node, ir.Jump) and node.kind == "raise" for node in body)


@executes(ir.With)
def _with(m: Machine, node: ir.With) -> Exit:
    inner, expects, may_catch, entered = m, False, False, []
    for source, target in node.items:
        manager = inner.evaluate(source)
        expects |= isinstance(source, ir.Call) and guesses.expects_failure(getattr(source.callee, "name", ""))
        may_catch |= _may_swallow(m, source, manager)
        inner = _with_default_device(inner, manager)
        value: Value = Unknown()
        if isinstance(manager, Instance):
            value = calls.call_method(m, manager, "__enter__", Arguments([]), m.site(source))
            entered.append(manager)
        if target:
            assignment.assign(m, target, value)
    ending = _expecting(inner, _OUR_FAILURES if expects else frozenset(), may_catch).run(node.body)
    for manager in reversed(entered):
        calls.call_method(m, manager, "__exit__", Arguments([], is_open=True), m.site(node))
    return None if expects else ending


def _may_swallow(m: Machine, source: ir.Node, manager: Value) -> bool:
    """Whether a context manager could keep an exception from going on. Those of torch and Python's own do not."""
    maker = source.callee if isinstance(source, ir.Call) else None
    while isinstance(maker, ir.Attribute):
        maker = maker.owner
    library = m.evaluate(maker) if isinstance(maker, ir.Name) else None
    is_known = isinstance(library, External) and library.name.partition(".")[0] in ("torch", "builtins")
    return not is_known and not isinstance(manager, Device)


def _with_default_device(m: Machine, manager: Value) -> Machine:
    is_device = isinstance(manager, Unknown) and (Sign.DEVICE in manager.evidence or guesses.is_device(manager.name))
    if not is_device and not isinstance(manager, (Device, Choice)):
        return m
    device = manager if isinstance(manager, Device) else NOWHERE
    return m.in_context(m.context._replace(block_device=None if device.where is Where.HOST else device))
