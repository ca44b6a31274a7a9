"""The harmless edits, and the cases that they are applied to. An edit gives a project's `Source`s by path."""

from functools import cache

from tests.harmless.arms import arms_swapped
from tests.harmless.comments import commented, reformatted
from tests.harmless.helpers import makers_extracted, operations_extracted, values_passed_through
from tests.harmless.moving import split_into_files, wrapped_in_main
from tests.harmless.renaming import renamed
from tests.harmless.sources import MAIN, unedited
from tests.measure.marked import forms, sources, unmarked

EDITS = [
    reformatted,
    commented,
    renamed,
    arms_swapped,
    wrapped_in_main,
    values_passed_through,
    makers_extracted,
    operations_extracted,
    split_into_files,
]
WHOLE = {name: unmarked(text) for name, text in sources().items()}
_DRIVERLESS = {f"{name}-driverless": forms(text)["driverless"] for name, text in WHOLE.items()}
CASES = WHOLE | {name: text for name, text in _DRIVERLESS.items() if text not in WHOLE.values()}


@cache
def changed_by(edit):
    """The cases that it changes, as projects. Most edits reformat too, which does not count for them."""
    projects = {name: edit(text) for name, text in CASES.items()}
    before = {
        name: {MAIN: unedited(text)} if edit is reformatted else reformatted(text) for name, text in CASES.items()
    }
    return {name: project for name, project in projects.items() if project != before[name]}


def texts(project):
    return {path: source.text for path, source in project.items()}
