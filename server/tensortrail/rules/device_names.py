"""How a fix can name the device that a tensor should be on."""

from collections.abc import Iterator
from dataclasses import dataclass

from tensortrail.library.events import DevicesMixed
from tensortrail.syntax import ir
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.routes import Outline
from tensortrail.syntax.sites import Site
from tensortrail.syntax.walking import nodes_in
from tensortrail.values.conditions import HAS_ACCELERATOR, Guard
from tensortrail.values.objects import ClassValue, Instance
from tensortrail.values.places import Device, Reason, Where
from tensortrail.values.trails import Surroundings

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
    for found in around.names:
        if not any(_may_be(device, wanted) for _, device in found.places):
            continue
        text = f"{found.name}.device" if found.is_tensor else found.name
        if (
            all(_fails_whenever(event, guard, device, wanted, around) for guard, device in found.places)
            and found.unproven <= event.proofs
            and outline.is_bound(found.name.partition(".")[0], site)
        ):
            return Spelling(text, True)
        likely.append((any(device.identity == wanted.identity for _, device in found.places), text))
    texts = [text for _, text in sorted(likely, key=lambda found: not found[0])]  # exact matches first
    return next((Spelling(text, False) for text in (*texts, *_last_resorts(wanted, site, around))), None)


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
    if wanted.where is Where.CARD and not wanted.reason & Reason.CONDITIONAL:
        yield f'"{wanted.key}"'
    if wanted.where in _WITH_THE_MODULE:
        yield from (f"{found.name}.device" for found in around.names if not found.places)
    kind, definition = wanted.key.kind if isinstance(wanted.key, Instance) else None, site.definition
    if isinstance(kind, ClassValue) and definition in kind.definition.members and definition.name != "__init__":
        function = next(node for node in nodes_in(lowered(definition).body) if isinstance(node, ir.Function))
        yield from (f"next({first.name}.parameters()).device" for first in function.positional[:1])
