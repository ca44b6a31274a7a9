"""Assignment, and the calls that change a variable without it."""

from tensortrail import guesses
from tensortrail.flow import (
    attributes,
    calls,
    containers,
    exposure,
    iteration,
    names,
    operators,
    sharing,
    subscripts,
)
from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.flow.plugs import model_of
from tensortrail.library.events import MoveDropped
from tensortrail.library.table import RESHAPES_IN_PLACE, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import Foreign, held, with_own_memory
from tensortrail.values.objects import Arguments, Choice, DictValue, Instance, ListValue, options_of
from tensortrail.values.places import Device, Where
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Sign, Unknown
from tensortrail.values.value import Value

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
        _assign_attribute(m, target, value)
    elif isinstance(target, ir.Subscript):
        subscripts.set_item(m, m.evaluate(target.owner), m.evaluate(target.index), value, m.site(target))
    elif isinstance(target, ir.Display):
        _unpack(m, target, value)


def _assign_attribute(m: Machine, target: ir.Attribute, value: Value) -> None:
    owner = m.evaluate(target.owner)
    sharing.lose(m, value)
    if target.name == "data":
        _replace_data(m, owner)
    if target.name == "data" and isinstance(owner, (Tensor, Choice)) and isinstance(target.owner, _TARGETS):
        m.log.memory.outdate(owner)
        assign(m, target.owner, with_own_memory(value))
    else:
        attributes.set_attribute(m, owner, target.name, value, m.site(target))


def _replace_data(m: Machine, owner: Value) -> None:
    """Every other name for the tensor now means the new data, wherever that is."""
    m.log.memory.write(owner)
    for _, option in options_of(owner):
        memory = option.storages[0] if isinstance(option, Tensor) else None
        if isinstance(memory, Foreign) and memory.within:
            exposure.displace(m, memory.within)
        elif isinstance(option, Unknown):
            exposure.displace(m, option.origin.within)


def _unpack(m: Machine, target: ir.Display, value: Value) -> None:
    star = next((index for index, item in enumerate(target.items) if isinstance(item, ir.Starred)), None)
    parts = iteration.unpacked(m, value, len(target.items), star, m.site(target))
    if m.log.memory.copies:
        m.log.memory.lose_unless_kept(value, parts)
    for item, part in zip(target.items, parts, strict=True):
        assign(m, item.value if isinstance(item, ir.Starred) else item, m.state.narrow(part))


def _name_size(m: Machine, target: ir.Name | ir.Attribute, size: Unknown | Product) -> None:
    if isinstance(size, Unknown) and target.name != "_":
        size.named(target.name)
    if isinstance(size, Unknown) and size.is_number and guesses.is_batch_size(target.name):
        m.context.mark_batch(size, m.site(target), "is the name given to that axis")


@executes(ir.Assign)
def _assign(m: Machine, node: ir.Assign) -> None:
    is_deferred = isinstance(node.value, ir.Comprehension) and node.value.is_lazy  # its variables may change first
    value = (m.in_context(m.context._replace(is_supposed=True)) if is_deferred else m).evaluate(node.value)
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
        m.log.memory.write(old)
    if isinstance(old, Unknown) and not old.is_number and is_tensor(operand):
        old = m.context.tensor(old) if old.device else old
    new = operators.binary(m, node.operator, old, operand, m.site(node), in_place=True)
    if not (isinstance(old, Tensor) and new is old):
        assign(m, node.target, new)


@executes(ir.Delete)
def _delete(m: Machine, node: ir.Delete) -> None:
    if isinstance(node.target, ir.Subscript) and (owner := m.evaluate(node.target.owner)):
        contents = model_of(owner).contents(m, owner) if isinstance(owner, Instance) else owner
        if isinstance(contents, (ListValue, DictValue)):
            containers.call_method(m, contents, "pop", Arguments([m.evaluate(node.target.index)]), m.site(node))
    elif isinstance(node.target, ir.Attribute):
        assign(m, node.target, Unknown())


@executes(ir.Evaluate)
def _evaluate(m: Machine, node: ir.Evaluate) -> Exit:
    call = node.value
    if not isinstance(call, ir.Call):
        m.evaluate(call)
        return None
    receiver, arguments = calls.operands(m, call)
    arguments.is_result_used = False
    result = calls.invoke(m, call, receiver, arguments)
    m.observe(call, result)
    method = call.callee
    if isinstance(method, ir.Attribute) and isinstance(method.owner, _TARGETS):
        if method.name.endswith("_") and method.name[:-1] in RESHAPES_IN_PLACE:
            assign(m, method.owner, result)
        elif method.name in ("to", "cuda") and isinstance(method.owner, ir.Name):
            _note_dropped_move(m, method.owner.name, receiver, arguments, result, m.site(call))
    return "raise" if result is calls.NO_RETURN else None


def _note_dropped_move(m: Machine, name: str, kept: Value, arguments: Arguments, result: Value, site: Site) -> None:
    tensor = kept.tensor if isinstance(kept, Unknown) and Sign.MOVES_IN_PLACE not in kept.evidence else kept
    if not isinstance(tensor, Tensor) or tensor.device.where is not Where.HOST:
        return
    options = options_of(result)
    given = [*arguments.positional, *(value for key, value in arguments.keywords.items() if key != "non_blocking")]
    only_moves = not arguments.is_open and all(isinstance(value, (Device, str)) for value in held(tuple(given)))
    event = MoveDropped(site, [(g, moved.device) for g, moved in options if isinstance(moved, Tensor)], only_moves)
    event.copy = m.log.memory.watch(tensor)
    m.context.emit(event)
    step = m.context.step(tensor.device.trail, site, "returns a moved copy, which is dropped", StepKind.DROPPED)
    marked = tensor.on(tensor.device.via(step))
    marked.storages += (event.copy,)
    names.bind_name(m, name, marked)
