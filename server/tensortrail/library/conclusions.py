"""Completes the events of a run with what the code showed only afterwards."""

from tensortrail.library.context import Context
from tensortrail.library.devices import has_skipped_move
from tensortrail.library.events import DevicesMixed, Event, HostOnlyCall, OnDevices, Sharing, Softmax, SoftmaxAxis
from tensortrail.library.inspection import extent_at
from tensortrail.library.table import is_tensor
from tensortrail.values.memory import unproven
from tensortrail.values.ranks import Run
from tensortrail.values.sizes import SIZE_TYPES
from tensortrail.values.tensors import GUESSED_RANK, Tensor
from tensortrail.values.unknown import Sign, Unknown


def conclude(context: Context) -> list[Event]:
    log = context.log
    softmaxes = [event for event in log.events if isinstance(event, Softmax)]
    for event in log.events:
        event.always &= event.site not in log.passed
        if isinstance(event, Sharing):
            event.fate = log.memory.fate(event.copy)
        if isinstance(event, OnDevices):
            _conclude_devices(context, event)
        elif isinstance(event, Softmax) and event.tensor:
            event.tensor = tensor = context.settled(event.tensor)
            event.rank = None if tensor.doubts & GUESSED_RANK else tensor.rank
            event.axis = _axis_of(context, event, tensor, softmaxes)
    return log.events


def _conclude_devices(context: Context, event: OnDevices) -> None:
    log = context.log
    event.has_skipped_move = context.state.under(event.conditions, lambda: has_skipped_move(context))
    if isinstance(event, HostOnlyCall):
        event.is_portable = event.tensor.device.key in log.portable
        event.is_always_tensor = (event.site, event.position) not in log.varied
        is_a_part = any(memory.via for memory in unproven(event.tensor))
        event.is_side_table = is_a_part and event.tensor.supply in log.tensor_inputs
    elif isinstance(event, DevicesMixed):
        operands, cause = (event.stray, event.other), event.stray.tensor.device.cause
        event.is_portable = event.other.tensor.device.key in log.portable
        event.is_always_tensor = all((event.site, operand.position) not in log.varied for operand in operands)
        event.are_tensors = all(_seems_a_tensor(operand.if_tensor) for operand in operands if operand.if_tensor)
        event.has_host_uses, event.is_moved_in_place = cause in log.host_uses, cause in log.excused


def _seems_a_tensor(value: Unknown) -> bool:
    is_open = not value.is_number and Sign.POLYMORPHIC not in value.evidence
    return is_tensor(value) or (value.is_likely_tensor and is_open)


def implicit_dim(rank: int) -> int:
    """`torch.nn.functional._get_softmax_dim`."""
    return 0 if rank in (0, 1, 3) else 1


def _axis_of(context: Context, event: Softmax, tensor: Tensor, softmaxes: list[Softmax]) -> SoftmaxAxis | None:
    """None unless something suggests that it is the batch."""
    log = context.log
    dim = implicit_dim(event.rank) if event.dim is None and event.rank is not None else event.dim
    if dim is None or event.result is None or not isinstance(size := extent_at(tensor.shape, dim), (*SIZE_TYPES, Run)):
        return None
    is_of_similarities = dim not in (0, -(event.rank or 0)) and size in log.compared
    called = None if is_of_similarities else log.batch_axes.get(size)
    scored = (
        log.batch_axes.get(event.result.storages[0]) if dim in (0, -(event.rank or 0)) and event.rank != 1 else None
    )
    if not called and not scored:
        return None
    others = (other.tensor for other in softmaxes if other.tensor and other.dim != event.dim)
    return SoftmaxAxis(
        size,
        called,
        scored,
        not isinstance(size, Run) and log.pooled.get(size, 0) > event.time,
        any(other.storages == tensor.storages and context.settled(other).shape == tensor.shape for other in others),
    )
