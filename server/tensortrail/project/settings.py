"""The `[tool.tensortrail]` table of pyproject.toml."""

import os
import tomllib
from collections.abc import Callable, Collection, Iterable, Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Protocol, get_args

from tensortrail.findings import Severity
from tensortrail.project.patterns import Patterns
from tensortrail.project.roots import enclosing_roots, folders_up_to_repository

NOT_ANALYSED = "not-analysed"
UNUSED_SUPPRESSION = "unused-suppression"  # reported by the policy; the analysis does not know it
_ALL = "ALL"
_KEYS = ("select", "extend-select", "ignore", "per-file-ignores", "severities", "exclude")


class SettingsError(Exception):
    """The message tells the user what to correct."""


class KnownRule(Protocol):
    @property
    def default(self) -> bool: ...


@dataclass(frozen=True)
class Settings:
    known: frozenset[str]
    selected: frozenset[str]
    severities: Mapping[str, Severity] = field(default_factory=dict)
    per_file_ignores: tuple[tuple[Patterns, frozenset[str]], ...] = ()
    exclude: tuple[Patterns, ...] = ()  # one for each table that has a say
    ruled_out: frozenset[str] = frozenset()  # off by the user's choice, not merely by default

    @property
    def rules(self) -> frozenset[str]:
        """The rules to give to `Workspace.check`."""
        return self.selected - {UNUSED_SUPPRESSION} | {NOT_ANALYSED}

    def excludes(self, path: str | Path, *, is_folder: bool = False) -> bool:
        return any(patterns.cover(path, is_folder=is_folder) for patterns in self.exclude)

    def reports(self, rule: str, path: Path) -> bool:
        ignored = any(rule in rules and files.cover(path) for files, rules in self.per_file_ignores)
        return rule in self.selected and not ignored and not self.excludes(path)

    def overridden(
        self, select: Iterable[str] | None = None, extend_select: Iterable[str] = (), ignore: Iterable[str] = ()
    ) -> "Settings":
        """With another choice of rules on top. `not-analysed` goes only when ignored: silence would read as clean."""
        chosen, ruled_out = self.selected, self.ruled_out
        if select is not None:
            chosen = rule_names(select, self.known) | chosen & {NOT_ANALYSED}
            ruled_out = self.known
        chosen |= rule_names(extend_select, self.known)
        ignored = rule_names(ignore, self.known)
        return replace(self, selected=chosen - ignored, ruled_out=(ruled_out - chosen) | ignored)


def default_settings(rules: Mapping[str, KnownRule]) -> Settings:
    defaults = frozenset(name for name, rule in rules.items() if rule.default)
    return Settings(known=frozenset({*rules, UNUSED_SUPPRESSION}), selected=defaults)


def load_settings(
    root: Path, working_folder: Path, defaults: Settings, table_in: Callable[[Path], Settings | None]
) -> Settings:
    """A project's nearest table in its repository, with the `exclude` of the projects around it.

    `table_in` is `read_table`, or stands in for it.
    """
    settings = defaults
    for folder in reversed([root, *enclosing_roots(root, working_folder)]):
        if settings.excludes(root, is_folder=True):
            break  # its own table is not read, since a mistake in that is not the user's to mend
        table = next(filter(None, map(table_in, folders_up_to_repository(folder))), defaults)
        settings = replace(table, exclude=settings.exclude + table.exclude)
    return settings


def read_table(folder: Path, defaults: Settings) -> Settings | None:
    """None unless the folder has a pyproject.toml with our table."""
    file = folder / "pyproject.toml"
    if not os.path.isfile(file):
        return None
    try:
        data = file.read_bytes()
        # A broken file that does not speak of us, such as a template, is not our business.
        tools = tomllib.loads(data.decode("utf-8-sig")).get("tool") if b"tensortrail" in data else None
        if isinstance(tools, dict) and "tensortrail" in tools:
            return _from_table(_table(tools, "tensortrail"), folder, defaults)
    except (OSError, ValueError, RecursionError, SettingsError) as error:
        raise SettingsError(f"{file}: {error}") from error
    return None


def rule_names(names: Iterable[str], known: frozenset[str]) -> frozenset[str]:
    chosen = frozenset(one_of(name, {*known, _ALL}, "rule") for name in names)
    return known if _ALL in chosen else chosen


def one_of(name: object, choices: Collection[str], kind: str) -> str:
    """`name`, or an error that names the likely choice."""
    if isinstance(name, str) and name in choices:
        return name
    from difflib import get_close_matches

    by_lower_case = {choice.lower(): choice for choice in sorted(choices)}
    word = str(name).lower()
    likely = get_close_matches(word, by_lower_case, n=1) or [c for c in by_lower_case if word and word in c]
    advice = f"did you mean `{by_lower_case[likely[0]]}`?" if likely else f"choose from {', '.join(sorted(choices))}"
    raise SettingsError(f"unknown {kind} `{name}`; {advice}")


def _from_table(table: dict[str, Any], folder: Path, defaults: Settings) -> Settings:
    for key in table:
        one_of(key, _KEYS, "setting")
    severities: dict[str, Any] = {
        one_of(rule, defaults.known, "rule"): one_of(severity, get_args(Severity), "severity")
        for rule, severity in _table(table, "severities").items()
    }
    by_file = _table(table, "per-file-ignores")
    per_file_ignores = tuple(
        (_patterns(folder, [pattern]), rule_names(_strings(by_file, pattern), defaults.known)) for pattern in by_file
    )
    exclude = (_patterns(folder, _strings(table, "exclude")),) if "exclude" in table else ()
    return replace(defaults, severities=severities, per_file_ignores=per_file_ignores, exclude=exclude).overridden(
        _strings(table, "select") if "select" in table else None,
        _strings(table, "extend-select"),
        _strings(table, "ignore"),
    )


def _patterns(folder: Path, lines: list[str]) -> Patterns:
    patterns = Patterns(folder, (line[1:] if line.startswith("./") else line for line in lines))
    if patterns.invalid:
        raise SettingsError(f"`{patterns.invalid[0]}` is not a valid file pattern")
    return patterns


def _table(parent: dict[str, Any], key: str) -> dict[str, Any]:
    value = parent.get(key, {})
    if not isinstance(value, dict):
        raise SettingsError(f"`{key}` must be a table")
    return value


def _strings(parent: dict[str, Any], key: str) -> list[str]:
    value = parent.get(key, [])
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise SettingsError(f"`{key}` must be a list of strings")
    return value
