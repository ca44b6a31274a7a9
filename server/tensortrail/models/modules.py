"""`nn.Module`, its layers, its containers and its wrappers."""

from collections.abc import Callable
from dataclasses import dataclass

from tensortrail.flow import attributes, calls, containers, exposure, functions, iteration, sharing
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model, has_unseen_base
from tensortrail.library import dispatch, layers, placement
from tensortrail.library.context import unknown_tensor
from tensortrail.library.devices import without_fallback
from tensortrail.library.moving import CASTS, destination
from tensortrail.models import registration
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import Foreign, held
from tensortrail.values.objects import (
    OTHERS,
    Arguments,
    Choice,
    ClassValue,
    DictValue,
    Instance,
    ListValue,
    Many,
    Move,
    Owned,
)
from tensortrail.values.places import NOWHERE
from tensortrail.values.tensors import ASSUMED_LAYOUT, Tensor
from tensortrail.values.unknown import Origin, Unknown, unclear
from tensortrail.values.value import ABSENT, Value

_CHILDREN = ("children",)
_HIDES_INPUT = ("has a hook before",)
_HIDES_OUTPUT = ("has a hook after",)
_SEQUENCES = frozenset(("Sequential", "ModuleList", "ParameterList"))
_MAPPINGS = frozenset(("ModuleDict", "ParameterDict"))
_WRAPPERS = frozenset(("DataParallel", "DistributedDataParallel"))
_CONTAINER_METHODS = "append extend insert items values keys update"


@dataclass(slots=True)
class _Use:
    """One call of a method that a module has from torch."""

    m: Machine
    module: Instance
    base: str
    name: str
    arguments: Arguments
    site: Site

    @property
    def kind(self) -> str:
        return _short(self.base)

    def note_change(self) -> None:
        if not self.m.is_building:
            placement.note_altered(self.module)

    def build(self) -> None:
        if self.module.pending:
            self.module.pending()


_Handler = Callable[[_Use], Value]
_METHODS: dict[str, _Handler] = {}


def _method(names: str) -> Callable[[_Handler], _Handler]:
    def register(handler: _Handler) -> _Handler:
        _METHODS.update(dict.fromkeys(names.split(), handler))
        return handler

    return register


def _short(name: str) -> str:
    return name.rpartition(".")[2]


class ModuleModel(Model):
    def is_for(self, base: str) -> bool:
        if base.startswith("torch.nn."):
            is_class = _short(base).lstrip("_")[:1].isupper()
            return is_class and not base.endswith(("Parameter", "Buffer", "PackedSequence"))
        return base.endswith(("LightningModule", "ScriptModule")) or layers.layer_named(base) is not None

    def stands_in_for(self, kind: ClassValue) -> str | None:
        has_forward = any(isinstance(base, ClassValue) and "forward" in base.members for base in kind.ancestry)
        return "torch.nn.Module" if has_forward else None

    def provides(self, base: str, name: str) -> bool:
        if _METHODS.get(name) is _container_method:
            return _short(base) in _SEQUENCES | _MAPPINGS
        return name in _METHODS

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        if isinstance(receiver, ClassValue):
            receiver, arguments = arguments.get(0, "self"), arguments.rest()
        if not isinstance(receiver, Instance):
            return calls.call_unknown(m, (name,), arguments)
        if name not in ("__call__", "forward"):
            m.log.memory.lose(arguments.values())
        return _METHODS[name](_Use(m, receiver, base, name, arguments, site))

    def create(self, m: Machine, instance: Instance) -> None:
        instance.is_module = True
        if isinstance(instance.kind, ClassValue) and has_unseen_base(instance.kind):
            instance.attributes[placement.MOVE] = Move(m.context.now(), NOWHERE)  # that base may move it
        else:
            placement.place_at_birth(m.context, instance)

    def finish(self, m: Machine, instance: Instance) -> None:
        registration.note_unregistered(m, instance)

    def unset_attribute(self, m: Machine, instance: Instance, name: str) -> Value:
        if name == "training":
            return m.context.sums.symbol(name)  # one mode for the whole model
        if name == "device" and (instance.base or "").endswith("LightningModule"):
            return placement.device_of(m.context, instance)
        children = instance.attributes.get(_CHILDREN)
        if isinstance(children, DictValue) and name in children.store:
            return children.store[name]
        layer = layers.layer_named(instance.base) if instance.base and name in ("weight", "bias") else None
        return layers.weight_of(m.context, instance, layer, name) if layer and layer.weight is not None else ABSENT

    def stored(self, m: Machine, instance: Instance, name: str, value: Value, site: Site) -> Value:
        return registration.assigned(m, instance, name, value, site) if name else registration.adopt(m, instance, value)

    def contents(self, m: Machine, instance: Instance) -> Value:
        """With its parameters where they are now."""
        if instance.pending:
            instance.pending()
        children = instance.attributes.get(_CHILDREN, ABSENT)
        if not any(isinstance(value, Tensor) for value in held(children)):
            return children
        store = m.state.new_store()
        store[OTHERS] = parameter = _any_parameter(m, instance)
        return DictValue(store) if isinstance(children, DictValue) else (Many(parameter),)

    def with_contents(self, m: Machine, instance: Instance, contents: Value) -> Value:
        part = Instance(instance.kind, m.state.new_store(), instance.site, instance.base, is_module=True)
        part.attributes.update({**instance.attributes, _CHILDREN: contents})
        part.parents = instance.parents
        return part


MODELS.append(ModuleModel())


@_method("__init__")
def _initialise(use: _Use) -> Value:
    m, module, arguments = use.m, use.module, use.arguments
    first = arguments.get(0, "modules", arguments.keywords.get("module"))
    if layer := layers.layer_named(use.base):
        layers.initialise(m.context, use.site, module, layer, arguments)
    elif use.kind in _WRAPPERS:
        module.attributes["module"] = registration.adopt(m, module, first)
        exposure.displace(m, module)
    elif use.kind in _MAPPINGS | _SEQUENCES:
        module.attributes[_CHILDREN] = children = _initial_children(use, first)
        registration.adopt_all(m, module, children)
    elif use.kind != "Module":
        exposure.unknown_call(m, arguments)
    return None


def _initial_children(use: _Use, first: Value) -> Value:
    m = use.m
    if use.kind in _MAPPINGS:
        return containers.make_dict(m, Arguments([] if first is None else [first]), use.site)
    children: Value = tuple(use.arguments.positional)
    if use.kind != "Sequential":
        children = () if first is None else first
    elif isinstance(first, DictValue):
        children = containers.call_method(m, first, "values", Arguments([]), use.site)
    return m.state.new_list(tuple(map(registration.as_child, iteration.elements(m, children, use.site))))


@_method("__call__")
def _call(use: _Use) -> Value:
    m, hooks = use.m, use.module.attributes
    if _HIDES_INPUT in hooks or _HIDES_OUTPUT in hooks:
        m.log.gaps.add("a module's hooks were not followed")
    arguments = functions.hidden(m, use.arguments) if _HIDES_INPUT in hooks else use.arguments
    result = calls.call(m, attributes.attribute(m, use.module, "forward", use.site), arguments, use.site)
    if _HIDES_OUTPUT not in hooks:
        return result
    sharing.lose(m, (result, *arguments.values()))
    return unclear()


@_method("register_forward_pre_hook register_forward_hook")
def _register_hook(use: _Use) -> Value:
    use.module.attributes[_HIDES_INPUT if "pre" in use.name else _HIDES_OUTPUT] = True
    exposure.expose(use.m, use.arguments.get(0, "hook"))
    return Unknown()


@_method("forward")
def _forward(use: _Use) -> Value:
    m, module, arguments = use.m, use.module, use.arguments
    use.build()
    if layer := layers.layer_named(use.base):
        return layers.forward(m.context, use.site, module, layer, arguments)
    if use.kind in _WRAPPERS:
        # It scatters the inputs to wherever the replicas are.
        exposure.displace(m, module)
        m.log.memory.lose(arguments.values())
        scattered: list[Value] = [v.on(NOWHERE) if isinstance(v, Tensor) else unclear() for v in arguments.positional]
        return calls.call(m, module.attributes.get("module"), Arguments(scattered, is_open=True), use.site)
    if use.kind != "Sequential":
        return calls.call_unknown(m, (use.name,), arguments, is_layer=True)
    value = arguments.get(0, "input", Unknown())
    for child in m.state.items(module.attributes.get(_CHILDREN)) or ():
        step = child.element if isinstance(child, Many) else child
        if not isinstance(step, Choice) or m.state.feasible(step):
            value = calls.call(m, step, Arguments([value]), use.site)
    return value


@_method("to cuda cpu xpu npu to_empty type")
def _move(use: _Use) -> Value:
    _move_to(use, use.arguments.get(0, "device"))
    return use.module


def _move_to(use: _Use, target: Value) -> None:
    m, arguments = use.m, use.arguments
    if isinstance(target := without_fallback(target), Choice):
        m.each(target, lambda option: _move_to(use, option))
        return
    dispatch.set_memory_format(m.context, use.site, use.module, arguments.keywords.get("memory_format"))
    given = [target, None] if "device" in arguments.keywords or len(arguments.positional) > 1 else [target]
    is_unknown = use.name in ("type", "to_empty") or arguments.is_open
    if device := NOWHERE if is_unknown else destination(m.context, use.site, use.name, given):
        placement.move(m.context, use.module, device)


@_method("eval train requires_grad_ share_memory " + " ".join(CASTS))
def _stay(use: _Use) -> Value:
    use.m.log.has_evaluated |= use.name == "eval"
    return use.module


@_method("apply")
def _apply(use: _Use) -> Value:
    use.m.log.memory.write_anywhere()
    calls.call(use.m, use.arguments.get(0, "fn"), Arguments([_any_part(use.module)], is_result_used=False), use.site)
    return use.module


@_method("state_dict load_state_dict zero_grad")
def _state(use: _Use) -> Value:
    use.m.log.memory.write_anywhere()
    if use.arguments.keywords.get("assign"):
        exposure.displace(use.m, use.module)
    return Unknown()


@_method("register_buffer register_parameter register_module add_module")
def _register(use: _Use) -> Value:
    m, module, arguments = use.m, use.module, use.arguments
    use.build()
    use.note_change()
    key, value = arguments.get(0, "name"), arguments.get(1, "tensor", arguments.keywords.get("module"))
    stored = registration.adopt(m, module, value, not use.name.endswith("module"))
    if isinstance(value, Tensor) and value.is_parameter and value.device.cause:
        m.log.excused.add(value.device.cause)  # a list may hold it too, and it moves in place
    if isinstance(key, str):
        m.state.write(module.attributes, key, stored)
        module.attributes[registration.BUFFER, key] = True
    if use.name.endswith("module") and isinstance(children := module.attributes.get(_CHILDREN), ListValue):
        containers.extend(m, children, (value,))
    return None


@_method(_CONTAINER_METHODS)
def _container_method(use: _Use) -> Value:
    use.build()
    if use.arguments.positional:
        use.note_change()
    registration.adopt_all(use.m, use.module, use.arguments.values())
    result = containers.call_method(use.m, use.module.attributes.get(_CHILDREN), use.name, use.arguments, use.site)
    return use.module if use.name in ("append", "extend") else result


@_method("parameters named_parameters buffers named_buffers children named_children modules named_modules")
def _parts(use: _Use) -> Value:
    if use.name == "children":
        use.build()
        if _CHILDREN in use.module.attributes:
            return use.module.attributes[_CHILDREN]
    part = _any_parameter(use.m, use.module) if use.name.endswith(("parameters", "buffers")) else _any_part(use.module)
    return (Many((Unknown(), part) if use.name.startswith("named") else part),)


def _any_part(module: Instance) -> Unknown:
    return Unknown(Origin(within=module))


def _any_parameter(m: Machine, module: Instance) -> Value:
    if placement.CHANNELS_LAST in module.attributes:
        owned = layers.weight_of(m.context, Instance(module.kind, m.state.new_store(), None), layers.LAYERS["Conv2d"])
    else:
        owned = Owned(unknown_tensor(placement.WITH_ITS_MODULE, ASSUMED_LAYOUT), 0)
    owned.tensor.storages = (Foreign(within=module),)
    return placement.read(m.context, module, owned)
