from pathlib import Path

import pytest

from tensortrail.findings import Finding, Span
from tensortrail.project.rewriting import rewritten
from tensortrail.project.suppressions import ignore_edit, parse_suppressions
from tests.cli.harness import CLEAN, FAULTY, SOFTMAX, VIEW, notebook

IGNORE = f"# tensortrail: ignore[{VIEW}]"
START = "import torch\nx = torch.zeros(2, 3).t()\n"
SILENCED = {
    "same_line": f"x.view(6)  {IGNORE}",
    "first_line": f"print(  {IGNORE}\n    x.view(6),\n)",
    "last_line": f"print(\n    x.view(6),\n)  {IGNORE}",
    "among_rules": f"x.view(6)  #tensortrail:ignore[{SOFTMAX}, {VIEW}] it is a test",
    "after_another_comment": f"x.view(6)  # noqa: B018  {IGNORE}",
    "bare": "x.view(6)  # tensortrail: ignore",
    "whole_file": f"x.view(6)\n# tensortrail: ignore-file[{VIEW}]",
}
REPORTED = {
    "another_rule": f"x.view(6)  # tensortrail: ignore[{SOFTMAX}]",
    "another_statement": f"pass  {IGNORE}\nx.view(6)",
    "block_header": f"if x is not None:  {IGNORE}\n    x.view(6)",
    "in_a_string": f"print(x.view(6), '{IGNORE}')",
    "in_a_long_string": f"print(x.view(6), '''\n{IGNORE}\n''')",
    "unclosed_list": f"x.view(6)  # tensortrail: ignore[{SOFTMAX}",
    "round_brackets": f"x.view(6)  # tensortrail: ignore({SOFTMAX})",
}


def test_comments_silence_their_statement_and_their_rule_only(project):
    project.write({f"{name}.py": START + code for name, code in (SILENCED | REPORTED).items()})
    project.write({"cell.ipynb": notebook(START, SILENCED["same_line"])})
    assert project.paths() == [f"{name}.py" for name in sorted(REPORTED)]


def test_unused_suppressions_are_reported_when_selected(project):
    project.write(
        {
            "used.py": f"{FAULTY.rstrip()}  {IGNORE}",
            "unused.py": f"{CLEAN.rstrip()}  {IGNORE}",
            "misspelt.py": "pass  # tensortrail: ignore[veiw]",
            "rule_is_off.py": "pass  # tensortrail: ignore[view-of-argument]",
            "excused.py": f"pass  # tensortrail: ignore[{VIEW}, unused-suppression]",
        }
    )
    assert project.findings() == []
    assert [(f["path"], f["message"]) for f in project.findings("--extend-select", "unused-suppression")] == [
        ("misspelt.py", "`veiw` is not a rule, so it suppresses nothing"),
        ("unused.py", f"there is no `{VIEW}` finding here to suppress"),
    ]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("f()", f"f()  {IGNORE}"),
        ("f()  # why\r\n", f"f()  # why  {IGNORE}\r\n"),
        ("f() + \\\n  1\n", f"f() + \\\n  1  {IGNORE}\n"),
        ("f('''\n''')\n", f"f('''\n''')  {IGNORE}\n"),
        ("f(\n)  # tensortrail: ignore[a]\n", f"f(\n)  # tensortrail: ignore[a, {VIEW}]\n"),
    ],
)
def test_the_ignore_edit_goes_where_a_comment_can(text, expected):
    path = Path("a.py")
    finding = Finding(VIEW, "error", Span(path, 1, 1, 1, 2), "", (1, len(text.splitlines())))
    assert rewritten(path, text.encode(), [ignore_edit(finding, text)]).decode() == expected
    assert any(suppression.covers(finding) for suppression in parse_suppressions(path, expected))
