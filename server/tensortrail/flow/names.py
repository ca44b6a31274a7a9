"""Variables, globals and imports. A global gets its value when it is first asked for."""

import builtins
import re
from dataclasses import dataclass
from pathlib import Path

from tensortrail.flow import classes, lifetimes
from tensortrail.flow.machine import Frame, Machine, evaluates, executes
from tensortrail.library import dispatch
from tensortrail.project.imports import NEVER_READ, Package
from tensortrail.project.modules import Module
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.values.objects import Choice, External, FunctionValue, Scope
from tensortrail.values.state import ABSENT
from tensortrail.values.unknown import Unknown, Value

_BUILTINS = {name: External(f"builtins.{name}") for name in dir(builtins) if not name.startswith("_")}
_LONGEST_GLOBAL = 6000  # characters; longer ones are tables
_GLOBAL_FUEL = 100


@dataclass(slots=True)
class _Deferred:
    """An import within a function, not yet needed."""

    path: Path
    node: ir.Import


@evaluates(ir.Name)
def _name(m: Machine, node: ir.Name) -> Value:
    name = node.name
    scope: Scope | None = m.frame.scope
    while scope:
        value = scope.variables.get(name, ABSENT)
        if value is not ABSENT:
            break
        scope = scope.outer
    else:
        value = global_value(m, m.frame.definition.path, name)
    if type(value) is Choice:
        value = m.state.narrow(value)
    return imported(m, value.path, value.node) if type(value) is _Deferred else value


def bind_name(m: Machine, name: str, value: Value) -> None:
    frame = m.frame
    store = frame.outer_names.get(name, frame.scope.variables) if frame.outer_names else frame.scope.variables
    m.state.write(store, name, value)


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
    value = _module_level(m, path, name, set())
    if value is ABSENT:
        special = "__main__" if m.main == path else path.stem
        value = m.globals_of(path)[name] = special if name == "__name__" else _BUILTINS.get(name) or Unknown(name)
    return value


def package_member(m: Machine, package: Package, name: str, seen: set[tuple[Path, str]] | None = None) -> Value:
    value = _module_level(m, package.file, name, seen or set()) if package.file else ABSENT
    if value is ABSENT:
        value = m.project.submodule(package, name, m.footprint) or ABSENT
    return Unknown(name) if value is ABSENT else value


def _module_level(m: Machine, path: Path, name: str, seen: set[tuple[Path, str]]) -> Value:
    store = m.globals_of(path)
    if name in store:
        return store[name]
    module = m.module(path)
    if module is None or (path, name) in seen:
        return ABSENT
    seen.add((path, name))
    binding = module.binding(name)
    value: Value = ABSENT
    if isinstance(binding, Definition):
        value = defined(m, binding)
    elif isinstance(binding, ir.Import):
        value = imported(m, path, binding, seen)
    elif binding and m.main != path:
        value = _assigned(m, module, name, binding)
    if value is ABSENT and not name.startswith("_") and name not in _BUILTINS:
        value = _star_imported(m, module, name, seen)
    if value is not ABSENT:
        store[name] = value
    return value


def _star_imported(m: Machine, module: Module, name: str, seen: set[tuple[Path, str]]) -> Value:
    for node in module.star_imports:
        source = _source(m, module.path, node)
        if isinstance(source, Package) and source.file:
            if (value := _module_level(m, source.file, name, seen)) is not ABSENT:
                return value
        elif isinstance(source, External) and dispatch.is_modelled(f"{source.name}.{name}"):
            return dispatch.member(source.name, name)
    return ABSENT


def defined(m: Machine, definition: Definition) -> Value:
    if definition not in m.definitions:
        if definition.kind == "def":
            m.definitions[definition] = FunctionValue(definition, None)
        else:
            m.definitions[definition] = Unknown()  # for a class that derives from itself
            m.definitions[definition] = classes.top_level_class(m, definition)
    return m.definitions[definition]


def _source(m: Machine, importer: Path, node: ir.Import) -> Value:
    if not node.level and node.module.partition(".")[0] in NEVER_READ:
        return External(node.module)
    return m.project.resolve(importer, node.level, node.module, m.footprint) or External(node.module)


def imported(m: Machine, importer: Path, node: ir.Import, seen: set[tuple[Path, str]] | None = None) -> Value:
    source = _source(m, importer, node)
    if node.member is None:
        return source
    if isinstance(source, Package):
        return package_member(m, source, node.member, seen)
    return dispatch.member(source.name, node.member) if isinstance(source, External) else Unknown()


def _assigned(m: Machine, module: Module, name: str, statements: list[Definition]) -> Value:
    """Runs the statements that bind or change one global. Their own faults show when that file is checked."""
    if name in module.rebound_globals or any(len(statement.text) > _LONGEST_GLOBAL for statement in statements):
        return Unknown(name)
    m.globals_of(module.path)[name] = Unknown(name)  # for a statement that reads what it binds

    def run() -> Value:
        scope = Scope(m.state.new_store(), None)
        for statement in statements:
            m.within(Frame(statement, scope), lambda: m.run(m.body_of(statement)))  # noqa: B023
        return scope.variables.get(name, ABSENT)

    value = lifetimes.earlier(m, run, fuel=_GLOBAL_FUEL, is_muted=True)
    del m.globals_of(module.path)[name]
    is_changed = re.search(rf"\b{re.escape(name)}(?:\.(?:append|extend|update|add)\(|\[.*\]\s*=)", module.text)
    lifetimes.share(m, value, bool(is_changed))
    if isinstance(value, Unknown) and not value.name:
        value.name = name
    return value
