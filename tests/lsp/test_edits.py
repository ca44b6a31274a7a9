from pathlib import Path

from lsprotocol import types

from tensortrail.findings import Edit, Finding, Fix, Span
from tensortrail.lsp.documents import Buffer
from tensortrail.lsp.edits import safe_edits
from tensortrail.lsp.positions import Encoding


def edit(column, end_column, file="model.py"):
    return Edit(Span(Path(file), 1, column, 1, end_column), "new")


def finding(*edits):
    return Finding("rule", "error", edit(1, 1).span, "", (1, 1), fixes=(Fix("fix", True, edits),))


def test_fixing_all_shares_equal_edits_and_skips_whole_fixes_that_collide_or_leave_the_file():
    findings = [
        finding(edit(1, 5)),
        finding(edit(1, 5), edit(10, 12)),
        finding(edit(4, 6), edit(20, 22)),
        finding(edit(30, 32), edit(1, 2, "other.py")),
    ]
    assert safe_edits(findings) == [edit(1, 5), edit(10, 12)]


def test_changes_apply_in_order_and_positions_past_an_end_mean_that_end():
    def partial(start, end, text):
        return types.TextDocumentContentChangePartial(types.Range(types.Position(*start), types.Position(*end)), text)

    changes = [
        types.TextDocumentContentChangeWholeDocument("a😀\r\nb"),
        partial((0, 99), (0, 99), "!"),
        partial((1, 0), (1, 99), "c\nd"),
        partial((9, 0), (9, 0), "e"),
    ]
    edited = Buffer("file:///model.py", 1, ["old"]).edited(2, changes, Encoding("utf-16"))
    assert (edited.text, edited.version) == ("a😀!\nc\nde", 2)
