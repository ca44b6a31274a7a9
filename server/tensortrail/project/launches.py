"""Finds a top-level module as Python would once a given file has been launched."""

import os
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from tensortrail.project.finder import Folders, Package
from tensortrail.project.homes import home_of
from tensortrail.project.import_order import Imports, Step, import_order, may_edit_path
from tensortrail.project.layout import NEVER_READ, Layout
from tensortrail.project.modules import Module
from tensortrail.project.path_edits import Action, Edit
from tensortrail.project.search_path import Entry, SearchPath
from tensortrail.project.sources import is_notebook
from tensortrail.syntax import ir

_UNKNOWN = Package(None)


@dataclass(slots=True)
class Launch:
    """How `sys.path` goes on a run. Without edits it is the same for all the scripts of a folder."""

    path: SearchPath  # once the file is loaded
    working_folders: Folders  # where it may be run from
    attempts: dict[str, list[SearchPath]] = field(default_factory=dict)  # for each name, up to its first sure import
    loaded: dict[Path, SearchPath] = field(default_factory=dict)  # by a module's file or a package's folder
    followed: set[Path] = field(default_factory=set)  # the files whose edits are in `path`


def launch_of(module: Module, layout: Layout) -> Launch | None:
    """None for a file that shows nothing of how it is run."""
    folder = module.path.parent
    home = home_of(module, layout)
    if not home and not may_edit_path(module) and layout.is_package(folder):
        return None
    launch = _Follower(_unedited(module.path, home, layout), layout).follow(module)
    return launch if launch.followed else _unedited(module.path, home, layout) if home else None


def find_top_level(name: str, importer: Path, launch: Launch | None, layout: Layout) -> Package | None:
    """None also where the answer rests on an edit that cannot be worked out, or on a branch."""
    launch = launch or _unedited(importer, None, layout)
    paths = launch.attempts.get(name)
    if not paths:
        loads = (launch.loaded.get(place) for place in (importer, *importer.parents))
        on_load = next(filter(None, loads), launch.path)
        paths = list(dict.fromkeys((on_load, launch.path)))
        module = layout.module(importer)
        if module and importer not in launch.followed and may_edit_path(module):
            own = _Follower(Launch(on_load, launch.working_folders), layout).follow(module)
            paths = own.attempts.get(name, [own.path])
    found = {_find(name, importer, path, layout) for path in paths} - {None}
    return found.pop() if len(found) == 1 and _UNKNOWN not in found else None


def _unedited(file: Path, home: Path | None, layout: Layout) -> Launch:
    first = home or layout.outside_package(file.parent)
    working_folders = (first,) if is_notebook(file) else (home or file.parent, layout.root)
    return Launch(SearchPath(tuple(map(Entry, (first, *layout.environment.python_path)))), working_folders)


class _Follower:
    """Goes through a module's steps, and those of the modules it imports that edit the path."""

    def __init__(self, launch: Launch, layout: Layout) -> None:
        self._launch = launch
        self._layout = layout
        self._imported: set[str] = set()

    def follow(self, module: Module) -> Launch:
        order = import_order(module)
        self._take(order.on_load, module)
        loaded = self._launch.path
        self._take(order.later, module)
        self._launch.path = loaded
        return self._launch

    def _take(self, steps: list[Step], module: Module) -> None:
        launch = self._launch
        for step in steps:
            if isinstance(step, Imports):
                self._import(step, module.path)
            elif step.action is Action.CHANGE_FOLDER:
                launch.working_folders = ()
            else:
                launch.followed.add(module.path)
                launch.path = launch.path.edited(step, [f for text in step.folders for f in self._absolute(text)])

    def _import(self, step: Imports, importer: Path) -> None:
        launch, name = self._launch, step.node.module.partition(".")[0]
        if step.node.level or name in NEVER_READ:
            return
        if name not in self._imported:
            launch.attempts.setdefault(name, []).append(launch.path)
        if step.is_sure:
            self._imported.add(name)
        for package in self._packages(step.node, _find(name, importer, launch.attempts[name][-1], self._layout)):
            for place in package.folders or filter(None, [package.file]):
                launch.loaded.setdefault(place, launch.path)
            file = package.file
            module = self._layout.module(file) if file and self._layout.owns(file) else None
            if module and module.path not in launch.followed and may_edit_path(module):
                launch.followed.add(module.path)
                order = import_order(module)
                # The importer may call a function that adds a fixed folder.
                later = [edit for edit in order.later if isinstance(edit, Edit) and None not in edit.folders]
                self._take([*order.on_load, *later], module)

    def _packages(self, node: ir.Import, package: Package | None) -> Iterator[Package]:
        for name in (*node.module.split(".")[1:], node.member):
            if package:
                yield package
                package = self._layout.find(package.folders, name) if name and name != "*" else None
        if package:
            yield package

    def _absolute(self, folder: str | None) -> list[Path | None]:
        if folder is None or Path(folder).is_absolute():
            return [Path(folder) if folder else None]
        if not self._launch.working_folders:
            return [None]
        first, *others = (Path(os.path.normpath(base / folder)) for base in self._launch.working_folders)
        meant = dict.fromkeys((first, *(place for place in others if self._layout.owns(place))))
        return [place for place in meant if self._layout.is_folder(place)]


def _find(name: str, importer: Path, path: SearchPath, layout: Layout) -> Package | None:
    found: set[Package] = set()
    for package, is_sure in _candidates(name, importer, path, layout):
        found.add(package)
        if is_sure:
            break
    if found:
        return found.pop() if len(found) == 1 else _UNKNOWN
    likely, unlikely = _guessed_folders(importer.parent, layout)
    if (guess := layout.regular((*likely, *unlikely), name)) and guess.file != importer:
        return guess
    listed = filter(None, (entry.folder for entry in (*path.before, *path.after)))
    folders = (*listed, *likely, *unlikely, *layout.environment.search_paths)
    return layout.find(tuple(dict.fromkeys(folders)), name)


def _candidates(name: str, importer: Path, path: SearchPath, layout: Layout) -> Iterator[tuple[Package, bool]]:
    """In Python's order, each with whether the search surely ends there."""

    def held(entries: tuple[Entry, ...]) -> Iterator[tuple[Package, bool]]:
        for entry in entries:
            if package := layout.regular((entry.folder,), name) if entry.folder else _UNKNOWN:
                yield package, entry.is_sure

    yield from held(path.before)
    appended = list(held(path.after))
    if (installed := layout.installed(name)) and installed.file:
        # The checked-out project goes before an installed copy of it.
        local = None if appended else layout.regular(_guessed_folders(importer.parent, layout)[0], name)
        yield local or installed, True
    yield from appended


def _guessed_folders(folder: Path, layout: Layout) -> tuple[Folders, Folders]:
    """Where a test run, `-m` or a script further up would find local modules; then the packages on the way there."""
    above = layout.up_to_root(folder)
    plain = (place for place in above if not layout.is_package(place))
    likely = tuple(dict.fromkeys((layout.outside_package(folder), layout.root, layout.root / "src", *plain)))
    return likely, tuple(place for place in above if place not in likely)
