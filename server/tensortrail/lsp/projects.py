"""The editor's folders, and the project, settings and environment of each file."""

import os
from dataclasses import dataclass, field
from pathlib import Path

from tensortrail.lsp.disk import Stamp, stamp_of
from tensortrail.lsp.options import Options
from tensortrail.lsp.tables import Tables
from tensortrail.project.discovery import discover
from tensortrail.project.environment import Environment
from tensortrail.project.roots import project_root
from tensortrail.project.settings import Settings, SettingsError

_NO_FOLDER = Path(os.devnull)
_INSTALLED = frozenset({"site-packages", "dist-packages"})


@dataclass(frozen=True)
class Folder:
    uri: str
    path: Path
    options: Options


@dataclass(frozen=True)
class Imports:
    """What one instance of the engine is bound to."""

    root: Path
    python: Path | None
    fingerprint: int
    environment: Environment = field(compare=False)


@dataclass(frozen=True)
class Project:
    """Equal for as long as its files' findings stay the same."""

    imports: Imports
    configuration: tuple[Stamp | None, ...]
    working_folder: Path  # the editor's, which decides whose `exclude` counts
    settings: Settings = field(compare=False)
    problems: tuple[str, ...] = field(compare=False)  # each completes "tensortrail ..."
    fixes_automatically: bool = field(compare=False)

    def checks(self, path: Path) -> bool:
        return _INSTALLED.isdisjoint(path.parts[len(self.imports.root.parts) - 1 :]) and not self.settings.excludes(
            path
        )


class Projects:
    """One reading of the disk, made as it is needed."""

    def __init__(self, folders: tuple[Folder, ...], elsewhere: Options, tables: Tables) -> None:
        self.folders = folders
        self.elsewhere = elsewhere
        self.tables = tables
        self._by_parent: dict[Path, Project] = {}
        self._by_root: dict[tuple[Path, Path, Path | None], Project] = {}

    def afresh(self) -> "Projects":
        return Projects(self.folders, self.elsewhere, self.tables)

    def options(self, path: Path) -> Options:
        folder = self._folder(path)
        return folder.options if folder else self.elsewhere

    def of(self, path: Path) -> Project:
        if path.parent not in self._by_parent:
            folder = self._folder(path)
            working_folder = folder.path if folder else _NO_FOLDER
            key = project_root(path, working_folder), working_folder, self.options(path).python
            if key not in self._by_root:
                self._by_root[key] = _load(*key, self.tables)
            self._by_parent[path.parent] = self._by_root[key]
        return self._by_parent[path.parent]

    def files_to_scan(self) -> list[Path]:
        scanned = (f.path for f in self.folders if f.options.scan_workspace and os.path.isdir(f.path))
        found = (path for top in scanned for path in discover([top], self.of(top / "__init__.py").settings))
        return [path for path in found if self.options(path).scan_workspace and self.of(path).checks(path)]

    def imports(self) -> frozenset[Imports]:
        return frozenset(project.imports for project in self._by_root.values())

    def problems(self) -> set[str]:
        options = (*(folder.options for folder in self.folders), self.elsewhere)
        of_editor = {f"is using defaults: {problem}" for each in options for problem in each.problems}
        return of_editor.union(*(project.problems for project in self._by_root.values()))

    def _folder(self, path: Path) -> Folder | None:
        holders = (folder for folder in self.folders if path.is_relative_to(folder.path))
        return max(holders, key=lambda folder: len(folder.path.parts), default=None)


def _load(root: Path, working_folder: Path, python: Path | None, tables: Tables) -> Project:
    configuration = tuple(stamp_of(folder / "pyproject.toml") for folder in (root, *root.parents))
    settings, problems, is_guess = tables.read(root, working_folder)
    try:
        environment = Environment.for_project(root, python)
    except SettingsError as error:
        environment = Environment.for_project(root)
        problems.append(f"is using defaults: {error}")
    imports = Imports(root, python, hash(environment.fingerprint()), environment)
    return Project(imports, configuration, working_folder, settings, tuple(problems), fixes_automatically=not is_guess)
