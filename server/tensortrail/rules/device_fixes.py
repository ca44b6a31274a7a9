"""Fixes for `mixed-devices`: at the cause where that can be named, else at the operation."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace

import libcst as cst

from tensortrail.findings import Edit, Fix
from tensortrail.library.devices import as_device
from tensortrail.library.events import DevicesMixed, Operand
from tensortrail.library.table import OPS, is_tensor
from tensortrail.rules import editing
from tensortrail.rules.scene import Scene
from tensortrail.syntax import ir
from tensortrail.syntax.locating import Located, locate
from tensortrail.values.objects import Choice, ClassValue, Instance
from tensortrail.values.places import Device, Where
from tensortrail.values.tensors import NUMPY, Tensor
from tensortrail.values.trails import Names, Step
from tensortrail.values.unknown import Unknown, Value

_WITH_THE_MODULE = (Where.INPUT, Where.MODULE)


def _device_expression(names: Names, wanted: Device) -> str | None:
    """Source for the wanted device, from the variables in scope. An exact match comes first."""
    for is_exact in (True, False):
        for name, value in names:
            options = [option for _, option in value.options] if isinstance(value, Choice) else [value]
            are_tensors = all(map(_is_surely_tensor, options))
            devices = [
                getattr(option, "device", None) if are_tensors else _as_named_device(option, wanted)
                for option in options
            ]
            if all(devices) and any(device and _suits(device, wanted, is_exact) for device in devices):
                return f"{name}.device" if are_tensors else name
    return None


def _is_surely_tensor(value: Value) -> bool:
    return is_tensor(value) and not (isinstance(value, Tensor) and value.doubts & NUMPY)


def _as_named_device(value: Value, wanted: Device) -> Device | None:
    device = (
        as_device(value)
        if isinstance(value, (Device, str)) or (isinstance(value, Unknown) and value is wanted.key)
        else None
    )
    return device if device and device.where is not Where.UNKNOWN else None


def _suits(device: Device, wanted: Device, is_exact: bool) -> bool:
    return device.identity == wanted.identity or (
        not is_exact and device.where in _WITH_THE_MODULE and wanted.where in _WITH_THE_MODULE
    )


def at_cause(scene: Scene, event: DevicesMixed, trail: Sequence[Step]) -> Iterator[Fix | None]:
    is_local = all(step.caller is None for step in trail)  # a helper's other callers may pass anything
    for step in reversed(trail):
        located, node = locate(step.site)
        if step.kind == "dropped" and isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
            edit = editing.before(located, node, f"{located.text(node.func.value)} = ")
            yield Fix(
                "Assign the result",
                len(node.args) <= 1
                and not event.has_host_uses
                and step.caller is None
                and not _is_leaf(locate(trail[0].site)[1]),
                (edit,),
            )
            return
        if step.kind == "attribute":
            yield _as_buffer(located, node)
            return
        if step.kind.startswith("plain "):
            yield _as_container(scene, step)
        named = _device_expression(step.names, event.other.tensor.device)
        if (device := named or _last_resort(located, step.names, event.other.tensor.device)) and isinstance(
            node, cst.Call
        ):
            yield from _placed(located, node, step.kind, device, bool(named) and is_local and not event.has_host_uses)


def _is_leaf(factory: cst.CSTNode) -> bool:
    """An optimiser needs the tensor itself, and a moved copy would not be one."""
    return isinstance(factory, cst.Call) and any(a.keyword and a.keyword.value == "requires_grad" for a in factory.args)


def _last_resort(located: Located, names: Names, wanted: Device) -> str | None:
    """Source that works where the failure is reached, though not in every run."""
    if wanted.where is Where.CARD and not (wanted.trail and wanted.trail.kind == "optional"):
        return f'"{wanted.key}"'
    if wanted.where in _WITH_THE_MODULE and (
        likely := [name for name, value in names if getattr(value, "is_likely_tensor", False)]
    ):
        return f"{likely[0]}.device"
    is_own_method = (
        isinstance(wanted.key, Instance)
        and isinstance(wanted.key.kind, ClassValue)
        and located.definition in wanted.key.kind.definition.members
    )
    if is_own_method and re.search(r"def (?!__init__)\w+\(\s*self\b", located.definition.code):
        return "next(self.parameters()).device"
    return None


def _placed(located: Located, call: cst.Call, kind: str, device: str, is_safe: bool) -> Iterator[Fix]:
    moved = editing.with_method(located, call, f"to({device})")
    is_leaf = _is_leaf(call)
    if kind == "model":
        yield Fix(f"Move it with `.to({device})`", False, moved)
    is_mapped = sum(not argument.keyword for argument in call.args) > 1
    if kind == "load" and not is_mapped and (edits := editing.with_keyword(located, call, "map_location", device)):
        yield Fix(f"Load it with `map_location={device}`", False, edits)
    if kind in ("random", "legacy") and not is_leaf:
        yield Fix(f"Move it with `.to({device})`", is_safe, moved)
    if kind in ("factory", "random") and (edits := editing.with_keyword(located, call, "device", device)):
        caveat = " (changes the random stream)" if kind == "random" else ""
        yield Fix(f"Create it with `device={device}`{caveat}", is_safe and kind == "factory", edits)


def _assigned_value(located: Located, target: cst.CSTNode) -> cst.BaseExpression | None:
    statement = located.statement(target)
    if isinstance(statement, cst.AnnAssign):
        return statement.value
    is_sole_target = isinstance(statement, cst.Assign) and [t.target for t in statement.targets] == [target]
    return statement.value if is_sole_target and isinstance(statement, cst.Assign) else None


def _as_buffer(located: Located, target: cst.CSTNode) -> Fix | None:
    value = _assigned_value(located, target)
    if value is None or not isinstance(target, cst.Attribute):
        return None
    # `register_buffer` refuses a name that is already an attribute.
    if len(re.findall(rf"{re.escape(located.text(target))}\s*(?::[^=\n]*)?=(?!=)", located.definition.code)) > 1:
        return None
    if ".__init__(" not in located.between(replace(located.span(target), line=located.definition.line, column=1)):
        return None  # and any name, before `Module.__init__`
    name, start = located.span(target.attr), located.outer_span(value)
    head = Edit(replace(name, end_line=start.line, end_column=start.column), f'register_buffer("{target.attr.value}", ')
    return Fix(
        "Register it as a buffer (it will follow `.half()` too)",
        False,
        (head, editing.after(located, value, ", persistent=False)")),
    )


def _as_container(scene: Scene, step: Step) -> Fix | None:
    located, target = locate(step.site)
    value, module = _assigned_value(located, target), scene.module(step.site)
    spellings = [
        text
        for name, text in (("nn", "nn"), ("torch", "torch.nn"))
        if module and isinstance(module.binding(name), ir.Import)
    ]
    if value is None or not spellings or (isinstance(value, cst.Tuple) and not value.lpar):
        return None
    container = f"{spellings[0]}.Module{step.kind.removeprefix('plain ').title()}"
    edits = editing.before(located, value, f"{container}("), editing.after(located, value, ")")
    return Fix(f"Use `{container}` (checkpoints gain its keys)", False, edits)


def at_operation(event: DevicesMixed) -> Fix | None:
    located, node = locate(event.site)
    moving, staying = (event.other, event.stray) if event.is_written else (event.stray, event.other)
    source, anchor = _source(event, node, moving), _source(event, node, staying)
    is_sure = event.is_always_tensor and event.caller is None  # a helper's other callers may pass anything
    row = OPS.get(event.operator)
    may_be_none = (
        row and not row.scalars_travel and any((operand.position, "?") in row.marked for operand in (moving, staying))
    )
    if source is None or (may_be_none and not is_sure):
        return None
    is_safe = not event.is_written and (is_sure or not event.takes_numbers) and not moving.if_tensor
    is_list = moving.index is not None and source is anchor
    if is_list and editing.is_plain_reference(source):
        device = f"{located.text(source)}[{-1 if (moving.index or 0) < (staying.index or 0) else 0}].device"
    elif anchor is not None and not is_list and editing.is_plain_reference(anchor):
        device = f"{located.text(anchor)}.device"
        is_safe &= not staying.if_tensor
    elif named := _device_expression(event.names, staying.tensor.device):
        device, is_safe = named, is_safe and is_sure
    elif guessed := _last_resort(located, event.names, staying.tensor.device):
        device, is_safe = guessed, False
    else:
        return None
    edits = (editing.with_method_on_each if is_list else editing.with_method)(located, source, f"to({device})")
    return (
        Fix(f"Move {'the elements' if is_list else 'the operand'} to `{device}`", is_safe, edits)
        if edits and "\n" not in device
        else None
    )


def _is_written_out(event: DevicesMixed, call: cst.Call) -> bool:
    """Not so for `sum(parts)`, or for a layer deep in a `Sequential`, where the call's arguments are not the operands."""
    if event.form in ("layer", "state"):
        return event.stray.position == 0
    return editing.called_name(call).rstrip("_") == event.operator.rpartition(".")[2] and event.operator not in (
        "einsum",
        "einops.einsum",
        "meshgrid",
    )


def _source(event: DevicesMixed, node: cst.CSTNode, operand: Operand) -> cst.BaseExpression | None:
    """The expression that gives an operand; for a list that is not written out, the list."""
    position = operand.position
    found: cst.CSTNode | None = None
    if isinstance(node, cst.BinaryOperation):
        found = (node.left, node.right)[position]
    elif isinstance(node, cst.AugAssign):
        found = (node.target, node.value)[position]
    elif isinstance(node, cst.Comparison) and len(node.comparisons) == 1:
        found = (node.left, node.comparisons[0].comparator)[position]
    elif isinstance(node, cst.Subscript) and event.form != "assignment":
        found = (
            node.value
            if position == 0
            else getattr(node.slice[0].slice, "value", None)
            if len(node.slice) == 1
            else None
        )
    elif isinstance(node, cst.Call) and _is_written_out(event, node):
        if event.form == "method" and isinstance(node.func, cst.Attribute):
            found = (
                node.func.value if position == 0 else editing.argument(node, position - 1, event.parameters[position])
            )
        elif event.form != "state" or position == 0:
            found = editing.argument(node, position, event.parameters[position])
    if operand.index is not None and isinstance(found, (cst.List, cst.Tuple)):
        elements = found.elements
        is_spread = operand.index >= len(elements) or any(
            isinstance(element, cst.StarredElement) for element in elements
        )
        return None if is_spread else elements[operand.index].value
    return found if isinstance(found, cst.BaseExpression) else None
