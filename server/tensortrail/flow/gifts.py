"""What the arguments of a call may tell its callee, beyond what unknown ones would."""

from collections.abc import Iterator
from enum import Enum, auto

from tensortrail.values.memory import Copy, held
from tensortrail.values.objects import ClassValue, DictValue, External, FunctionValue, Instance, Items, ListValue, Super
from tensortrail.values.places import PARTICULAR, Device, Where, named_device
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Supply, Tensor
from tensortrail.values.unknown import PutOff, Unknown
from tensortrail.values.value import Value


class Gift(Enum):
    ARGUMENT = auto()  # it is the caller's own, and as unknown as the callee's
    TENSOR = auto()
    STRIDES = auto()
    UNCLEAR = auto()  # a layout that may be strided
    SUPPLY = auto()  # a layout that is some outside caller's to choose
    PLACE = auto()  # a particular device
    COPY = auto()  # memory that a fix would copy
    OBJECT = auto()
    UNMOVED = auto()  # a module on the host
    PUT_OFF = auto()  # an object that was not built
    CONTAINER = auto()
    CODE = auto()

    __hash__ = object.__hash__  # Enum's own is slow


def gifts_in(values: Items) -> set[Gift]:
    gifts = {gift for value in held(values) for gift in _gifts_of(value)}
    if any(isinstance(value, (ListValue, DictValue)) for value in values):
        gifts.add(Gift.CONTAINER)
    return gifts


def _gifts_of(value: Value) -> Iterator[Gift]:
    if isinstance(value, Tensor):
        yield from _of_tensor(value)
    elif isinstance(value, Unknown):
        yield from _of_unknown(value)
    elif isinstance(value, (str, Device)):
        if (named_device(value) if isinstance(value, str) else value).where is not Where.UNKNOWN:
            yield Gift.PLACE
    elif isinstance(value, (Instance, Super)) or (isinstance(value, FunctionValue) and value.scope):
        yield Gift.OBJECT
    elif isinstance(value, (ClassValue, FunctionValue, External)):
        yield Gift.CODE


def _of_tensor(tensor: Tensor) -> Iterator[Gift]:
    yield Gift.TENSOR
    if tensor.doubts & UNCLEAR_LAYOUT:
        yield Gift.UNCLEAR
    elif tensor.is_strided:
        yield Gift.STRIDES
    yield from _of_supply(tensor.supply)
    if tensor.device.where in PARTICULAR:
        yield Gift.PLACE
    if Copy in map(type, tensor.storages):
        yield Gift.COPY


def _of_supply(supply: Supply | None) -> Iterator[Gift]:
    if supply and (supply.is_public or supply.is_gradient):
        yield Gift.SUPPLY
    if supply and supply.is_gradient:
        yield Gift.STRIDES  # autograd does pass any layout


def _of_unknown(value: Unknown) -> Iterator[Gift]:
    origin, device = value.origin, value.device
    if value.is_number:
        return
    if value.tensor:
        yield from _of_tensor(value.tensor)
    if device:
        yield Gift.ARGUMENT if device.where is Where.ARGUMENT else Gift.TENSOR
    if device and device.where in PARTICULAR:
        yield Gift.PLACE
    if origin.unclear_layout:
        yield Gift.UNCLEAR
    yield from _of_supply(origin.supply)
    if origin.within:
        yield Gift.OBJECT
    if origin.put_off >= PutOff.LAYER:
        yield Gift.PUT_OFF
