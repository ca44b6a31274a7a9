"""Fixes for `mixed-devices`: at the cause where that can be named, else at the operation."""

from collections.abc import Iterator, Sequence
from dataclasses import replace

import libcst as cst

from tensortrail.findings import Edit
from tensortrail.library.events import DevicesMixed, MoveDropped
from tensortrail.library.table import OPS
from tensortrail.rules import editing
from tensortrail.rules.device_names import spelling
from tensortrail.rules.operands import source_of
from tensortrail.rules.safety import Proposal, Verdict
from tensortrail.rules.scene import Scene
from tensortrail.syntax import ir
from tensortrail.syntax.facts import How
from tensortrail.syntax.locating import Located, locate
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.walking import nodes_in
from tensortrail.values.memory import unproven
from tensortrail.values.places import Where
from tensortrail.values.trails import Step, StepKind, steps


def at_cause(scene: Scene, event: DevicesMixed, peers: Sequence[DevicesMixed]) -> Iterator[Proposal | None]:
    """`peers` are all the failures of the same cause."""
    for step in reversed(steps(event.stray.tensor.device.trail)):
        located, node = locate(step.site)
        if step.kind is StepKind.DROPPED:
            yield _assigned(scene, event, peers, step)
            return
        if step.kind is StepKind.ATTRIBUTE:
            yield _as_buffer(located, node)
            return
        if step.kind in (StepKind.PLAIN_LIST, StepKind.PLAIN_DICT):
            yield _as_container(scene, step)
        if step.surroundings and isinstance(node, cst.Call):
            wanted = event.other.tensor.device
            if device := spelling(event, wanted, step.site, step.surroundings, scene.outline(step.site)):
                conditions = [*_may_move_early(scene, event, peers, step), _in_own_run(event, device.is_shown)]
                yield from _placed(located, node, step.kind, device.text, conditions)


def _in_own_run(event: DevicesMixed, holds: bool) -> Verdict:
    """A caller's run cannot tell, since the other callers may pass anything."""
    return None if event.caller else holds


def _may_move_early(scene: Scene, event: DevicesMixed, peers: Sequence[DevicesMixed], step: Step) -> list[Verdict]:
    """A move at `step` changes only runs that fail today, and mends them."""
    cards = {peer.other.tensor.device.key for peer in peers if peer.other.tensor.device.where is Where.CARD}
    return [
        _in_own_run(event, step.caller is None and scene.outline(step.site).always_leads(step.site, event.site)),
        step is event.stray.tensor.device.trail,  # no later step takes it back to the host
        not any(peer.has_host_uses for peer in peers),
        len(cards) < 2,
    ]


def _assigned(scene: Scene, event: DevicesMixed, peers: Sequence[DevicesMixed], step: Step) -> Proposal | None:
    located, call = locate(step.site)
    if not (isinstance(call, cst.Call) and isinstance(call.func, cst.Attribute) and step.surroundings):
        return None
    name, branch = located.text(call.func.value), step.surroundings.path
    if not scene.outline(step.site).is_own_variable(name, step.site):
        return None  # assigning to it would make a new, unset one
    moves = [move for move in scene.events if isinstance(move, MoveDropped) and move.site == step.site]
    cures = any(
        device.identity == event.other.tensor.device.identity and event.conditions <= branch | guard
        for move in moves
        for guard, device in move.destinations
    )
    conditions = [
        *_may_move_early(scene, event, peers, step),
        _in_own_run(event, cures and all(move.only_moves for move in moves)),
        not _is_leaf(locate(steps(step)[0].site)[1]),
    ]
    return Proposal("Assign the result", (editing.before(located, call, f"{name} = "),), conditions, moves)


def _is_leaf(factory: cst.CSTNode) -> bool:
    """An optimiser needs the tensor itself, and a moved copy would not be one."""
    return isinstance(factory, cst.Call) and any(a.keyword and a.keyword.value == "requires_grad" for a in factory.args)


def _placed(
    located: Located, call: cst.Call, kind: StepKind, device: str, conditions: list[Verdict]
) -> Iterator[Proposal]:
    moved = editing.with_method(located, call, f"to({device})")
    if kind is StepKind.MODEL:
        yield Proposal(f"Move it with `.to({device})`", moved)
    if kind is StepKind.LOAD and sum(not argument.keyword for argument in call.args) < 2:
        edits = editing.with_keyword(located, call, "map_location", device)
        yield Proposal(f"Load it with `map_location={device}`", edits)
    if kind in (StepKind.RANDOM, StepKind.LEGACY, StepKind.SHARED) and not _is_leaf(call):
        yield Proposal(f"Move it with `.to({device})`", moved, [*conditions, kind is not StepKind.SHARED])
    if kind in (StepKind.FACTORY, StepKind.RANDOM):
        caveat = " (changes the random stream)" if kind is StepKind.RANDOM else ""
        edits = editing.with_keyword(located, call, "device", device)
        yield Proposal(f"Create it with `device={device}`{caveat}", edits, [*conditions, kind is StepKind.FACTORY])


def _assigned_value(located: Located, target: cst.CSTNode) -> cst.BaseExpression | None:
    statement = located.statement(target)
    if isinstance(statement, cst.AnnAssign):
        return statement.value
    is_sole_target = isinstance(statement, cst.Assign) and [t.target for t in statement.targets] == [target]
    return statement.value if is_sole_target and isinstance(statement, cst.Assign) else None


def _as_buffer(located: Located, target: cst.CSTNode) -> Proposal | None:
    value = _assigned_value(located, target)
    if value is None or not isinstance(target, cst.Attribute):
        return None
    # `register_buffer` refuses a name that is already an attribute.
    code = lowered(located.definition)
    if sum(change.attribute == target.attr.value and change.how is How.ASSIGNED for change in code.facts.changes) > 1:
        return None
    inits = (node for node in nodes_in(code.body) if isinstance(node, ir.Attribute) and node.name == "__init__")
    if not any(located.span(located.nodes[node.id]) < located.span(target) for node in inits):
        return None  # and any name, before `Module.__init__`
    name, start = located.span(target.attr), located.outer_span(value)
    head = Edit(replace(name, end_line=start.line, end_column=start.column), f'register_buffer("{target.attr.value}", ')
    return Proposal(
        "Register it as a buffer (it will follow `.half()` too)",
        (head, editing.after(located, value, ", persistent=False)")),
    )


def _as_container(scene: Scene, step: Step) -> Proposal | None:
    located, target = locate(step.site)
    value, module = _assigned_value(located, target), scene.module(step.site)
    spellings = [
        text
        for name, text in (("nn", "nn"), ("torch", "torch.nn"))
        if module and isinstance(module.binding(name), ir.Import)
    ]
    if value is None or not spellings or (isinstance(value, cst.Tuple) and not value.lpar):
        return None
    container = f"{spellings[0]}.Module{'Dict' if step.kind is StepKind.PLAIN_DICT else 'List'}"
    edits = editing.before(located, value, f"{container}("), editing.after(located, value, ")")
    return Proposal(f"Use `{container}` (checkpoints gain its keys)", edits)


def at_operation(scene: Scene, event: DevicesMixed) -> Proposal | None:
    located, node = locate(event.site)
    moving, staying = (event.other, event.stray) if event.is_written else (event.stray, event.other)
    source, anchor = source_of(event, node, moving), source_of(event, node, staying)
    is_sure = event.is_always_tensor and event.caller is None  # a helper's other callers may pass anything
    row = OPS.get(event.operator)
    may_be_none = (
        row and not row.scalars_travel and any((operand.position, "?") in row.marked for operand in (moving, staying))
    )
    if source is None or (may_be_none and not is_sure):
        return None
    # Where the operator insists on tensors of one device, the move does nothing in any run that works.
    is_strict = not event.takes_numbers and not may_be_none and event.operator != "getitem" and event.form != "state"
    are_proven = all(not o.if_tensor and event.proofs.issuperset(unproven(o.tensor)) for o in (moving, staying))
    conditions = [not event.is_written, is_strict or _in_own_run(event, is_sure and are_proven)]
    is_list = moving.index is not None and source is anchor
    if is_list and editing.is_plain_reference(source):
        device = f"{located.text(source)}[{-1 if (moving.index or 0) < (staying.index or 0) else 0}].device"
        conditions.append(staying.is_at_an_end and staying.index != moving.index)
    elif anchor is not None and not is_list and editing.is_plain_reference(anchor):
        device = f"{located.text(anchor)}.device"
    elif named := spelling(event, staying.tensor.device, event.site, event.surroundings, scene.outline(event.site)):
        device = named.text
        conditions.append(_in_own_run(event, named.is_shown and is_sure))
    else:
        return None
    edits = (editing.with_method_on_each if is_list else editing.with_method)(located, source, f"to({device})")
    title = f"Move {'the elements' if is_list else 'the operand'} to `{device}`"
    return None if "\n" in device else Proposal(title, edits, conditions)
