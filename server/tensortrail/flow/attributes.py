"""`owner.name`, to read and to write."""

from tensortrail.flow import calls, classes, lifetimes, names, torch_modules
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.library import dispatch, layers, placement, readers
from tensortrail.library.inspection import PROPERTIES
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.project.imports import Package
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import join
from tensortrail.values.objects import (
    Arguments,
    Choice,
    ClassValue,
    DeviceType,
    DictValue,
    DType,
    External,
    Fields,
    FunctionValue,
    Instance,
    ListValue,
    Method,
    Super,
)
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.sizes import Product
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value, unclear

_ONLY_TENSORS_HAVE = frozenset(("shape", "ndim", "T", "mT", "is_cuda"))
_TRAINING = "training"


@evaluates(ir.Attribute)
def _attribute(m: Machine, node: ir.Attribute) -> Value:
    owner = m.evaluate(node.owner)
    if type(owner) is External:
        return dispatch.member(owner.name, node.name)
    return attribute(m, owner, node.name, m.site(node))


def attribute(m: Machine, owner: Value, name: str, site: Site) -> Value:
    if isinstance(owner, Instance):
        return _of_instance(m, owner, name, site)
    if isinstance(owner, (Tensor, Unknown, Product)):
        return _of_tensor_or_unknown(m, owner, name, site)
    if isinstance(owner, Choice):
        if name == "device" and any(isinstance(option, Tensor) for _, option in owner.options):
            return m.each(owner, lambda option: apply(m.context, site, OPS[name], Arguments([option]), "method"))
        return m.each(owner, lambda option: attribute(m, option, name, site))
    if isinstance(owner, External):
        return dispatch.member(owner.name, name)
    if isinstance(owner, Package):
        return m.state.narrow(names.package_member(m, owner, name))
    if isinstance(owner, (ClassValue, Super)):
        receiver, after = (owner.receiver, owner.after) if isinstance(owner, Super) else (owner, None)
        kind = receiver.kind if isinstance(receiver, Instance) else receiver
        member = classes.find_member(m, kind, name, after) if isinstance(kind, ClassValue) else ABSENT
        return Unknown(name) if member is ABSENT else classes.bound(m, member, receiver, site)
    if isinstance(owner, Fields) and name in owner.names:
        return owner.items[owner.names.index(name)]
    if isinstance(owner, Device) and name == "type":
        return DeviceType(owner)
    return Method(owner, name) if isinstance(owner, (ListValue, DictValue, tuple, str)) else Unknown(name)


def _of_tensor_or_unknown(m: Machine, owner: Tensor | Unknown | Product, name: str, site: Site) -> Value:
    if name in PROPERTIES and (name in _ONLY_TENSORS_HAVE or is_tensor(owner)):
        row = OPS["numpy.T" if name == "T" and dispatch.is_array(owner) else name]
        return apply(m.context, site, row, Arguments([owner]), "method")
    if isinstance(owner, Product):
        return Unknown(name)
    if isinstance(owner, Tensor) and name == "requires_grad":
        # Code tells a parameter from the plain tensor that stands in for one this way.
        return Unknown(name) if not owner.device.trail or owner.device.trail.kind != "attribute" else False
    if isinstance(owner, Tensor):
        if name not in readers.PLAIN_ATTRIBUTES:
            m.context.memory.lose(owner)
        # Or a batch or a model, which we took for a tensor when it was moved.
        return Method(owner, name) if dispatch.method_named(name, False) else Unknown(name).on(owner.device)
    if name == "dtype":
        return DType(None, owner.device)
    if name == "device" and owner.device and owner.device.where is not Where.SAVED:
        return apply(m.context, site, OPS[name], Arguments([m.context.supposed(owner)]), "method")
    if name == "device" and owner.unclear_layout:
        return NOWHERE
    part = owner.part(name)
    if isinstance(part, Unknown) and not part.name:
        part.name, part.via = name, (*owner.via[-2:], name)
    return part


def _of_instance(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    kind, stored = instance.kind, instance.attributes
    value = stored.get(name, ABSENT)
    if value is ABSENT:
        member: Value = ABSENT
        if isinstance(kind, ClassValue):
            member = classes.find_member(m, kind, name)
        elif torch_modules.provides(kind.name, name) or name == "save_for_backward":
            member = Method(None, name, kind)
        if instance.pending and not isinstance(member, (FunctionValue, Method)):
            instance.pending()
            value = stored.get(name, ABSENT)
        if value is ABSENT and member is not ABSENT:
            return classes.bound(m, member, instance, site)
        if value is ABSENT:
            value = stored[name] = _unset(m, instance, name)
    return _read(m, instance, value)


def _unset(m: Machine, instance: Instance, name: str) -> Value:
    if name == "__class__":
        return instance.kind
    if name == "__dict__":
        lifetimes.lose_track(m, instance)
    if name == _TRAINING:
        return m.context.sums.symbol(_TRAINING)  # one mode for the whole model
    layer = torch_modules.layer_of(instance) if name in ("weight", "bias") else None
    if layer and layer.weight is not None:
        return layers.weight_of(m.context, instance, layer, name)
    return Unknown(name)


def _read(m: Machine, instance: Instance, value: Value) -> Value:
    if isinstance(value, Choice):
        value = m.state.narrow(value)
        if isinstance(value, Choice) and any(isinstance(option, placement.Owned) for _, option in value.options):
            return join([(guard, _read(m, instance, option)) for guard, option in value.options])
    return placement.read(m.context, instance, value) if isinstance(value, placement.Owned) else value


def set_attribute(m: Machine, owner: Value, name: str, value: Value, site: Site) -> None:
    if isinstance(owner, Choice):
        m.each(owner, lambda option: set_attribute(m, option, name, value, site))
    elif isinstance(owner, ClassValue):
        owner.members[name] = Unknown(name)
    elif isinstance(owner, Package) and owner.file:
        m.globals_of(owner.file)[name] = Unknown(name)
    elif isinstance(owner, Instance) and (setter := _setter(m, owner, name)):
        calls.call(m, setter, Arguments([owner, value]), site)
    elif isinstance(owner, Instance):
        if isinstance(value, Tensor) and not owner.is_module and _setter(m, owner, None):
            value = unclear()
        if owner.pending and not isinstance(value, (Unknown, str, int, float, DictValue)):
            owner.pending()
        if owner.is_module:
            value = _stored_by_module(m, owner, name, value, site)
        m.state.write(owner.attributes, name, value)
    else:
        if isinstance(owner, Tensor):
            m.context.memory.lose(owner)
        elif isinstance(owner, Unknown):
            owner.part(name)
            assert owner.parts is not None
            owner.parts[name] = Unknown(name)
        lifetimes.escape(m, value)


def _setter(m: Machine, owner: Instance, name: str | None) -> FunctionValue | None:
    """That of a property; with no name, `__setattr__`."""
    found = isinstance(owner.kind, ClassValue) and classes.find_member(
        m, owner.kind, f"{name}=" if name else "__setattr__"
    )
    return found if isinstance(found, FunctionValue) else None


def _stored_by_module(m: Machine, module: Instance, name: str, value: Value, site: Site) -> Value:
    is_buffer = isinstance(module.attributes.get(name), placement.Owned) or ("buffer", name) in module.attributes
    stored = torch_modules.adopt(m, module, value, is_buffer)
    if isinstance(stored, (ListValue, DictValue, tuple)):
        module.attributes["assigned at", name] = site
    function = m.frame.function
    if function and function.node and function.node.name == "__init__":
        return _as_plain_attribute(m, stored, site)
    if module.is_lasting and function and function.node and function.node.name != "forward" and not m.is_building:
        for layer in lifetimes.contents(m, stored):
            lifetimes.escape(m, layer)  # whoever changes a model's layers is expected to move it afterwards
    return stored


def _as_plain_attribute(m: Machine, value: Value, site: Site) -> Value:
    if isinstance(value, Choice):
        return Choice(tuple((guard, _as_plain_attribute(m, option, site)) for guard, option in value.options))
    if not isinstance(value, Tensor) or value.device.where is not Where.HOST:
        return value
    step = m.context.step(value.device.trail, site, "is a plain attribute, which `.to()` does not move", "attribute")
    return value.on(value.device.via(step))
