"""Classes, their members, and new instances."""

from collections.abc import Callable
from itertools import chain

from tensortrail.flow import calls, decorators, exposure, lifetimes, names, sharing
from tensortrail.flow.budget import Budget
from tensortrail.flow.machine import Frame, Machine, evaluates, executes
from tensortrail.flow.plugs import model_named, model_of, modelled_base
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition, per_definition
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.sites import Site
from tensortrail.syntax.walking import names_bound, statements_in
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    Arguments,
    Bound,
    ClassValue,
    DictValue,
    External,
    Fields,
    FunctionValue,
    Instance,
    ListValue,
    Method,
    Scope,
)
from tensortrail.values.places import Device
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, named
from tensortrail.values.value import ABSENT, Value

_INERT_BASES = ("builtins.", "abc.", "typing.", "typing_extensions.")
_MOST_ANCESTORS = 32


def top_level_class(m: Machine, definition: Definition) -> Value:
    body = m.program.code_of(definition).body
    node = body[0].value if body and isinstance(body[0], ir.Assign) else None
    if not isinstance(node, ir.Class):
        return Unknown()
    frame = Frame(definition, Scope(m.state.new_store(), None))
    if not definition.members:  # its body is on the header's line
        return lifetimes.earlier(m, lambda earlier: _inner_class(earlier.within(frame), node))
    members: dict[str, list[Definition]] = {}
    for member in definition.members:
        for name in _names_of(member):
            members.setdefault(name, []).append(member)
    made = ClassValue(definition, node.name, dict(members))
    made.fields = [name for member in definition.members if member.kind == "statement" for name in _fields_of(member)]
    return lifetimes.earlier(m, lambda earlier: _assembled(earlier.within(frame), node, made))


@per_definition
def _names_of(member: Definition) -> list[str]:
    if member.kind != "statement":
        return [member.name]
    return [name for node in statements_in(lowered(member).body) for name in names_bound(node)]


@per_definition
def _fields_of(member: Definition) -> list[str]:
    return [node.name for node in lowered(member).body if isinstance(node, ir.Declare)]


@executes(ir.Declare)
def _declare(m: Machine, node: ir.Declare) -> None:
    """It matters only to a class, which reads its fields off its body."""


@evaluates(ir.Class)
def _inner_class(m: Machine, node: ir.Class) -> Value:
    scope = Scope(m.state.new_store(), m.scope)
    made = _assembled(m, node, ClassValue(m.frame.definition, node.name, {}))
    made.fields = [statement.name for statement in node.body if isinstance(statement, ir.Declare)]
    closures = m.program.closures
    count = len(closures)
    m.within(Frame(m.frame.definition, scope)).run(node.body)
    for name, member in scope.variables.items():
        made.members[str(name)] = member
        if isinstance(member, FunctionValue) and member.scope is scope:
            member.owner, member.scope = made, m.scope
    if len(closures) > count:
        closures[count:] = [made]
    return made


def _assembled(m: Machine, node: ir.Class, made: ClassValue) -> ClassValue:
    lines: list[list[ClassValue | External | None]] = []
    for base_node in node.bases:
        base = m.evaluate(base_node.owner if isinstance(base_node, ir.Subscript) else base_node)
        if isinstance(base, External) and base.name.endswith("NamedTuple"):
            made.is_record = made.is_tuple = True
        elif isinstance(base, External) and base.name.startswith("enum."):
            made.is_enum = True
        elif isinstance(base, ClassValue):
            lines.append(base.ancestry)
        elif not (isinstance(base, External) and base.name.startswith(_INERT_BASES)):
            lines.append([base if isinstance(base, External) else None])
    # Keeping each base at its last place gives Python's order for all but exotic hierarchies.
    made.ancestry = [made, *reversed(dict.fromkeys(reversed([*chain(*lines)])))][:_MOST_ANCESTORS]
    decorators.note_class_decorators(m, node, made)
    return made


def setter_key(name: str) -> str:
    return f"{name}="


def own_member(m: Machine, owner: ClassValue, name: str) -> Value:
    member = owner.members[name]
    if isinstance(member, list):
        owner.members[name] = named(name)  # for one that is defined by itself
        member = owner.members[name] = _resolved(m, owner, name, member)
    return member


def _resolved(m: Machine, owner: ClassValue, name: str, definitions: list[Definition]) -> Value:
    last = definitions[-1]
    if last.kind == "class":
        return names.defined(m, last)
    if last.kind == "statement":
        return _class_attribute(m, name, last)
    getter: Value = named(name)
    for definition in definitions:
        method = FunctionValue(definition, None, owner=owner)
        role = decorators.role(m, method) if len(definitions) > 1 else ""
        if role == "setter":
            owner.members[setter_key(name)] = method
        elif role != "deleter":
            getter = method
    return getter


def _class_attribute(m: Machine, name: str, statement: Definition) -> Value:
    frame = Frame(statement, Scope(m.state.new_store(), None))

    def run(earlier: Machine) -> Value:
        earlier.within(frame).run(m.program.code_of(statement).body)
        return frame.scope.variables.get(name, named(name))

    return lifetimes.as_setting(lifetimes.earlier(m, run))


def find_member(m: Machine, kind: ClassValue, name: str, after: ClassValue | None = None) -> Value:
    """A member; or the library base that may have it; or ABSENT."""
    ancestry = kind.ancestry[kind.ancestry.index(after) + 1 :] if after and after in kind.ancestry else kind.ancestry
    for base in ancestry:
        if isinstance(base, ClassValue):
            if name[-1:] == "=" and name[:-1] in base.members:
                own_member(m, base, name[:-1])  # which finds its setter
            if name in base.members:
                return own_member(m, base, name)
        elif base and (model := model_named(base.name)) and model.provides(base.name, name):
            return Method(None, name, base)
    return ABSENT


def member_of(m: Machine, instance: Instance, name: str) -> Value:
    member = find_member(m, instance.kind, name) if isinstance(instance.kind, ClassValue) else ABSENT
    if member is ABSENT and instance.base and model_of(instance).provides(instance.base, name):
        return Method(None, name, External(instance.base))
    return member


def bound(m: Machine, member: Value, receiver: Value, site: Site) -> Value:
    if isinstance(member, Method) and member.receiver is None:
        return Method(receiver, member.name, member.owner)
    if not isinstance(member, FunctionValue):
        return lifetimes.doubted(m, member)
    role = decorators.role(m, member)
    if role == "classmethod":
        return Bound(member, (receiver.kind if isinstance(receiver, Instance) else receiver,))
    if role == "staticmethod" or not isinstance(receiver, Instance):
        return member
    return calls.call(m, member, Arguments([receiver]), site) if "property" in role else Bound(member, (receiver,))


def new_instance(m: Machine, kind: ClassValue | External, site: Site | None) -> Instance:
    instance = Instance(kind, m.state.new_store(), site, modelled_base(kind), is_lasting=m.is_building)
    model_of(instance).create(m, instance)
    return instance


def instantiate(m: Machine, kind: ClassValue, arguments: Arguments, site: Site) -> Value:
    if kind.is_enum:
        return arguments.get(0, "value")
    if decorators.is_replaced(m, kind) or isinstance(find_member(m, kind, "__new__"), FunctionValue):
        return calls.call_unknown(m, (kind.name,), arguments)
    if kind.is_record and "__init__" not in kind.members:
        return _record(m, kind, arguments, site)
    instance, init = new_instance(m, kind, site), find_member(m, kind, "__init__")

    def initialise(builder: Machine) -> None:
        calls.call(builder, bound(builder, init, instance, site), arguments, site)

    if init is ABSENT:
        exposure.unknown_call(m, arguments)
    elif isinstance(init, Method) or not _can_wait(m, instance, arguments):
        initialise(m)
        _finish(m, instance)
        instance.arguments = arguments if m.is_building else None
    else:
        for value in held(arguments.values()):
            exposure.displace(m, value)
        instance.arguments = arguments
        postpone(m, instance, initialise)
    return instance


def _can_wait(m: Machine, instance: Instance, arguments: Arguments) -> bool:
    """Whether `__init__` can be put off until an attribute is needed: it gets nothing that we follow closely."""
    given = held(arguments.values())
    if any(isinstance(value, (Tensor, Device)) for value in given):
        return False
    if m.is_building:
        return m.context.caller is not None or not any(isinstance(value, Instance) for value in given)
    has_containers = any(isinstance(value, (ListValue, DictValue)) for value in arguments.values())
    has_effects = not instance.is_module and (has_containers or m.program.main is not None)
    return not has_effects and not any(isinstance(value, Instance) for value in given)


def postpone(m: Machine, instance: Instance, initialise: Callable[[Machine], None]) -> None:
    """It will run with the path and the modes of this moment."""
    context, path = m.context, dict(m.state.path)
    frozen_time = context.now() if instance.site else None

    def pending() -> None:
        instance.pending = None
        frozen = context._replace(frozen_time=frozen_time, block_device=block_device)
        builder = m._replace(context=frozen, budget=Budget(), is_building=instance.is_lasting)
        m.state.detached(lambda: build(builder), path)

    def build(builder: Machine) -> None:
        assigned_since = {name: value for name, value in instance.attributes.items() if isinstance(name, str)}
        initialise(builder)
        _finish(builder, instance)
        instance.attributes.update(assigned_since)

    block_device, instance.pending = context.default_device, pending


def _finish(m: Machine, instance: Instance) -> None:
    model_of(instance).finish(m, instance)
    moves_itself = (instance.is_module or instance.is_lasting) and lifetimes.defines_own_moves(instance)
    if instance.is_exposed or moves_itself:
        exposure.lose_track(m, instance, of_flags=instance.is_exposed)
    if instance.is_lasting:
        lifetimes.age(m, instance)


def _record(m: Machine, kind: ClassValue, arguments: Arguments, site: Site) -> Value:
    bases = [base for base in reversed(kind.ancestry) if isinstance(base, ClassValue)]
    fields = list(dict.fromkeys(name for base in bases for name in base.fields))
    given = dict(zip(fields, arguments.positional, strict=False)) | arguments.keywords
    sharing.lose(m, tuple(given.values()))
    if kind.is_tuple:
        return Fields(tuple(fields), tuple(given[name] if name in given else named(name) for name in fields))
    instance = new_instance(m, kind, site)
    instance.attributes.update({name: named(name) for name in fields if name not in given} | given)
    if "__post_init__" in kind.members:
        calls.call(m, own_member(m, kind, "__post_init__"), Arguments([instance]), site)
    return instance
