"""Objects that were made before the code we follow, and that code we do not see may have changed since."""

import re
from collections.abc import Callable

from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.syntax.definitions import Definition, per_definition
from tensortrail.values.objects import ITEMS, OTHERS, Choice, ClassValue, DictValue, Instance, ListValue, Many
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Caller
from tensortrail.values.unknown import Unknown, Value

_CHANGE = re.compile(
    r"\bself\.(\w+)(?:\s*(?:,[\w., ]*)?[-+*|]?=(?!=)(.*)"
    r"|(\.(?:append|extend|insert|update|add)\(|\[.*\]\s*=(?!=))|\.(to|cuda)\()"
)
_STAYS_ON_HOST = re.compile(r"(?!.*(?:\.to\(|cuda|device|type_as|_like\(|\.new))(?=.*\btorch\.).*\)\s*$")
_HOLDERS = frozenset((Choice, DictValue, Many, tuple, ListValue))
_OWN_MOVES = ("to", "cuda", "_apply")


def earlier(
    m: Machine,
    action: Callable[[], Value],
    fuel: int,
    is_muted: bool = False,
    caller: Caller | None = None,
    time: int | None = None,
    path: dict[object, object] | None = None,
) -> Value:
    """Runs what happened at another time, untouched by the branch, the calls and the budget in force."""
    context = m.context
    saved = context.caller, context.is_muted, context.frozen_time, context.expected, m.active, m.fuel, m.floor
    idle_depth, m.idle_depth = m.idle_depth, 0
    context.caller, context.is_muted, context.frozen_time = caller, is_muted or context.is_muted, time
    context.expected, m.active, m.floor = frozenset(), [], m.fuel - fuel
    result = m.state.detached(action, path)
    context.caller, context.is_muted, context.frozen_time, context.expected, m.active, fuel_before, m.floor = saved
    m.fuel, m.idle_depth = (fuel_before + m.fuel) // 2, idle_depth
    return result


def contents(m: Machine, value: Value, depth: int = 0) -> list[Value]:
    """The value, or what it holds if it is a container or a choice."""
    if type(value) not in _HOLDERS:
        return [value]
    if isinstance(value, Choice):
        inner = [option for _, option in value.options]
    elif isinstance(value, DictValue):
        inner = list(value.store.values())
    elif isinstance(value, Many):
        inner = [value.element]
    else:
        inner = list(m.state.items(value) or ())
    return [found for item in inner[:32] for found in contents(m, item, depth + 1)] if depth < 4 else []


def escape(m: Machine, value: Value) -> None:
    """Code that we do not see got hold of this, and may move it."""
    if isinstance(value, Instance):
        if value.is_module and value.site:
            placement.move(m.context, value, NOWHERE)
    elif isinstance(value, Unknown) and value.device and value.device.where in (Where.HOST, Where.SAVED):
        value.device = value.parts = None


def lose_track(m: Machine, owner: Value) -> None:
    """The code reaches an object's attributes by names that we cannot see, and may move what they hold."""
    if isinstance(owner, Instance):
        if owner.pending:
            owner.pending()
        for name, value in list(owner.attributes.items()):
            held = contents(m, value) if isinstance(name, str) else []
            if any(isinstance(inner, Tensor) for inner in held):
                m.state.write(owner.attributes, name, Unknown(str(name)))
            for inner in held:
                if isinstance(inner, Instance) and inner.is_module and placement.is_on_host(m.context, inner):
                    escape(m, inner)


def defines_own_moves(instance: Instance) -> bool:
    ancestry = instance.kind.ancestry if isinstance(instance.kind, ClassValue) else []
    return instance.is_module and any(
        isinstance(base, ClassValue) and name in base.members for base in ancestry for name in _OWN_MOVES
    )


def as_setting(value: Value) -> Value:
    """A global or class attribute that names the host is a default, which other code may overwrite."""
    is_host = value == "cpu" if isinstance(value, str) else isinstance(value, Device) and value.where is Where.HOST
    return NOWHERE if is_host else value


def share(m: Machine, value: Value, is_changed: bool) -> None:
    """A global: any function may have moved it or added to it."""
    for inner in contents(m, value):
        if isinstance(inner, Instance):
            inner.is_lasting = True
            last = inner.attributes.get(placement.MOVE)
            if isinstance(last, placement.Move) and not last.time:
                inner.attributes[placement.MOVE] = placement.Move(m.state.tick(), NOWHERE)
    if is_changed or (isinstance(value, DictValue) and not value.store) or m.state.items(value) == ():
        _open_up(m, value)


def _open_up(m: Machine, container: Value) -> None:
    if isinstance(container, ListValue):
        container.store[ITEMS] = (*(m.state.items(container) or ()), Many(Unknown()))
    elif isinstance(container, DictValue):
        container.store.clear()
        container.store[OTHERS] = Unknown()


@per_definition
def _changes(method: Definition) -> list[tuple[str, str, str, str]]:
    return _CHANGE.findall(method.code)


def age(m: Machine, instance: Instance) -> None:
    """After `__init__`: forgets whatever the class's other methods may have changed by the time one is called."""
    kind, attributes = instance.kind, instance.attributes
    own = [base for base in kind.ancestry if isinstance(base, ClassValue)] if isinstance(kind, ClassValue) else []
    if not instance.is_module and any(name in base.members for base in own for name in _OWN_MOVES):
        lose_track(m, instance)
    for base in own:
        for method in base.definition.members or [base.definition]:
            if method.name == "__init__" or (method in instance.helpers and base.definition.members):
                continue
            m.skipped.add(method)
            for name, assigned, grown, moved in _changes(method):
                value = attributes.get(name, _open_up)
                if value is _open_up:
                    continue
                if grown:
                    _open_up(m, value)
                elif moved:
                    _forget_place(m, instance, name)
                elif not any(_outlasts(inner, assigned) for inner in contents(m, value)):
                    attributes[name] = Unknown(name)


def _outlasts(value: Value, assigned: str) -> bool:
    """Whether what `__init__` stored still tells something, though a method assigns `assigned` there."""
    if isinstance(value, Tensor):
        return value.trail is None and value.device.where is Where.HOST and bool(_STAYS_ON_HOST.match(assigned))
    return isinstance(value, placement.Owned) or (isinstance(value, Instance) and value.is_module)


def _forget_place(m: Machine, instance: Instance, name: object) -> None:
    found = contents(m, instance.attributes[name]) if isinstance(name, str) else []
    if any(isinstance(inner, Tensor) for inner in found):
        instance.attributes[name] = Unknown(str(name))
    for inner in found:
        if isinstance(inner, Instance) and not placement.parents(inner):
            escape(m, inner)
