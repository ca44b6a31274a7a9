"""Device fixes, tried on a pretend GPU."""

import pytest

from tests.analysis.harness import applied, findings, program
from tests.devices.fake_cuda import BEYOND_PRETENCE, DeviceError
from tests.devices.programs import PROGRAMS
from tests.devices.running import run_on_cards, values_on_the_host
from tests.measure.marked import markers, packages_needed, sources, unmarked

MOST_ROUNDS = 5
MAY_LACK_A_FIX = {"trainer-self-data"}  # no variable names the device where it fails
_PAD = "Pad()(torch.ones(2, 3).cuda())\n"
# For the cases that have none, since their fault must be found without.
_DRIVERS = {
    "comment-names-default-device": _PAD,
    "factory-two-calls-down": _PAD,
    "fault-in-second-arm": "feed(torch.ones(3, 2), False, print)\n",
    "squared-size": "Grid()(torch.ones(2, 3).cuda(), 2)\n",
}
_CASES = {name: text + _DRIVERS.get(name, "") for name, text in sources().items() if not packages_needed(text)}
CORRECT = {name: text for name, text in _CASES.items() if name.startswith("ok-")}
FAULTY = {
    name: unmarked(text)
    for name, text in _CASES.items()
    if any(rule in ("mixed-devices", "host-only-call") for _, rule in markers(text))
} | {name: program(source) for name, (_, source) in PROGRAMS.items()}


def offered(text):
    return [fix for finding in findings(text) for fix in finding.fixes]


def fully_fixed(text, chosen=()):
    """Every way of taking one offered fix after another until nothing is reported, with the titles taken."""
    if not findings(text):
        yield text, chosen
        return
    assert len(chosen) < MOST_ROUNDS, f"the fixes do not converge: {chosen}\n{text}"
    fixes = offered(text)
    assert fixes, f"a finding without a fix is left after {chosen}\n{text}"
    for fix in fixes:
        yield from fully_fixed(applied(text, fix), (*chosen, fix.title))


@pytest.mark.parametrize("name", CORRECT)
def test_a_correct_case_runs_to_the_end(name):
    cards = 0 if BEYOND_PRETENCE.search(CORRECT[name]) else 2
    assert run_on_cards(CORRECT[name], cards)["__name__"] == "__main__"


@pytest.mark.parametrize("name", FAULTY)
def test_a_faulty_program_fails_before_its_fix(name):
    with pytest.raises(DeviceError):
        run_on_cards(FAULTY[name])


@pytest.mark.parametrize("name", PROGRAMS)
def test_the_fitting_fixes_are_offered(name):
    titles = [fix.title for fix in offered(FAULTY[name])]
    assert [start for start in PROGRAMS[name][0] if not any(title.startswith(start) for title in titles)] == [], titles


@pytest.mark.parametrize("name", FAULTY)
def test_the_program_runs_to_the_end_whichever_fixes_are_taken(name):
    assert findings(FAULTY[name])
    if name in MAY_LACK_A_FIX and not offered(FAULTY[name]):
        return
    for text, chosen in fully_fixed(FAULTY[name]):
        try:
            run_on_cards(text)
        except Exception as error:
            pytest.fail(f"{error!r} after {chosen}\n{text}")


@pytest.mark.parametrize("name", FAULTY)
def test_a_safe_fix_keeps_the_values_of_a_run_on_the_host(name):
    before = values_on_the_host(FAULTY[name])
    safe = [fix for fix in offered(FAULTY[name]) if fix.safe]
    assert [fix.title for fix in safe if values_on_the_host(applied(FAULTY[name], fix)) != before] == []


@pytest.mark.parametrize("harm", ["+ 1", ".double()", "+ 0 * torch.rand(1)"])
def test_the_comparison_notices_a_changed_value_type_or_random_stream(harm):
    source = "def make():\n    return torch.ones(2){}\nmake()\n"
    assert values_on_the_host(program(source.format(harm))) != values_on_the_host(program(source.format("")))
