"""Calls that are not followed. Their results are unknown, and so is whatever they could have changed."""

from collections.abc import Callable

from tensortrail.flow import sharing
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.library.devices import note_host_use
from tensortrail.library.log import Need
from tensortrail.values.conditions import ALWAYS
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    ITEMS,
    OTHERS,
    Arguments,
    DictValue,
    FunctionValue,
    Instance,
    ListValue,
    Many,
    Move,
    Scope,
)
from tensortrail.values.places import MOVABLE, NOWHERE, Device, Where
from tensortrail.values.stores import Store
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Origin, Sign, Unknown, named, unclear
from tensortrail.values.value import Value

_FLAGS = (bool, str, type(None), Device)


def unknown_call(m: Machine, arguments: Arguments, is_layer: bool = False) -> Unknown:
    """A layer that we cannot see is taken to leave its input's device as it is."""
    result = unknown_result(m, arguments, is_layer)
    given = arguments.values()
    sharing.lose(m, given)
    m.log.memory.write_anywhere()
    if not arguments.is_result_used:
        m.log.memory.write(given)  # a kernel, called for its effect
    for value in given:
        expose(m, value)
    return result


def unknown_result(m: Machine, arguments: Arguments, is_layer: bool = False) -> Unknown:
    """For a callee that changes nothing."""
    device = movable_device(arguments.values()) if is_layer else None
    is_unclear = is_from_tensors = False
    for value in held(arguments.values()):
        if isinstance(value, Tensor):
            is_unclear, is_from_tensors = is_unclear or not value.is_plain, True
            note_host_use(m.context, value.device)
        elif isinstance(value, Unknown):
            is_unclear |= value.origin.unclear_layout
    return Unknown(Origin(device or (NOWHERE if is_from_tensors else None), is_unclear))


def movable_device(value: Value) -> Device | None:
    """That of the first tensor within it that may be on a GPU, if none is on the host."""
    devices = [inner.device for inner in held(value) if isinstance(inner, (Tensor, Unknown)) and inner.device]
    is_mixed = any(device.where is Where.HOST for device in devices)  # by branch, which the result would not tell
    return None if is_mixed else next(filter(None, map(_as_hint, devices)), None)


def _as_hint(device: Device | None) -> Device | None:
    """Only a warning may rest on a guess, so a named card becomes a device that may be one."""
    if device and device.where is Where.CARD:
        return Device(Where.CHOSEN, device.key, device.trail)
    return device if device and device.where in MOVABLE else None


def expose(m: Machine, value: Value) -> None:
    """Code that we do not see gets hold of this."""
    for inner in held(value):
        displace(m, inner)
        if isinstance(inner, Tensor):
            m.log.memory.hand_out(inner)
        elif isinstance(inner, Instance):
            lose_track(m, inner, of_flags=True)
        elif isinstance(inner, FunctionValue):
            forget_outer_writes(m, inner)
        elif isinstance(inner, Unknown) and not inner.is_number:
            m.log.needs.add(Need.OBJECTS)
    _forget_contents(m, value)


def displace(m: Machine, value: Value) -> None:
    """It may have been moved."""
    if isinstance(value, Instance):
        if value.is_module and value.site:
            placement.move(m.context, value, NOWHERE)
            m.log.speaks_of_devices = True
    elif isinstance(value, Unknown) and value.device and value.device.where in (Where.HOST, Where.SAVED):
        m.state.note(value, Sign.DISPLACED)
        m.state.note(value, Sign.REFILLED, Unknown())


def _forget_contents(m: Machine, value: Value) -> None:
    inner: list[Value] = list(value) if isinstance(value, tuple) else []
    if isinstance(value, ListValue):
        inner = list(m.state.items(value) or ())
        m.state.write(value.store, ITEMS, (Many(_replacement(value)),))
    elif isinstance(value, DictValue):
        inner = list(value.store.values())
        for key in {OTHERS: None} | value.store:
            m.state.write(value.store, key, _replacement(value.store.get(key)))
    for item in inner:
        _forget_contents(m, item)


def _replacement(value: Value) -> Unknown:
    return unclear() if any(isinstance(inner, Tensor) for inner in held(value)) else Unknown()


def at_unknown_times(m: Machine, run: Callable[[], Value]) -> Value:
    """For a generator, which we run at once. Its caller sees each of its writes at some turn, or never."""
    result, _, changes = m.state.attempt(ALWAYS, run)
    for (_, key), (store, value) in changes.items():
        if type(store) is Store:
            sharing.lose(m, value)
            is_move = key is placement.MOVE
            value = Move(m.context.now(), NOWHERE) if is_move else (Many(unclear()),) if key is ITEMS else unclear()
        m.state.write(store, key, value)
    return result


def forget_outer_writes(m: Machine, function: FunctionValue) -> None:
    """It may have been called, any number of times."""
    facts = m.program.consult(function.definition).facts
    changed = {change.variable for change in facts.changes}
    scope: Scope | None = Scope(m.program.globals_of(function.definition.path), function.scope)
    while scope:
        for name in facts.outer_names.intersection(scope.variables):
            m.state.write(scope.variables, name, unclear().named(name))
        for name in changed.intersection(scope.variables):
            _forget_contents(m, scope.variables[name])
        scope = scope.outer


def lose_track(m: Machine, owner: Value, of_flags: bool = False) -> None:
    """Code reaches an object's attributes by names that we cannot see, and may move or replace what they hold."""
    if not isinstance(owner, Instance):
        return
    if owner.pending:
        owner.is_exposed, owner.arguments = True, None
        return
    for name, value in list(owner.attributes.items()):
        inside = held(value) if isinstance(name, str) else []
        if any(isinstance(inner, Tensor) for inner in inside):
            m.state.write(owner.attributes, name, unclear().named(str(name)))
        elif of_flags and isinstance(name, str) and isinstance(value, _FLAGS):
            m.state.write(owner.attributes, name, named(name))
        for inner in inside:
            if isinstance(inner, Instance) and inner.is_module and placement.is_on_host(m.context, inner):
                displace(m, inner)
