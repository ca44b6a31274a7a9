"""Finds the programs that .ci/install-editors installed, and the configurations that the manual shows."""

import os
import re
import shutil
import signal
import subprocess
import sysconfig
from contextlib import contextmanager, suppress
from pathlib import Path

import pytest

HERE = Path(__file__).parent
REPOSITORY = HERE.parents[1]
RIGS = Path(os.environ.get("TENSORTRAIL_EDITORS") or Path.home() / ".cache" / "tensortrail-editors")
PATIENCE_SECONDS = 180  # only a failing test waits this long

# An emoji before the view, where editors disagree on columns, and an undefined name for the other server.
FAULTY = 'import torch\n\nturned = torch.zeros(2, 3).t()\nlabel, flat = "😀", turned.view(6)\nprint(undefined)\n'
FIXED = FAULTY.replace(".view(", ".reshape(")


def require(present: object, what: str) -> None:
    if not present:
        give_up = pytest.fail if os.environ.get("TENSORTRAIL_REQUIRE_EDITORS") == "1" else pytest.skip
        give_up(f"{what} is missing: run .ci/install-editors")


def rig(name: str) -> Path:
    """Only the installed versions: the tests rely on details of each."""
    require((RIGS / name / ".installed").exists(), name)
    return RIGS / name


def program(name: str) -> str:
    require(found := shutil.which(name), name)
    return found


def documented(heading: str) -> str:
    """The first code block under a heading of docs/editors.md."""
    manual = (REPOSITORY / "docs" / "editors.md").read_text()
    return re.search(rf"^## {heading}\n.*?^```\w+\n(.*?)^```", manual, re.DOTALL | re.MULTILINE)[1]


def environment(home: Path, *folders: Path | str) -> dict[str, str]:
    """A user with no dotfiles, for whom `folders` and then this Python's commands lead PATH."""
    home.mkdir(exist_ok=True)
    search_path = os.pathsep.join(map(str, (*folders, sysconfig.get_path("scripts"), os.environ["PATH"])))
    inherited = {name: value for name, value in os.environ.items() if not name.startswith(("XDG_", "VSCODE_"))}
    return inherited | {"HOME": str(home), "PATH": search_path, "LC_ALL": "C.UTF-8"}


@contextmanager
def running(command: list, log: Path, **options):
    """With everything that it starts ended afterwards."""
    with log.open("wb") as output:
        process = subprocess.Popen(
            command, stdin=subprocess.DEVNULL, stdout=output, stderr=output, start_new_session=True, **options
        )
    try:
        yield process
    finally:
        with suppress(ProcessLookupError):
            os.killpg(process.pid, signal.SIGKILL)
        process.wait()
        print(log.read_text(errors="replace"))  # pytest shows it if the test fails
