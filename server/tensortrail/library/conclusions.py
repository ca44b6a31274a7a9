"""Completes the events of a run with what the code showed only afterwards."""

from tensortrail.library.context import Context
from tensortrail.library.events import DevicesMixed, Event, HostOnlyCall, Sharing, Softmax
from tensortrail.library.inspection import extent_at
from tensortrail.library.table import is_tensor
from tensortrail.values.places import Device, Where
from tensortrail.values.tensors import GUESSED_RANK
from tensortrail.values.trails import steps
from tensortrail.values.unknown import Unknown


def conclude(context: Context) -> list[Event]:
    kept = []
    for event in context.events:
        event.always &= event.site not in context.passed
        if isinstance(event, Sharing):
            event.fate = context.memory.fate(event.copy)
        if isinstance(event, Softmax):
            _conclude_softmax(context, event)
        elif isinstance(event, HostOnlyCall):
            if not _shows_a_sign(context, event.tensor.device):
                continue
            event.is_always_tensor = (event.site, event.position) not in context.varied
        elif isinstance(event, DevicesMixed):
            doubtful = [operand.if_tensor for operand in (event.stray, event.other) if operand.if_tensor]
            if not _shows_a_sign(context, event.other.tensor.device) or not all(map(_proved_tensor, doubtful)):
                continue
            trail = steps(event.stray.tensor.device.trail)
            if trail and trail[0].site in context.excused:
                continue
            event.is_always_tensor = all(
                (event.site, o.position) not in context.varied for o in (event.stray, event.other)
            )
            event.has_host_uses = bool(trail) and trail[0].site in context.host_uses
        kept.append(event)
    return kept


def _proved_tensor(value: Unknown) -> bool:
    return is_tensor(value) or (value.is_likely_tensor and not value.is_number and not value.is_polymorphic)


def _shows_a_sign(context: Context, device: Device) -> bool:
    return device.where is not Where.ARGUMENT or device.key in context.portable


def implicit_dim(rank: int) -> int:
    """`torch.nn.functional._get_softmax_dim`."""
    return 0 if rank in (0, 1, 3) else 1


def _conclude_softmax(context: Context, event: Softmax) -> None:
    if event.tensor is None or event.result is None:
        return
    tensor = event.tensor = context.settled(event.tensor)
    event.rank = None if tensor.doubts & GUESSED_RANK else tensor.rank
    dim = implicit_dim(event.rank) if event.dim is None and event.rank is not None else event.dim
    if dim is None:
        return
    shape, size = tensor.shape, extent_at(tensor.shape, dim)
    # Two batch axes make a table of pairs, and a later sum over the batch makes the result a weighting.
    if shape.count(size) > 1 or any(size == pooled and time > event.time for pooled, time in context.pooled.items()):
        return
    if any(
        isinstance(other, Softmax)
        and other.tensor
        and other.tensor.storages == tensor.storages
        and context.settled(other.tensor).shape == shape
        and other.dim != event.dim
        for other in context.events
    ):
        return  # so does normalising one tensor both ways
    if sum(extent != 1 for extent in shape) > 1:  # one number a sample is normalised across them on purpose
        event.batch_evidence = context.batch_axes.get(size)
    if not event.batch_evidence and dim in (0, -(event.rank or 0)):
        event.batch_evidence = context.batch_axes.get(event.result.storages[0])
