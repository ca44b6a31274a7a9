"""Code actions. They are worked out from the ledger: not every editor hands a diagnostic's data back."""

import asyncio
from collections.abc import Iterable, Iterator
from dataclasses import replace

from lsprotocol import types

from tensortrail.findings import Edit, Fix, Span
from tensortrail.lsp.diagnostics import Mark
from tensortrail.lsp.documents import ClosedNotebook, TextFile
from tensortrail.lsp.edits import safe_edits, workspace_edit
from tensortrail.lsp.foreground import Foreground
from tensortrail.lsp.projects import Project
from tensortrail.lsp.session import Session
from tensortrail.lsp.view_hints import VIEW_OF_ARGUMENT
from tensortrail.project.cache import Outcome
from tensortrail.project.policy import apply_policy
from tensortrail.project.suppressions import ignore_edit

QUICK_FIX = types.CodeActionKind.QuickFix.value
FIX_ALL = "source.fixAll.tensortrail"
HARDEN = "source.hardenViews.tensortrail"
_WAIT_FOR_SCAN_SECONDS = 30  # a save may be waiting


class Actions:
    def __init__(self, session: Session, foreground: Foreground) -> None:
        self._session = session
        self._foreground = foreground
        self._hardened: dict[tuple[TextFile, Project, int], Outcome] = {}  # the last, for editors that cannot defer

    async def offer(self, params: types.CodeActionParams) -> list[types.CodeAction]:
        uri, only = params.text_document.uri, params.context.only
        if not (file := await self._settled(uri)):
            return []
        marks = self._session.diagnostics.marks(file.path)
        actions: list[types.CodeAction] = []
        if _asked_for(QUICK_FIX, only):
            selection = _widened(file.span_of(uri, params.range), marks)
            actions += (action for mark in marks if mark.span.overlaps(selection) for action in self._quick_fixes(mark))
        # Editors ask for every kind at each move of the cursor, so slow work waits until the user chooses it.
        can_defer = self._session.editor.resolves_edits and not only
        if _asked_for(FIX_ALL, only) and self._safe_edits_in(file, uri):
            fix_all = types.CodeAction("tensortrail: apply all safe fixes", FIX_ALL, data={"uri": uri})
            if only or self._session.diagnostics.all_callers_heard:
                actions.append(await self.resolve(fix_all))
            elif can_defer:
                actions.append(fix_all)
        if _asked_for(HARDEN, only):
            harden = types.CodeAction("tensortrail: harden this file's views", HARDEN, data={"uri": uri})
            actions.append(harden if can_defer else await self.resolve(harden))
        return actions if self._session.store.open.get(file.path) is file else []

    async def resolve(self, action: types.CodeAction) -> types.CodeAction:
        if action.edit is None and isinstance(action.data, dict):
            find_edits = self._hardening if action.kind == HARDEN else self._all_safe_fixes
            action.edit = self._edit(await find_edits(action.data.get("uri", "")))
        return action

    async def _settled(self, uri: str) -> TextFile | None:
        """The file, once its callers have had their say on which fixes are safe; None if it changes meanwhile."""
        session = self._session
        if not (file := session.store.holding(uri)):
            return None
        await session.until(lambda: session.is_settled(file.path) or session.store.holding(uri) is not file)
        return file if session.store.holding(uri) is file else None

    async def _all_safe_fixes(self, uri: str) -> list[Edit]:
        """Only after the first scan: a caller that has not been checked may rely on what a fix changes."""
        session = self._session
        try:
            async with asyncio.timeout(_WAIT_FOR_SCAN_SECONDS):
                await session.until(lambda: session.diagnostics.all_callers_heard)
        except TimeoutError:
            session.editor.warn("tensortrail fixed nothing: it is still checking the files that may call this one")
            return []
        file = await self._settled(uri)
        return self._safe_edits_in(file, uri) if file else []

    def _safe_edits_in(self, file: TextFile, uri: str) -> list[Edit]:
        marks = self._session.diagnostics.marks(file.path) if self._fixes_automatically(file) else []
        faults = (mark for mark in marks if not (mark.is_echo or mark.is_hint))
        return safe_edits(mark.finding for mark in faults if file.locate(mark.span).uri == uri)

    def _fixes_automatically(self, file: TextFile) -> bool:
        return self._session.projects.of(file.path).fixes_automatically

    async def _hardening(self, uri: str) -> list[Edit]:
        session = self._session
        while (file := await self._settled(uri)) and self._fixes_automatically(file):
            project = session.projects.of(file.path)
            settings = project.settings.overridden(extend_select=[VIEW_OF_ARGUMENT])
            moment = file, project, session.edits
            outcome = self._hardened.get(moment) or await self._foreground.check(file.path, settings.rules)
            if outcome:
                self._hardened = {moment: outcome}
                findings = session.ledger.merged([*outcome.findings, *session.ledger.findings_in(file.path)])
                views = (f for f in findings if f.rule == VIEW_OF_ARGUMENT and f.span.path == file.path)
                return safe_edits(apply_policy(views, settings, lambda path: session.store.file(path).text))
        return []

    def _quick_fixes(self, mark: Mark) -> Iterator[types.CodeAction]:
        finding, diagnostics = mark.finding, [self._session.diagnostics.render(mark)]
        if mark.is_echo:  # other callers may know better than this one whether a fix is safe
            others = self._session.ledger.findings_in(finding.span.path)
            finding = next((f for f in others if (f.span, f.rule) == (finding.span, finding.rule)), finding)
        fixes = [fix for fix in finding.fixes if self._can_apply(fix, finding.span)]
        preferred = next((fix for fix in fixes if not fix.guess), None)
        for fix in fixes:
            elsewhere = sorted({edit.span.path.name for edit in fix.edits if edit.span.path != mark.span.path})
            title = f"{fix.title} (in {', '.join(elsewhere)})" if elsewhere else fix.title
            yield types.CodeAction(title, QUICK_FIX, diagnostics, fix is preferred, edit=self._edit(fix.edits))
        if not mark.is_echo and (edit := ignore_edit(finding, self._session.store.file(mark.span.path).text)):
            yield types.CodeAction(f"Ignore {finding.rule} here", QUICK_FIX, diagnostics, edit=self._edit([edit]))

    def _can_apply(self, fix: Fix, finding: Span) -> bool:
        """Whether each edit still fits the text that it was made for."""
        session = self._session
        paths = {edit.span.path for edit in fix.edits}
        closed = paths - session.store.open.keys()
        return (paths == {finding.path} or session.ledger.is_current(finding.path)) and not any(
            session.disk.has_changed(path) or isinstance(session.store.file(path), ClosedNotebook) for path in closed
        )

    def _edit(self, edits: Iterable[Edit]) -> types.WorkspaceEdit:
        return workspace_edit(edits, self._session.store, versioned=self._session.editor.versions_edits)


def _asked_for(kind: str, only: Iterable[str] | None) -> bool:
    return not only or any(f"{kind}.".startswith(f"{asked}.") or not asked for asked in map(_kind_name, only))


def _kind_name(kind: str) -> str:
    return kind.value if isinstance(kind, types.CodeActionKind) else kind


def _widened(selection: Span, marks: list[Mark]) -> Span:
    """To whole lines if it touches no finding: the word `view` is a small target for a cursor."""
    if any(mark.span.overlaps(selection) for mark in marks):
        return selection
    return replace(selection, column=1, end_line=selection.end_line + 1, end_column=0)
