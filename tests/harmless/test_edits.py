"""The edits are fair: they change most cases, and not what those do."""

import traceback
from pathlib import Path

import pytest
import torch
from torch.overrides import TorchFunctionMode

from tests.devices.scripts import run_script
from tests.harmless.edits import EDITS, WHOLE, changed_by, texts
from tests.harmless.sources import MAIN, unedited
from tests.measure.marked import packages_needed
from tests.measure.projects import write_projects

RUNNABLE = [name for name, text in WHOLE.items() if not packages_needed(text)]


class Recorder(TorchFunctionMode):
    def __init__(self):
        super().__init__()
        self.calls = []

    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        layout = (result.shape, result.stride(), result.device) if isinstance(result, torch.Tensor) else None
        self.calls.append((getattr(function, "__name__", ""), layout))
        return result


def behaviour(project, folder):
    """What it asks of torch and prints, and what it raises at which of the original statements."""
    write_projects(folder.parent, {folder.name: texts(project)})
    recorder = Recorder()
    printed, error = run_script(folder / MAIN, folder, observer=recorder)
    frames = traceback.extract_tb(error.__traceback__) if error else []
    places = [project[Path(f.filename).name].origins[f.lineno] for f in frames if Path(f.filename).parent == folder]
    return recorder.calls, printed, repr(error), places[-1:]


@pytest.fixture(scope="module")
def original(tmp_path_factory):
    root = tmp_path_factory.mktemp("original")
    return {name: behaviour({MAIN: unedited(WHOLE[name])}, root / name) for name in RUNNABLE}


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_changes_most_cases(edit):
    assert len(changed_by(edit).keys() & WHOLE) > 0.75 * len(WHOLE)


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_keeps_what_a_case_does(edit, original, tmp_path):
    projects = {name: project for name, project in changed_by(edit).items() if name in original}
    assert [name for name, project in projects.items() if behaviour(project, tmp_path / name) != original[name]] == []


@pytest.mark.parametrize(
    "harmed", ["x = torch.ones(2, 3)", "x = torch.ones(3, 2).t().cuda()", "\nx = torch.ones(3, 2).t()"]
)
def test_the_comparison_notices_another_layout_device_or_failing_statement(harmed, tmp_path):
    before, after = (
        behaviour({MAIN: unedited(f"import torch\n{line}\nx.view(7)\n")}, tmp_path / name)
        for name, line in {"before": "x = torch.ones(3, 2).t()", "after": harmed}.items()
    )
    assert before != after
