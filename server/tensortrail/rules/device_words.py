"""How messages speak of devices."""

from pathlib import Path

from tensortrail.rules.wording import cited
from tensortrail.values.places import Device, Where
from tensortrail.values.trails import StepKind, steps

_PLACES = {
    Where.HOST: "on the host",
    Where.MODULE: "that moves with its module",
    Where.SAVED: "loaded from disk",
}


def whereabouts(device: Device) -> str:
    """Completes "a tensor ..."."""
    return f"on `{device.key}`" if device.where is Where.CARD else _PLACES.get(device.where, "that may be on a GPU")


def origin(device: Device, seen_from: Path) -> str:
    """The step that the user would change, as the end of a message."""
    trail = steps(device.trail)
    telling = [step for step in trail if step.kind in (StepKind.ATTRIBUTE, StepKind.DROPPED)] or trail[:1]
    return f": {cited(telling[-1], seen_from)}" if telling else ""
