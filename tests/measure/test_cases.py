import pytest

from tests.measure.in_process import reported
from tests.measure.marked import compare, forms, markers, sources, unmarked

SOURCES = sources()
FAULTY = [name for name in SOURCES if not name.startswith("ok-")]
# Case: the markers that it misses with its driver, as (line, rule).
KNOWN_MISSES = {}


def misses_and_alarms(text):
    return compare(markers(text), reported(unmarked(text)))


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
