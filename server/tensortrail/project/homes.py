"""A file's home: the folder that is first on `sys.path` when the file runs, which is that of the script."""

import sys
from pathlib import Path

from tensortrail.project.import_order import import_order, may_edit_path
from tensortrail.project.layout import NEVER_READ, Layout
from tensortrail.project.modules import Module
from tensortrail.project.sources import is_notebook
from tensortrail.syntax import ir
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.walking import nodes_in


def home_of(module: Module, layout: Layout) -> Path | None:
    """None if nothing shows it. Other files are read only if an import could mean two modules."""
    folder = module.path.parent
    if is_notebook(module.path):
        return folder
    names = _top_names(module) - NEVER_READ - {module.path.stem}
    if any(_is_contested(name, folder, layout) for name in sorted(names)):
        is_script = _looks_like_script(module, layout)
        for home in layout.up_to_root(folder):
            if _is_imported_from(home, module.path, layout, by_full_name=is_script):
                return home
        return folder if is_script and not _is_imported_as_member(module.path, layout) else None
    is_apart = layout.is_package(folder) and not any(layout.find((folder,), name) for name in names)
    return folder if (may_edit_path(module) or not is_apart) and _looks_like_script(module, layout) else None


def _is_contested(name: str, folder: Path, layout: Layout) -> bool:
    holders = [above for above in {*layout.up_to_root(folder), layout.root / "src"} if layout.find((above,), name)]
    return len(holders) > 1 or (any(map(layout.is_package, holders)) and layout.installed(name) is not None)


def _looks_like_script(module: Module, layout: Layout) -> bool:
    path, imports = module.path, import_order(module).imports
    if path.stem == "__init__" or any(node.level for node in imports):
        return False
    own_package = path.parent.relative_to(layout.outside_package(path.parent)).parts[:1]
    if own_package and not may_edit_path(module) and (path.stem == "__main__" or own_package[0] in _top_names(module)):
        return False  # it is run with `-m`, if at all
    standard = {node.name for node in imports if node.module.partition(".")[0] in sys.stdlib_module_names}
    statements = (node for part in module.definitions if part.kind == "statement" for node in lowered(part).body)
    return any(isinstance(node, ir.Call) and _first_name(node) not in standard for node in nodes_in(statements))


def _is_imported_from(home: Path, file: Path, layout: Layout, *, by_full_name: bool) -> bool:
    """A script may lie in a package that is imported, so for one the package's name alone shows nothing."""
    names = file.relative_to(home).with_suffix("").parts
    others = {other.path.stem: other for other in layout.modules_in(home) if other.path != file}
    # In a package, the same words may mean a module outside it, unless a script there leads to them.
    pending = [m for m in others.values() if not layout.is_package(home) or _looks_like_script(m, layout)]
    while pending:
        importer = pending.pop()
        others.pop(importer.path.stem, None)
        if _imports(importer, names if by_full_name else names[:1]):
            return True
        pending += (others.pop(name) for name in sorted(_top_names(importer)) if name in others)
    return False


def _is_imported_as_member(file: Path, layout: Layout) -> bool:
    names = file.relative_to(layout.outside_package(file.parent)).with_suffix("").parts
    siblings = layout.modules_in(file.parent)
    return any(_imports(sibling, names) or _imports(sibling, (file.stem,), level=1) for sibling in siblings)


def _imports(module: Module, names: tuple[str, ...], level: int = 0) -> bool:
    dotted = ".".join(names)
    for node in import_order(module).imports if names[-1] in module.text else ():
        imported = ".".join(filter(None, (node.module, node.member)))
        is_plain = node.member is None and imported == names[0]  # the IR keeps only `a` of `import a.b`
        if node.level == level and (f"{imported}.".startswith(f"{dotted}.") or (is_plain and dotted in module.text)):
            return True
    return False


def _top_names(module: Module) -> set[str]:
    return {node.module.partition(".")[0] for node in import_order(module).imports if not node.level}


def _first_name(node: ir.Node) -> str:
    while isinstance(node, ir.Call | ir.Attribute):
        node = node.callee if isinstance(node, ir.Call) else node.owner
    return node.name if isinstance(node, ir.Name) else ""
