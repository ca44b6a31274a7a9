"""Finds the module that an import names, and keeps the modules that have been read."""

import os
import sys
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path

from tensortrail.project.environment import Environment
from tensortrail.project.modules import Module
from tensortrail.project.sources import Unreadable, read_source

# Large, common, and of no use to follow: `library/` is the authority on the first three.
NEVER_READ = sys.stdlib_module_names | frozenset(
    "torch numpy einops scipy pandas sklearn matplotlib PIL cv2 jax jaxlib flax tensorflow keras triton jaxtyping "
    "typing_extensions pytest tqdm yaml huggingface_hub safetensors packaging requests accelerate lightning "
    "pytorch_lightning deepspeed wandb".split()
)
_MOST_MODULES = 1000


@dataclass(frozen=True, slots=True)
class Package:
    """A module as a value: its file, if it has one, and the folders that hold its submodules."""

    file: Path | None
    folders: tuple[Path, ...] = ()


@dataclass(slots=True)
class Footprint:
    """What a result rests on."""

    modules: dict[Path, Module | None] = field(default_factory=dict)
    glanced: set[Path] = field(default_factory=set)  # judged by their words alone
    absent: set[Path] = field(default_factory=set)


class Project:
    def __init__(self, root: Path, environment: Environment) -> None:
        self.root = root
        self.environment = environment
        self._buffers: dict[Path, str] = {}
        self._modules: dict[Path, Module | Unreadable] = {}  # least recently used first
        self._outdated: dict[Path, Module] = {}
        self._found: dict[tuple[object, str], tuple[Package | None, tuple[Path, ...]]] = {}
        self._roots: dict[Path, tuple[Path, ...]] = {}
        self.generation = 0  # counts the times that files may have come or gone

    def set_text(self, path: Path, text: str | None) -> None:
        was_there = path in self._buffers
        if text is None:
            self._buffers.pop(path, None)
        else:
            self._buffers[path] = text
        self._forget(path)
        if was_there != (text is not None) and not path.exists():
            self.refresh([])

    def refresh(self, paths: Iterable[Path]) -> None:
        paths = list(paths)
        only_edited = paths and all(isinstance(self._modules.get(path), Module) and path.is_file() for path in paths)
        for path in paths if only_edited else [p for p in self._modules if any(map(p.is_relative_to, paths))]:
            self._forget(path)
        if not only_edited:
            self._found.clear()
            self._roots.clear()
            self.generation += 1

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
            has_file = not names and self._is_file(folder / "__init__.py")
            package = Package(folder / "__init__.py" if has_file else None, (folder,))
            if not names and not has_file:
                footprint.absent.add(folder / "__init__.py")
        else:
            package = self._top_level(importer.parent, names.pop(0), footprint)
        for name in names:
            package = package and self.submodule(package, name, footprint)
        return package

    def submodule(self, package: Package, name: str, footprint: Footprint) -> Package | None:
        key = package.folders, name
        if key not in self._found:
            self._found[key] = self._search(package.folders, name)
        found, absent = self._found[key]
        footprint.absent.update(absent)
        return found

    def _top_level(self, folder: Path, name: str, footprint: Footprint) -> Package | None:
        roots = self._source_roots(folder)
        footprint.absent.add(roots[0] / "__init__.py")
        local = self.submodule(Package(None, roots), name, footprint)
        if local and local.file:
            return local
        if (None, name) not in self._found:
            self._found[None, name] = self._installed(name), ()
        installed = self._found[None, name][0]
        return installed if installed and (installed.file or not local) else local

    def _installed(self, name: str) -> Package | None:
        places = self.environment.locate(name)
        if not places or places[0].is_file():
            return Package(places[0].resolve()) if places else None
        file = places[0] / "__init__.py"
        return Package(file.resolve(), places[:1]) if file.is_file() else Package(None, places)

    def _source_roots(self, folder: Path) -> tuple[Path, ...]:
        """Where a script in this folder, or a test run from the project's root, would find local modules."""
        if folder not in self._roots:
            above = [parent for parent in folder.parents if parent.is_relative_to(self.root)]
            top = next(
                (parent for parent in (folder, *folder.parents) if not self._is_file(parent / "__init__.py")), folder
            )
            self._roots[folder] = tuple(dict.fromkeys((top, self.root, self.root / "src", folder, *above)))
        return self._roots[folder]

    def _search(self, folders: tuple[Path, ...], name: str) -> tuple[Package | None, tuple[Path, ...]]:
        absent: list[Path] = []
        for folder in folders:
            for file, inner in ((folder / name / "__init__.py", (folder / name,)), (folder / f"{name}.py", ())):
                if self._is_file(file):
                    return Package(file.resolve(), inner), tuple(absent)
                absent.append(file)
        portions = tuple(folder / name for folder in folders if os.path.isdir(folder / name))
        absent += [folder / name for folder in folders if folder / name not in portions]
        return Package(None, portions) if portions else None, tuple(absent)

    def _is_file(self, path: Path) -> bool:
        return path in self._buffers or os.path.isfile(path)
