"""The editor's own settings. What a team shares is in pyproject.toml instead."""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any

SECTION = "tensortrail"
_KINDS = {"python": (str, "a path"), "inlayHints": (bool, "true or false"), "scanWorkspace": (bool, "true or false")}


@dataclass(frozen=True)
class Options:
    python: Path | None = None
    inlay_hints: bool = True
    scan_workspace: bool = True
    problems: tuple[str, ...] = ()


def parse_options(folder: Path, *layers: object) -> Options:
    """Later layers win. A wrong value is named in `problems`, and its default stands."""
    values: dict[str, Any] = {}
    problems = []
    for layer in layers:
        for key, (kind, wanted) in _KINDS.items():
            value = layer.get(key) if isinstance(layer, dict) else None
            if isinstance(value, kind):
                values[key] = value
            elif value is not None:
                problems.append(f"the editor setting `{SECTION}.{key}` must be {wanted}")
    python = folder / os.path.expanduser(values["python"]) if values.get("python") else None
    return Options(python, values.get("inlayHints", True), values.get("scanWorkspace", True), tuple(problems))
