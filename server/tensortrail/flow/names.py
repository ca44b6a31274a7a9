"""Variables, globals and imports. A global gets its value when it is first asked for."""

import builtins
from pathlib import Path

from tensortrail.flow import classes, lifetimes, sharing
from tensortrail.flow.machine import Frame, Machine, evaluates, executes
from tensortrail.library import dispatch
from tensortrail.project.imports import Package
from tensortrail.project.lookup import Found, Library, Variable
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.values.objects import Choice, ClassValue, External, FunctionValue, LateImport, Scope
from tensortrail.values.unknown import Unknown, named
from tensortrail.values.value import ABSENT, Value

_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins) if not name.startswith("_")}
_LONGEST_GLOBAL = 600  # nodes; longer ones are tables
_FIXED = frozenset((External, Package))


@evaluates(ir.Name)
def _name(m: Machine, node: ir.Name) -> Value:
    name = node.name
    scope: Scope | None = m.scope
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
    if m.log.memory.copies:
        m.log.memory.use(value)
    return _imported(m, value) if type(value) is LateImport else value


def bind_name(m: Machine, name: str, value: Value) -> None:
    outer = m.frame.outer_names.get(name)
    m.state.write(m.scope.variables if outer is None else outer, name, value)
    if m.log.memory.copies:
        sharing.note_holder(m, name, value)
    if outer is not None:
        sharing.lose(m, value)


@executes(ir.Import)
def _import(m: Machine, node: ir.Import) -> None:
    path = m.frame.definition.path
    if m.scope.variables is not m.program.globals_of(path):
        m.scope.variables.setdefault(node.name, LateImport(path, node))


@executes(ir.Outer)
def _outer(m: Machine, node: ir.Outer) -> None:
    frame = m.frame
    for name in node.names:
        scope = None if node.is_global else frame.scope.outer
        while scope and name not in scope.variables:
            scope = scope.outer
        frame.outer_names[name] = scope.variables if scope else m.program.globals_of(frame.definition.path)


def global_value(m: Machine, path: Path, name: str) -> Value:
    store, module = m.program.globals_of(path), m.program.module(path)
    value = store.get(name, ABSENT)
    if value is ABSENT:
        if module and (module.binders(name) or (name not in _BUILTINS and module.star_imports)):
            value = _value_of(m, m.program.lookup.member(Package(path), name), name)
        if value is ABSENT:
            special = "__main__" if m.program.main == path else path.stem
            value = special if name == "__name__" else _BUILTINS.get(name) or named(name)
        store[name] = value
    if type(value) in _FIXED or m.program.main == path:
        return value
    if module and m.frame.function and module.is_rebound_after(name, m.frame.definition):
        return m.context.sums.symbol(path, name).named(name)
    return _as_read(m, value)


def package_member(m: Machine, package: Package, name: str) -> Value:
    value = m.program.globals_of(package.file).get(name, ABSENT) if package.file else ABSENT
    if value is ABSENT:
        value = _value_of(m, m.program.lookup.member(package, name), name)
    return named(name) if value is ABSENT else _as_read(m, value)


def _as_read(m: Machine, value: Value) -> Value:
    return value if isinstance(value, (FunctionValue, ClassValue)) else lifetimes.doubted(m, value)


def _value_of(m: Machine, found: Found, name: str) -> Value:
    m.program.basis.lookups.add(found)
    target = found.target
    if isinstance(target, Definition):
        return defined(m, target)
    if isinstance(target, Library):
        return dispatch.member(target.module, target.member) if target.member else External(target.module)
    if isinstance(target, Variable):
        store = m.program.globals_of(target.path)
        if target.name not in store and m.program.main != target.path and (value := _assigned(m, target)) is not ABSENT:
            store[target.name] = value
        return store.get(target.name, ABSENT)
    exporters = (module for module in found.library_stars if dispatch.is_modelled(f"{module}.{name}"))
    return target or next((dispatch.member(module, name) for module in exporters), ABSENT)


def defined(m: Machine, definition: Definition) -> Value:
    values = m.program.defined
    if definition not in values:
        if definition.kind == "def":
            values[definition] = FunctionValue(definition, None)
        else:
            values[definition] = Unknown()  # for a class that derives from itself
            values[definition] = classes.top_level_class(m, definition)
    return values[definition]


def _imported(m: Machine, late: LateImport) -> Value:
    value = _value_of(m, m.program.lookup.imported(late.path, late.node), late.node.name)
    return named(late.node.name) if value is ABSENT else _as_read(m, value)


def _assigned(m: Machine, variable: Variable) -> Value:
    """Runs the statements that bind or change one global. Their own faults show when that file is checked."""
    program, name = m.program, variable.name
    module = program.module(variable.path)
    if module is None or any(program.consult(part).size > _LONGEST_GLOBAL for part in variable.statements):
        return named(name)
    scope = Scope(m.state.new_store(), None)

    def run(earlier: Machine) -> Value:
        for part in variable.statements:
            if part.kind == "statement":
                earlier.within(Frame(part, scope)).run(program.code_of(part).body)
            else:
                scope.variables[name] = defined(earlier, part)
        return scope.variables.get(name, ABSENT)

    program.globals_of(module.path)[name] = named(name)  # for a statement that reads what it binds
    value = lifetimes.earlier(m, run)
    del program.globals_of(module.path)[name]
    if value is ABSENT or (not isinstance(value, Unknown) and program.is_changed_by_functions(module, name)):
        return value if value is ABSENT else lifetimes.changed_global(m, module, name, value)
    lifetimes.share(m, value)
    m.log.memory.name_global(value, module.path, name)
    return value.named(name) if isinstance(value, Unknown) else lifetimes.as_setting(value)
