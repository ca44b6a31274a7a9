"""Calls: finds what is being called, and hands it on."""

from dataclasses import replace

from tensortrail import guesses
from tensortrail.flow import attributes, classes, containers, exposure, functions, iteration, sharing
from tensortrail.flow.gifts import Gift, gifts_in
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.flow.plugs import BUILTINS, family_of, has_unseen_base, model_named
from tensortrail.library import dispatch, placement, readers
from tensortrail.library.context import DEFAULT_DEVICE
from tensortrail.library.log import Need
from tensortrail.library.sharing import CALLED_OBJECT
from tensortrail.library.table import Op, apply, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import any_of
from tensortrail.values.memory import held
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
    Many,
    Method,
    Super,
)
from tensortrail.values.places import Device
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import MAYBE_FOREIGN, Tensor
from tensortrail.values.unknown import Origin, PutOff, Sign, Unknown, has_unclear_layout
from tensortrail.values.value import ABSENT, Value

NO_RETURN = Unknown()
# On a value not known to be a tensor, these are more likely a set's, a string's, a logger's or a generator's.
_COMMON_METHODS = frozenset(
    "add sub copy log sort select take new fill normal uniform random type data index where item pad".split()
)
_MODULE_METHODS = frozenset(("eval", "train", "parameters", "named_parameters", "state_dict", "load_state_dict"))
_EXITS = frozenset(("builtins.exit", "builtins.quit", "sys.exit", "os._exit"))
# These may keep what they are given, but neither move it nor change its structure.
_LEAVE_OBJECTS_ALONE = ("builtins.", "torch.optim.", "torch.nn.utils.clip", "torch.onnx.", "numpy.", "inspect.")


@evaluates(ir.Call)
def _call(m: Machine, node: ir.Call) -> Value:
    return invoke(m, node, *operands(m, node))


def operands(m: Machine, node: ir.Call) -> tuple[Value, Arguments]:
    """The callee, or the receiver of a method, and the arguments."""
    target = node.callee
    first = m.evaluate(target.owner if type(target) is ir.Attribute else target)
    arguments = Arguments(iteration.evaluate_items(m, node.arguments))
    for name, value_node in node.keywords:
        value = m.evaluate(value_node)
        if name is not None:
            arguments.keywords[name] = value
        elif isinstance(value, DictValue):
            arguments.keywords |= {k: m.state.narrow(item) for k, item in value.store.items() if isinstance(k, str)}
            if OTHERS in value.store:
                arguments.is_open, arguments.spread = True, value.store[OTHERS]
        else:
            arguments.is_open, arguments.spread = True, value.like() if isinstance(value, Unknown) else value
    return first, arguments


def invoke(m: Machine, node: ir.Call, first: Value, arguments: Arguments) -> Value:
    target = node.callee
    if type(target) is not ir.Attribute:
        return call(m, first, arguments, m.site(node))
    result = call_method(m, first, target.name, arguments, m.site(node))
    if target.name == "get" and isinstance(result, Unknown):
        default = arguments.get(1, "default")
        # A registry that we cannot read, with a fallback that we can.
        return any_of([default, result]) if isinstance(default, (FunctionValue, ClassValue)) else result
    return result


def call_method(m: Machine, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    if isinstance(receiver, (Tensor, Unknown, Product)):
        return _tensor_method(m, receiver, name, arguments, site)
    if isinstance(receiver, Choice):
        return m.each(receiver, lambda option: call_method(m, option, name, arguments, site))
    callee = attributes.attribute(m, receiver, name, site)
    if isinstance(callee, Unknown) and (owner := _heir_of_unseen(receiver, name)):
        exposure.lose_track(m, owner, of_flags=True)
    return call(m, callee, arguments, site)


def _heir_of_unseen(receiver: Value, name: str) -> Instance | None:
    """The object, if this may be a method that it has from a base we cannot read."""
    owner = receiver.receiver if isinstance(receiver, Super) else receiver
    if isinstance(owner, Instance) and isinstance(owner.kind, ClassValue) and has_unseen_base(owner.kind):
        return owner if isinstance(receiver, Super) or name not in owner.attributes else None
    return None


def _tensor_method(
    m: Machine, receiver: Tensor | Unknown | Product, name: str, arguments: Arguments, site: Site
) -> Value:
    found = dispatch.method_named(name, dispatch.is_array(receiver))
    if not found or not _may_be_tensor_method(receiver, name, found[0], arguments):
        return _unknown_method(m, receiver, name, arguments, site)
    result = apply(m.context, site, found[0], arguments.after(receiver), "method", found[1])
    if name in ("to", "cuda", "cpu") and isinstance(receiver, Unknown) and not receiver.is_tensor:
        # A batch or a module moves in place.
        m.log.needs.add(Need.OBJECTS)
        exposure.displace(m, receiver.origin.within or receiver)
    return result


def _may_be_tensor_method(receiver: Value, name: str, row: Op, arguments: Arguments) -> bool:
    if isinstance(receiver, Tensor) and not receiver.doubts & MAYBE_FOREIGN and name not in ("copy", "data"):
        return True
    if name == "type" and arguments.positional:
        return True
    if name in _COMMON_METHODS and not (is_tensor(receiver) and name != "copy"):
        return False
    first = arguments.get(0, "")
    if name == "split":
        return first is not None and not isinstance(first, str)
    # `block.norm(x)` applies a layer.
    return not isinstance(first, Tensor) or len(row.marked) > 1 or name in ("to", "max", "min", "copy_")


def _unknown_method(
    m: Machine, receiver: Tensor | Unknown | Product, name: str, arguments: Arguments, site: Site
) -> Value:
    if name == "enter_context" and any(isinstance(value, Device) for value in held(arguments.values())):
        m.state.write(m.state.signs, DEFAULT_DEVICE, True)
    if isinstance(receiver, Unknown):
        if name in _MODULE_METHODS:
            m.state.note(receiver, Sign.MODULE)
        if receiver.device and (result := _container_method(m, receiver, name, arguments, site)) is not ABSENT:
            return result
        m.log.needs.add(Need.OBJECTS)
    if name.endswith("_") and not name.startswith("_"):
        m.log.memory.write(receiver)
        if isinstance(receiver, Tensor):
            sharing.lose(m, arguments.values())
            if name in ("set_", "as_strided_"):
                m.log.memory.outdate(receiver)
            return receiver
    if dispatch.is_array(receiver) and name in readers.ARRAY_READERS and "out" not in arguments.keywords:
        return Unknown()
    sharing.lose(m, receiver)
    if isinstance(receiver, Unknown):
        _note_unknown_callee(m, receiver, arguments)
    is_unclear = not receiver.is_plain if isinstance(receiver, Tensor) else has_unclear_layout(receiver)
    return call_unknown(m, (name, CALLED_OBJECT), arguments, is_unclear=is_unclear)


def _container_method(m: Machine, receiver: Unknown, name: str, arguments: Arguments, site: Site) -> Value:
    """For a batch, whose parts are where it is. ABSENT for a method that no list or dict has."""
    if name in ("get", "pop", "copy", "values"):
        return receiver.like()
    if name == "items":
        return (Many((Unknown(), receiver.like())),)
    if name == "update":
        exposure.displace(m, receiver)
    if name not in ("append", "extend") or not arguments.positional:
        return ABSENT
    first = arguments.positional[0]
    added = (first,) if name == "append" else iteration.elements(m, first, site)
    sharing.lose(m, added)
    m.log.needs.add(Need.OBJECTS)
    m.state.write(receiver.evidence, ITEMS, added)
    return None


def call_unknown(
    m: Machine, names: tuple[str, ...], arguments: Arguments, is_layer: bool = False, is_unclear: bool = False
) -> Unknown:
    """The result may be what any function of one of these names returns."""
    given = arguments.values()
    if names and guesses.expects_failure(names[0]):
        for value in given:
            if isinstance(value, FunctionValue):
                value.was_called = True
        return Unknown()
    if any(isinstance(value, Tensor) and not value.supply for value in given):
        m.log.needs.add(Need.CODE)
    origin = exposure.unknown_call(m, arguments, is_layer).origin
    m.log.memory.note_taker(given, names)
    return Unknown(Origin(origin.device, origin.unclear_layout or is_unclear, None, names))


def call(m: Machine, callee: Value, arguments: Arguments, site: Site) -> Value:
    if isinstance(callee, External):
        return _call_external(m, callee.name, arguments, site)
    if isinstance(callee, Bound):
        keywords = {**callee.keywords, **arguments.keywords} if callee.keywords else arguments.keywords
        return call(m, callee.callee, replace_keywords(arguments.after(*callee.arguments), keywords), site)
    if isinstance(callee, FunctionValue):
        return functions.call_function(m, callee, arguments, site)
    if isinstance(callee, Method):
        return _call_modelled_method(m, callee, arguments, site)
    if isinstance(callee, Instance):
        member = attributes.attribute(m, callee, "__call__", site)
        return call(m, member if isinstance(member, (Bound, Method)) else None, arguments, site)
    if isinstance(callee, ClassValue):
        return classes.instantiate(m, callee, arguments, site)
    if isinstance(callee, Choice):
        return m.each(callee, lambda option: call(m, option, arguments, site))
    if not isinstance(callee, Unknown):
        return call_unknown(m, (CALLED_OBJECT,), arguments, _seems_a_layer(m, callee))
    _note_unknown_callee(m, callee, arguments)
    if callee.origin.put_off:
        return _call_put_off(m, callee, arguments)
    return call_unknown(m, (callee.name, *callee.origin.via[-1:], CALLED_OBJECT), arguments, _seems_a_layer(m, callee))


def _note_unknown_callee(m: Machine, callee: Unknown, arguments: Arguments) -> None:
    m.log.needs.add(Need.CALLEES)
    if callee.origin.put_off < PutOff.LAYER or m.is_building:
        return
    is_registered = callee.origin.put_off is PutOff.LAYER or callee in m.program.registered
    modules = (call.receiver for call in m.active if isinstance(call.receiver, Instance) and call.receiver.is_module)
    if not is_registered or any(placement.is_somewhere_particular(m.context, module) for module in modules):
        # Where it is may matter, to a tensor.
        m.log.sketch.question_at_an_operation()
        if Gift.TENSOR in gifts_in(arguments.values()):
            m.log.sketch.question()


def _call_put_off(m: Machine, callee: Unknown, arguments: Arguments) -> Value:
    """A class, or a layer that does nothing telling to its input."""
    if m.is_building or not any(getattr(value, "device", None) for value in held(arguments.values())):
        return Unknown(Origin(via=callee.origin.via, put_off=max(callee.origin.put_off, PutOff.OBJECT)))
    if Gift.PLACE in gifts_in(arguments.values()):
        m.log.sketch.question()
    return call_unknown(m, (CALLED_OBJECT,), arguments, is_layer=True, is_unclear=True)


def replace_keywords(arguments: Arguments, keywords: dict[str, Value]) -> Arguments:
    return arguments if keywords is arguments.keywords else replace(arguments, keywords=keywords)


def _seems_a_layer(m: Machine, callee: Value) -> bool:
    receiver = m.frame.receiver
    if isinstance(receiver, Instance) and receiver.is_module:
        return True
    return isinstance(callee, Unknown) and (Sign.MODULE in callee.evidence or guesses.is_model(callee.name))


def _call_modelled_method(m: Machine, method: Method, arguments: Arguments, site: Site) -> Value:
    receiver = method.receiver
    if method.owner and (model := model_named(method.owner.name)):
        return model.call_method(m, receiver, method.owner.name, method.name, arguments, site)
    if isinstance(receiver, Tensor):
        return call_method(m, receiver, method.name, arguments, site)
    return containers.call_method(m, receiver, method.name, arguments, site)


def _call_external(m: Machine, name: str, arguments: Arguments, site: Site) -> Value:
    if handler := BUILTINS.get(name) or family_of(name):
        result = handler(m, arguments, site)
        if m.log.memory.copies and not readers.only_reads(name, arguments):
            m.log.memory.lose_unless_kept(arguments.values(), result)
        return result
    if model := model_named(name):
        instance = classes.new_instance(m, External(name), site)
        model.call_method(m, instance, name, "__init__", arguments, site)
        return instance
    owner, _, method = name.rpartition(".")
    if (model := model_named(owner)) and model.provides(owner, method):
        return model.call_method(m, arguments.get(0, "self"), owner, method, arguments.rest(), site)
    result = dispatch.call_function(m.context, site, name, arguments)
    return _unmodelled_function(m, name, arguments) if result is ABSENT else result


def _unmodelled_function(m: Machine, name: str, arguments: Arguments) -> Value:
    if name in _EXITS:
        return NO_RETURN
    is_unclear = name.startswith(("torch.", "numpy.", "einops."))
    only_reads = readers.only_reads(name, arguments)
    if not only_reads and not name.startswith(_LEAVE_OBJECTS_ALONE):
        return call_unknown(m, (name.rpartition(".")[2],), arguments, is_unclear=is_unclear)
    if not only_reads:
        sharing.lose(m, arguments.values())
        m.log.memory.write_anywhere()
    if name.startswith("builtins."):
        return Unknown(Origin(unclear_layout=any(isinstance(value, Tensor) for value in held(arguments.values()))))
    origin = exposure.unknown_result(m, arguments).origin
    return Unknown(Origin(origin.device, origin.unclear_layout or is_unclear))
