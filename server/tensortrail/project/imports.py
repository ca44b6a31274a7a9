"""Finds the module that an import names, and keeps the modules that have been read."""

from collections.abc import Iterable
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from tensortrail.project.environment import Environment
from tensortrail.project.finder import Finder, Package
from tensortrail.project.launches import Launch, find_top_level, launch_of
from tensortrail.project.layout import NEVER_READ, Layout
from tensortrail.project.modules import Module
from tensortrail.project.probes import Probe
from tensortrail.project.sources import Unreadable, read_source

__all__ = ["NEVER_READ", "Footprint", "Package", "Project"]

_MOST_MODULES = 1000


@dataclass(slots=True)
class Footprint:
    """What a result rests on."""

    modules: dict[Path, Module | None] = field(default_factory=dict)
    absent: set[Path] = field(default_factory=set)  # every path that was probed, those that proved present too


class Project:
    def __init__(self, root: Path, environment: Environment) -> None:
        self.root = root
        self.environment = environment
        self._buffers: dict[Path, str] = {}
        self._modules: dict[Path, Module | Unreadable] = {}  # least recently used first
        self._outdated: dict[Path, Module] = {}
        self._finder = Finder(self._buffers)
        self._rearrangements = 0  # the times that files may have come or gone
        self._launch: Launch | None = None
        self._launch_key = hash(None)

    @property
    def generation(self) -> int:
        """While it is equal, an import in the same text finds the same module."""
        return hash((self._rearrangements, self._launch_key))

    def start_at(self, path: Path, footprint: Footprint) -> bool:
        """Resolves imports as on a run of this file. True if earlier answers may no longer hold."""
        module = self.module(path, footprint)
        launch = launch_of(module, self._layout(footprint)) if module else None
        has_changed = launch != self._launch
        if has_changed:
            self._launch, self._launch_key = launch, hash(launch and repr(launch))
        return has_changed

    def set_text(self, path: Path, text: str | None) -> None:
        was_there = path in self._buffers
        if text is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = text
        self._forget(path)
        if (was_there != (text is not None) and not path.exists()) or self._finder.probes.is_outdated(str(path)):
            self.refresh([])

    def refresh(self, paths: Iterable[Path]) -> None:
        paths = list(paths)
        only_edited = paths and all(map(self._is_only_edited, paths))
        for path in paths if only_edited else [p for p in self._modules if any(map(p.is_relative_to, paths))]:
            self._forget(path)
        if not only_edited:
            self._finder = Finder(self._buffers)
            self._rearrangements += 1

    def _is_only_edited(self, path: Path) -> bool:
        was_read = isinstance(self._modules.get(path), Module)
        return was_read and path.is_file() and not self._finder.probes.is_outdated(str(path))

    def probes(self, paths: Iterable[Path]) -> frozenset[Probe]:
        """How the paths in a footprint's `absent` looked when they were probed."""
        return frozenset((name, self._finder.probes.look(name)) for name in map(str, paths))

    def _forget(self, path: Path) -> None:
        if isinstance(module := self._modules.pop(path, None), Module):
            self._outdated[path] = module

    def trim(self) -> bool:
        """Drops the modules used longest ago, once there are too many."""
        if len(self._modules) <= _MOST_MODULES + len(self._buffers):
            return False
        for path in list(self._modules)[: -_MOST_MODULES // 2]:
            if path not in self._buffers:
                del self._modules[path]
        return True

    def read(self, path: Path) -> Module | Unreadable:
        found = self._modules.pop(path, None)
        if found is None:
            try:
                text = self._buffers[path] if path in self._buffers else read_source(path)
                found = Module(path, text, self._outdated.pop(path, None))
            except Unreadable as error:
                found = error
        self._modules[path] = found
        return found

    def module(self, path: Path, footprint: Footprint) -> Module | None:
        if path not in footprint.modules:
            found = self.read(path)
            footprint.modules[path] = found if isinstance(found, Module) else None
        return footprint.modules[path]

    def owns(self, path: Path) -> bool:
        """Whether findings may stand in this file."""
        if path in self._buffers:
            return True
        return path.is_relative_to(self.root) and "site-packages" not in path.parts[len(self.root.parts) :]

    def resolve(self, importer: Path, level: int, dotted: str, footprint: Footprint) -> Package | None:
        names = dotted.split(".") if dotted else []
        package: Package | None
        if level:
            folder = importer.parents[min(level, len(importer.parents)) - 1]
            package = Package(None if names else self._finder.file(folder / "__init__.py", footprint.absent), (folder,))
        else:
            package = find_top_level(names.pop(0), importer, self._launch, self._layout(footprint))
        for name in names:
            package = package and self.submodule(package, name, footprint)
        return package

    def submodule(self, package: Package, name: str, footprint: Footprint) -> Package | None:
        return self._finder.find(package.folders, name, footprint.absent)

    def _layout(self, footprint: Footprint) -> Layout:
        read = partial(self.module, footprint=footprint)
        return Layout(self.root, self.environment, self._finder, footprint.absent, read, self.owns)
