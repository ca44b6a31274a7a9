"""What git ignores, by a repository's own files: a user's global ignores would make runs differ between machines."""

import os
from codecs import BOM_UTF8
from dataclasses import dataclass
from pathlib import Path

from tensortrail.project.patterns import Patterns
from tensortrail.project.roots import is_repository, project_root, repository_of


@dataclass(frozen=True)
class Ignores:
    """The patterns that apply to the entries of one folder."""

    nearest_first: tuple[Patterns, ...] = ()

    @classmethod
    def above(cls, top: Path) -> "Ignores":
        """Those that `top` inherits. If it is ignored itself there are none, since the user has named it."""
        root = repository_of(top) or project_root(top, top)
        ignores, folder = cls(), root
        for name in top.relative_to(root).parts:
            ignores, folder = ignores.within(folder), folder / name
            if ignores.match(folder, is_folder=True):
                return cls()
        return ignores

    def within(self, folder: Path) -> "Ignores":
        own = () if os.path.islink(folder / ".gitignore") else _patterns(folder, folder / ".gitignore")  # as in git
        if is_repository(folder):
            return Ignores(own + _patterns(folder, _shared_git_folder(folder) / "info" / "exclude"))
        return Ignores(own + self.nearest_first)

    def match(self, entry: str | Path, *, is_folder: bool) -> bool:
        verdicts = (patterns.verdict(entry, is_folder=is_folder) for patterns in self.nearest_first)
        return next((verdict for verdict in verdicts if verdict is not None), False)


def _shared_git_folder(repository: Path) -> Path:
    """In a submodule or a worktree, `.git` names the real folder. A worktree's names the one that all share."""
    folder = repository / ".git"
    if (link := _text(folder)).startswith("gitdir: "):
        folder = repository / link.removeprefix("gitdir: ").rstrip("\r\n")
    return folder / _text(folder / "commondir").rstrip("\r\n")


def _patterns(folder: Path, file: Path) -> tuple[Patterns, ...]:
    text = _text(file)
    return (Patterns(folder, text.split("\n")),) if text else ()


def _text(file: Path) -> str:
    is_readable = os.path.isfile(file) and os.access(file, os.R_OK)
    return os.fsdecode(file.read_bytes().removeprefix(BOM_UTF8)) if is_readable else ""
