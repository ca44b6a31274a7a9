"""One module for each `--output-format`, with a function `render(listing) -> str`."""

from dataclasses import dataclass
from pathlib import Path

from tensortrail.cli.documents import Documents, Place
from tensortrail.cli.terminal import STYLES, printable
from tensortrail.findings import Finding


@dataclass(frozen=True)
class Listing:
    findings: list[Finding]
    documents: Documents
    paths: list[Path]  # those that the user named
    colour: bool

    def styled(self, text: object, style: str) -> str:
        safe = printable(str(text))
        return f"\x1b[{STYLES[style]}m{safe}\x1b[0m" if self.colour else safe


def in_file(place: Place, message: str) -> tuple[Place, str]:
    """For services that know files but not cells: a notebook's finding stands on line 1, and names its cell."""
    if place.cell is None:
        return place, message
    return Place(place.path, None, 1, 1, 1, 1), f"cell {place.cell}, line {place.line}: {message}"
