"""`owner.name`, to read and to write."""

from tensortrail.flow import calls, classes, exposure, lifetimes, names
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.flow.plugs import model_of
from tensortrail.library import dispatch, placement, readers
from tensortrail.library.inspection import PROPERTIES
from tensortrail.library.log import Need
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.project.imports import Package
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import join
from tensortrail.values.memory import unproven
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
    Owned,
    Super,
)
from tensortrail.values.places import NOWHERE, Device, Reason, Where
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Sign, Unknown, located, named, unclear
from tensortrail.values.value import ABSENT, Value

_ONLY_TENSORS_HAVE = frozenset(("shape", "ndim", "T", "mT", "is_cuda"))
UNSET = "unset"  # with a name, the key of an attribute that no code we followed has set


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
        return _of_class(m, owner, name, site)
    if isinstance(owner, Fields) and name in owner.names:
        return owner.items[owner.names.index(name)]
    if isinstance(owner, Device) and name == "type":
        return DeviceType(owner)
    return Method(owner, name) if isinstance(owner, (ListValue, DictValue, tuple, str)) else named(name)


def _of_class(m: Machine, owner: ClassValue | Super, name: str, site: Site) -> Value:
    receiver, after = (owner.receiver, owner.after) if isinstance(owner, Super) else (owner, None)
    kind = receiver.kind if isinstance(receiver, Instance) else receiver
    member = classes.find_member(m, kind, name, after) if isinstance(kind, ClassValue) else ABSENT
    return named(name) if member is ABSENT else classes.bound(m, member, receiver, site)


def _of_tensor_or_unknown(m: Machine, owner: Tensor | Unknown | Product, name: str, site: Site) -> Value:
    if name in PROPERTIES and (name in _ONLY_TENSORS_HAVE or is_tensor(owner)):
        row = OPS["numpy.T" if name == "T" and dispatch.is_array(owner) else name]
        return apply(m.context, site, row, Arguments([owner]), "method")
    if isinstance(owner, Product):
        return named(name)
    return _of_tensor(m, owner, name) if isinstance(owner, Tensor) else _of_unknown(m, owner, name, site)


def _of_tensor(m: Machine, tensor: Tensor, name: str) -> Value:
    if name == "requires_grad":
        # Code tells a parameter from the plain tensor that stands in for one this way.
        return False if tensor.device.reason & Reason.ATTRIBUTE else named(name)
    if name not in readers.PLAIN_ATTRIBUTES:
        m.log.memory.lose(tensor)
    if dispatch.method_named(name, False):
        return Method(tensor, name)
    # It may be a batch or a model, which we took for a tensor when it was moved.
    return located(tensor.device).named(name) if unproven(tensor) else named(name)


def _of_unknown(m: Machine, owner: Unknown, name: str, site: Site) -> Value:
    if name == "dtype":
        return DType(None, owner.device)
    if name == "device" and owner.device and owner.device.where is not Where.SAVED:
        return apply(m.context, site, OPS[name], Arguments([m.context.supposed(owner)]), "method")
    if name == "device" and owner.origin.unclear_layout:
        return NOWHERE
    part = owner.part(name, via=name)
    return part.named(name) if isinstance(part, Unknown) else part


def _of_instance(m: Machine, instance: Instance, name: str, site: Site) -> Value:
    value = instance.attributes.get(name, ABSENT)
    if value is ABSENT:
        member = classes.member_of(m, instance, name)
        if instance.pending and not isinstance(member, (FunctionValue, Method)):
            instance.pending()
            value = instance.attributes.get(name, ABSENT)
        if value is ABSENT and member is not ABSENT:
            return classes.bound(m, member, instance, site)
        if value is ABSENT:
            value = _unset(m, instance, name)
    value = _read(m, instance, value)
    return lifetimes.doubted(m, value) if instance.is_lasting and not m.is_building else value


def _unset(m: Machine, instance: Instance, name: str) -> Value:
    if name == "__class__":
        return instance.kind
    if name == "__dict__":
        exposure.lose_track(m, instance)
    value = model_of(instance).unset_attribute(m, instance, name)
    return instance.attributes.setdefault((UNSET, name), named(name)) if value is ABSENT else value


def _read(m: Machine, instance: Instance, value: Value) -> Value:
    if isinstance(value, Choice):
        value = m.state.narrow(value)
        if isinstance(value, Choice) and any(isinstance(option, Owned) for _, option in value.options):
            return join([(guard, _read(m, instance, option)) for guard, option in value.options])
    return placement.read(m.context, instance, value) if isinstance(value, Owned) else value


def set_attribute(m: Machine, owner: Value, name: str, value: Value, site: Site) -> None:
    if isinstance(owner, Choice):
        m.each(owner, lambda option: set_attribute(m, option, name, value, site))
    elif isinstance(owner, Instance):
        _set_on_instance(m, owner, name, value, site)
    elif isinstance(owner, ClassValue):
        owner.members[name] = unclear().named(name)
        m.log.needs.add(Need.OBJECTS)
    elif isinstance(owner, Package) and owner.file:
        m.program.globals_of(owner.file)[name] = unclear().named(name)
        m.log.needs.add(Need.EVERYTHING)
    else:
        exposure.displace(m, value)
        if isinstance(owner, Tensor):
            m.log.memory.lose(owner)
        elif isinstance(owner, Unknown):
            _set_on_unknown(m, owner, name)


def _set_on_unknown(m: Machine, owner: Unknown, name: str) -> None:
    m.log.needs.add(Need.OBJECTS)
    m.state.write(owner.evidence, (name, owner.evidence.get(Sign.REFILLED)), named(name))


def _set_on_instance(m: Machine, owner: Instance, name: str, value: Value, site: Site) -> None:
    if setter := _method(m, owner, classes.setter_key(name)):
        calls.call(m, setter, Arguments([owner, value]), site)
        return
    if isinstance(value, Tensor) and not owner.is_module and _method(m, owner, "__setattr__"):
        value = unclear()
    if isinstance(value, Tensor) and lifetimes.is_offloaded(m, owner, name, value):
        value = value.on(NOWHERE)
    if owner.pending and not isinstance(value, (Unknown, str, int, float, DictValue)):
        owner.pending()
    if not m.is_building:
        m.log.needs.add(Need.OBJECTS if owner.site else Need.RECEIVER)
    if not m.is_building or m.frame.receiver is not owner:
        placement.note_altered(owner)
    m.state.write(owner.attributes, name, model_of(owner).stored(m, owner, name, value, site))


def _method(m: Machine, owner: Instance, name: str) -> FunctionValue | None:
    found = classes.find_member(m, owner.kind, name) if isinstance(owner.kind, ClassValue) else None
    return found if isinstance(found, FunctionValue) else None
