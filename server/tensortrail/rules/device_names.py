"""How a fix can name the device that a tensor should be on."""

from collections.abc import Iterator
from dataclasses import dataclass

from tensortrail.library.devices import as_device
from tensortrail.library.events import DevicesMixed
from tensortrail.library.table import is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.routes import Outline
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS, HAS_ACCELERATOR, Guard
from tensortrail.values.objects import Choice, ClassValue, Instance
from tensortrail.values.places import Device, Where
from tensortrail.values.tensors import NUMPY, Tensor
from tensortrail.values.trails import Surroundings
from tensortrail.values.unknown import Unknown, Value

_WITH_THE_MODULE = (Where.INPUT, Where.MODULE)


@dataclass(frozen=True)
class Spelling:
    text: str
    is_shown: bool  # it can be evaluated wherever it is written, and names a GPU only in runs that fail today


def spelling(
    event: DevicesMixed, wanted: Device, site: Site, around: Surroundings, outline: Outline
) -> Spelling | None:
    """The best source for the wanted device at `site`."""
    likely: list[tuple[bool, str]] = []
    for name, value in around.names:
        options = value.options if isinstance(value, Choice) else ((ALWAYS, value),)
        are_tensors = all(_seems_a_tensor(option) for _, option in options)
        places = [(guard, _device_of(option, are_tensors, wanted)) for guard, option in options]
        devices = [(guard, device) for guard, device in places if device]
        if len(devices) < len(places) or not any(_may_be(device, wanted) for _, device in devices):
            continue
        text = f"{name}.device" if are_tensors else name
        if (
            all(_fails_whenever(event, guard, device, wanted, around) for guard, device in devices)
            and (not are_tensors or all(event.is_proven(option) for _, option in options))
            and outline.is_bound(name.partition(".")[0], site)
        ):
            return Spelling(text, True)
        likely.append((any(device.identity == wanted.identity for _, device in devices), text))
    texts = [text for _, text in sorted(likely, key=lambda found: not found[0])]  # exact matches first
    return next((Spelling(text, False) for text in (*texts, *_last_resorts(wanted, site, around))), None)


def _seems_a_tensor(value: Value) -> bool:
    return is_tensor(value) and not (isinstance(value, Tensor) and value.doubts & NUMPY)


def _device_of(value: Value, is_a_tensor: bool, wanted: Device) -> Device | None:
    if is_a_tensor:
        return getattr(value, "device", None)
    is_device = isinstance(value, (Device, str)) or (isinstance(value, Unknown) and value is wanted.key)
    device = as_device(value) if is_device else None
    return device if device and device.where is not Where.UNKNOWN else None


def _may_be(device: Device, wanted: Device) -> bool:
    return device.identity == wanted.identity or (device.where in _WITH_THE_MODULE and wanted.where in _WITH_THE_MODULE)


def _fails_whenever(event: DevicesMixed, guard: Guard, device: Device, wanted: Device, around: Surroundings) -> bool:
    """Whether one alternative of a name is the host, or else implies the failure."""
    if device.where is Where.HOST or (HAS_ACCELERATOR, False) in guard:
        return True
    is_wanted = device.identity == wanted.identity or frozenset((device.identity, wanted.identity)) in event.proofs
    return is_wanted and event.conditions <= around.path | guard


def _last_resorts(wanted: Device, site: Site, around: Surroundings) -> Iterator[str]:
    """Source that works where the failure is reached, though not in every run."""
    if wanted.where is Where.CARD and not (wanted.trail and wanted.trail.kind == "optional"):
        yield f'"{wanted.key}"'
    if wanted.where in _WITH_THE_MODULE:
        yield from (f"{name}.device" for name, value in around.names if getattr(value, "is_likely_tensor", False))
    kind, definition = wanted.key.kind if isinstance(wanted.key, Instance) else None, site.definition
    if isinstance(kind, ClassValue) and definition in kind.definition.members and definition.name != "__init__":
        function = next(node for node in ir.walk(lowered(definition).body[0]) if isinstance(node, ir.Function))
        yield from (f"next({first.name}.parameters()).device" for first in function.positional[:1])
