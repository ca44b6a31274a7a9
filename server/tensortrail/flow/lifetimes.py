"""Objects that were made before the code we follow, and that code we do not see may have changed since."""

from collections.abc import Callable, Iterator

from tensortrail.flow import exposure
from tensortrail.flow.budget import Budget
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.library.context import Context
from tensortrail.project.modules import Module
from tensortrail.syntax import ir
from tensortrail.syntax.facts import Change, How
from tensortrail.syntax.walking import nodes_in
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    ITEMS,
    OTHERS,
    Choice,
    ClassValue,
    DictValue,
    Fields,
    Instance,
    ListValue,
    Many,
    Move,
    Owned,
)
from tensortrail.values.places import HOST_UNLESS_SET, NOWHERE, Device, Reason, Where
from tensortrail.values.tensors import UNSURE, Tensor
from tensortrail.values.unknown import Unknown, named
from tensortrail.values.value import Value

_OWN_MOVES = ("to", "cuda", "_apply")
_SETTINGS = (bool, int, float, str, type(None), tuple, Device, ListValue, DictValue, Fields, Choice)
_PLACING = frozenset(("to", "cuda", "device", "type_as"))


def earlier(m: Machine, action: Callable[[Machine], Value]) -> Value:
    """Runs what happened at another time, untouched by the branch, the calls and the modes in force."""
    context = Context(m.state, m.context.sums, m.log, is_muted=True)
    apart = Machine(m.program, m.state, m.log, context, m.frame, m.scope, Budget())
    return m.state.detached(lambda: action(apart))


def doubted(m: Machine, value: Value) -> Value:
    """A value that other code may have replaced, so that no error can rest on it."""
    if type(value) is Tensor:
        return value if value.doubts & UNSURE else value.with_axes(value.axes, UNSURE)
    if isinstance(value, _SETTINGS):
        m.context.rest_on_settings()
    return value


def defines_own_moves(instance: Instance) -> bool:
    return any(name in base.members for base in _own_classes(instance) for name in _OWN_MOVES)


def _own_classes(instance: Instance) -> list[ClassValue]:
    ancestry = instance.kind.ancestry if isinstance(instance.kind, ClassValue) else []
    return [base for base in ancestry if isinstance(base, ClassValue)]


def as_setting(value: Value) -> Value:
    """A global or class attribute that names the host is a default, which other code may overwrite."""
    is_host = value == "cpu" if isinstance(value, str) else isinstance(value, Device) and value.where is Where.HOST
    return HOST_UNLESS_SET if is_host else value


def share(m: Machine, value: Value) -> None:
    """A global: any function may have moved it, or added to it if it was left empty."""
    for inner in held(value):
        if isinstance(inner, Instance):
            inner.is_lasting = True
            last = inner.attributes.get(placement.MOVE)
            if isinstance(last, Move) and not last.time:
                inner.attributes[placement.MOVE] = Move(m.state.tick(), NOWHERE)
    if (isinstance(value, DictValue) and not value.store) or m.state.items(value) == ():
        _open_up(m, value)


def changed_global(m: Machine, module: Module, name: str, value: Value) -> Value:
    """What is left to know of a global that some function sets or adds to."""
    if not isinstance(value, ListValue):
        return named(name)
    share(m, value)
    _open_up(m, value)
    m.log.memory.name_global(value, module.path, name)
    return value


def _open_up(m: Machine, container: Value) -> None:
    if isinstance(container, ListValue):
        container.store[ITEMS] = (*(m.state.items(container) or ()), Many(Unknown()))
    elif isinstance(container, DictValue):
        container.store.clear()
        container.store[OTHERS] = Unknown()


def age(m: Machine, instance: Instance) -> None:
    """After `__init__`: forgets whatever the class's other methods may have changed by the time one is called."""
    attributes = instance.attributes
    for change in _changes_by_methods(m, instance):
        name = change.attribute
        if name is None or name not in attributes:
            continue
        if change.how is How.FILLED:
            _open_up(m, attributes[name])
        elif change.how is How.MOVED:
            _forget_place(m, instance, name)
        elif not any(_outlasts(inner, change.value) for inner in held(attributes[name])):
            attributes[name] = named(name)


def is_offloaded(m: Machine, instance: Instance, name: str, tensor: Tensor) -> bool:
    """Whether it was sent to the host on purpose, and another method is there to bring it back."""
    if tensor.device.where is not Where.HOST or tensor.device.reason is not Reason.STATED:
        return False
    assigned = (change.value for change in _changes_by_methods(m, instance) if change.attribute == name)
    callees = (value.callee for value in assigned if isinstance(value, ir.Call))
    return sum(isinstance(callee, ir.Attribute) and callee.name in ("to", "cuda", "cpu") for callee in callees) > 1


def _changes_by_methods(m: Machine, instance: Instance) -> Iterator[Change]:
    """To any attribute of the name, since the object may go by any."""
    for base in _own_classes(instance):
        methods = base.definition.members
        for method in methods or [base.definition]:
            if method.name != "__init__" and not (methods and method in instance.helpers):
                yield from m.program.consult(method).facts.changes


def _outlasts(value: Value, assigned: ir.Node | None) -> bool:
    """Whether what `__init__` stored still tells something, though a method assigns `assigned` there."""
    if isinstance(value, Tensor):
        return not value.is_strided and value.device.where is Where.HOST and _stays_on_host(assigned)
    return isinstance(value, Owned) or (isinstance(value, Instance) and value.is_module)


def _stays_on_host(assigned: ir.Node | None) -> bool:
    """Whether it is a call into torch in which nothing names or borrows a device."""
    nodes = list(nodes_in([assigned])) if isinstance(assigned, ir.Call) else []
    names = [node.name for node in nodes if isinstance(node, (ir.Name, ir.Attribute))]
    names += [keyword or "device" for node in nodes if isinstance(node, ir.Call) for keyword, _ in node.keywords]
    return "torch" in names and not any(n in _PLACING or n.startswith("new") or n.endswith("_like") for n in names)


def _forget_place(m: Machine, instance: Instance, name: str) -> None:
    found = held(instance.attributes[name])
    if any(isinstance(inner, Tensor) for inner in found):
        instance.attributes[name] = named(name)
    for inner in found:
        if isinstance(inner, Instance) and not inner.parents:
            exposure.displace(m, inner)
