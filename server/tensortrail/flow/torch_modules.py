"""`nn.Module`, its containers, and the other classes of torch that call back into the user's code."""

import re

from tensortrail.flow import attributes, calls, classes, containers, functions, iteration, lifetimes
from tensortrail.flow.machine import Machine
from tensortrail.library import dispatch, layers, placement
from tensortrail.library.context import unknown_tensor
from tensortrail.library.devices import without_fallback
from tensortrail.library.moving import CASTS, destination
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import (
    OTHERS,
    Arguments,
    Choice,
    ClassValue,
    DictValue,
    External,
    Instance,
    ListValue,
    Many,
)
from tensortrail.values.places import NOWHERE
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import ASSUMED_LAYOUT, Tensor
from tensortrail.values.trails import steps
from tensortrail.values.unknown import Unknown, Value, unclear

CHILDREN = ("children",)
_HOOKED = ("hooked",)
_MOVES = frozenset(("to", "cuda", "cpu", "xpu", "npu", "to_empty", "type"))
_RETURN_SELF = frozenset(("eval", "train", "apply", "requires_grad_", "share_memory", *CASTS))
_MODULE_METHODS = _MOVES | _RETURN_SELF | {
    "__init__", "__call__", "forward", "register_buffer", "register_parameter", "add_module", "register_module",
    "parameters", "named_parameters", "buffers", "children", "modules", "named_modules", "named_children",
    "state_dict", "load_state_dict", "zero_grad", "register_forward_pre_hook",
}  # fmt: skip
_REACH_INSIDE = frozenset(
    ("apply", "parameters", "named_parameters", "children", "named_children", "modules", "named_modules")
)
_MOVES_BY_HAND = re.compile(r"\.data\s*=[^=]|(?:lambda|\bin\b.*(?:children|modules)\(\)\s*:\s*).*\.(?:to|cuda)\(")
_SEQUENCES = frozenset(("Sequential", "ModuleList", "ParameterList"))
_MAPPINGS = frozenset(("ModuleDict", "ParameterDict"))
_WRAPPERS = frozenset(("DataParallel", "DistributedDataParallel"))
_CONTAINER_METHODS = frozenset(("append", "extend", "insert", "items", "values", "keys", "update"))


def _short(name: str) -> str:
    return name.rpartition(".")[2]


def is_module_class(name: str) -> bool:
    if name.startswith("torch.nn."):
        return name[9:].rpartition(".")[2].lstrip("_")[:1].isupper() and not name.endswith(
            ("Parameter", "Buffer", "PackedSequence")
        )
    return name.endswith(("LightningModule", "ScriptModule")) or layers.layer_named(name) is not None


def provides(base: str, name: str) -> bool:
    if is_module_class(base):
        return name in _MODULE_METHODS or (name in _CONTAINER_METHODS and _short(base) in _SEQUENCES | _MAPPINGS)
    if base.startswith("torch.autograd.") and base.endswith("Function"):
        return name == "apply"
    return name == "__init__" and base.startswith("torch.optim.")


def prepare(m: Machine, instance: Instance) -> None:
    kind = instance.kind
    bases = kind.ancestry if isinstance(kind, ClassValue) else [kind]
    if any(isinstance(base, External) and is_module_class(base.name) for base in bases):
        instance.is_module = True
        placement.place_at_birth(m.context, instance)
    elif any(not isinstance(base, ClassValue) for base in bases) and not getattr(kind, "derives_from", bool)("torch."):
        # A base that we cannot read is most likely a module if there is a `forward`. It may move itself.
        instance.is_module = any(isinstance(base, ClassValue) and "forward" in base.members for base in bases)
        instance.attributes[placement.MOVE] = placement.Move(m.context.now(), NOWHERE)


def layer_of(instance: Instance) -> layers.Layer | None:
    bases = instance.kind.ancestry if isinstance(instance.kind, ClassValue) else [instance.kind]
    return next(filter(None, (layers.layer_named(base.name) for base in bases if isinstance(base, External))), None)


def adopt(m: Machine, parent: Instance, value: Value, is_buffer: bool = False) -> Value:
    """Registers what is assigned to a module, and gives what the module stores."""
    if isinstance(value, Choice):
        return Choice(tuple((guard, adopt(m, parent, option, is_buffer)) for guard, option in value.options))
    if isinstance(value, Instance) and value.is_module:
        placement.register(m.context, parent, value)
    elif isinstance(value, Tensor) and (value.is_parameter or is_buffer):
        return placement.Owned(value, m.context.now())
    elif isinstance(value, Unknown) and is_buffer:
        return placement.Owned(m.context.supposed(value), m.context.now())
    return value


def note_unregistered(m: Machine, module: Instance) -> None:
    """Explains, in the trail of each layer that only a plain list or dict holds, why no move will reach it."""
    for name, holder in list(module.attributes.items()):
        site = (
            module.attributes.get(("assigned at", name)) if isinstance(holder, (ListValue, DictValue, tuple)) else None
        )
        for child in lifetimes.contents(m, holder) if isinstance(site, Site) else ():
            birth = child.attributes.get(placement.MOVE) if isinstance(child, Instance) else None
            if isinstance(birth, placement.Move) and not birth.time and isinstance(site, Site) and birth.device.trail:
                kind = "dict" if isinstance(holder, DictValue) else "list"
                effect = f"keeps layers in a plain {kind}, which `.to()` does not follow"
                are_all_layers = _holds_only_layers(m, holder)
                birth.device = birth.device.via(m.context.step(None, site, effect, f"plain {kind}" * are_all_layers))


def _holds_only_layers(m: Machine, holder: Value) -> bool:
    if isinstance(holder, DictValue):
        items = [value if isinstance(key, str) else None for key, value in holder.store.items()]
    else:
        items = [item.element if isinstance(item, Many) else item for item in m.state.items(holder) or ()]
    options = [
        option for item in items for option in (lifetimes.contents(m, item) if isinstance(item, Choice) else [item])
    ]
    return all(isinstance(option, Instance) and option.is_module for option in options)


def call_method(m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
    if isinstance(receiver, ClassValue):
        if name == "apply" and not is_module_class(base):
            return apply_function(m, receiver, arguments, site, function_context(m))
        receiver, arguments = arguments.get(0, "self"), arguments.rest()
    if not isinstance(receiver, Instance):
        return calls.unknown_call(m, arguments, site)
    if name not in ("__call__", "forward"):
        m.context.memory.lose(tuple(arguments.values()))
    if name in ("load_state_dict", "apply", "zero_grad"):
        m.context.memory.write_anywhere()
    if name == "__init__":
        _initialise(m, receiver, base, arguments, site)
        return None
    if name == "__call__":
        arguments = functions.hidden(m, arguments) if _HOOKED in receiver.attributes else arguments
        return calls.call(m, attributes.attribute(m, receiver, "forward", site), arguments, site)
    if name in _MOVES:
        _move(m, receiver, name, arguments.get(0, "device"), arguments, site)
    if arguments.keywords.get("assign") or (name in _REACH_INSIDE and _MOVES_BY_HAND.search(m.frame.definition.code)):
        lifetimes.escape(m, receiver)
    m.context.has_evaluated |= name == "eval"
    if name in _MOVES or name in _RETURN_SELF:
        return receiver
    if receiver.pending:
        receiver.pending()
    if name.endswith("hook"):
        receiver.attributes[_HOOKED] = True
        return Unknown()
    if name == "forward":
        return _forward(m, receiver, base, arguments, site)
    if name.startswith("register_") or name == "add_module":
        key, value = arguments.get(0, "name"), arguments.get(1, "tensor", arguments.keywords.get("module"))
        stored = adopt(m, receiver, value, name in ("register_buffer", "register_parameter"))
        if isinstance(value, Tensor) and value.is_parameter and value.device.trail:
            m.context.excused.add(steps(value.device.trail)[0].site)  # a list may hold it too, and it moves in place
        if isinstance(key, str):
            m.state.write(receiver.attributes, key, stored)
            receiver.attributes["buffer", key] = True
        if name.endswith("module") and isinstance(children := receiver.attributes.get(CHILDREN), ListValue):
            containers.extend(m, children, (value,))
        return None
    if name in _CONTAINER_METHODS:
        for value in arguments.values():
            _adopt_all(m, receiver, value)
        result = containers.call_method(m, receiver.attributes.get(CHILDREN), name, arguments, site)
        return receiver if name in ("append", "extend") else result
    if name.endswith(("parameters", "buffers")):
        return (
            Many((Unknown(), any_parameter(m, receiver)) if name.startswith("named") else any_parameter(m, receiver)),
        )
    if name == "children" and CHILDREN in receiver.attributes:
        return receiver.attributes[CHILDREN]
    return Unknown()


def any_parameter(m: Machine, module: Instance) -> Value:
    if placement.CHANNELS_LAST in module.attributes:
        owned = layers.weight_of(m.context, Instance(module.kind, m.state.new_store(), None), layers.LAYERS["Conv2d"])
    else:
        owned = placement.Owned(unknown_tensor(placement.WITH_ITS_MODULE, ASSUMED_LAYOUT), 0)
    return placement.read(m.context, module, owned)


def _move(m: Machine, module: Instance, name: str, target: Value, arguments: Arguments, site: Site) -> None:
    if isinstance(target := without_fallback(target), Choice):
        m.each(target, lambda option: _move(m, module, name, option, arguments, site))
        return
    dispatch.set_memory_format(m.context, site, module, arguments.keywords.get("memory_format"))
    given = [target, None] if "device" in arguments.keywords or len(arguments.positional) > 1 else [target]
    device = NOWHERE if name in ("type", "to_empty") or arguments.is_open else destination(m.context, site, name, given)
    if device:
        placement.move(m.context, module, device)


def _adopt_all(m: Machine, parent: Instance, value: Value) -> None:
    for child in lifetimes.contents(m, value):
        adopt(m, parent, child)


def _initialise(m: Machine, module: Instance, base: str, arguments: Arguments, site: Site) -> None:
    short, first = _short(base), arguments.get(0, "modules", arguments.keywords.get("module"))
    store = module.attributes
    if layer := layers.layer_named(base):
        layers.initialise(m.context, site, module, layer, arguments)
    elif base.startswith("torch.optim."):
        group = m.state.new_store()
        group.update({"params": first, OTHERS: Unknown()})
        is_plain = all(isinstance(value, Tensor) for value in lifetimes.contents(m, first))
        store["param_groups"] = (Many(DictValue(group)),) if is_plain else Unknown()
    elif short in _WRAPPERS:
        store["module"] = adopt(m, module, first)
        lifetimes.escape(m, module)
    elif short in _MAPPINGS:
        store[CHILDREN] = containers.make_dict(m, Arguments([] if first is None else [first]), site)
    elif short == "Sequential":
        given = (
            iteration.elements(m, containers.call_method(m, first, "values", Arguments([]), site), site)
            if isinstance(first, DictValue)
            else arguments.positional
        )
        store[CHILDREN] = m.state.new_list(tuple(given))
    elif short in _SEQUENCES:
        store[CHILDREN] = m.state.new_list(() if first is None else iteration.elements(m, first, site))
    elif short != "Module":
        calls.unknown_call(m, arguments, site)
    _adopt_all(m, module, store.get(CHILDREN))


def _forward(m: Machine, module: Instance, base: str, arguments: Arguments, site: Site) -> Value:
    if layer := layers.layer_named(base):
        return layers.forward(m.context, site, module, layer, arguments)
    if _short(base) in _WRAPPERS:
        # It scatters the inputs to wherever the replicas are.
        lifetimes.escape(m, module)
        m.context.memory.lose(tuple(arguments.values()))
        scattered: list[Value] = [v.on(NOWHERE) if isinstance(v, Tensor) else unclear() for v in arguments.positional]
        return calls.call(m, module.attributes.get("module"), Arguments(scattered, is_open=True), site)
    if _short(base) != "Sequential":
        return calls.unknown_call(m, arguments, site, is_layer=True)
    value = arguments.get(0, "input", Unknown())
    for child in m.state.items(module.attributes.get(CHILDREN)) or ():
        layer_value = child.element if isinstance(child, Many) else child
        if not isinstance(layer_value, Choice) or m.state.feasible(layer_value):
            value = calls.call(m, layer_value, Arguments([value]), site)
    return value


def children_of(m: Machine, module: Instance) -> Value:
    """The list or dict behind a container module, with its parameters where they are now."""
    if module.pending:
        module.pending()
    children = module.attributes.get(CHILDREN, ABSENT)
    if children is not ABSENT and any(isinstance(value, Tensor) for value in lifetimes.contents(m, children)):
        parameter = any_parameter(m, module)
        store = m.state.new_store()
        store[OTHERS] = parameter
        return DictValue(store) if isinstance(children, DictValue) else (Many(parameter),)
    return children


def function_context(m: Machine) -> Instance:
    return Instance(External("torch.autograd.function.FunctionCtx"), m.state.new_store(), None)


def apply_function(m: Machine, function: ClassValue, arguments: Arguments, site: Site, saved: Instance) -> Value:
    has_own_setup = classes.find_member(m, function, "setup_context") is not ABSENT
    return calls.call(
        m, classes.find_member(m, function, "forward"), arguments if has_own_setup else arguments.after(saved), site
    )
