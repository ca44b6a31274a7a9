"""Assignment, and the calls that change a variable without it."""

import re

from tensortrail.flow import (
    attributes,
    calls,
    containers,
    iteration,
    names,
    operators,
    sharing,
    subscripts,
    torch_modules,
)
from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.library.events import MoveDropped
from tensortrail.library.table import RESHAPES_IN_PLACE, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, Choice, DictValue, Instance, ListValue
from tensortrail.values.places import Device, Where
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value

_BATCH_NAME = re.compile(r"_?(?:B|b|bs|bsz|(?:n_|num_)?batch(?:_?size)?)")
_TARGETS = (ir.Name, ir.Attribute)


def assign(m: Machine, target: ir.Node, value: Value) -> None:
    if isinstance(target, _TARGETS):
        if isinstance(value, (Unknown, Product)):
            _name_size(m, target, value)
        m.observe(target, value)
    if isinstance(target, ir.Name):
        m.frame.names_met.add(target)
        names.bind_name(m, target.name, value)
    elif isinstance(target, ir.Attribute):
        owner = m.evaluate(target.owner)
        sharing.lose(m, value)
        if target.name == "data" and isinstance(owner, (Tensor, Choice)) and isinstance(target.owner, _TARGETS):
            m.context.memory.write(owner)
            assign(m, target.owner, value)
        else:
            attributes.set_attribute(m, owner, target.name, value, m.site(target))
    elif isinstance(target, ir.Subscript):
        subscripts.set_item(m, m.evaluate(target.owner), m.evaluate(target.index), value, m.site(target))
    elif isinstance(target, ir.Display):
        star = next((index for index, item in enumerate(target.items) if isinstance(item, ir.Starred)), None)
        parts = iteration.unpacked(m, value, len(target.items), star, m.site(target))
        if m.context.memory.copies:
            m.context.memory.lose_unless_kept(value, parts)
        for item, part in zip(target.items, parts, strict=True):
            assign(m, item.value if isinstance(item, ir.Starred) else item, m.state.narrow(part))


def _name_size(m: Machine, target: ir.Name | ir.Attribute, size: Unknown | Product) -> None:
    if isinstance(size, Unknown) and not size.name and target.name != "_":
        size.name = target.name
    if getattr(size, "is_number", False) and _BATCH_NAME.fullmatch(target.name):
        m.context.mark_batch(size, m.site(target), "is the name given to that axis")


@executes(ir.Assign)
def _assign(m: Machine, node: ir.Assign) -> None:
    value = m.evaluate(node.value)
    for target in node.targets:
        assign(m, target, value)


@evaluates(ir.Walrus)
def _walrus(m: Machine, node: ir.Walrus) -> Value:
    value = m.evaluate(node.value)
    assign(m, node.target, value)
    return value


@executes(ir.AugmentedAssign)
def _augmented(m: Machine, node: ir.AugmentedAssign) -> None:
    old, operand = m.evaluate(node.target), m.evaluate(node.value)
    if isinstance(old, ListValue) and node.operator == "add":
        containers.extend(m, old, iteration.elements(m, operand, m.site(node)))
        return
    if not isinstance(old, Tensor):
        m.context.memory.write(old)
    if isinstance(old, Unknown) and not old.is_number and is_tensor(operand):
        old = m.context.tensor(old) if old.device else old
    new = operators.binary(m, node.operator, old, operand, m.site(node), in_place=True)
    if not (isinstance(old, Tensor) and new is old):
        assign(m, node.target, new)


@executes(ir.Delete)
def _delete(m: Machine, node: ir.Delete) -> None:
    if isinstance(node.target, ir.Subscript) and (owner := m.evaluate(node.target.owner)):
        held = torch_modules.children_of(m, owner) if isinstance(owner, Instance) else owner
        if isinstance(held, (ListValue, DictValue)):
            containers.call_method(m, held, "pop", Arguments([m.evaluate(node.target.index)]), m.site(node))
    elif isinstance(node.target, ir.Attribute):
        assign(m, node.target, Unknown())


@executes(ir.Evaluate)
def _evaluate(m: Machine, node: ir.Evaluate) -> Exit:
    call = node.value
    if not isinstance(call, ir.Call):
        m.evaluate(call)
        return None
    receiver, arguments = calls.operands(m, call)
    result = calls.invoke(m, call, receiver, arguments, is_result_unused=True)
    m.observe(call, result)
    method = call.callee
    if isinstance(method, ir.Attribute) and isinstance(method.owner, _TARGETS):
        if method.name.endswith("_") and method.name[:-1] in RESHAPES_IN_PLACE:
            assign(m, method.owner, result)
        elif method.name in ("to", "cuda") and isinstance(method.owner, ir.Name):
            _note_dropped_move(m, method.owner.name, receiver, arguments, result, m.site(call))
    return "raise" if result is calls.NO_RETURN else None


def _note_dropped_move(m: Machine, name: str, kept: Value, arguments: Arguments, result: Value, site: Site) -> None:
    tensor = kept.tensor if isinstance(kept, Unknown) else kept
    if not isinstance(tensor, Tensor) or tensor.device.where is not Where.HOST:
        return
    options = result.options if isinstance(result, Choice) else ((ALWAYS, result),)
    given = [*arguments.positional, *(value for key, value in arguments.keywords.items() if key != "non_blocking")]
    only_moves = not arguments.is_open and all(isinstance(value, (Device, str)) for value in held(tuple(given)))
    event = MoveDropped(site, [(g, moved.device) for g, moved in options if isinstance(moved, Tensor)], only_moves)
    event.copy = m.context.memory.watch(tensor)
    m.context.emit(event)
    step = m.context.step(tensor.device.trail, site, "returns a moved copy, which is dropped", "dropped")
    marked = tensor.on(tensor.device.via(step))
    marked.storages += (event.copy,)
    if isinstance(kept, Unknown):
        kept.tensor = marked
    else:
        names.bind_name(m, name, marked)
