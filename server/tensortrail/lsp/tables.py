"""The settings in force while the user edits pyproject.toml, and leaves mistakes in it."""

from pathlib import Path
from typing import NamedTuple

from tensortrail.project.settings import Settings, SettingsError, default_settings, load_settings, read_table
from tensortrail.rules.catalogue import RULES


class Reading(NamedTuple):
    settings: Settings
    problems: list[str]
    is_guess: bool  # defaults stand in for a table, so we cannot tell which files and rules the user has ruled out


class Tables:
    """Keeps the last good table of each pyproject.toml."""

    def __init__(self) -> None:
        self._defaults = default_settings(RULES)
        self._last_good: dict[Path, Settings | None] = {}

    def read(self, root: Path, working_folder: Path) -> Reading:
        mistakes: dict[Path, SettingsError] = {}

        def table_in(folder: Path) -> Settings | None:
            try:
                table = self._last_good[folder] = read_table(folder, self._defaults)
            except SettingsError as error:
                mistakes[folder] = error
                return self._last_good.get(folder) or self._defaults
            return table

        settings = load_settings(root, working_folder, self._defaults, table_in)
        unknown = {folder for folder in mistakes if not self._last_good.get(folder)}
        problems = [
            f"is using defaults, and fixes nothing automatically: {error}"
            if folder in unknown
            else f"keeps its earlier settings: {error}"
            for folder, error in mistakes.items()
        ]
        return Reading(settings, problems, bool(unknown))
