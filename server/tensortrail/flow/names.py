"""Variables, globals and imports. A global gets its value when it is first asked for."""

import builtins
from dataclasses import dataclass
from pathlib import Path

from tensortrail.flow import classes, lifetimes, sharing
from tensortrail.flow.machine import Frame, Machine, evaluates, executes
from tensortrail.library import dispatch
from tensortrail.project.imports import Package
from tensortrail.project.lookup import Found, Library, Variable
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.values.objects import Choice, DictValue, External, FunctionValue, ListValue, Scope
from tensortrail.values.state import ABSENT
from tensortrail.values.unknown import Unknown, Value

_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins) if not name.startswith("_")}
_LONGEST_GLOBAL = 6000  # characters; longer ones are tables
_GLOBAL_FUEL = 100


@dataclass(slots=True, eq=False)
class _Deferred:
    """An import within a function, not yet needed."""

    path: Path
    node: ir.Import


@evaluates(ir.Name)
def _name(m: Machine, node: ir.Name) -> Value:
    name = node.name
    scope: Scope | None = m.frame.scope
    m.frame.names_met.add(node)
    while scope:
        value = scope.variables.get(name, ABSENT)
        if value is not ABSENT:
            break
        scope = scope.outer
    else:
        value = global_value(m, m.frame.definition.path, name)
    if type(value) is Choice:
        value = m.state.narrow(value)
    if m.context.memory.copies:
        m.context.memory.use(value)
    return _imported(m, value) if type(value) is _Deferred else value


def bind_name(m: Machine, name: str, value: Value) -> None:
    frame = m.frame
    store = frame.outer_names.get(name, frame.scope.variables) if frame.outer_names else frame.scope.variables
    m.state.write(store, name, value)
    if m.context.memory.copies:
        sharing.note_holder(m, name, value)
    if frame.outer_names and name in frame.outer_names:
        sharing.lose(m, value)


@executes(ir.Import)
def _import(m: Machine, node: ir.Import) -> None:
    path = m.frame.definition.path
    if m.frame.scope.variables is not m.globals_of(path):
        m.frame.scope.variables.setdefault(node.name, _Deferred(path, node))


@executes(ir.Outer)
def _outer(m: Machine, node: ir.Outer) -> None:
    frame = m.frame
    frame.outer_names = frame.outer_names or {}
    for name in node.names:
        scope = None if node.is_global else frame.scope.outer
        while scope and name not in scope.variables:
            scope = scope.outer
        frame.outer_names[name] = scope.variables if scope else m.globals_of(frame.definition.path)


def global_value(m: Machine, path: Path, name: str) -> Value:
    store = m.globals_of(path)
    value = store.get(name, ABSENT)
    if value is ABSENT:
        module = m.module(path)
        if module and (module.may_bind(name) or (name not in _BUILTINS and module.star_imports)):
            value = _value_of(m, m.reach.lookup.member(Package(path), name), name)
        if value is ABSENT:
            special = "__main__" if m.main == path else path.stem
            value = special if name == "__name__" else _BUILTINS.get(name) or Unknown(name)
        store[name] = value
    return value


def package_member(m: Machine, package: Package, name: str) -> Value:
    value = _value_of(m, m.reach.lookup.member(package, name), name)
    return Unknown(name) if value is ABSENT else value


def _value_of(m: Machine, found: Found, name: str) -> Value:
    m.footprint.modules.update(found.footprint.modules)
    m.footprint.absent |= found.footprint.absent
    target = found.target
    if isinstance(target, Definition):
        return defined(m, target)
    if isinstance(target, Library):
        return dispatch.member(target.module, target.member) if target.member else External(target.module)
    if isinstance(target, Variable):
        store = m.globals_of(target.path)
        if target.name not in store and m.main != target.path and (value := _assigned(m, target)) is not ABSENT:
            store[target.name] = value
        return store.get(target.name, ABSENT)
    exporters = (module for module in found.library_stars if dispatch.is_modelled(f"{module}.{name}"))
    return target or next((dispatch.member(module, name) for module in exporters), ABSENT)


def defined(m: Machine, definition: Definition) -> Value:
    if definition not in m.definitions:
        if definition.kind == "def":
            m.definitions[definition] = FunctionValue(definition, None)
        else:
            m.definitions[definition] = Unknown()  # for a class that derives from itself
            m.definitions[definition] = classes.top_level_class(m, definition)
    return m.definitions[definition]


def _imported(m: Machine, deferred: _Deferred) -> Value:
    value = _value_of(m, m.reach.lookup.imported(deferred.path, deferred.node), deferred.node.name)
    return Unknown(deferred.node.name) if value is ABSENT else value


def _assigned(m: Machine, variable: Variable) -> Value:
    """Runs the statements that bind or change one global. Their own faults show when that file is checked."""
    module, name, statements = m.module(variable.path), variable.name, variable.statements
    if (
        module is None
        or name in module.rebound_globals
        or any(len(statement.text) > _LONGEST_GLOBAL for statement in statements)
    ):
        return Unknown(name)
    m.globals_of(module.path)[name] = Unknown(name)  # for a statement that reads what it binds

    def run() -> Value:
        scope = Scope(m.state.new_store(), None)
        for statement in statements:
            m.within(Frame(statement, scope), lambda: m.run(m.body_of(statement)))  # noqa: B023
        return scope.variables.get(name, ABSENT)

    value = lifetimes.earlier(m, run, fuel=_GLOBAL_FUEL, is_muted=True)
    del m.globals_of(module.path)[name]
    lifetimes.share(m, value, isinstance(value, (ListValue, DictValue)) and module.changes_container(name))
    m.context.memory.name_global(value, module.path, name)
    if isinstance(value, Unknown) and not value.name:
        value.name = name
    return lifetimes.as_setting(value)
