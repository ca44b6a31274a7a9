"""The projects that one run touches, each with its settings and environment."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from tensortrail.project.discovery import discover
from tensortrail.project.environment import Environment
from tensortrail.project.roots import project_root
from tensortrail.project.settings import Settings, default_settings, load_settings, read_table
from tensortrail.rules.catalogue import RULES


@dataclass(frozen=True, eq=False)
class Project:
    root: Path
    settings: Settings
    environment: Environment


class Projects:
    def __init__(self, paths: list[Path], options: Namespace) -> None:
        self._options = options
        self._working_folder = here = Path.cwd()
        outside = {project_root(path, here) for path in paths if not path.is_relative_to(here)}
        self._fallbacks = [*sorted(outside), here]
        self._by_folder: dict[Path, Project] = {}
        self._by_root: dict[Path, Project] = {}

    def of(self, file: Path) -> Project:
        return self._at(file.parent)

    def files_under(self, paths: list[Path]) -> list[Path]:
        """A project inside another is subject to the `exclude` of both."""
        found: set[Path] = set()
        for path in paths:
            found.update(discover([path], (self._at(path) if path.is_dir() else self.of(path)).settings))
        return sorted((file for file in found if not self.of(file).settings.excludes(file)), key=str)

    def _at(self, folder: Path) -> Project:
        if folder not in self._by_folder:
            fallback = next(filter(folder.is_relative_to, self._fallbacks), self._working_folder)
            root = project_root(folder, fallback)
            if root not in self._by_root:
                self._by_root[root] = self._load(root)
            self._by_folder[folder] = self._by_root[root]
        return self._by_folder[folder]

    def _load(self, root: Path) -> Project:
        options = self._options
        defaults = default_settings(RULES)
        settings = load_settings(root, self._working_folder, defaults, lambda folder: read_table(folder, defaults))
        settings = settings.overridden(options.select, options.extend_select, options.ignore)
        return Project(root, settings, Environment.for_project(root, Path(options.python) if options.python else None))
