"""How messages speak of devices: what to change comes first, and both tensors go by the user's names."""

from pathlib import Path

import libcst as cst

from tensortrail.library.events import DevicesMixed, Operand
from tensortrail.rules.operands import source_of
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import cited, excerpt, line_of, quoted
from tensortrail.syntax.locating import locate
from tensortrail.syntax.sites import Site
from tensortrail.values.places import Device, Reason, Where
from tensortrail.values.trails import Step, StepKind, Surroundings, callers, steps

# The parts of PyTorch's own messages that do not vary, so that a search for one finds the other.
MIXED = "Expected all tensors to be on the same device"
INDEXED = "indices should be either on"
CONVOLVED = "should be the same or input should be a MKLDNN tensor"
RECURRENT = "tensors are not at the same device"
CONVERTED = "device type tensor to numpy. Use Tensor.cpu() to"
PACKED = "'lengths' argument should be a 1D CPU int64 tensor"
_CONTAINERS = {StepKind.PLAIN_LIST: ("list", "ModuleList"), StepKind.PLAIN_DICT: ("dict", "ModuleDict")}
_FACTORIES = (StepKind.FACTORY, StepKind.RANDOM)


def error_text(event: DevicesMixed) -> str:
    if event.operator.startswith("conv") and event.stray.position == 0:
        return f"Input type ... and weight type ... {CONVOLVED}"
    if event.operator in ("layer.rnn", "layer.lstm"):
        return f"Input and ... {RECURRENT}"
    return f"{INDEXED} cpu or on the same device ..." if event.operator == "getitem" else MIXED


def whereabouts(device: Device, around: Surroundings | None = None) -> str:
    """Completes a sentence whose subject is a tensor."""
    if device.where is Where.HOST:
        return "is on the CPU"
    if device.where is Where.SAVED:
        return "is wherever it was saved from"
    return f"is on {name}" if (name := _name_of(device, around)) else "may be on a GPU"


def _name_of(device: Device, around: Surroundings | None) -> str | None:
    for found in around.names if around else ():
        if not found.is_tensor and any(place.identity == device.identity for _, place in found.places):
            return quoted(found.name)
    return f"`{device.key}`" if device.where is Where.CARD else None


def origin(device: Device, seen_from: Path) -> str:
    """The step that put it there, as the end of a message."""
    return "".join(f": {cited(step, seen_from)}" for step in steps(device.trail)[:1])


def clash(scene: Scene, event: DevicesMixed) -> str:
    device, path = event.stray.tensor.device, scene.stands_at(event).definition.path
    trail, wanted = steps(device.trail), event.other.tensor.device
    stray, other = _called(scene, event, event.stray), _called(scene, event, event.other) or "what it meets"
    contrast = f"but {other} {whereabouts(wanted, event.surroundings)}"
    step = next((step for step in reversed(trail) if step.kind in (StepKind.ATTRIBUTE, StepKind.DROPPED)), None)
    if step:
        subject = "it" if stray in (None, excerpt(step.site)[1]) else stray
        return f"{cited(step, path)}, so {subject} stays on the CPU, {contrast}"
    if trail and trail[0].kind in _CONTAINERS:
        plain, container = _CONTAINERS[trail[0].kind]
        holder = f"{excerpt(trail[0].site)[1]} on {line_of(trail[0].site, path)}"
        return f"{holder} is a plain {plain}, so its layers stay on the CPU and are not trained; use `nn.{container}`"
    if trail and trail[0].kind is StepKind.MODEL and device.reason & Reason.BUILT:
        return f"{_model(scene, trail[0], path)} was never moved from the CPU, {contrast}"
    if device.reason & Reason.BATCHED:
        return f"{stray or 'the batch'} is still on the CPU, {contrast}"
    if not trail:
        return f"{stray or 'a tensor'} {whereabouts(device)}, {contrast}"
    return f"{_cause(trail, device, stray, path)}, {contrast}"


def _cause(trail: list[Step], device: Device, stray: str | None, path: Path) -> str:
    step, code = trail[0], excerpt(trail[0].site)[1]
    if stray is None or stray == code:
        return cited(step, path)
    if step.kind in _FACTORIES and device.reason & Reason.DEFAULT:
        return f"{code} on {line_of(step.site, path)} has no `device=`, so {stray} is on the CPU"
    return f"{cited(step, path)}, so {stray} {whereabouts(device)}"


def _model(scene: Scene, built: Step, path: Path) -> str:
    """By the variable that the project's outermost line gives it to."""
    site = next(
        (call.site for call in callers(built.caller) if _target(call.site) and scene.owns(call.site)), built.site
    )
    return f"{_target(site) or excerpt(site)[1]} on {line_of(site, path)}"


def _target(site: Site) -> str | None:
    located, node = locate(site)
    statement = located.statement(node)
    if isinstance(statement, cst.Assign) and statement.value is node:
        target = statement.targets[0].target
        return quoted(located.text(target)) if isinstance(target, (cst.Name, cst.Attribute)) else None
    return None


def _called(scene: Scene, event: DevicesMixed, operand: Operand) -> str | None:
    """An operand as the line at fault spells it. A layer stands for its weights."""
    site = scene.stands_at(event)
    located, node = locate(site)
    source = source_of(event, node, operand) if site == event.site else None
    if source is None and isinstance(node, cst.Call) and (site != event.site or event.form in ("layer", "state")):
        is_weight = operand.tensor.is_parameter
        source = node.func if is_weight else node.args[0].value if len(node.args) == 1 else None
    return quoted(located.text(source)) if source else None
