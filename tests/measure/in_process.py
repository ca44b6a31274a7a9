"""Checks one case without starting the command, where that is possible."""

from tests.analysis.harness import findings
from tests.measure.checking import Reported
from tests.measure.marked import check_alone, packages_needed


def reported(text):
    return check_alone(text) if packages_needed(text) else [_reported(finding) for finding in findings(text)]


def _reported(finding):
    route = frozenset(("main.py", place.span.line) for place in (finding, *finding.trail))
    return Reported("main.py", finding.span.line, finding.rule, finding.severity, finding.message, route)
