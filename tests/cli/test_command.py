import json
import os
import signal
import sys

import pytest

from tensortrail import __version__
from tests.cli.harness import CALLER, CLEAN, FAULTY, FIXED, HELPER, SOFTMAX, SUSPECT, VIEW


def test_clean_code_exits_with_0(project):
    project.write({"a.py": CLEAN})
    result = project.check()
    assert (result.status, result.text, result.errors) == (0, "", "Checked 1 file: no findings.\n")


def test_a_warning_fails_unless_only_errors_do(project):
    project.write({"suspect.py": SUSPECT, "faulty.py": FAULTY})
    assert project.check("suspect.py").status == 1
    lenient = project.check("suspect.py", "--fail-on", "error")
    assert lenient.status == 0
    assert f"warning[{SOFTMAX}]" in lenient.text
    assert project.check("--fail-on", "error").status == 1


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--check", "gone.py"], "`gone.py` does not exist"),
        (["--check", "--select", "noncontigous-view"], f"`noncontigous-view`; did you mean `{VIEW}`?"),
        (["--check", "--select", ""], "name at least one rule"),
        (["--check", "--jobs", "0"], "not a number above 0"),
        (["--check", "--output-format", "xml"], "invalid choice"),
        (["--check", "--python", "nowhere"], "`nowhere` is neither a Python interpreter nor"),
        (["--check", "-", "a.py"], "standard input does not go with other paths"),
        (["--check", "--fix", "--write-baseline", "b.json"], "does not go with --fix"),
        (["--explain", "mixed-device"], "did you mean `mixed-devices`?"),
        (["a.py"], "add --check"),
        (["--fix"], "add --check"),
    ],
)
def test_wrong_usage_exits_with_2_and_says_why(project, arguments, message):
    result = project.run(*arguments)
    assert (result.status, result.text) == (2, "")
    assert message in result.errors


def test_version(project):
    assert project.run("--version").text == f"tensortrail {__version__}\n"


def test_explain_shows_the_rules_page(project):
    page = project.run("--explain", VIEW).text
    assert page.startswith(f"# {VIEW}\n")
    assert "## Use instead" in page


def test_a_run_reports_what_its_paths_cause_elsewhere_relative_to_the_working_folder(project):
    project.write({"helper.py": HELPER, "run/caller.py": CALLER, "unrelated.py": FAULTY})
    assert project.places("caller.py", cwd="run") == [("../helper.py", 2, VIEW)]


def test_two_callers_give_one_finding(project):
    project.write({"helper.py": HELPER, "a.py": CALLER, "b.py": CALLER})
    assert project.places("a.py", "--no-cache", "b.py", "a.py") == [("helper.py", 2, VIEW)]


def test_a_folder_outside_any_project_is_checked(project):
    project.write({"../loose/helper.py": HELPER, "../loose/caller.py": CALLER})
    assert project.places("../loose") == [("../loose/helper.py", 2, VIEW)]


def test_standard_input_stands_for_the_named_file(project):
    project.write({"helper.py": HELPER, "caller.py": CLEAN})
    assert project.places("--stdin-filename", "caller.py", stdin=CALLER.encode()) == [("helper.py", 2, VIEW)]
    assert project.places("caller.py") == []
    assert project.places("-", stdin=FAULTY.encode()) == [("-", 4, VIEW)]
    assert project.places("-", stdin=b"x = '\xff'") == [("-", 1, "not-analysed")]


def test_fixed_standard_input_goes_to_standard_output(project):
    project.write({"a.py": FAULTY})
    result = project.check("--fix", "--stdin-filename", "a.py", "-", stdin=FAULTY.encode())
    assert (result.status, result.text, project.read("a.py")) == (0, FIXED, FAULTY)


def test_excluded_standard_input_comes_back_unchanged(project):
    project.configure('exclude = ["a.py"]')
    assert project.check("--fix", "--stdin-filename", "a.py", stdin=FAULTY.encode()).text == FAULTY


@pytest.mark.parametrize(
    ("failure", "jobs"), [("raise KeyError('oops')", 1), ("raise KeyError('oops')", 2), ("os.abort()", 2)]
)
def test_a_fault_of_our_own_exits_with_2_and_costs_only_its_file(project, failure, jobs):
    if jobs > 1 and sys.platform != "linux":
        pytest.skip("the hook reaches workers only through fork")
    project.write({f"{name}.py": FAULTY for name in "abcde"})
    hook = f"def hook(path, report):\n    if path.stem == 'b': {failure}\n    return report"
    result = project.check("--output-format", "json", "--jobs", jobs, hook=hook)
    assert result.status == 2
    assert "a fault in tensortrail" in result.errors
    assert [found["rule"] for found in json.loads(result.output)] == [VIEW, "not-analysed", VIEW, VIEW, VIEW]
    assert [found["rule"] for found in project.findings()] == [VIEW] * 5, "the fault must not be cached"


@pytest.mark.skipif(sys.platform != "linux", reason="needs fork and process groups")
@pytest.mark.parametrize("jobs", [1, 2])
def test_ctrl_c_ends_quietly_and_leaves_no_process(project, jobs):
    project.write({"a.py": FAULTY, "b.py": FAULTY})
    hook = "def hook(path, report):\n    os.write(1, b'.')\n    time.sleep(100)"
    with project.start("--check", "--fix", "--jobs", jobs, hook=hook, start_new_session=True) as process:
        assert process.stdout.read(jobs) == b"." * jobs
        os.killpg(process.pid, signal.SIGINT)
        assert process.communicate(timeout=60) == (b"", b"")  # a live worker would hold the pipes open
    assert (process.returncode, project.read("a.py")) == (130, FAULTY)


def test_a_closed_pipe_ends_quietly(project):
    project.write({"a.py": FAULTY})
    with project.start("--check", "--output-format", "json") as process:
        process.stdout.close()
        assert (process.stderr.read(), process.wait()) == (b"", 1)


def test_what_was_only_partly_followed_is_counted_and_listed(project):
    project.write({"a.py": "import torch\n\ndef halve(x):\n    return halve(x[::2]) if len(x) > 1 else x\n"})
    for _ in range(2):  # the second time from the cache
        result = project.check()
        assert (result.status, result.text) == (0, "")
        assert "1 function was only partly followed; --verbose says why." in result.errors
    listed = project.check("--verbose", "--output-format", "json")
    reason = "a call of `halve` was not followed: it is recursive"
    assert listed.errors == f"a.py, line 3: halve was only partly followed: {reason}\n"
    assert listed.text.strip() == "[]"
