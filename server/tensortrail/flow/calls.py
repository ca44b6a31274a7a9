"""Calls: finds what is being called, and hands it on."""

import re
from collections.abc import Callable

from tensortrail.flow import (
    attributes,
    builtins,
    classes,
    containers,
    functions,
    iteration,
    lifetimes,
    sharing,
    torch_modules,
)
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.library import dispatch, readers
from tensortrail.library.devices import note_host_use
from tensortrail.library.sharing import CALLED_OBJECT
from tensortrail.library.table import Op, apply, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import any_of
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
)
from tensortrail.values.places import MOVABLE, NOWHERE, Device, Where
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import MAYBE_FOREIGN, Tensor
from tensortrail.values.unknown import Unknown, Value

Action = Callable[[], Value]
EXPECTS_FAILURE = re.compile(r"raises|assertRaises\w*|suppress")
# On a value not known to be a tensor, these are more likely a set's, a string's, a logger's or a generator's.
_COMMON_METHODS = frozenset(
    "add sub copy log sort select take new fill normal uniform random type data index where item pad".split()
)
_MODEL_NAME = re.compile(r"(?:\w*_)?(?:model|net|network)|net[A-Z]")
NO_RETURN = Unknown()
_EXITS = frozenset(("builtins.exit", "builtins.quit", "sys.exit", "os._exit"))
_LOOK_ONLY = ("builtins.", "torch.save", "torch.optim.", "torch.nn.utils.clip", "torch.onnx.", "logging.", "wandb.")


@evaluates(ir.Call)
def _call(m: Machine, node: ir.Call) -> Value:
    return invoke(m, node, *operands(m, node), is_result_unused=False)


def operands(m: Machine, node: ir.Call) -> tuple[Value, Arguments]:
    """The callee, or the receiver of a method, and the arguments."""
    target = node.callee
    return m.evaluate(target.owner if isinstance(target, ir.Attribute) else target), _arguments(m, node)


def invoke(m: Machine, node: ir.Call, first: Value, arguments: Arguments, is_result_unused: bool) -> Value:
    target, site = node.callee, m.site(node)
    m.is_result_unused = is_result_unused
    if not isinstance(target, ir.Attribute):
        return _by_name(m, call(m, first, arguments, site), arguments, first, _name_of(first))
    result = _by_name(m, call_method(m, first, target.name, arguments, site), arguments, first, target.name)
    if (
        target.name == "get"
        and isinstance(result, Unknown)
        and isinstance(default := arguments.get(1, "default"), (FunctionValue, ClassValue))
    ):
        return any_of([default, result])  # a registry that we cannot read, with a fallback that we can
    return result


def _name_of(callee: Value) -> str:
    if isinstance(callee, Bound):
        return _name_of(callee.callee)
    return callee.definition.name if isinstance(callee, FunctionValue) else getattr(callee, "name", "")


def _by_name(m: Machine, result: Value, arguments: Arguments, callee: Value, name: str) -> Value:
    """An unknown result may be what any function of that name returns."""
    if isinstance(result, Unknown) and not result.via:
        result.via = (*getattr(callee, "via", ())[-1:], name)
        result.via += (CALLED_OBJECT,) if isinstance(callee, (Unknown, Instance)) else ()
        m.context.memory.note_taker(tuple(arguments.values()), result.via)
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
            sharing.lose(m, tuple(added))
            receiver.part(ITEMS)
            assert receiver.parts is not None
            receiver.parts[ITEMS] = tuple(added)
            return None
    if name.endswith("_") and not name.startswith("_"):
        m.context.memory.write(receiver)
        if isinstance(receiver, Tensor):
            sharing.lose(m, tuple(arguments.values()))
            return receiver
    if dispatch.is_array(receiver) and name in readers.ARRAY_READERS and "out" not in arguments.keywords:
        return Unknown()
    sharing.lose(m, receiver)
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
        return functions.call_function(m, callee, arguments, site)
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
    is_in_module = isinstance(receiver, Instance) and receiver.is_module
    is_named_a_model = isinstance(callee, Unknown) and _MODEL_NAME.fullmatch(callee.name) is not None
    return unknown_call(m, arguments, site, is_layer=is_in_module or is_named_a_model)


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
    if name in _EXITS:
        return NO_RETURN
    only_reads = readers.only_reads(name, len(arguments.positional), frozenset(arguments.keywords))
    if builtin := builtins.BUILTINS.get(name):
        result = builtin(m, arguments, site)
        if m.context.memory.copies and not only_reads:
            m.context.memory.lose_unless_kept(tuple(arguments.values()), result)
        return result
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
        if not only_reads:
            sharing.lose(m, tuple(arguments.values()))
        return Unknown()
    result = unknown_call(m, arguments, site, only_reads=only_reads)
    result.unclear_layout |= name.startswith(("torch.", "numpy.", "einops."))
    return result


def _as_hint(device: Device | None) -> Device | None:
    """Only a warning may rest on a guess, so a named card becomes a device that may be one."""
    if device and device.where is Where.CARD:
        return Device(Where.CHOSEN, device.key, device.trail)
    return device if device and device.where in MOVABLE else None


def unknown_call(
    m: Machine, arguments: Arguments, site: Site, is_layer: bool = False, only_reads: bool = False
) -> Unknown:
    """A layer that we cannot see is taken to leave its input's device as it is."""
    result, is_from_tensors = Unknown(), False
    if not only_reads:
        m.context.memory.lose(tuple(arguments.values()))
        m.context.memory.write_anywhere()
    for given in arguments.values():
        for value in lifetimes.contents(m, given):
            if isinstance(value, Tensor):
                result.unclear_layout |= not value.is_plain
                is_from_tensors = True
                note_host_use(m.context, value.device)
                if m.is_result_unused and not only_reads:
                    m.context.memory.write(value)  # a kernel, called for its effect
            elif isinstance(value, Unknown):
                result.unclear_layout |= value.unclear_layout
            if isinstance(value, (Tensor, Unknown)) and is_layer and not result.device:
                result.device = _as_hint(value.device)
            lifetimes.escape(m, value)
        if isinstance(given, ListValue) and given.store[ITEMS] == ():
            m.state.write(given.store, ITEMS, iteration.elements(m, Unknown(), site))
    return result.on(result.device or NOWHERE) if is_from_tensors else result
