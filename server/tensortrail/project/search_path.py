"""`sys.path` as a value."""

from dataclasses import dataclass, replace
from pathlib import Path

from tensortrail.project.path_edits import Action, Edit

_STANDARD_ENTRIES = 3  # the standard library's, which precede the installed packages


@dataclass(frozen=True, slots=True)
class Entry:
    folder: Path | None  # None if it cannot be worked out
    is_sure: bool = True


@dataclass(frozen=True, slots=True)
class SearchPath:
    before: tuple[Entry, ...]  # the installed packages
    after: tuple[Entry, ...] = ()

    def edited(self, edit: Edit, folders: list[Path | None]) -> "SearchPath":
        """`folders` are those of the edit, made absolute."""
        is_sure = edit.is_sure and len(folders) == 1
        if edit.action is Action.INSERT:
            return self._inserted(edit.index, tuple(Entry(folder, is_sure) for folder in folders))
        entries = (*self.before, *self.after)
        if edit.action is Action.POP:
            gone = [0] if edit.index == 0 else [len(entries) - 1] if self.after else []
            is_sure = edit.is_sure
        else:
            gone = [i for i, entry in enumerate(entries) if None in folders or entry.folder in folders]
            is_sure = is_sure and None not in folders
            gone = gone[:1] if is_sure else gone
        return SearchPath(
            _without(self.before, gone, 0, is_sure), _without(self.after, gone, len(self.before), is_sure)
        )

    def _inserted(self, index: int, new: tuple[Entry, ...]) -> "SearchPath":
        if index > len(self.before) + _STANDARD_ENTRIES:
            return replace(self, after=self.after + new)
        return replace(self, before=self.before[:index] + new + self.before[index:])


def _without(entries: tuple[Entry, ...], gone: list[int], first: int, is_sure: bool) -> tuple[Entry, ...]:
    left = ((index in gone, entry) for index, entry in enumerate(entries, first) if not (is_sure and index in gone))
    return tuple(replace(entry, is_sure=False) if may_be_gone else entry for may_be_gone, entry in left)
