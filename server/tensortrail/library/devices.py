"""Which devices may meet in one operation."""

from typing import TYPE_CHECKING

from tensortrail.library.context import Context
from tensortrail.library.events import DevicesMixed, HostOnlyCall, Operand, SeenOnHost
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import HANDLES_OTHER_TYPES, HAS_ACCELERATOR, Truth, test_of
from tensortrail.values.memory import Copy
from tensortrail.values.objects import Bound, Choice, DeviceType, DType, External
from tensortrail.values.places import MOVABLE, NOWHERE, Device, Where, are_different_cards, named_device
from tensortrail.values.tensors import MAYBE_FOREIGN, NUMPY, Tensor
from tensortrail.values.trails import steps
from tensortrail.values.unknown import Unknown, Value

if TYPE_CHECKING:
    from tensortrail.library.table import Call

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
    context, site, in_place = call.context, call.site, call.in_place
    counted = [
        operand
        for operand in operands
        if not operand.tensor.doubts & NUMPY
        and (operand.index is not None or not _is_empty_stand_in(operand.tensor))
        and not (scalars_travel and _may_be_host_scalar(operand.tensor) and not (in_place and operand.position == 0))
        and not (
            operand.if_tensor
            and not operand.if_tensor.is_likely_tensor
            and operand.tensor.device.where in (Where.UNKNOWN, Where.HOST)
        )
    ]
    if len(counted) < len(operands):
        context.varied.update((site, operand.position) for operand in operands if operand not in counted)
    if not counted:
        context.passed.add(site)
        return NOWHERE if any(operand.if_tensor for operand in operands) else operands[0].tensor.device
    for stray in counted:
        if stray.tensor.device.where in (Where.HOST, Where.SAVED, Where.CARD):
            for other in counted:
                if other is not stray and _clash(
                    context, stray.tensor.device, other.tensor.device, stray.is_one_of_many and other.is_one_of_many
                ):
                    is_written = in_place and stray.position == 0
                    maybe = other.if_tensor or stray.if_tensor
                    event = DevicesMixed(
                        site,
                        stray,
                        other,
                        names,
                        call.name,
                        call.form,
                        scalars_travel,
                        is_written,
                        context.surroundings(),
                        frozenset(context.state.path.items()),
                        frozenset(fact for fact, holds in context.state.proofs.items() if holds),
                    )
                    context.emit(event, "RuntimeError")
                    is_sure = maybe is None and other.tensor.device.where is not Where.ARGUMENT
                    return (other if is_sure else stray).tensor.device
    context.passed.add(site)
    devices = [operand.tensor.device for operand in counted]
    best = min(devices, key=lambda device: _RANK[device.where])
    if context.caller and all(device.where is Where.HOST for device in devices):
        context.emit(SeenOnHost(site))
    if best.where is Where.HOST and len({steps(d.trail)[0].site if d.trail else None for d in devices}) > 1:
        for device in devices:
            note_host_use(context, device)
    elif best.where in _LIVE:
        for device in devices:
            context.mark_portable(device)
            if not scalars_travel and call.name != "getitem" and device.identity != best.identity:
                context.state.prove(frozenset((device.identity, best.identity)))
    return best


def _is_empty_stand_in(tensor: Tensor) -> bool:
    """Code usually tests for one before it computes, but `cat` is given them on purpose."""
    trail = tensor.device.trail
    return trail is not None and trail.makes_empty and tensor.device.where is Where.HOST


def _may_be_host_scalar(tensor: Tensor) -> bool:
    return tensor.device.where is Where.HOST and tensor.may_be_scalar


def _clash(context: Context, stray: Device, other: Device, are_turns_of_a_loop: bool) -> bool:
    if stray.where is Where.CARD:
        is_comparable = not context.picks_cards or (":" in str(stray.key) and ":" in str(other.key))
        return other.where is Where.CARD and is_comparable and are_different_cards(stray.key, other.key)
    if not may_be_accelerator(context, other) or context.state.path.get(same_device_atom(stray, other)):
        return False
    if other.where is Where.CHOSEN and HANDLES_OTHER_TYPES in context.state.path:
        return False
    if other.where is Where.ARGUMENT:
        # Code that goes to the host on purpose, or was given arrays, expects its arguments there.
        is_forgotten = stray.trail is not None and steps(stray.trail)[0].kind in (
            "factory",
            "random",
            "legacy",
            "shared",
        )
        return is_forgotten and HANDLES_OTHER_TYPES not in context.state.path
    # One flag kept this on the host and another moved that: two flags for one thing, most likely.
    is_optional = other.where is Where.CARD and other.trail is not None and other.trail.kind == "optional"
    return are_turns_of_a_loop or not (is_optional and _skipped_a_move(context))


def may_be_accelerator(context: Context, device: Device) -> bool:
    """For an argument of a plain function, this still needs a sign; see `Context.portable`."""
    path = context.state.path
    if device.where is Where.CARD:
        return path.get(HAS_ACCELERATOR) is not False
    if device.where not in MOVABLE and device.where is not Where.ARGUMENT:
        return False
    is_unset = isinstance(device.key, Unknown) and path.get(device.key) is False
    if is_unset or _skipped_a_move(context) or path.get(HAS_ACCELERATOR) is False:
        return False
    # A test that finds one input on the host speaks for the others.
    return not any(type(atom) is tuple and atom[0] == "accelerated" and not holds for atom, holds in path.items())


def _skipped_a_move(context: Context) -> bool:
    return any(context.state.holds(atom) is (not holds) for atom, holds in context.move_conditions)


def note_host_use(context: Context, device: Device) -> None:
    if device.where is Where.HOST and device.trail:
        context.host_uses.add(steps(device.trail)[0].site)


def require_host(context: Context, event: HostOnlyCall, raises: str = "TypeError") -> tuple[Copy, ...]:
    """Gives the memory that `.cpu()` would make, if the call is at fault."""
    tensor = event.tensor
    is_tensor = not tensor.doubts & NUMPY and HANDLES_OTHER_TYPES not in context.state.path
    if is_tensor and may_be_accelerator(context, tensor.device):
        if (
            any(
                isinstance(earlier, HostOnlyCall)
                and earlier.site != event.site
                and earlier.tensor.storages == tensor.storages
                for earlier in context.events[-20:]
            )
            and event.what != "numpy"
        ):
            return ()  # most likely an array by now, on a branch whose test we could not read
        if not tensor.doubts & MAYBE_FOREIGN or event.what == "numpy":
            event.copy = context.memory.watch(tensor)
            context.emit(event, raises)
            return (event.copy,)
    else:
        context.passed.add(event.site)
        note_host_use(context, tensor.device)
    return ()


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
        isinstance(option, (Device, str)) and not is_host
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


def sent_to(context: Context, site: Site, device: Device, verb: str, kind: str) -> Device:
    """The device of a tensor that this call puts there."""
    if device.where is Where.UNKNOWN:
        return device
    if device.where is Where.HOST:
        return device.via(context.step(device.trail, site, f"{verb} the host", "" if device.trail else kind))
    if device.where is Where.CARD:
        conditions = context.state.innermost
        context.move_conditions.update(conditions)
        return device.via(context.step(None, site, f"{verb} `{device.key}`", "optional" if conditions else kind))
    if device.where is Where.CHOSEN:
        return device.via(context.step(None, site, f"{verb} a device that may be a GPU", kind))
    context.mark_portable(device)
    return device


def default_device(context: Context, site: Site, kind: str = "factory") -> Device:
    if context.default_device:
        return context.default_device
    return Device(Where.HOST, None, context.step(None, site, "makes a tensor on the host", kind))
