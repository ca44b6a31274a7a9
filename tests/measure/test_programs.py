import pytest

from tests.measure.programs import PROGRAMS, judge, read

ERRORS, FIXES = read(PROGRAMS / "errors.txt"), read(PROGRAMS / "fixes.txt")
# Each holds a real fault, which its run avoids or catches.
MAY_BE_WARNED_OF = {"option-defaults-to-one", "caller-catches", "contextmanager-catches", "exit-catches"}
MAY_BE_WARNED_OF |= {"finally-returns", "genexp-run-eagerly"}
FAULTY = {name for name in ERRORS if name == "path-appended" or name.startswith("far-")}


@pytest.fixture(scope="module")
def verdicts():
    assert ERRORS.keys().isdisjoint(FIXES)
    return judge(ERRORS | FIXES)


@pytest.mark.parametrize("name", [name for name in ERRORS if name not in FAULTY])
def test_an_awkward_program_that_runs_gets_no_error_and_no_harm(verdicts, name):
    assert verdicts[name] - ({"warned"} if name in MAY_BE_WARNED_OF else set()) == {"ran"}


@pytest.mark.parametrize("name", sorted(FAULTY))
def test_an_awkward_program_that_fails_is_reported(verdicts, name):
    assert verdicts[name].isdisjoint({"ran", "missed", "harmed"})


@pytest.mark.parametrize("name", FIXES)
def test_fixing_neither_harms_a_run_nor_hides_a_fault(verdicts, name):
    assert verdicts[name].isdisjoint({"harmed", "hidden"})


@pytest.mark.parametrize("fault", ["view", "factory", "numpy"])
def test_a_plain_fault_is_mended(verdicts, fault):
    assert "mended" in verdicts[f"plain-{fault}-is-mended"]
