"""Classes, their members, and new instances."""

import re
from itertools import chain

from tensortrail.flow import calls, lifetimes, names, sharing, torch_modules
from tensortrail.flow.machine import Frame, Machine, evaluates
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import (
    Arguments,
    Bound,
    ClassValue,
    External,
    Fields,
    FunctionValue,
    Instance,
    Method,
    Scope,
)
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value

_FIELD = re.compile(r"\s*(\w+)\s*[:=]")
_DECORATOR = re.compile(
    r"^\s*@(?:[\w.]*\.)?(staticmethod|classmethod|(?:cached_)?property|setter|deleter|overload)\b", re.M
)
_INERT_BASES = ("builtins.", "abc.", "typing.", "typing_extensions.")
_INIT_FUEL = 250


def top_level_class(m: Machine, definition: Definition) -> Value:
    body = m.body_of(definition)
    node = body[0].value if body and isinstance(body[0], ir.Assign) else None
    if not isinstance(node, ir.Class):
        return Unknown()
    members: dict[object, Value] = {}
    for member in definition.members:
        field = _FIELD.match(member.code) if member.kind == "statement" else None
        how = decoration(member)
        if (member.name or field) and how != "deleter":
            members[field[1] if field else member.name + "=" * (how == "setter")] = member
    frame = Frame(definition, Scope(m.state.new_store(), None))
    return m.within(frame, lambda: _assembled(m, node, ClassValue(definition, node.name, members)))


@evaluates(ir.Class)
def _inner_class(m: Machine, node: ir.Class) -> Value:
    outer = m.frame
    scope = Scope(m.state.new_store(), outer.scope)
    made = _assembled(m, node, ClassValue(outer.definition, node.name, {}))
    closures = len(m.closures)
    m.within(Frame(outer.definition, scope), lambda: m.run(node.body))
    made.members.update(scope.variables)
    for member in made.members.values():
        if isinstance(member, FunctionValue) and member.scope is scope:
            member.owner, member.scope = made, outer.scope
    if len(m.closures) > closures:
        m.closures[closures:] = [made]
    return made


def _assembled(m: Machine, node: ir.Class, made: ClassValue) -> ClassValue:
    lines: list[list[ClassValue | External | None]] = []
    for base_node in node.bases:
        base = m.evaluate(base_node.owner if isinstance(base_node, ir.Subscript) else base_node)
        if isinstance(base, External) and base.name.endswith("NamedTuple"):
            made.is_record = True
        elif isinstance(base, External) and base.name.startswith("enum."):
            made.is_enum = True
        elif not (isinstance(base, External) and base.name.startswith(_INERT_BASES)):
            lines.append(
                base.ancestry if isinstance(base, ClassValue) else [base if isinstance(base, External) else None]
            )
    # Keeping each base at its last place gives Python's order for all but exotic hierarchies.
    made.ancestry = [made, *reversed(dict.fromkeys(reversed([*chain(*lines)])))][:32]
    made.is_record |= any("dataclass" in _last_name(decorator) for decorator in node.decorators)
    return made


def _last_name(node: ir.Node) -> str:
    node = node.callee if isinstance(node, ir.Call) else node
    return node.name if isinstance(node, (ir.Name, ir.Attribute)) else ""


def decoration(member: Value) -> str:
    """Which of the decorators that change how a method is bound it has. Others are taken to change nothing."""
    if isinstance(member, FunctionValue) and member.scope and member.node:
        return next((name for name in map(_last_name, member.node.decorators) if _DECORATOR.match(f"@{name}")), "")
    definition = member.definition if isinstance(member, FunctionValue) else member
    if isinstance(definition, Definition) and definition.code.lstrip().startswith("@"):
        found = _DECORATOR.search(definition.code.partition("def ")[0])
        return found[1] if found else ""
    return ""


def own_member(m: Machine, owner: ClassValue, name: object) -> Value:
    member = owner.members[name]
    if isinstance(member, Definition):
        owner.members[name] = Unknown(str(name))
        if member.kind == "def":
            owner.members[name] = FunctionValue(member, None, owner=owner)
        elif member.kind == "class":
            owner.members[name] = names.defined(m, member)
        elif "=" in member.code and len(member.text) < 2000:
            scope = Scope(m.state.new_store(), None)
            lifetimes.earlier(m, lambda: m.within(Frame(member, scope), lambda: m.run(m.body_of(member))), 50, True)
            owner.members[name] = lifetimes.as_setting(scope.variables.get(name, owner.members[name]))
    return owner.members[name]


def find_member(m: Machine, kind: ClassValue, name: str, after: ClassValue | None = None) -> Value:
    """A member; or the library base that may have it; or ABSENT."""
    ancestry = kind.ancestry[kind.ancestry.index(after) + 1 :] if after and after in kind.ancestry else kind.ancestry
    for base in ancestry:
        if isinstance(base, ClassValue):
            if name in base.members:
                return own_member(m, base, name)
        elif base and torch_modules.provides(base.name, name):
            return Method(None, name, base)
    return ABSENT


def bound(m: Machine, member: Value, receiver: Value, site: Site) -> Value:
    if isinstance(member, Method) and member.receiver is None:
        return Method(receiver, member.name, member.owner)
    if not isinstance(member, FunctionValue):
        return member
    how = decoration(member)
    if how == "classmethod":
        return Bound(member, (receiver.kind if isinstance(receiver, Instance) else receiver,))
    if how == "staticmethod" or not isinstance(receiver, Instance):
        return member
    return calls.call(m, member, Arguments([receiver]), site) if "property" in how else Bound(member, (receiver,))


def new_instance(m: Machine, kind: ClassValue | External, site: Site | None) -> Instance:
    instance = Instance(kind, m.state.new_store(), site, m.context.caller, is_lasting=m.is_building)
    torch_modules.prepare(m, instance)
    return instance


def instantiate(m: Machine, kind: ClassValue, arguments: Arguments, site: Site) -> Value:
    if kind.is_enum:
        return arguments.get(0, "value")
    init = find_member(m, kind, "__init__")
    if kind.is_record and "__init__" not in kind.members:
        return _record(m, kind, arguments, site)
    if isinstance(find_member(m, kind, "__new__"), FunctionValue):
        return calls.unknown_call(m, arguments, site)
    instance = new_instance(m, kind, site)
    if init is ABSENT:
        calls.unknown_call(m, arguments, site)
        return instance

    def initialise() -> None:
        calls.call(m, bound(m, init, instance, site), arguments, site)

    # It waits until an attribute is needed, unless it gets tensors, or modules whose whereabouts we follow closely.
    given = [inner for value in arguments.values() for inner in lifetimes.contents(m, value)]
    modules = [value for value in given if isinstance(value, Instance) and value.is_module]
    has_tensors = any(isinstance(value, Tensor) for value in given)
    instance.is_wrapper = not isinstance(init, Method) and (has_tensors or bool(modules))
    if isinstance(init, Method) or has_tensors or (modules and (m.main or m.context.caller is None)):
        initialise()
        _finish(m, instance)
    else:
        for module in modules:
            lifetimes.escape(m, module)
        postpone(m, instance, initialise)
    return instance


def postpone(m: Machine, instance: Instance, initialise: "calls.Action") -> None:
    time, path, device = m.context.now(), dict(m.state.path), m.context.default_device

    def run() -> None:
        outer = m.is_building, m.context.default_device
        m.is_building, m.context.default_device = instance.is_lasting, device
        assigned_since = {name: value for name, value in instance.attributes.items() if isinstance(name, str)}
        initialise()
        _finish(m, instance)
        instance.attributes.update(assigned_since)
        m.is_building, m.context.default_device = outer

    def pending() -> None:
        instance.pending = None
        if m.building_depth < 12:
            m.building_depth += 1
            lifetimes.earlier(
                m, run, _INIT_FUEL, caller=instance.caller, time=time if instance.site else None, path=path
            )
            m.building_depth -= 1

    instance.pending = pending


def _finish(m: Machine, instance: Instance) -> None:
    if instance.is_module:
        torch_modules.note_unregistered(m, instance)
    if lifetimes.defines_own_moves(instance):
        lifetimes.lose_track(m, instance)
    if instance.is_lasting:
        lifetimes.age(m, instance)


def _record(m: Machine, kind: ClassValue, arguments: Arguments, site: Site) -> Value:
    bases = [base for base in reversed(kind.ancestry) if isinstance(base, ClassValue)]
    fields = [
        str(found[1])
        for base in bases
        for member in base.definition.members
        if member.kind == "statement" and (found := _FIELD.match(member.code)) and found[0].endswith(":")
    ]
    given = dict(zip(dict.fromkeys(fields), arguments.positional, strict=False)) | arguments.keywords
    sharing.lose(m, tuple(given.values()))
    if "NamedTuple" in kind.definition.code:
        return Fields(tuple(fields), tuple(given.get(name, Unknown(name)) for name in fields))
    instance = new_instance(m, kind, site)
    instance.attributes.update({name: Unknown(name) for name in fields} | given)
    if isinstance(kind.members.get("__post_init__"), (Definition, FunctionValue)):
        calls.call(m, own_member(m, kind, "__post_init__"), Arguments([instance]), site)
    return instance
