"""What the editor shows of a tensor. It says nothing of what is unknown."""

from dataclasses import dataclass

import libcst as cst

from tensortrail.findings import Span, TrailStep
from tensortrail.flow.observer import Seen
from tensortrail.rules.wording import excerpt, shape_text
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.locating import Located, locate
from tensortrail.values import layouts
from tensortrail.values.places import Device, Where
from tensortrail.values.ranks import Run
from tensortrail.values.tensors import (
    ASSUMED_LAYOUT,
    GUESSED_RANK,
    MAYBE_FOREIGN,
    NUMPY,
    UNCLEAR_LAYOUT,
    Supply,
    Tensor,
)
from tensortrail.values.trails import StepKind, steps
from tensortrail.values.unknown import Unknown


@dataclass(frozen=True, slots=True)
class Description:
    span: Span
    name: str
    facts: tuple[tuple[str, str], ...]
    trail: tuple[TrailStep, ...]


@dataclass(frozen=True, slots=True)
class Hint:
    span: Span
    label: str
    tooltip: str


def describe(seen: Seen, definition: Definition, line: int, column: int) -> Description | None:
    located = Located(definition)
    around = []
    for site, options in seen.items():
        if site.definition is definition and any(options):
            node = located.nodes[site.node]
            span = _hover_span(located, node)
            if (span.line, span.column) <= (line, column) < (span.end_line, span.end_column):
                around.append((span, node, options))
    if not around:
        return None
    span, node, options = max(
        around, key=lambda found: (found[0].line, found[0].column, -found[0].end_line, -found[0].end_column)
    )
    tensors = [tensor for tensor in options if tensor and not tensor.doubts & NUMPY]
    facts = []
    for title, fact in (("shape", _shape), ("layout", _layout), ("device", lambda tensor: _device(tensor.device))):
        answers = list(dict.fromkeys(map(fact, tensors)))
        if answers and all(answers) and len(tensors) == len(options):
            facts.append((title, "; or ".join(answers)))
    told = [
        step
        for tensor in tensors
        for step in (*steps(tensor.trail), *steps(tensor.device.trail))
        if step.kind is not StepKind.ARGUMENT
    ]
    trail = dict.fromkeys(
        TrailStep(place, f"{code} {step.effect}") for step in told for place, code in [excerpt(step.site)]
    )
    return Description(span, located.text(node), tuple(facts), tuple(trail)) if facts else None


def _hover_span(located: Located, node: cst.CSTNode) -> Span:
    """A call answers from its name on, and leaves the rest to its receiver."""
    span = located.span(node)
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        name = located.span(node.func.attr)
        return Span(span.path, name.line, name.column, span.end_line, span.end_column)
    return span


def _shape(tensor: Tensor) -> str:
    if (tensor.doubts & MAYBE_FOREIGN and tensor.rank is None) or (
        all(isinstance(size, Run) for size in tensor.shape) and tensor.axes
    ):
        return ""
    return f"`{shape_text(tensor.shape)}`" + (
        ", if the rank is the usual one" if tensor.doubts & GUESSED_RANK and tensor.rank else ""
    )


def _layout(tensor: Tensor) -> str:
    if tensor.doubts & UNCLEAR_LAYOUT:
        return ""
    if tensor.is_plain:
        return "" if tensor.doubts & ASSUMED_LAYOUT else "contiguous"
    details = []
    order = [
        index
        for index in layouts.memory_order(tensor.axes)
        if tensor.axes[index].size != 1 and tensor.axes[index].gap != 0
    ]
    if order != sorted(order):
        details.append(
            f"axis order `{tuple(layouts.memory_order(tensor.axes))}`" if tensor.rank else "axes out of order"
        )
    if any(axis.gap == 0 and axis.size != 1 for axis in tensor.axes):
        details.append("repeated elements")
    if any(axis.gap not in (0, 1) and axis.size != 1 for axis in tensor.axes):
        details.append("gaps between rows")
    return ", ".join(["not contiguous", *details]) + (
        ", if its source is contiguous" if tensor.doubts & ASSUMED_LAYOUT else ""
    )


def _device(device: Device) -> str:
    if device.where in (Where.HOST, Where.CARD):
        return f"`{device.key or 'cpu'}`"
    if isinstance(device.key, Supply):
        return f"wherever `{device.key.parameter}` is"
    if isinstance(device.key, Unknown) and device.key.name:
        return f"`{device.key.name}`"
    return {Where.MODULE: "wherever the module is", Where.SAVED: "wherever it was saved from"}.get(device.where, "")


def hints(seen: Seen) -> list[Hint]:
    """One for each operation that is itself the first step of its result's trail."""
    found = []
    for site, options in seen.items():
        tensors = [tensor for tensor in options if tensor and not tensor.doubts & (NUMPY | MAYBE_FOREIGN)]
        if not tensors or len(tensors) < len(options):
            continue
        if all(t.trail and t.trail.site == site and not t.trail.previous for t in tensors):
            label, tooltip = "strided", _layout(tensors[0])
        elif all(
            t.device.trail and t.device.trail.site == site and t.device.trail.kind is StepKind.MOVED for t in tensors
        ):
            label = " or ".join(dict.fromkeys(_device(tensor.device).replace("`", "") for tensor in tensors))
            label, tooltip = label and f"on {label}", "the tensor changes device here"
        else:
            continue
        if label:
            located, node = locate(site)
            found.append(Hint(located.span(node), label, tooltip))
    return sorted(found, key=lambda hint: hint.span)
