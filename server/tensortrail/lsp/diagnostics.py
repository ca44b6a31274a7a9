"""What the editor shows of the ledger."""

from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from lsprotocol import types

from tensortrail.findings import Finding, Span
from tensortrail.lsp.documents import ClosedNotebook, OpenNotebook
from tensortrail.lsp.editor import Editor
from tensortrail.lsp.ledger import Ledger
from tensortrail.lsp.rule_pages import page_uri
from tensortrail.lsp.store import Store
from tensortrail.lsp.view_hints import hinted_rules, hints_among
from tensortrail.project.cell_findings import citing_cells, one_warning_a_cell
from tensortrail.project.notebooks import Notebook
from tensortrail.project.policy import apply_policy
from tensortrail.project.settings import Settings

SOURCE = "tensortrail"
_SEVERITIES = {"error": types.DiagnosticSeverity.Error, "warning": types.DiagnosticSeverity.Warning}


@dataclass(frozen=True)
class Mark:
    """A finding where it stands, or its echo at the call that causes it from another file."""

    finding: Finding
    span: Span
    is_hint: bool = False

    @property
    def is_echo(self) -> bool:
        return self.span != self.finding.span


class Diagnostics:
    def __init__(self, editor: Editor, store: Store, ledger: Ledger, settings_of: Callable[[Path], Settings]) -> None:
        self.all_callers_heard = False  # before that, a suppression that only a caller needs would look unused
        self._editor = editor
        self._store = store
        self._ledger = ledger
        self._settings_of = settings_of
        self._shown: dict[Path, dict[str, tuple[int | None, list[types.Diagnostic]]]] = {}

    def marks(self, path: Path) -> list[Mark]:
        complete = self.all_callers_heard and self._ledger.project(path) and not self._ledger.witnesses(path)
        settings, found = self._settings_of(path), self._ledger.findings_in(path)
        # Hints are judged apart: a comment that silences only a hint must look as unused as it does to `--check`.
        hinted = hinted_rules(settings)
        findings = self.wanted(path, [f for f in found if f.rule not in hinted], [path] if complete else [])
        marks = [Mark(finding, finding.span) for finding in findings]
        if path in self._store.open:
            marks += (Mark(hint, hint.span, is_hint=True) for hint in hints_among(found, settings, self._text_of))
            for finding in self._ledger.findings_caused_elsewhere(path):
                if finding.call and finding.call.path == path:
                    marks += (Mark(kept, finding.call) for kept in self.wanted(finding.span.path, [finding], []))
        return marks

    def wanted(self, path: Path, findings: list[Finding], checked: list[Path]) -> list[Finding]:
        kept = apply_policy(findings, self._settings_of(path), self._text_of, checked)
        return one_warning_a_cell(kept, self._notebook_at)

    def publish(self, path: Path) -> None:
        """Sends only what differs from last time. An open document hears of every version, even a clean one."""
        before = self._shown.pop(path, {})
        opened = self._store.open.get(path)
        shown: dict[str, tuple[int | None, list[types.Diagnostic]]] = {
            buffer.uri: (buffer.version, []) for buffer in (opened.buffers if opened else ())
        }
        for mark in self.marks(path):
            uri = self._store.file(path).locate(mark.span).uri
            shown.setdefault(uri, (None, []))[1].append(self.render(mark))
        for uri in before.keys() - shown.keys():
            self._editor.publish(uri, None, [])
        for uri, (version, diagnostics) in shown.items():
            if before.get(uri) != (version, diagnostics):
                self._editor.publish(uri, version, diagnostics)
        if shown:
            self._shown[path] = shown

    def render(self, mark: Mark) -> types.Diagnostic:
        finding = citing_cells(mark.finding, lambda path, line: self._store.file(path).name_line(line))
        file = self._store.file(finding.span.path)
        message = finding.message
        severity = types.DiagnosticSeverity.Hint if mark.is_hint else _SEVERITIES[finding.severity]
        steps = [(step.span, step.message) for step in finding.trail]
        if mark.is_echo:
            where = f"{file.name_line(finding.span.line)} of {file.path.name}"
            message, severity = (
                f"this call leads to a fault on {where}: {message}",
                types.DiagnosticSeverity.Information,
            )
            steps.append((finding.span, finding.message))
        page = page_uri(finding.rule)
        return types.Diagnostic(
            range=self._locate(mark.span).range,
            message=self._placed(mark.span, message),
            severity=severity,
            code=finding.rule,
            code_description=types.CodeDescription(page) if page else None,
            source=SOURCE,
            related_information=[
                types.DiagnosticRelatedInformation(self._locate(at), self._placed(at, text)) for at, text in steps
            ],
        )

    def _placed(self, span: Span, message: str) -> str:
        """A place in a closed notebook can only be given in words."""
        file = self._store.file(span.path)
        return f"{file.name_line(span.line)}: {message}" if isinstance(file, ClosedNotebook) else message

    def _text_of(self, path: Path) -> str:
        return self._store.file(path).text

    def _notebook_at(self, path: Path) -> Notebook | None:
        file = self._store.file(path)
        return file.notebook if isinstance(file, (OpenNotebook, ClosedNotebook)) else None

    def _locate(self, span: Span) -> types.Location:
        return self._store.file(span.path).locate(span)
