import os
from contextlib import suppress

import pytest

from tests.cli.harness import FAULTY

pty = pytest.importorskip("pty")

RED = "\x1b[1;31m"
SLOW = "def hook(path, report):\n    time.sleep(0.15)\n    return report"


def on_terminal(project, *arguments, **options):
    ours, theirs = pty.openpty()
    shown = b""
    with project.start("--check", *arguments, stdout=theirs, stderr=theirs, **options):
        os.close(theirs)
        with suppress(OSError):  # Linux ends a terminal's output with an error
            while chunk := os.read(ours, 4096):
                shown += chunk
    os.close(ours)
    return shown.decode()


def test_colour_is_for_terminals_and_honours_no_color(project):
    project.write({"a.py": FAULTY})
    assert RED in on_terminal(project)
    assert "\x1b" not in on_terminal(project, env={"NO_COLOR": "1"})
    assert "\x1b" not in project.check().text
    assert RED in project.check(env={"FORCE_COLOR": "1"}).text


def test_progress_shows_only_on_a_terminal_and_is_cleared(project):
    project.write({"a.py": FAULTY, "b.py": FAULTY})
    assert f"] 2/2\r\x1b[K{RED}error" in on_terminal(project, "--no-cache", hook=SLOW)
    assert "2/2" not in project.check("--no-cache", hook=SLOW).errors


def test_a_diff_on_a_terminal_spells_out_escapes(project):
    project.write({"a.py": FAULTY + "# \x1b[2J\n"})
    assert "# \\x1b[2J" in on_terminal(project, "--diff")
