"""The variables through which a fix could name a device, at one point of a run."""

from collections.abc import Iterator
from itertools import islice

from tensortrail.library.devices import as_device
from tensortrail.library.table import is_tensor
from tensortrail.values.conditions import Guard
from tensortrail.values.memory import unproven
from tensortrail.values.objects import Choice, Instance, options_of
from tensortrail.values.places import Device, Where
from tensortrail.values.state import State
from tensortrail.values.stores import Store
from tensortrail.values.tensors import NUMPY, Tensor
from tensortrail.values.trails import Nameable, Surroundings
from tensortrail.values.unknown import Sign, Unknown
from tensortrail.values.value import Value

_MOST_NAMES = 200


def surroundings_of(state: State, variables: Store, receiver: Value, outer: Store, mark: int) -> Surroundings:
    """`mark` is how long the path was when the statement began."""
    visible = islice(_visible(variables, receiver, outer), _MOST_NAMES)
    names = [found for name, value in visible if (found := _nameable(state, name, value))]
    return Surroundings(names, frozenset(islice(state.path.items(), mark)))


def _visible(variables: Store, receiver: Value, outer: Store) -> Iterator[tuple[str, Value]]:
    """Nearest first."""
    yield from ((str(name), value) for name, value in variables.items())
    own_name = next((name for name, value in islice(variables.items(), 1) if value is receiver), None)
    for name, value in receiver.attributes.items() if own_name and isinstance(receiver, Instance) else ():
        if isinstance(name, str) and name.isidentifier() and not isinstance(value, Tensor):
            yield f"{own_name}.{name}", value
    yield from ((str(name), value) for name, value in outer.items() if name not in variables)


def _nameable(state: State, name: str, value: Value) -> Nameable | None:
    if not isinstance(value, (Tensor, Device, str, Choice, Unknown)):
        return None
    options = options_of(value)
    if any(_may_be_none(state, option) for _, option in options):
        return None
    are_tensors = all(is_tensor(v) and not (isinstance(v, Tensor) and v.doubts & NUMPY) for _, v in options)
    places: list[tuple[Guard, Device]] = []
    for guard, option in options:
        if device := getattr(option, "device", None) if are_tensors else _named_device(option):
            places.append((guard, device))
    if isinstance(value, Unknown) and value.is_likely_tensor and not are_tensors:
        return Nameable(name, (), True)
    if len(places) < len(options):
        return None
    tensors = (option.tensor if isinstance(option, Unknown) else option for _, option in options)
    memory = (storage for tensor in tensors if isinstance(tensor, Tensor) for storage in unproven(tensor))
    return Nameable(name, places, are_tensors, frozenset(memory))


def _may_be_none(state: State, value: Value) -> bool:
    return (
        isinstance(value, Unknown) and Sign.OPTIONAL in value.evidence and bool(state.path.get(("none", value), True))
    )


def _named_device(value: Value) -> Device | None:
    device = as_device(value) if isinstance(value, (Device, str, Unknown)) else None
    return device if device and device.where is not Where.UNKNOWN else None
