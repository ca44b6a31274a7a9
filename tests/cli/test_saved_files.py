"""Files as people save them give the same findings as clean ones, and `--fix` changes only the word."""

from itertools import cycle

from tensortrail.project.sources import MAX_SOURCE_BYTES
from tests.cli.harness import FAULTY, VIEW

PROGRAM = "# café\nimport torch\n\ndef f():\n    größe = torch.zeros(2, 3).t()\n    return größe.view(6)\n"
NEWEST = """
type Pair[T = int] = tuple[T, T]
def first[T](pair: Pair[T]) -> T:
    try:
        print(f"{pair["a"]!r:>{10}}", t"{pair}")
    except ValueError, TypeError:
        pass
"""
TABLE = "TABLE = [\n" + "".join(f"    ({row}, 'name{row}', {row}.5),\n" for row in range(50_000)) + "]\n"
SAVED = {
    "plain.py": PROGRAM.encode(),
    "crlf.py": PROGRAM.replace("\n", "\r\n").encode(),
    "cr.py": PROGRAM.replace("\n", "\r").encode(),
    "mixed.py": "".join(map(str.__add__, PROGRAM.splitlines(), cycle(["\r\n", "\r", "\r\n", "\n"]))).encode(),
    "bom.py": PROGRAM.encode("utf-8-sig"),
    "latin.py": PROGRAM.replace("café", "-*- coding: latin-1 -*- café").encode("latin-1"),
    "gbk.py": PROGRAM.replace("café", "coding=gbk").replace("größe", "张量的形状").encode("gbk"),
    "tabs.py": PROGRAM.replace("    return ", "\treturn    ").replace("    g", "\tg", 1).encode(),
    "form_feed.py": PROGRAM.replace("\n\n", "\n\f\n").replace("café", "\u2028\x85\x1c").encode(),
    "no_last_newline.py": PROGRAM.rstrip().encode(),
    "données 模型/été.py": PROGRAM.encode(),
    "newest.py": (PROGRAM + NEWEST).encode(),
    "table.py": (PROGRAM + TABLE).encode(),
}


def test_every_form_gives_the_same_finding(project):
    project.write(SAVED)
    found = [(f["path"], f["line"], f["column"], f["rule"], f["severity"]) for f in project.findings()]
    assert found == [(name, 6, 18, VIEW, "error") for name in sorted(SAVED)]


def test_fix_changes_no_other_byte_and_nothing_the_second_time(project):
    project.write(SAVED)
    for report in (f"Fixed {len(SAVED)} findings.", "Checked"):
        assert project.check("--fix").errors.startswith(report)
        for name, data in SAVED.items():
            assert (project.root / name).read_bytes() == data.replace(b".view(", b".reshape("), name


def test_in_python_2_the_definitions_that_parse_are_analysed(project):
    project.write({"old.py": PROGRAM + "\ndef report(x):\n    print 'loss', x\n"})
    assert [rule for _, _, rule in project.places()] == [VIEW, "not-analysed"]


def test_what_cannot_be_read_says_why_and_the_rest_goes_on(project):
    causes = {
        "bad_byte.py": (b"\n\nx = '\xe9'", "line 3 cannot be decoded as utf-8"),
        "bad_coding.py": (b"# coding: klingon\n", "klingon"),
        "broken.ipynb": (b'{"cells": [\n<<<<<<< HEAD', "not valid JSON"),
        "deep.ipynb": (b"[" * 100_000, "not valid JSON"),
        "huge.py": (b"#" * (MAX_SOURCE_BYTES + 1), "limit of 10 MB"),
        "no_text_coding.py": (b"# coding: rot13\n", "rot13"),
        "old.ipynb": (b'{"worksheets": []}', "format 4"),
    }
    project.write({name: data for name, (data, _) in causes.items()} | {"z.py": FAULTY})
    *unread, last = project.findings()
    assert [(found["path"], found["rule"]) for found in unread] == [(name, "not-analysed") for name in causes]
    for found in unread:
        assert causes[found["path"]][1] in found["message"]
    assert last["rule"] == VIEW
    assert project.check("--fix").status == 1


def test_a_statement_past_the_nesting_limit_says_so(project):
    project.write({"a.py": "import torch\nx = torch.zeros(2, 3).t().view(6)" + " + 1" * 20_000})
    assert project.places() == [("a.py", 2, "not-analysed")]
