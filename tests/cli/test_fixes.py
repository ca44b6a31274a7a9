import json
import os
import re
import sys
from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tensortrail.findings import Edit, Span
from tensortrail.project.notebooks import Notebook
from tensortrail.project.rewriting import rewritten
from tests.cli.harness import CALLER, FAULTY, FIXED, HELPER, SUSPECT, notebook

WRITTEN_TO = "import torch\n\nx = torch.zeros(2, 3).t()\nflat = x.view(6)\nflat[0] = 1\nprint(x)\n"
posix = pytest.mark.skipif(os.name == "nt", reason="needs POSIX links and permissions")


def replacing(*replacements):
    """A hook that gives one finding, with a safe fix, wherever one of these patterns matches."""
    return f"""
    import re
    texts = {{}}
    set_text = Workspace.set_text
    Workspace.set_text = lambda workspace, path, text: (texts.update({{path: text}}), set_text(workspace, path, text))

    def hook(path, report):
        findings = []
        for number, (pattern, new) in enumerate({replacements!r}):
            if found := re.search(pattern, texts.get(path) or path.read_text()):
                edit = Edit(Span(path, 1, found.start() + 1, 1, found.end() + 1), new)
                span = Span(path, 1, number + 1, 1, number + 1)
                findings.append(Finding("mixed-devices", "error", span, "", (1, 1), (), (Fix("", True, (edit,)),)))
        return replace(report, findings=tuple(findings))
    """


def test_unsafe_fixes_need_their_option_and_guesses_are_never_made(project):
    project.write({"safe.py": FAULTY, "unsafe.py": WRITTEN_TO, "guess.py": SUSPECT})
    assert "--fix can fix 1.\n--fix --unsafe-fixes can fix 1 more" in project.check("--unsafe-fixes").errors
    assert project.paths("--fix") == ["guess.py", "unsafe.py"]
    assert (project.read("safe.py"), project.read("unsafe.py")) == (FIXED, WRITTEN_TO)
    assert project.paths("--fix", "--unsafe-fixes") == ["guess.py"]
    assert (project.read("unsafe.py"), project.read("guess.py")) == (WRITTEN_TO.replace("view", "reshape"), SUSPECT)


def test_diff_writes_nothing_and_git_can_apply_it(project):
    files = {"a b.py": FAULTY.replace("\n", "\r\n"), "é/c.py": FAULTY.rstrip(), "d.ipynb": notebook(FAULTY)}
    files |= {} if os.name == "nt" else {'e\n"\x1b.py': FAULTY}
    project.write(files)
    result = project.check("--diff", "--fix")
    assert result.status == 1
    assert b"\x1b" not in result.output
    assert {name: project.read(name) for name in files} == files
    project.write({"fix.patch": result.output})
    project.git("apply", "fix.patch")
    assert [project.read(name) for name in files] == [text.replace("view", "reshape") for text in files.values()]


def test_a_file_outside_the_given_paths_is_left_alone(project):
    project.write({"helper.py": HELPER, "caller.py": CALLER})
    assert project.paths("--fix", "--unsafe-fixes", "caller.py") == ["helper.py"]
    assert project.read("helper.py") == HELPER
    assert project.paths("--fix", "--unsafe-fixes") == []
    assert project.read("helper.py") == HELPER.replace("view", "reshape")


def test_a_caller_outside_the_given_paths_can_make_a_fix_unsafe(project):
    helper = "import torch\n\ndef flat(x):\n    return x.t().view(-1)\n"
    project.write({"helper.py": helper, "api.py": "from helper import flat", "faulty.py": FAULTY})
    assert "reshape" in project.check("--diff", "helper.py").text
    project.write({"caller.py": "import torch\nfrom api import flat\n\nflat(torch.zeros(2, 3))[0] = 1\n"})
    assert project.paths("--fix", "helper.py") == ["helper.py"]
    assert (project.read("helper.py"), project.read("faulty.py")) == (helper, FAULTY)


@posix
def test_permissions_and_links_are_kept(project):
    project.write({"real/a.py": FAULTY, "real/b.py": FAULTY, "links/c.py": FAULTY})
    for name in ("a.py", "b.py"):
        (project.root / "links" / name).symlink_to(f"../real/{name}")
    (project.root / "real/a.py").chmod(0o751)
    project.check("--fix", "links", "links/a.py")
    assert (project.root / "links/a.py").is_symlink()
    assert (project.root / "real/a.py").stat().st_mode & 0o777 == 0o751
    assert [project.read(name) for name in ("real/a.py", "real/b.py", "links/c.py")] == [FIXED, FAULTY, FIXED]
    assert sorted(os.listdir(project.root / "real")) == ["a.py", "b.py"]


def test_a_read_only_file_is_left_alone_and_the_rest_is_fixed(project):
    project.write({"a.py": FAULTY, "b.py": FAULTY})
    (project.root / "a.py").chmod(0o444)
    result = project.check("--fix")
    assert (result.status, project.read("a.py"), project.read("b.py")) == (2, FAULTY, FIXED)
    assert "a.py was not fixed: the file is read-only" in result.errors
    assert "a.py:4:14" in result.text


@pytest.mark.skipif(sys.platform != "linux", reason="needs a limit on file size")
def test_a_write_that_fails_halfway_leaves_the_old_file(project):
    import resource

    text = FAULTY + "# more\n" * 1000
    project.write({"a.py": text})
    result = project.check("--fix", preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000)))
    assert (result.status, project.read("a.py")) == (2, text)
    assert sorted(os.listdir(project.root)) == ["a.py", "pyproject.toml"]


@pytest.mark.parametrize("moment", ["report.findings", "not report.findings"], ids=["first_check", "after_fixing"])
def test_a_file_that_changed_meanwhile_is_left_alone(project, moment):
    project.write({"a.py": FAULTY})
    newer = "# new\n" + FAULTY
    hook = f"def hook(path, report):\n    if {moment}: path.write_bytes({newer.encode()})\n    return report"
    result = project.check("--fix", hook=hook)
    assert (result.status, project.read("a.py")) == (1, newer)
    assert "a.py was not fixed: it changed while" in result.errors


def test_a_shared_edit_is_made_once_and_overlapping_ones_in_turn(project):
    project.write({"a.py": "f(a, b)\n"})
    hook = replacing((r"(?<=b)(?=\))", ", c"), (r"(?<=b)(?=\))", ", c"), (r"f\(a", "g(a"), (r"\(a", "(z"))
    assert project.check("--fix", hook=hook).status == 0
    assert project.read("a.py") == "g(z, b, c)\n"


@pytest.mark.parametrize(
    ("replacement", "reason"),
    [((r"(?<=\()(?=a)", "b=2, b=2, "), "not be valid Python"), (("a", "aa"), "not come to an end")],
)
def test_a_fix_that_breaks_the_code_or_never_ends_is_our_fault_and_is_not_written(project, replacement, reason):
    project.write({"a.py": "f(a=1)\n"})
    result = project.check("--fix", hook=replacing(replacement))
    assert (result.status, project.read("a.py")) == (2, "f(a=1)\n")
    assert reason in result.errors


def test_a_file_that_its_encoding_cannot_keep_exact_is_left_alone(project):
    data = b"# coding: cp932\n\n# \x87\x90\n" + FAULTY.encode()  # one of two codes for the same character
    project.write({"a.py": data})
    assert "would change other bytes" in project.check("--fix").errors
    assert (project.root / "a.py").read_bytes() == data


LINES = st.lists(st.tuples(st.text('a é😀\t\f"\\\u2028'), st.sampled_from(["\n", "\r\n"])), min_size=1, max_size=5)


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(LINES, st.text('bü"\\'), st.booleans(), st.data())
def test_any_edit_changes_only_its_span_in_a_file_and_in_a_notebook(lines, new, ascii_only, data):
    places = [(row, column) for row, (line, _) in enumerate(lines, 1) for column in range(1, len(line) + 2)]
    start, end = sorted(data.draw(st.sampled_from(places)) for _ in range(2))
    text = "".join(map("".join, lines))
    first, last = (len("".join(map("".join, lines[: row - 1]))) + column - 1 for row, column in (start, end))
    expected = text[:first] + new + text[last:]

    def edited(name, content, shift=0):
        span = Span(Path(name), start[0] + shift, start[1], end[0] + shift, end[1])
        return rewritten(span.path, content.encode(), [Edit(span, new)]).decode()

    assert edited("a.py", text) == expected
    before = notebook(text, "other", ensure_ascii=ascii_only)
    after = edited("a.ipynb", before, shift=Notebook([text]).line_of(0, 1) - 1)
    assert "".join(json.loads(after)["cells"][0]["source"]) == expected
    strings = re.compile(r'(?m)^    ".*"')
    assert strings.sub("", after) == strings.sub("", before)
