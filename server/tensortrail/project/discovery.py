"""Which files a run starts from."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensortrail.project.patterns import Patterns
from tensortrail.project.roots import folders_up_to_repository, is_repository, project_root
from tensortrail.project.settings import Settings

SUFFIXES = (".py", ".ipynb")
_TOOL_FOLDERS = frozenset(
    {".eggs", ".git", ".hg", ".ipynb_checkpoints", ".nox", ".svn", ".tox", ".venv"}
    | {"__pycache__", "__pypackages__", "dist-packages", "node_modules", "site-packages"}
)
_ENVIRONMENT_MARKS = frozenset({"pyvenv.cfg", "conda-meta"})


def discover(paths: Iterable[Path], settings: Settings) -> list[Path]:
    """The resolved files at or under `paths`, in order. A named path counts even if git ignores it.

    A folder that cannot be listed stands for its files, so that reading it tells the user why.
    """
    found: set[Path] = set()
    for path in map(resolved, paths):
        if os.path.isdir(path):
            found.update(_walk(path, settings))
        elif not settings.excludes(path):
            found.add(path)
    return sorted(found, key=str)


def resolved(path: str | Path) -> Path:
    return Path(os.path.realpath(path))  # unlike Path.resolve, survives a loop of links


def _walk(top: Path, settings: Settings) -> Iterator[Path]:
    pending = [(top, _inherited_ignores(top))]
    while pending:
        folder, ignores = pending.pop()
        try:
            entries = {entry.name: entry for entry in os.scandir(folder)}
        except OSError:
            yield folder
            continue
        if folder != top and not _ENVIRONMENT_MARKS.isdisjoint(entries):
            continue
        if ".git" in entries or ".gitignore" in entries:
            ignores = _ignores_in(folder) + ([] if ".git" in entries else ignores)
        for name, entry in entries.items():
            # Like git, never enter a linked folder: it may loop, or hold a whole data set.
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in _TOOL_FOLDERS if is_folder else name.lower().endswith(SUFFIXES)
            if not wanted or _ignored(entry.path, is_folder, ignores):
                continue
            if settings.excludes(entry.path, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((folder / name, ignores))
            elif not entry.is_symlink():
                yield folder / name
            elif not os.path.isdir(entry) and not name.startswith(".#"):  # Emacs locks a file with such a link
                yield resolved(entry.path)


def _inherited_ignores(top: Path) -> list[Patterns]:
    folders = list(folders_up_to_repository(top))
    if not is_repository(folders[-1]):
        folders = folders[: folders.index(project_root(top, top)) + 1]
    ignores = [patterns for folder in folders[1:] for patterns in _ignores_in(folder)]
    return [] if _ignored(str(top), True, ignores) else ignores


def _ignores_in(folder: Path) -> list[Patterns]:
    files = (folder / ".gitignore", folder / ".git" / "info" / "exclude")
    return [
        Patterns(folder, file.read_text("utf-8-sig", "surrogateescape").split("\n"))
        for file in files
        if os.path.isfile(file) and os.access(file, os.R_OK)
    ]


def _ignored(path: str, is_folder: bool, nearest_first: list[Patterns]) -> bool:
    verdicts = (patterns.verdict(path, is_folder=is_folder) for patterns in nearest_first)
    return next((verdict for verdict in verdicts if verdict is not None), False)
