"""The order in which the engine's thread works: the edited file, questions about it, then what it affects."""

import traceback
from collections.abc import Callable
from pathlib import Path
from typing import TypeVar

from tensortrail.engine.workspace import Cancelled, Workspace
from tensortrail.lsp.analyser import failure
from tensortrail.lsp.documents import TextFile
from tensortrail.lsp.session import Session
from tensortrail.lsp.view_hints import hinted_rules, without_hints_elsewhere
from tensortrail.project.cache import Outcome

T = TypeVar("T")


class Foreground:
    def __init__(self, session: Session) -> None:
        self._session = session
        self._questions = 0

    def next_start(self) -> Path | None:
        session = self._session
        for path in reversed(session.unchecked):
            return path
        callers = (start for path in session.store.open for start in session.ledger.witnesses(path))
        return next((start for start in (*callers, *session.store.open) if start in session.ledger.due), None)

    async def check_next(self) -> None:
        """There is no debounce: each keystroke starts a check, and cancels the one before."""
        session = self._session
        await session.until(lambda: session.unchecked or (not self._questions and self.next_start()))
        if start := self.next_start():
            project, begun = session.projects.of(start), session.ledger.now
            hinted = hinted_rules(project.settings) if start in session.store.open else frozenset()
            rules = project.settings.rules | hinted
            if outcome := await self.check(start, rules, yields=start not in session.unchecked):
                affected_by_other = start in session.store.open and start not in session.unchecked
                session.record(start, project, without_hints_elsewhere(outcome, start, hinted), begun)
                if affected_by_other:
                    session.editor.refresh_hints()

    async def check(self, start: Path, rules: frozenset[str], *, yields: bool = False) -> Outcome | None:
        """None if an edit cut it short, or, if it `yields`, a question."""
        session = self._session
        imports, edits = session.projects.of(start).imports, session.edits

        def cancelled() -> bool:
            return session.edits != edits or (yields and self._questions > 0)

        try:
            outcome = await session.worker.submit(
                lambda analyser: None if cancelled() else analyser.check(imports, start, rules, cancelled),
                session.projects.imports(),
            )
        except Exception:
            return failure(start, traceback.format_exc())
        return outcome if session.edits == edits else None

    async def ask(self, file: TextFile, question: Callable[[Workspace, Callable[[], bool]], T]) -> T | None:
        """None if the file has changed by then, or if the engine fails."""
        session = self._session
        imports = session.projects.of(file.path).imports

        def is_current() -> bool:
            return session.store.open.get(file.path) is file

        # Diagnostics come first, and the question builds on their work.
        await session.until(lambda: file.path not in session.unchecked or not is_current())
        self._questions += 1
        try:
            answer = await session.worker.submit(
                lambda analyser: (
                    question(analyser.workspace(imports), lambda: not is_current()) if is_current() else None
                ),
                session.projects.imports(),
            )
        except Cancelled:
            return None
        except Exception:
            session.editor.log_faults(file.path, [traceback.format_exc()])
            return None
        finally:
            self._questions -= 1
            session.announce()
        return answer if is_current() else None
