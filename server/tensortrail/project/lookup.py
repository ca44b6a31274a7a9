"""Follows a name through imports, re-exports and star imports to where it is defined."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tensortrail import guesses
from tensortrail.project.imports import NEVER_READ, Footprint, Package, Project
from tensortrail.project.modules import Module
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition

_MODELLED = ("transformers", "gymnasium")  # what these export is modelled, though their submodules are read
_MOST_STAR_SOURCES = 150  # modules searched for one name; transformers re-exports thousands


@dataclass(frozen=True, slots=True)
class Library:
    """A name in a package that is not read. `member` is None for the module itself."""

    module: str
    member: str | None


@dataclass(frozen=True, slots=True)
class Variable:
    path: Path
    name: str
    statements: tuple[Definition, ...]  # those that bind or change it


Target = Package | Definition | Variable | Library | None


@dataclass(slots=True, eq=False)
class Found:
    target: Target = None
    footprint: Footprint = field(default_factory=Footprint)
    library_stars: list[str] = field(default_factory=list)  # unread modules whose star import might give the name


def modules_loaded(project: Project, first: Module, footprint: Footprint) -> Iterator[Module]:
    """The project's own files that importing this one runs."""
    pending, seen = [first], {first.path}
    for importer in pending:
        for node in importer.imports:
            for file in _files_of(project, importer.path, node, footprint):
                if file not in seen and project.owns(file) and (module := project.module(file, footprint)):
                    seen.add(file)
                    pending.append(module)
                    yield module


def _files_of(project: Project, importer: Path, node: ir.Import, footprint: Footprint) -> Iterator[Path]:
    first, *rest = (node.dotted or node.module).split(".")
    is_read = node.level or first not in NEVER_READ
    package = project.resolve(importer, node.level, first, footprint) if is_read else None
    for name in (*rest, node.member, None):
        if package and package.file:
            yield package.file
        package = project.submodule(package, name, footprint) if package and package.folders and name else None


class Lookup:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._found: dict[tuple[Package, str], Found] = {}

    def forget(self, path: Path | None) -> None:
        self._found = {key: found for key, found in self._found.items() if path and path not in found.footprint.modules}

    def member(self, package: Package, name: str) -> Found:
        """A package with no folders stands for a module's own globals."""
        found = self._found.get((package, name))
        if found is None:
            found = self._found[package, name] = Found()
            found.target = self._member(package, name, found, set())
        return found

    def imported(self, importer: Path, node: ir.Import) -> Found:
        found = Found()
        found.target = self._imported(importer, node, node.member, found, set())
        return found

    def _imported(
        self, importer: Path, node: ir.Import, name: str | None, found: Found, seen: set[tuple[Path, str]]
    ) -> Target:
        is_read = node.level or (node.module.partition(".")[0] not in NEVER_READ and node.module not in _MODELLED)
        source = self.project.resolve(importer, node.level, node.module, found.footprint) if is_read else None
        if source is None:
            return None if node.level else Library(node.module, name)
        return source if name is None else self._member(source, name, found, seen)

    def _member(self, package: Package, name: str, found: Found, seen: set[tuple[Path, str]]) -> Target:
        module = None
        if package.file and (package.file, name) not in seen:
            seen.add((package.file, name))
            module = self.project.module(package.file, found.footprint)
        binding = module.binding(name) if module else None
        if module and binding:
            if isinstance(binding, ir.Import):
                return self._imported(module.path, binding, binding.member, found, seen)
            return binding if isinstance(binding, Definition) else Variable(module.path, name, tuple(binding))
        if package.folders and (submodule := self.project.submodule(package, name, found.footprint)):
            return submodule
        stars = module.star_imports if module and not name.startswith("_") else []
        if len(stars) > _MOST_STAR_SOURCES:
            stars = sorted(stars, key=lambda node: -guesses.resemblance(node.module, name))[:5]
        for node in stars:
            if module and len(seen) < _MOST_STAR_SOURCES:
                target = self._imported(module.path, node, name, found, seen)
                if isinstance(target, Library) and target.module == node.module:
                    found.library_stars.append(node.module)
                elif target:
                    return target
        return None
