"""The outcome for a file that the engine gave no report on."""

from pathlib import Path

from tensortrail.project.cache import Outcome
from tensortrail.rules.not_analysed import not_analysed


def without_report(path: Path, reason: str, fault: str | None = None) -> Outcome:
    return Outcome((not_analysed(path, reason),), (str(path),), faults=(fault,) if fault else ())
