import pytest

from tests.analysis.harness import findings
from tests.measure.checking import Reported
from tests.measure.marked import CASES, compare, forms, markers, unmarked

SOURCES = {file.stem: file.read_text(encoding="utf-8") for file in sorted(CASES.rglob("*.py"))}
FAULTY = [name for name in SOURCES if not name.startswith("ok-")]
# Case: the markers that it misses with its driver, as (line, rule).
KNOWN_MISSES = {}


def misses_and_alarms(text):
    found = []
    for finding in findings(unmarked(text)):
        route = frozenset(("main.py", place.span.line) for place in (finding, *finding.trail))
        found.append(Reported("main.py", finding.span.line, finding.rule, finding.severity, finding.message, route))
    return compare(markers(text), found)


@pytest.mark.parametrize("form", ["whole", "driverless"])
@pytest.mark.parametrize("name", SOURCES)
def test_no_correct_line_is_reported(name, form):
    _, alarms = misses_and_alarms(forms(SOURCES[name])[form])
    assert not alarms


@pytest.mark.parametrize("name", FAULTY)
def test_each_marked_fault_is_found_with_its_driver(name):
    assert markers(SOURCES[name])
    missed, _ = misses_and_alarms(SOURCES[name])
    assert missed == KNOWN_MISSES.get(name, set())
