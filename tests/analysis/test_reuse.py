"""A result is the same whether or not earlier ones are kept."""

import pytest

from tensortrail.engine.workspace import Workspace
from tensortrail.flow import reuse
from tensortrail.project.environment import Environment
from tensortrail.values.value import ABSENT
from tests.analysis.harness import DEFAULT_RULES, MAIN, ROOT
from tests.harmless.edits import CASES
from tests.harmless.helpers import operations_extracted, values_passed_through
from tests.harmless.sources import MAIN as MAIN_FILE


def report(text, *, keeps=True):
    workspace = Workspace(ROOT, Environment(), reuse=keeps)
    workspace.set_text(MAIN, text)
    made = workspace.check(MAIN, DEFAULT_RULES)
    assert not made.faults, made.faults[0]
    return made


def places(text):
    return [(finding.span, finding.rule, finding.severity) for finding in report(text).findings]


@pytest.mark.parametrize("name", CASES)
def test_kept_summaries_give_what_new_ones_do(name):
    text = values_passed_through(CASES[name])[MAIN_FILE].text
    kept, remade = report(text), report(text, keeps=False)
    assert (kept.findings, kept.gaps) == (remade.findings, remade.gaps)


@pytest.mark.parametrize("name", CASES)
def test_summaries_give_what_following_every_call_does(name, monkeypatch):
    texts = CASES[name], operations_extracted(CASES[name])[MAIN_FILE].text
    with_summaries = [places(text) for text in texts]
    monkeypatch.setattr(reuse, "from_summary", lambda *_: ABSENT)
    assert with_summaries == [places(text) for text in texts]
