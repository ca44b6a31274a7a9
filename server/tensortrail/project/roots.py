"""Which project a file belongs to."""

import os
from collections.abc import Iterator
from pathlib import Path


def project_root(path: Path, fallback: Path) -> Path:
    """The nearest folder with a pyproject.toml or a git repository, else `fallback`.

    A root always holds its files: outside `fallback`, it is the folder from which `path` can be imported.
    """
    start = path if os.path.isdir(path) else path.parent
    for folder in folders_up_to_repository(start):
        if _is_root(folder):
            return folder
    if path.is_relative_to(fallback):
        return fallback
    return next((f for f in (start, *start.parents) if not os.path.isfile(f / "__init__.py")), start)


def enclosing_roots(root: Path, working_folder: Path) -> Iterator[Path]:
    """The projects around `root`, nearest first, as far as the one in which the user works."""
    if working_folder.is_relative_to(root):
        return
    for folder in filter(_is_root, root.parents):
        yield folder
        if working_folder.is_relative_to(folder):
            return


def repository_of(path: Path) -> Path | None:
    return next(filter(is_repository, (path, *path.parents)), None)


def folders_up_to_repository(start: Path) -> Iterator[Path]:
    """`start` and the folders above it, as far as the top of its git repository."""
    for folder in (start, *start.parents):
        yield folder
        if is_repository(folder):
            return


def is_repository(folder: Path) -> bool:
    return os.path.exists(folder / ".git")  # a file in a worktree or a submodule


def _is_root(folder: Path) -> bool:
    return os.path.isfile(folder / "pyproject.toml") or is_repository(folder)
