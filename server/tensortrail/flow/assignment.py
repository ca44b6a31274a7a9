"""Assignment, and the calls that change a variable without it."""

import re

from tensortrail.flow import attributes, calls, containers, iteration, names, operators, subscripts, torch_modules
from tensortrail.flow.machine import Machine, evaluates, executes
from tensortrail.library.table import RESHAPES_IN_PLACE, is_tensor
from tensortrail.syntax import ir
from tensortrail.values.objects import Arguments, Choice, DictValue, Instance, ListValue
from tensortrail.values.places import Where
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
        names.bind_name(m, target.name, value)
    elif isinstance(target, ir.Attribute):
        owner = m.evaluate(target.owner)
        if target.name == "data" and isinstance(owner, (Tensor, Choice)) and isinstance(target.owner, _TARGETS):
            assign(m, target.owner, value)
        else:
            attributes.set_attribute(m, owner, target.name, value, m.site(target))
    elif isinstance(target, ir.Subscript):
        subscripts.set_item(m, m.evaluate(target.owner), m.evaluate(target.index), value, m.site(target))
    elif isinstance(target, ir.Display):
        star = next((index for index, item in enumerate(target.items) if isinstance(item, ir.Starred)), None)
        for item, part in zip(
            target.items, iteration.unpacked(m, value, len(target.items), star, m.site(target)), strict=True
        ):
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
def _evaluate(m: Machine, node: ir.Evaluate) -> None:
    result = calls.evaluate_call(m, node.value, True) if isinstance(node.value, ir.Call) else m.evaluate(node.value)
    m.observe(node.value, result)
    method = node.value.callee if isinstance(node.value, ir.Call) else None
    if not isinstance(method, ir.Attribute) or not isinstance(method.owner, _TARGETS):
        return
    if method.name.endswith("_") and method.name[:-1] in RESHAPES_IN_PLACE:
        assign(m, method.owner, result)
    elif method.name in ("to", "cuda") and isinstance(method.owner, ir.Name):
        kept = m.evaluate(method.owner)
        tensor = kept.tensor if isinstance(kept, Unknown) else kept
        if isinstance(tensor, Tensor) and tensor.device.where is Where.HOST:
            step = m.context.step(
                tensor.device.trail, m.site(node.value), "returns a moved copy, which is dropped", "dropped"
            )
            if isinstance(kept, Unknown):
                kept.tensor = tensor.on(tensor.device.via(step))
            else:
                names.bind_name(m, method.owner.name, tensor.on(tensor.device.via(step)))
