"""What a function's own run, with unknown arguments, tells its callers. `reuse` applies it to a call."""

from collections.abc import Mapping
from dataclasses import dataclass, field

from tensortrail.library.context import Context
from tensortrail.library.log import Need
from tensortrail.values.conditions import Test
from tensortrail.values.memory import Foreign, held
from tensortrail.values.objects import Choice, DType, FunctionValue, Instance, Many
from tensortrail.values.places import PARTICULAR, Device, Where, named_device
from tensortrail.values.ranks import Extent, OpenShape, RankOf, Run
from tensortrail.values.sizes import SIZE_TYPES, is_number
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Supply, Tensor
from tensortrail.values.trails import Step
from tensortrail.values.unknown import PutOff, Sign, Unknown, has_unclear_layout, put_off_in
from tensortrail.values.value import Value

WITH_THE_RECEIVER = ""  # as a place; any other is the name of the parameter on whose device a result is
_PLAIN = (bool, int, float, str, type(None), Test, DType, RankOf, Run, *SIZE_TYPES)


@dataclass(frozen=True, slots=True)
class Transparency:
    """What a decorator's wrapper leaves as it is."""

    passes_arguments: bool
    passes_result: bool
    converts_arguments: bool = False  # it was seen to copy or move one


@dataclass(frozen=True, slots=True)
class Passed:
    """It is an argument."""

    parameter: str


@dataclass(frozen=True, slots=True)
class Made:
    """A contiguous tensor. Its sizes are in the symbols of the summarised run."""

    shape: tuple[Extent, ...]
    dtype: str | None
    doubts: int
    place: str | None
    supplier: str | None  # the parameter whose layout it follows
    is_fresh: bool


@dataclass(frozen=True, slots=True)
class Vague:
    """On no particular device."""

    place: str | None = None
    is_number: bool = False
    is_unclear: bool = False


Outcome = Passed | Made | Vague | tuple["Outcome", ...] | None


@dataclass(frozen=True, slots=True)
class Input:
    """What the run made of a parameter that it used as a tensor."""

    shape: OpenShape
    rank: tuple[int, bool] | None  # with whether it is a guess
    batch_axes: Mapping[int, Step]


@dataclass(frozen=True, slots=True)
class Summary:
    needs: frozenset[Need]
    unread_parameters: frozenset[str]
    writes_memory: bool
    keeps_memory: bool
    cost: int  # in statements
    is_sketchy: bool  # its run put some calls off
    may_be_put_off: bool  # its result holds no function, and nothing on a particular device
    holds: PutOff
    may_give_a_cause: bool  # its result may be strided, or on a particular device
    has_outcome: bool = False  # if not, only following the call gives its result
    outcome: Outcome = None
    inputs: Mapping[str, Input] = field(default_factory=dict)
    parameters: Mapping[Unknown, str] = field(default_factory=dict)
    settings: Mapping[Unknown, str] = field(default_factory=dict)  # the parameters of the receiver's `__init__`


class _TooRich(Exception):
    """The result is on a particular device, or an object that its caller may use."""


def summarise(
    context: Context,
    result: Value,
    parameters: Mapping[Unknown, str],
    settings: Mapping[Unknown, str],
    cost: int,
    is_inert: bool,
) -> Summary:
    """`is_inert` is that of the result."""
    log, memory, values = context.log, context.log.memory, held(result)
    may_be_put_off = not any(_has_a_place(value) or isinstance(value, FunctionValue) for value in values)
    has_objects = Instance in map(type, values)
    least = PutOff.EXACTING if not is_inert else PutOff.OBJECT if has_objects else PutOff.DATA
    holds = max(put_off_in(values), least)
    gives_a_cause = any(_may_be_a_cause(value, parameters, log.has_put_off_a_cause) for value in values)
    wishes = frozenset(log.needs), frozenset(log.unread_parameters)
    traits = cost, log.sketch.has_put_off, may_be_put_off, holds, gives_a_cause
    effects = *wishes, memory.has_written_foreign, memory.has_lost_foreign, *traits
    try:
        outcome = _outcome(context, result, parameters)
    except _TooRich:
        return Summary(*effects)
    inputs = {name: found for value, name in parameters.items() if (found := _input(context, value))}
    return Summary(*effects, True, outcome, inputs, parameters, settings)


def _may_be_a_cause(value: Value, parameters: Mapping[Unknown, str], if_unclear: bool) -> bool:
    if isinstance(value, Instance):
        return value.is_module and value.site is not None  # it is on the host until it is moved
    is_as_told = isinstance(value, Tensor) and value.device.key in parameters
    is_unclear = value.doubts & UNCLEAR_LAYOUT if isinstance(value, Tensor) else has_unclear_layout(value)
    is_strided = isinstance(value, Tensor) and value.is_strided
    return (
        is_strided
        or (_has_a_place(value) and not is_as_told)
        or (if_unclear and bool(is_unclear or put_off_in([value])))
    )


def _has_a_place(value: Value) -> bool:
    device = named_device(value) if isinstance(value, str) else getattr(value, "device", value)
    return isinstance(device, Device) and (device.where in PARTICULAR or device.where is Where.CHOSEN)


def _input(context: Context, value: Unknown) -> Input | None:
    tensor = value.tensor
    is_sure = Sign.POLYMORPHIC not in value.evidence and not value.is_number
    if not is_sure or tensor is None or len(tensor.axes) != 1 or not isinstance(run := tensor.shape[0], Run):
        return None
    marks = context.log.batch_axes
    batch_axes = {index: marks[size] for index, size in run.shape.sizes.items() if size in marks}
    return Input(run.shape, context.state.known_rank(run.shape), batch_axes)


def _outcome(context: Context, value: Value, parameters: Mapping[Unknown, str]) -> Outcome:
    if value is None:
        return None
    if isinstance(value, Unknown) and value in parameters:
        return Passed(parameters[value])
    if isinstance(value, tuple) and not any(isinstance(item, (Many, Run)) for item in value):
        return tuple(_outcome(context, item, parameters) for item in value)
    if isinstance(value, Tensor) and value.is_plain:
        return _made(context.settled(value))
    return _vague(value)


def _made(tensor: Tensor) -> Made:
    is_fresh = not any(isinstance(storage, Foreign) for storage in tensor.storages)
    place = _place(tensor.device)
    return Made(
        tensor.shape, tensor.dtype, tensor.doubts, place, tensor.supply.parameter if tensor.supply else None, is_fresh
    )


def _vague(value: Value) -> Vague:
    places: set[str | None] = set()
    is_unclear = False
    for inner in held(value):
        if isinstance(inner, Tensor):
            is_unclear |= not inner.is_plain
        elif not isinstance(inner, _PLAIN) or _has_a_place(inner) or put_off_in([inner]):
            raise _TooRich
        if isinstance(inner, (Tensor, Unknown)) and inner.device:
            places.add(_place(inner.device))
        is_unclear |= isinstance(inner, Unknown) and inner.origin.unclear_layout
    options = [option for _, option in value.options] if isinstance(value, Choice) else [value]
    is_a_number = all(isinstance(option, SIZE_TYPES) and is_number(option) for option in options)
    return Vague(None if None in places else min(places, key=str, default=None), is_a_number, is_unclear)


def _place(device: Device) -> str | None:
    if device.where in (Where.HOST, Where.CARD, Where.SAVED, Where.CHOSEN):
        raise _TooRich
    if device.where is Where.MODULE:
        return WITH_THE_RECEIVER
    return device.key.parameter if isinstance(device.key, Supply) else None
