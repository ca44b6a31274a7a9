"""`view-of-argument` as a hint in open files, for users who have neither selected it nor ruled it out."""

from collections.abc import Callable
from dataclasses import replace
from pathlib import Path

from tensortrail.findings import Finding
from tensortrail.project.cache import Outcome
from tensortrail.project.policy import apply_policy
from tensortrail.project.settings import Settings

VIEW_OF_ARGUMENT = "view-of-argument"


def hinted_rules(settings: Settings) -> frozenset[str]:
    return frozenset({VIEW_OF_ARGUMENT}) - settings.selected - settings.ruled_out


def without_hints_elsewhere(outcome: Outcome, start: Path, hinted: frozenset[str]) -> Outcome:
    """A file's hints must not depend on which of its callers happen to be open."""
    kept = tuple(f for f in outcome.findings if f.rule not in hinted or f.span.path == start)
    return replace(outcome, findings=kept)


def hints_among(findings: list[Finding], settings: Settings, text_of: Callable[[Path], str]) -> list[Finding]:
    """None where a caller is known to fail: that finding says more, with the same fixes."""
    hinted = hinted_rules(settings)
    faults = {finding.span for finding in findings if finding.rule not in hinted}
    hints = (finding for finding in findings if finding.rule in hinted and finding.span not in faults)
    return apply_policy(hints, settings.overridden(extend_select=hinted), text_of)
