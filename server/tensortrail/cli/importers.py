"""Which files might lead to a given file, judged by the words in them."""

import re
from collections import defaultdict
from collections.abc import Iterable
from contextlib import suppress
from pathlib import Path

from tensortrail.project.sources import Unreadable, read_source

_WORD = re.compile(r"\w+")


def possible_importers(targets: Iterable[Path], files: list[Path]) -> list[Path]:
    """Every one of `files` that imports a target, directly or through others, and some that do not."""
    pending = list(targets)
    names = {_module_name(file) for file in (*files, *pending)}
    mentions = defaultdict(list)
    for file in files:
        with suppress(Unreadable):
            # `from . import x` reaches the packages around a file without naming them.
            for name in names.intersection([*_WORD.findall(read_source(file)), *file.parent.parts]):
                mentions[name].append(file)
    found: set[Path] = set()
    while pending:
        importers = set(mentions.pop(_module_name(pending.pop()), ())) - found
        found |= importers
        pending += importers
    return sorted(found)


def _module_name(file: Path) -> str:
    return file.parent.name if file.stem == "__init__" else file.stem
