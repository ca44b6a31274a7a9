"""Calls: to the user's functions, which are followed, and to everything else."""

import re
from collections.abc import Callable

from tensortrail.flow import (
    attributes,
    builtins,
    classes,
    containers,
    iteration,
    lifetimes,
    parameters,
    relevance,
    torch_modules,
)
from tensortrail.flow.machine import Frame, Machine, evaluates
from tensortrail.library import dispatch
from tensortrail.library.devices import note_host_use
from tensortrail.library.table import Op, apply, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import any_of, join
from tensortrail.values.objects import (
    ITEMS,
    OTHERS,
    Arguments,
    Bound,
    Choice,
    ClassValue,
    DictValue,
    External,
    FunctionValue,
    Instance,
    ListValue,
    Method,
    Scope,
)
from tensortrail.values.places import MOVABLE, NOWHERE
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import MAYBE_FOREIGN, Tensor
from tensortrail.values.trails import Caller
from tensortrail.values.unknown import Unknown, Value, unclear

Action = Callable[[], Value]
YIELDED = "<yielded>"
EXPECTS_FAILURE = re.compile(r"raises|assertRaises\w*|suppress")
_SHAREABLE = (ClassValue, External, Bound, FunctionValue, Unknown, str, int, float, type(None))
_PREPARES = re.compile(r"\.contiguous\(|\.(?:cuda|cpu|to)\(.*\bfor\b|\b(?:kw)?args?\b[\w\[\]]*\.(?:cuda|cpu|to)\(")
_DEEPEST_CALL = 14
# On a value not known to be a tensor, these are more likely a set's, a string's, a logger's or a generator's.
_COMMON_METHODS = frozenset(
    "add sub copy log sort select take new fill normal uniform random type data index where item pad".split()
)
_LOOK_ONLY = ("builtins.", "torch.save", "torch.optim.", "torch.nn.utils.clip", "torch.onnx.", "logging.", "wandb.")


@evaluates(ir.Call)
def _call(m: Machine, node: ir.Call) -> Value:
    return evaluate_call(m, node, False)


def evaluate_call(m: Machine, node: ir.Call, is_result_unused: bool) -> Value:
    target = node.callee
    first = m.evaluate(target.owner if isinstance(target, ir.Attribute) else target)
    arguments, site = _arguments(m, node), m.site(node)
    m.is_result_unused = is_result_unused
    if not isinstance(target, ir.Attribute):
        return call(m, first, arguments, site)
    result = call_method(m, first, target.name, arguments, site)
    if (
        target.name == "get"
        and isinstance(result, Unknown)
        and isinstance(default := arguments.get(1, "default"), (FunctionValue, ClassValue))
    ):
        return any_of([default, result])  # a registry that we cannot read, with a fallback that we can
    return result


def _arguments(m: Machine, node: ir.Call) -> Arguments:
    arguments = Arguments(iteration.evaluate_items(m, node.arguments))
    for name, value_node in node.keywords:
        value = m.evaluate(value_node)
        if name is not None:
            arguments.keywords[name] = value
        elif isinstance(value, DictValue):
            arguments.keywords |= {
                key: m.state.narrow(item) for key, item in value.store.items() if isinstance(key, str)
            }
            arguments.is_open |= OTHERS in value.store
        else:
            arguments.is_open = True
    return arguments


def call_method(m: Machine, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    if isinstance(receiver, (Tensor, Unknown, Product)):
        found = dispatch.method_named(name, dispatch.is_array(receiver))
        if found and _may_be_tensor_method(receiver, name, found[0], arguments):
            result = apply(m.context, site, found[0], arguments.after(receiver), "method", found[1])
            if name in ("to", "cuda") and not getattr(receiver, "is_tensor", False):
                lifetimes.escape(m, receiver)  # a batch object moves in place
            return result
        return _unknown_method(m, receiver, name, arguments, site)
    if isinstance(receiver, Choice):
        return m.each(receiver, lambda option: call_method(m, option, name, arguments, site))
    if EXPECTS_FAILURE.fullmatch(name):
        return _expecting_failure(arguments)
    return call(m, attributes.attribute(m, receiver, name, site), arguments, site)


def _may_be_tensor_method(receiver: Value, name: str, row: Op, arguments: Arguments) -> bool:
    if isinstance(receiver, Tensor) and not receiver.doubts & MAYBE_FOREIGN and name not in ("copy", "data"):
        return True
    if name in _COMMON_METHODS and not (is_tensor(receiver) and name != "copy"):
        return False
    first = arguments.get(0, "")
    if name == "split":
        return first is not None and not isinstance(first, str)
    # `block.norm(x)` applies a layer.
    return not isinstance(first, Tensor) or len(row.marked) > 1 or name in ("to", "max", "min", "copy_")


def _unknown_method(m: Machine, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    if EXPECTS_FAILURE.fullmatch(name):
        return _expecting_failure(arguments)
    if isinstance(receiver, Unknown) and receiver.device:
        if name in ("get", "pop", "copy", "values"):
            return receiver.like()
        if name == "update":
            lifetimes.escape(m, receiver)
        if name == "items":
            return iteration.pairs_of(receiver)
        if name in ("append", "extend") and arguments.positional:
            added = (
                arguments.positional[:1] if name == "append" else iteration.elements(m, arguments.positional[0], site)
            )
            receiver.part(ITEMS)
            assert receiver.parts is not None
            receiver.parts[ITEMS] = tuple(added)
            return None
    if isinstance(receiver, Tensor) and name.endswith("_"):
        m.context.write_to(receiver)
        return receiver
    result = unknown_call(m, arguments, site)
    result.unclear_layout |= (
        not receiver.is_plain if isinstance(receiver, Tensor) else getattr(receiver, "unclear_layout", False)
    )
    return result


def _expecting_failure(arguments: Arguments) -> Value:
    for value in arguments.values():
        if isinstance(value, FunctionValue):
            value.was_called = True
    return Unknown()


def call(m: Machine, callee: Value, arguments: Arguments, site: Site) -> Value:
    if isinstance(callee, External):
        return _call_external(m, callee, arguments, site)
    if isinstance(callee, Bound):
        keywords = {**callee.keywords, **arguments.keywords} if callee.keywords else arguments.keywords
        return call(
            m, callee.callee, Arguments([*callee.arguments, *arguments.positional], keywords, arguments.is_open), site
        )
    if isinstance(callee, FunctionValue):
        return _call_function(m, callee, arguments, site)
    if isinstance(callee, Method):
        return _call_modelled_method(m, callee, arguments, site)
    if isinstance(callee, Instance):
        member = attributes.attribute(m, callee, "__call__", site)
        if isinstance(member, Unknown) and callee.is_module:
            member = attributes.attribute(m, callee, "forward", site)
        return call(m, member if isinstance(member, (Bound, Method)) else None, arguments, site)
    if isinstance(callee, ClassValue):
        return classes.instantiate(m, callee, arguments, site)
    if isinstance(callee, Choice):
        return m.each(callee, lambda option: call(m, option, arguments, site))
    receiver = m.frame.receiver
    return unknown_call(m, arguments, site, is_layer=isinstance(receiver, Instance) and receiver.is_module)


def _call_modelled_method(m: Machine, method: Method, arguments: Arguments, site: Site) -> Value:
    receiver = method.receiver
    if isinstance(receiver, Instance) and method.name == "save_for_backward":
        m.state.write(receiver.attributes, "saved_tensors", tuple(arguments.positional))
        return None
    if method.owner:
        return torch_modules.call_method(m, receiver, method.owner.name, method.name, arguments, site)
    if isinstance(receiver, Tensor):
        return call_method(m, receiver, method.name, arguments, site)
    return containers.call_method(m, receiver, method.name, arguments, site)


def _call_external(m: Machine, callee: External, arguments: Arguments, site: Site) -> Value:
    name = callee.name
    if builtin := builtins.BUILTINS.get(name):
        return builtin(m, arguments, site)
    if torch_modules.is_module_class(name):
        module = classes.new_instance(m, callee, site)
        torch_modules.call_method(m, module, name, "__init__", arguments, site)
        return module
    owner, _, method = name.rpartition(".")
    if method in ("__init__", "forward") and torch_modules.is_module_class(owner):
        return torch_modules.call_method(m, arguments.get(0, "self"), owner, method, arguments.rest(), site)
    result = dispatch.call_function(m.context, site, name, arguments)
    if result is not dispatch.NOT_MODELLED:
        return result
    if EXPECTS_FAILURE.fullmatch(method):
        return _expecting_failure(arguments)
    if name.startswith(_LOOK_ONLY):
        return Unknown()
    result = unknown_call(m, arguments, site)
    result.unclear_layout |= name.startswith(("torch.", "numpy.", "einops."))
    return result


def unknown_call(m: Machine, arguments: Arguments, site: Site, is_layer: bool = False) -> Unknown:
    """A layer that we cannot see is taken to leave its input's device as it is."""
    result, is_from_tensors = Unknown(), False
    for given in arguments.values():
        for value in lifetimes.contents(m, given):
            if isinstance(value, Tensor):
                result.unclear_layout |= not value.is_plain
                is_from_tensors = True
                note_host_use(m.context, value.device)
                if m.is_result_unused:
                    m.context.write_to(value)  # a kernel, called for its effect
            elif isinstance(value, Unknown):
                result.unclear_layout |= value.unclear_layout
            if isinstance(value, (Tensor, Unknown)) and is_layer and not result.device:
                result.device = value.device if value.device and value.device.where in MOVABLE else None
            lifetimes.escape(m, value)
        if isinstance(given, ListValue) and given.store[ITEMS] == ():
            m.state.write(given.store, ITEMS, iteration.elements(m, Unknown(), site))
    return result.on(result.device or NOWHERE) if is_from_tensors else result


def function_node(m: Machine, function: FunctionValue) -> ir.Function | None:
    if function.node is None:
        body = m.body_of(function.definition)
        if body and isinstance(body[0], ir.Assign) and isinstance(body[0].value, ir.Function):
            function.node = body[0].value
    return function.node


def _call_function(m: Machine, function: FunctionValue, arguments: Arguments, site: Site) -> Value:
    worth = relevance.worth(m, function, arguments)
    if worth is relevance.Worth.NOTHING:
        return unknown_call(m, arguments.rest() if function.owner else arguments, site, is_layer=True)
    m.is_result_unused = False
    receiver = arguments.get(0, "") if function.owner else None
    is_affordable = m.fuel > m.floor and len(m.active) < _DEEPEST_CALL
    node = function_node(m, function) if is_affordable else None
    if node and node.is_generator and node.decorators:  # a context manager, which we would run out of order
        lifetimes.lose_track(m, receiver)
        node = None
    if node is None or any(active is node and other is receiver for active, other in m.active):
        cut_short = unknown_call(m, arguments.rest() if function.owner else arguments, site)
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
    arguments = hidden(arguments) if prepares_arguments(m, function, node) else arguments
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


def hidden(arguments: Arguments) -> Arguments:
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


def run_function(m: Machine, function: FunctionValue, node: ir.Function, bind: Action, receiver: Value) -> Value:
    state = m.state
    function.was_called = True
    if m.is_building and isinstance(receiver, Instance):
        receiver.helpers.add(function.definition)
    frame = Frame(function.definition, Scope(state.new_store(), function.scope), function, receiver, len(state.path))
    outer, m.frame = m.frame, frame
    m.active.append((node, receiver))
    bind()
    if node.is_generator:
        frame.scope.variables[YIELDED] = state.new_list(())
    if m.run(node.body) is None:
        frame.returns.append((state.assumed_since(frame.path_mark), None))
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
