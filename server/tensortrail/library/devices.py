"""Which devices may meet in one operation."""

from typing import TYPE_CHECKING

from tensortrail.library.context import Context
from tensortrail.library.events import DevicesMixed, HostOnlyCall, OnDevices, Operand, SeenOnHost
from tensortrail.library.log import Need
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import HANDLES_OTHER_TYPES, HAS_ACCELERATOR, Truth, availability, test_of
from tensortrail.values.memory import Copy
from tensortrail.values.objects import Bound, Choice, DeviceType, DType, External
from tensortrail.values.places import (
    ACCELERATORS,
    HOST,
    MOVABLE,
    NOWHERE,
    PARTICULAR,
    Device,
    Reason,
    Where,
    are_different_cards,
    named_device,
)
from tensortrail.values.tensors import MAYBE_FOREIGN, NUMPY, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value

if TYPE_CHECKING:
    from tensortrail.library.table import Call

_AVAILABLE = (HAS_ACCELERATOR, *(availability(kind) for kind in ACCELERATORS))
_LIVE = MOVABLE | {Where.CARD}
# Where a result is taken to be when its operands are not seen to clash.
_PRECEDENCE = [
    Where.CARD,
    Where.HOST,
    Where.MODULE,
    Where.CHOSEN,
    Where.INPUT,
    Where.ARGUMENT,
    Where.SAVED,
    Where.UNKNOWN,
]
_RANK = {where: rank for rank, where in enumerate(_PRECEDENCE)}


def agree(call: "Call", operands: list[Operand], names: tuple[str, ...], scalars_travel: bool = False) -> Device:
    """Reports a clash, and gives the result's device. With `scalars_travel`, a 0-dim host input may join any."""
    context, site = call.context, call.site
    counted = [operand for operand in operands if _counts(operand, scalars_travel, call.in_place)]
    if len(counted) < len(operands):
        context.log.varied.update((site, operand.position) for operand in operands if operand not in counted)
    strays = [operand for operand in counted if operand.tensor.device.where in PARTICULAR]
    if strays and any(operand.tensor.device.where not in PARTICULAR for operand in operands):
        context.log.leave_open()
    for stray in strays:
        for other in counted:
            if other is not stray and _clash(context, stray, other):
                return _report_clash(call, stray, other, names, scalars_travel)
    context.log.passed.add(site)
    if not counted:
        return NOWHERE if any(operand.if_tensor for operand in operands) else operands[0].tensor.device
    is_strict = not scalars_travel and call.name != "getitem"
    return _common_device(context, site, [operand.tensor.device for operand in counted], is_strict)


def _counts(operand: Operand, scalars_travel: bool, in_place: bool) -> bool:
    """Whether the operator minds where this operand is, and we know enough to tell."""
    tensor, where = operand.tensor, operand.tensor.device.where
    if operand.if_tensor and not operand.if_tensor.is_likely_tensor and where in (Where.UNKNOWN, Where.HOST):
        return False
    if tensor.doubts & NUMPY or where is not Where.HOST:
        return not tensor.doubts & NUMPY
    if operand.index is None and tensor.device.reason & Reason.EMPTY:
        return False  # code usually tests for one before it computes, but `cat` is given them on purpose
    return not (scalars_travel and tensor.may_be_scalar and not (in_place and operand.position == 0))


def _report_clash(call: "Call", stray: Operand, other: Operand, names: tuple[str, ...], scalars_travel: bool) -> Device:
    context = call.context
    is_written = call.in_place and stray.position == 0
    proofs = frozenset(fact for fact, holds in context.state.proofs.items() if holds)
    event = DevicesMixed(
        call.site, stray, other, names, call.name, call.form, scalars_travel, is_written, context.surroundings(), proofs
    )
    event.is_excusable = _is_excusable(stray, other)
    _emit(context, event, "RuntimeError", other.tensor.device, (stray.tensor, other.tensor))
    is_sure = not (other.if_tensor or stray.if_tensor) and other.tensor.device.where is not Where.ARGUMENT
    return (other if is_sure else stray).tensor.device


def _emit(context: Context, event: OnDevices, raises: str, device: Device, tensors: tuple[Tensor, ...]) -> None:
    event.conditions = frozenset(context.state.path.items())
    context.log.leave_open(Need.TENSORS if device.where is Where.ARGUMENT else Need.FAULTS)
    context.log.needs.add(Need.DEVICES)
    context.emit(event, raises, tensors)


def _common_device(context: Context, site: Site, devices: list[Device], is_strict: bool) -> Device:
    best = min(devices, key=lambda device: _RANK[device.where])
    if best.where is Where.HOST:
        if context.caller and all(device.where is Where.HOST for device in devices):
            context.emit(SeenOnHost(site))
        for device in devices if len({device.cause for device in devices}) > 1 else ():
            note_host_use(context, device)
    elif best.where in _LIVE:
        for device in devices:
            context.mark_portable(device)
            if is_strict and device.identity != best.identity:
                context.state.prove(frozenset((device.identity, best.identity)))
    return best


def _clash(context: Context, stray_operand: Operand, other_operand: Operand) -> bool:
    stray, other, path = stray_operand.tensor.device, other_operand.tensor.device, context.state.path
    if stray.where is Where.CARD:
        is_comparable = not context.log.picks_cards or (":" in str(stray.key) and ":" in str(other.key))
        return other.where is Where.CARD and is_comparable and are_different_cards(stray.key, other.key)
    if not may_be_accelerator(context, other) or path.get(same_device_atom(stray, other)):
        return False
    if HANDLES_OTHER_TYPES in path and (other.where in (Where.CHOSEN, Where.ARGUMENT) or _is_no_tensor(context, other)):
        return False
    if other.where is Where.ARGUMENT and not stray.reason & Reason.DEFAULT:
        return False  # code that goes to the host on purpose expects its arguments there
    return not (_is_excusable(stray_operand, other_operand) and has_skipped_move(context))


def _is_no_tensor(context: Context, device: Device) -> bool:
    """Whether the input that is on this device has failed a test of its type."""
    failed = (atom for atom, holds in context.state.path.items() if type(atom) is tuple and not holds)
    tested = (atom[1] for atom in failed if atom[0] == "isinstance")
    return any(isinstance(value, Unknown) and value.origin.supply is device.key for value in tested)


def _is_excusable(stray: Operand, other: Operand) -> bool:
    """One flag kept this on the host and another moved that: two flags for one thing, most likely."""
    device = other.tensor.device
    if device.where is not Where.CARD:
        return True
    are_turns_of_a_loop = stray.is_one_of_many and other.is_one_of_many
    return (
        bool(device.reason & Reason.CONDITIONAL)
        and not are_turns_of_a_loop
        and stray.tensor.device.where is not Where.CARD
    )


def may_be_accelerator(context: Context, device: Device) -> bool:
    """For an argument of a plain function, this still needs a sign; see `Log.portable`."""
    path = context.state.path
    if device.where is Where.CARD:
        return path.get(HAS_ACCELERATOR) is not False or not str(device.key).startswith("cuda")
    if device.where not in MOVABLE and device.where is not Where.ARGUMENT:
        return False
    is_unset = isinstance(device.key, Unknown) and path.get(device.key) is False
    if is_unset or has_skipped_move(context) or path.get(HAS_ACCELERATOR) is False:
        return False
    # A test that finds one input on the host speaks for the others.
    return not any(type(atom) is tuple and atom[0] == "accelerated" and not holds for atom, holds in path.items())


def has_skipped_move(context: Context) -> bool:
    """Whether some line that moves to an accelerator has moved nothing on this path."""
    holds = context.state.guard_holds
    return any(all(holds(guard) is False for guard in guards) for guards in context.log.move_conditions.values())


def note_host_use(context: Context, device: Device) -> None:
    if device.where is Where.HOST and device.cause:
        context.log.host_uses.add(device.cause)


def require_host(context: Context, event: HostOnlyCall, raises: str = "TypeError") -> tuple[Copy, ...]:
    """Gives the memory that `.cpu()` would make, if the call is at fault."""
    tensor, log = event.tensor, context.log
    is_tensor = not tensor.doubts & NUMPY and HANDLES_OTHER_TYPES not in context.state.path
    if not (is_tensor and may_be_accelerator(context, tensor.device)):
        log.passed.add(event.site)
        note_host_use(context, tensor.device)
        if context.caller and tensor.device.where is Where.HOST and is_tensor:
            context.emit(SeenOnHost(event.site))
        return ()
    if event.what != "numpy" and (tensor.doubts & MAYBE_FOREIGN or _was_converted(context, event)):
        log.leave_open()
        return ()
    event.copy, event.is_excusable = log.memory.watch(tensor), tensor.device.where is not Where.CARD
    _emit(context, event, raises, tensor.device, (tensor,))
    return (event.copy,)


def _was_converted(context: Context, event: HostOnlyCall) -> bool:
    """If so it is most likely an array by now, on a branch whose test we could not read."""
    return any(
        isinstance(earlier, HostOnlyCall)
        and earlier.site != event.site
        and earlier.tensor.storages == event.tensor.storages
        for earlier in context.log.events[-20:]
    )


def same_device_atom(left: Device, right: Device) -> object:
    return "same device", frozenset((left.identity, right.identity))


def are_same(left: Device, right: Device) -> Truth:
    if Where.UNKNOWN in (left.where, right.where):
        return test_of(object())
    if left.identity == right.identity:
        return True
    for device, other in ((left, right), (right, left)):
        if other.where is Where.HOST:
            accelerated = is_accelerated(device)
            return (
                not accelerated if isinstance(accelerated, bool) else test_of(("accelerated", device.identity), False)
            )
    return test_of(same_device_atom(left, right))


def is_accelerated(device: Device) -> Truth:
    if device.where in (Where.HOST, Where.CARD):
        return device.where is Where.CARD
    return test_of(("accelerated", object() if device.where is Where.UNKNOWN else device.identity))


def without_fallback(value: Value) -> Value:
    """Code that falls back on the host is presumed to do so throughout, which we could lose track of."""
    if not isinstance(value, Choice):
        return value
    are_host = [
        option is None or (isinstance(option, (Device, str)) and _names_host(option)) for _, option in value.options
    ]
    if not any(are_host) or all(isinstance(option, DType | None) for _, option in value.options):
        return value
    if not any(
        isinstance(option, (Device, DeviceType, str)) and not is_host
        for (_, option), is_host in zip(value.options, are_host, strict=True)
    ):
        return NOWHERE
    return Choice(
        tuple(
            (guard, NOWHERE if is_host else option)
            for (guard, option), is_host in zip(value.options, are_host, strict=True)
        )
    )


def _names_host(value: Device | str) -> bool:
    return (value if isinstance(value, Device) else named_device(value)).where is Where.HOST


def as_device(value: Value) -> Device | None:
    """What a `device=` argument means; None for no device at all."""
    if value is None or isinstance(value, Device):
        return value
    if isinstance(value, DeviceType):
        return value.device
    if isinstance(value, str):
        return named_device(value)
    if type(value) is int:
        return Device(Where.CARD, f"cuda:{value}") if value >= 0 else NOWHERE
    if isinstance(value, Unknown):
        return Device(Where.CHOSEN, value)
    return NOWHERE if isinstance(value, (External, Bound)) else Device(Where.CHOSEN, id(value))


def sent_to(context: Context, site: Site, device: Device, verb: str, kind: StepKind = StepKind.OTHER) -> Device:
    """The device of a tensor that this call puts there."""
    context.log.speaks_of_devices |= device.where is not Where.HOST or kind is not StepKind.MOVED
    if device.where is Where.HOST:
        return device.via(context.step(device.trail, site, f"{verb} the CPU", StepKind.OTHER if device.trail else kind))
    if device.where in (Where.CARD, Where.CHOSEN):
        context.log.needs.add(Need.MOVES)
    if device.where is Where.CARD:
        conditions = context.state.enclosing
        # Where one accelerator stands in for a missing other, the move to that other was not skipped.
        wanted = conditions - {(name, False) for name in _AVAILABLE}
        context.log.move_conditions.setdefault(site, set()).add(wanted)
        step = context.step(None, site, f"{verb} `{device.key}`", kind)
        return device.since(step, Reason.CONDITIONAL if conditions else Reason.STATED)
    if device.where is Where.CHOSEN:
        return device.since(context.step(None, site, f"{verb} a device that may be a GPU", kind))
    context.mark_portable(device)
    return device


def on_host(context: Context, site: Site, effect: str, kind: StepKind, reason: Reason = Reason.DEFAULT) -> Device:
    return HOST.since(context.step(None, site, effect, kind), reason)
