"""What the editor can do, and the requests and messages that the server sends it."""

import asyncio
import uuid
from collections.abc import Awaitable, Iterable, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any

from lsprotocol import types
from pygls.exceptions import JsonRpcException
from pygls.lsp.server import LanguageServer

from tensortrail.lsp.options import SECTION

_PATIENCE_SECONDS = 10
_WATCHERS = (
    types.FileSystemWatcher("**/*.{py,ipynb}"),
    types.FileSystemWatcher("**/pyproject.toml"),
    types.FileSystemWatcher("**/.gitignore"),
    # A folder that is moved or deleted is reported without its files.
    types.FileSystemWatcher("**/*", types.WatchKind.Create | types.WatchKind.Delete),
)


class Editor:
    def __init__(self, server: LanguageServer) -> None:
        self._server = server
        self._problems: set[str] = set()
        self._faults: set[int] = set()
        self.watches_files = bool(self._can("workspace.did_change_watched_files.dynamic_registration"))
        self.versions_edits = bool(self._can("workspace.workspace_edit.document_changes"))
        self.resolves_edits = "edit" in (self._can("text_document.code_action.resolve_support.properties") or ())
        self.renders_markdown = types.MarkupKind.Markdown in (self._can("text_document.hover.content_format") or ())

    def publish(self, uri: str, version: int | None, diagnostics: list[types.Diagnostic]) -> None:
        self._server.text_document_publish_diagnostics(types.PublishDiagnosticsParams(uri, diagnostics, version))

    def log_faults(self, subject: Path | str, faults: Iterable[str]) -> None:
        for fault in faults:
            if hash(fault) not in self._faults:  # it would recur with every keystroke
                self._faults.add(hash(fault))
                message = f"tensortrail failed on {subject}:\n{fault}"
                self._server.window_log_message(types.LogMessageParams(types.MessageType.Error, message))

    def warn(self, message: str) -> None:
        text = message.replace("](", "] (")  # VS Code makes links, even to commands, of `[text](target)`
        self._server.window_show_message(types.ShowMessageParams(types.MessageType.Warning, text))

    def show_problems(self, problems: set[str]) -> None:
        """Each once, for as long as it lasts."""
        for problem in sorted(problems - self._problems):
            self.warn(f"tensortrail {problem}")
        self._problems = problems

    def refresh_hints(self) -> None:
        if self._can("workspace.inlay_hint.refresh_support"):
            self._server.workspace_inlay_hint_refresh(None)

    async def watch_files(self) -> None:
        if self.watches_files:
            options = types.DidChangeWatchedFilesRegistrationOptions(_WATCHERS)
            watch = types.Registration("files", types.WORKSPACE_DID_CHANGE_WATCHED_FILES, options)
            request = self._server.client_register_capability_async(types.RegistrationParams([watch]))
            self.watches_files = await _accepted(request)

    async def settings(self, scopes: Sequence[str | None]) -> dict[str | None, object]:
        """Our section of the editor's settings, for each folder's URI."""
        if self._can("workspace.configuration"):
            params = types.ConfigurationParams([types.ConfigurationItem(scope, SECTION) for scope in scopes])
            with suppress(JsonRpcException):
                return dict(zip(scopes, await self._server.workspace_configuration_async(params) or (), strict=False))
        return {}

    async def begin_progress(self, title: str) -> str | None:
        """A token, if the editor shows progress."""
        token = str(uuid.uuid4())
        progress = self._server.work_done_progress
        if not (self._can("window.work_done_progress") and await _accepted(progress.create_async(token))):
            return None
        progress.begin(token, types.WorkDoneProgressBegin(title, cancellable=False, percentage=0))
        return token

    def report_progress(self, token: str, message: str, percentage: int) -> None:
        self._server.work_done_progress.report(
            token, types.WorkDoneProgressReport(message=message, percentage=percentage)
        )

    def end_progress(self, token: str) -> None:
        self._server.work_done_progress.end(token, types.WorkDoneProgressEnd())

    def _can(self, capability: str) -> Any:
        """None if the editor left out any part of the dotted path."""
        value: Any = self._server.client_capabilities
        for part in capability.split("."):
            value = getattr(value, part, None)
        return value


async def _accepted(request: Awaitable[object]) -> bool:
    try:
        await asyncio.wait_for(request, _PATIENCE_SECONDS)
    except (JsonRpcException, TimeoutError):
        return False
    return True
