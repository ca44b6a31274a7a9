"""tensortrail as users get it: installed outside the checkout, without torch. Needs a package index."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from tests.analysis.harness import applied, findings
from tests.devices.running import run_on_cards

REPOSITORY = Path(__file__).parents[1]
EXAMPLE = "docs/example.py"
ENVIRONMENT = {
    name: value for name, value in os.environ.items() if not name.startswith(("PYTHON", "GIT_", "VIRTUAL_ENV"))
}


def run(*command, folder, status=0, **variables):
    done = subprocess.run(command, cwd=folder, env=ENVIRONMENT | variables, capture_output=True, encoding="utf-8")
    assert done.returncode == status, done.stdout + done.stderr
    return done.stdout


@pytest.fixture(scope="module")
def published(tmp_path_factory):
    """A repository with the working tree committed, so that uncommitted work is tested too."""
    folder = tmp_path_factory.mktemp("published")
    listed = run("git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", folder=REPOSITORY)
    for name in listed.split("\0"):
        if (REPOSITORY / name).is_file():
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
            shutil.copy(REPOSITORY / name, folder / name)
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid"]
    for command in (["init"], ["add", "--all"], [*identity, "commit", "--message", "Publish"]):
        run("git", *command, folder=folder, GIT_CONFIG_GLOBAL=os.devnull)
    return folder


def wheel(published, folder):
    """Built by way of the source distribution, as a release is."""
    run(sys.executable, "-m", "build", "--outdir", folder / "dist", folder=published)
    [built] = (folder / "dist").glob("*.whl")
    return built


def git_url(published, folder):
    return f"git+{published.as_uri()}"


@pytest.mark.parametrize("source", [wheel, git_url])
def test_a_fresh_installation_checks_the_example_without_torch(source, published, tmp_path):
    scripts = tmp_path / "environment" / ("Scripts" if os.name == "nt" else "bin")
    run(sys.executable, "-m", "venv", scripts.parent, folder=tmp_path)
    run(scripts / "python", "-m", "pip", "install", "--no-compile", source(published, tmp_path), folder=tmp_path)
    installed = json.loads(run(scripts / "python", "-m", "pip", "list", "--format", "json", folder=tmp_path))
    assert not {"torch", "numpy"} & {package["name"] for package in installed}

    project = tmp_path / "project"
    (project / "docs").mkdir(parents=True)
    shutil.copy(REPOSITORY / EXAMPLE, project / EXAMPLE)
    output = run(scripts / "tensortrail", "--check", EXAMPLE, folder=project, status=1, XDG_CACHE_HOME=str(tmp_path))
    for shown in ("noncontiguous-view", "mixed-devices", "implicit-softmax-dim", "patches.view(batch, -1)"):
        assert shown in output


def test_the_example_has_one_of_each_main_fault_and_runs_once_fixed():
    text = (REPOSITORY / EXAMPLE).read_text(encoding="utf-8")
    rules = [finding.rule for finding in findings(text)]
    assert rules == ["noncontiguous-view", "mixed-devices", "implicit-softmax-dim"]
    with pytest.raises(RuntimeError, match="view size is not compatible"):
        run_on_cards(text)
    for _ in rules:
        text = applied(text, findings(text)[0].fixes[0])
    assert not findings(text)
    run_on_cards(text)
