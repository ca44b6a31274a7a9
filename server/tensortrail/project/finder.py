"""Finds a module in given folders, as importlib's `PathFinder` does, and notes each path that it probes."""

from collections.abc import Container
from dataclasses import dataclass
from pathlib import Path

from tensortrail.project.probes import FILE, FOLDER, LISTING, Probes

Folders = tuple[Path, ...]


@dataclass(frozen=True, slots=True)
class Package:
    """A module as a value: its file, if it has one, and the folders that hold its submodules."""

    file: Path | None
    folders: Folders = ()


class Finder:
    """For one state of the disk. An editor's buffers count as files."""

    def __init__(self, buffers: Container[Path]) -> None:
        self.probes = Probes()
        self._buffers = buffers
        self._found: dict[tuple[Folders, str], tuple[Package | None, set[Path]]] = {}

    def find(self, folders: Folders, name: str, probed: set[Path]) -> Package | None:
        if (folders, name) not in self._found:
            paths: set[Path] = set()
            self._found[folders, name] = self._search(folders, name, paths), paths
        found, paths = self._found[folders, name]
        probed |= paths
        return found

    def file(self, path: Path, probed: set[Path]) -> Path | None:
        """The file at this path, without links."""
        look = self._look(path, probed)
        if look.startswith(FILE):
            return Path(look.removeprefix(FILE))
        return path if path in self._buffers else None

    def is_folder(self, path: Path, probed: set[Path]) -> bool:
        return self._look(path, probed).startswith(FOLDER)

    def python_files(self, folder: Path, probed: set[Path]) -> list[Path]:
        return [folder / name for name in self._look(folder / LISTING, probed).split("/") if name]

    def _search(self, folders: Folders, name: str, probed: set[Path]) -> Package | None:
        for folder in folders:
            if file := self.file(folder / name / "__init__.py", probed):
                return Package(file, (folder / name,))
            if file := self.file(folder / f"{name}.py", probed):
                return Package(file)
        portions = tuple(folder / name for folder in folders if self.is_folder(folder / name, probed))
        return Package(None, portions) if portions else None

    def _look(self, path: Path, probed: set[Path]) -> str:
        probed.add(path)
        return self.probes.look(str(path))
