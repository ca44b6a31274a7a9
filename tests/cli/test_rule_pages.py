import re

import pytest

from tensortrail.cli.manual import pages
from tests.cli.rule_pages import FOLDER, generated


def examples(page, heading):
    section = re.search(rf"(?ms)^## {heading}\n(.*?)(?=^## |\Z)", page)
    return re.findall(r"(?ms)^```python\n(.*?)^```", section[1]) if section else []


def test_the_pages_are_current():
    written = {file.name: file.read_text("utf-8") for file in FOLDER.glob("*.md")}
    assert written == generated(), "run `python -m tests.cli.rule_pages`"


@pytest.mark.parametrize("rule", pages())
def test_examples_give_their_finding_and_remedies_give_none(project, rule):
    faulty = {f"example_{n}.py": code for n, code in enumerate(examples(pages()[rule], "Example"))}
    sound = {f"remedy_{n}.py": code for n, code in enumerate(examples(pages()[rule], "Use instead"))}
    assert faulty and sound
    project.write(faulty | sound)
    assert {(path, found) for path, _, found in project.places("--extend-select", rule)} == {(p, rule) for p in faulty}
