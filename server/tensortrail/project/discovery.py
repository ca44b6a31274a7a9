"""Which files a run starts from."""

import os
from collections.abc import Iterable, Iterator
from pathlib import Path

from tensortrail.project.gitignore import Ignores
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
    pending = [(top, Ignores.above(top))]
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
            ignores = ignores.within(folder)
        for name, entry in entries.items():
            # Like git, never enter a linked folder: it may loop, or hold a whole data set.
            is_folder = entry.is_dir(follow_symlinks=False)
            wanted = name not in _TOOL_FOLDERS if is_folder else name.lower().endswith(SUFFIXES)
            if not wanted or ignores.match(entry.path, is_folder=is_folder):
                continue
            if settings.excludes(entry.path, is_folder=is_folder):
                continue
            if is_folder:
                pending.append((folder / name, ignores))
            elif not entry.is_symlink():
                yield folder / name
            elif not os.path.isdir(entry) and not name.startswith(".#"):  # Emacs locks a file with such a link
                yield resolved(entry.path)
