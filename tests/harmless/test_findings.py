"""An edit that keeps what a case does keeps its findings. A failure names the folder with the edited cases."""

from functools import cache

import pytest

from tests.harmless.edits import CASES, EDITS, changed_by, texts
from tests.harmless.helpers import operations_extracted
from tests.harmless.sources import NOWHERE, unedited
from tests.measure.checking import check
from tests.measure.in_process import reported
from tests.measure.marked import packages_needed
from tests.measure.projects import check_projects, write_projects

PACKAGES = packages_needed("".join(CASES.values()))
# A line that raised whenever it was reached now raises only for one caller.
MAY_CHANGE_SEVERITY = {operations_extracted}


def placed(found, source_of):
    """Each finding as the first line of its statement in the original, its rule and its severity."""
    return sorted((source_of(f.path).origins.get(f.line, NOWHERE), f.rule, f.severity) for f in found)


@cache
def found_alone(name):
    return placed(reported(CASES[name]), lambda _: unedited(CASES[name]))


def assert_unchanged(found_by_case, folder, *, compare_severity=True):
    assert any(map(found_alone, found_by_case))

    def compared(found):
        return found if compare_severity else [finding[:2] for finding in found]

    differences = [
        f"{name}: {found_alone(name)} became {found}"
        for name, found in found_by_case.items()
        if compared(found) != compared(found_alone(name))
    ]
    if differences:
        pytest.fail("\n".join([f"{len(differences)} of {len(found_by_case)} differ in {folder}", *differences]))


@pytest.mark.parametrize("edit", EDITS)
def test_an_edit_keeps_the_findings(edit, tmp_path):
    projects = changed_by(edit)
    write_projects(tmp_path, {name: texts(project) for name, project in projects.items()})
    found = check_projects(tmp_path, projects, packages=PACKAGES)
    assert_unchanged(
        {name: placed(found[name], project.get) for name, project in projects.items()},
        tmp_path,
        compare_severity=edit not in MAY_CHANGE_SEVERITY,
    )


def test_other_files_in_the_run_keep_the_findings(tmp_path):
    files = {name: f"{name.replace('-', '_')}.py" for name in CASES}  # names that an import could find
    sources = {files[name]: unedited(text) for name, text in CASES.items()}
    write_projects(tmp_path, {"together": texts(sources)})
    found = check(tmp_path / "together", ".", packages=PACKAGES)
    assert_unchanged(
        {name: placed([f for f in found if f.path == files[name]], sources.get) for name in CASES}, tmp_path
    )
