"""The language server: which message goes where."""

import asyncio
import gc
import logging
import sys
import traceback
from collections.abc import Awaitable, Callable, Coroutine
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.lsp.server import LanguageServer

from tensortrail import __version__
from tensortrail.lsp.actions import FIX_ALL, HARDEN, QUICK_FIX, Actions
from tensortrail.lsp.background import Background
from tensortrail.lsp.configuration import Configuration
from tensortrail.lsp.editor import Editor
from tensortrail.lsp.foreground import Foreground
from tensortrail.lsp.insight import Insight
from tensortrail.lsp.lifetime import exit_with
from tensortrail.lsp.positions import Encoding
from tensortrail.lsp.protocol import ProtocolWithoutDocuments
from tensortrail.lsp.session import Session
from tensortrail.lsp.uris import path_of

_WAIT_FOR_SETTINGS_SECONDS = 0.5
_REST_AFTER_FAULT_SECONDS = 2
_PYTHON_CELLS = types.NotebookDocumentSyncOptions(
    [types.NotebookDocumentFilterWithNotebook("*", [types.NotebookCellLanguage("python")])]
)


def serve() -> int:
    """Speaks on standard input and output. The exit status is 0 if the editor asked for the shutdown."""
    logging.basicConfig(level=logging.ERROR)
    sys.setswitchinterval(0.0005)  # a message changes threads several times, and each would wait 5 ms for the engine
    gc.freeze()
    gc.set_threshold(5_000, 4, 30)  # short pauses, and a full collection about once in a hundred keystrokes
    server = _Server()
    server.start_io()
    return 0 if server.was_shut_down else 1


class _Server(LanguageServer):
    def __init__(self) -> None:
        super().__init__(
            "tensortrail", __version__, notebook_document_sync=_PYTHON_CELLS, protocol_cls=ProtocolWithoutDocuments
        )
        self.was_shut_down = False
        self._tasks: set[asyncio.Task[None]] = set()
        self._on(types.INITIALIZE, self._initialize)

    def _initialize(self, params: types.InitializeParams) -> None:
        self._session = session = Session(Editor(self), Encoding.of_client(params, self.workspace.position_encoding))
        self._foreground = Foreground(session)
        self._background = background = Background(session, self._foreground)
        self._configuration = configuration = Configuration(session, background, params)
        insight, actions = Insight(session, self._foreground), Actions(session, self._foreground)

        self._on(types.INITIALIZED, lambda _: self._spawn(self._start()))
        self._on_request(types.SHUTDOWN, self._shut_down)
        self._on_sync(types.TEXT_DOCUMENT_DID_OPEN, session.store.open_file)
        self._on_sync(types.TEXT_DOCUMENT_DID_CHANGE, session.store.change_file)
        self._on_sync(types.TEXT_DOCUMENT_DID_CLOSE, session.store.close_file)
        self._on_sync(types.NOTEBOOK_DOCUMENT_DID_OPEN, session.store.open_notebook)
        self._on_sync(types.NOTEBOOK_DOCUMENT_DID_CHANGE, session.store.change_notebook)
        self._on_sync(types.NOTEBOOK_DOCUMENT_DID_CLOSE, session.store.close_notebook)
        self._on(
            types.WORKSPACE_DID_CHANGE_WATCHED_FILES,
            lambda params: background.files_changed(filter(None, (path_of(event.uri) for event in params.changes))),
        )
        self._on(types.WORKSPACE_DID_CHANGE_CONFIGURATION, lambda p: self._spawn(configuration.settings_changed(p)))
        self._on(types.WORKSPACE_DID_CHANGE_WORKSPACE_FOLDERS, lambda p: self._spawn(configuration.folders_changed(p)))
        self._on_request(types.TEXT_DOCUMENT_HOVER, insight.hover)
        self._on_request(types.TEXT_DOCUMENT_INLAY_HINT, insight.hints)
        kinds = types.CodeActionOptions([QUICK_FIX, FIX_ALL, HARDEN], resolve_provider=True)
        self._on_request(types.TEXT_DOCUMENT_CODE_ACTION, actions.offer, kinds)
        self._on_request(types.CODE_ACTION_RESOLVE, actions.resolve)

    async def _start(self) -> None:
        self._spawn(exit_with(self.process_id))
        self._spawn(self._session.editor.watch_files())
        await asyncio.wait([self._spawn(self._configuration.pull())], timeout=_WAIT_FOR_SETTINGS_SECONDS)
        for step in (self._foreground.check_next, self._background.survey, self._background.scan):
            self._spawn(self._forever(step))

    async def _shut_down(self, _: None) -> None:
        self.was_shut_down = True
        self._session.edits += 1  # cancels the running check
        for task in self._tasks:
            task.cancel()
        await asyncio.gather(*self._tasks, return_exceptions=True)
        await self._session.scanner.stop()

    async def _forever(self, step: Callable[[], Awaitable[None]]) -> None:
        while True:
            try:
                await step()
            except Exception:
                self._session.editor.log_faults("the workspace", [traceback.format_exc()])
                await asyncio.sleep(_REST_AFTER_FAULT_SECONDS)

    def _spawn(self, work: Coroutine[Any, Any, None]) -> asyncio.Task[None]:
        task = asyncio.create_task(work)
        self._tasks.add(task)
        task.add_done_callback(self._tasks.discard)
        return task

    # pygls sets attributes on a handler, which a bound method does not allow.
    def _on(self, method: str, handler: Callable[[Any], object]) -> None:
        self.feature(method)(lambda params: handler(params))

    def _on_request(self, method: str, handler: Callable[[Any], Awaitable[object]], options: object = None) -> None:
        @self.feature(method, options)
        async def answer(params: Any) -> object:
            return await handler(params)

    def _on_sync(self, method: str, apply: Callable[[Any], Path | None]) -> None:
        self._on(method, lambda params: self._session.buffer_changed(apply(params)))
