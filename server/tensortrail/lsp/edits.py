"""The engine's edits as the protocol's."""

from collections.abc import Iterable

from lsprotocol import types

from tensortrail.findings import Edit, Finding
from tensortrail.lsp.store import Store


def safe_edits(findings: Iterable[Finding]) -> list[Edit]:
    """Of each finding's best safe fix, unless it reaches into another file or runs into an earlier one."""
    chosen: list[Edit] = []
    for finding in findings:
        fix = finding.automatic_fix(unsafe=False)
        new = [edit for edit in (fix.edits if fix else ()) if edit not in chosen]
        if all(e.span.path == finding.span.path and not any(e.span.overlaps(c.span) for c in chosen) for e in new):
            chosen += new
    return chosen


def workspace_edit(edits: Iterable[Edit], store: Store, *, versioned: bool) -> types.WorkspaceEdit:
    """With versions, the editor refuses an edit that was made for older text."""
    by_buffer: dict[tuple[str, int | None], list[types.TextEdit]] = {}
    for edit in sorted(edits, key=lambda edit: edit.span):
        file = store.file(edit.span.path)
        at = file.locate(edit.span)
        by_buffer.setdefault((at.uri, file.buffer(at.uri).version), []).append(types.TextEdit(at.range, edit.text))
    if not versioned:
        return types.WorkspaceEdit(changes={uri: changes for (uri, _), changes in by_buffer.items()})
    return types.WorkspaceEdit(
        document_changes=[
            types.TextDocumentEdit(types.OptionalVersionedTextDocumentIdentifier(uri, version), changes)
            for (uri, version), changes in by_buffer.items()
        ]
    )
