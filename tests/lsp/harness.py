"""An editor in miniature, on pytest-lsp's client: it keeps buffers, applies edits and waits for diagnostics."""

import asyncio
import re
from collections.abc import Callable
from pathlib import Path

from lsprotocol import types
from pygls.protocol import default_converter
from pytest_lsp import LanguageClient
from pytest_lsp.client import DEFAULT_CLIENT_FEATURES, register_lsp_features

PATIENCE_SECONDS = 120  # only a failing test waits this long
_CODECS = {"utf-8": ("utf-8", 1), "utf-16": ("utf-16-le", 2), "utf-32": ("utf-32-le", 4)}

VIEW = "noncontiguous-view"
FAULTY = "import torch\n\nturned = torch.zeros(2, 3).t()\nflat = turned.view(6)\n"
SOUND = FAULTY.replace(".view(", ".reshape(")
HELPER = "def flatten(rows):\n    return rows.view(6)\n"
CALLER = "import torch\n\nfrom helper import flatten\n\nflatten(torch.zeros(2, 3).t())\n"
LIBRARY = "import torch\n\n\ndef flatten(images: torch.Tensor):\n    return images.view(images.size(0), -1)\n"
MAKER = "import torch\n\n\ndef make():\n    return torch.zeros(2, 3).t()\n"
USER = "from maker import make\n\nmake().view(6)\n"


def full_capabilities(encoding: str = "utf-16") -> types.ClientCapabilities:
    return default_converter().structure(
        {
            "general": {"positionEncodings": [encoding]},
            "window": {"workDoneProgress": True},
            "notebookDocument": {"synchronization": {}},
            "workspace": {
                "configuration": True,
                "workspaceFolders": True,
                "workspaceEdit": {"documentChanges": True},
                "didChangeWatchedFiles": {"dynamicRegistration": True},
            },
            "textDocument": {
                "publishDiagnostics": {"relatedInformation": True, "versionSupport": True},
                "hover": {"contentFormat": ["markdown", "plaintext"]},
                "codeAction": {"dataSupport": True, "resolveSupport": {"properties": ["edit"]}},
                "inlayHint": {},
            },
        },
        types.ClientCapabilities,
    )


class Editor:
    """A name is a path under `root`, or a whole URI."""

    def __init__(self, root: Path, encoding: str) -> None:
        self.root = root
        self.texts: dict[str, str] = {}
        self.versions: dict[str, int] = {}
        self.published: list[types.PublishDiagnosticsParams] = []
        self._codec, self._unit = _CODECS[encoding]
        self.client = LanguageClient(converter_factory=default_converter)
        features = {
            types.TEXT_DOCUMENT_PUBLISH_DIAGNOSTICS: lambda params: self.published.append(params),
            types.CLIENT_REGISTER_CAPABILITY: lambda params: None,
        }
        register_lsp_features(self.client, DEFAULT_CLIENT_FEATURES | features)

    def uri(self, name: str) -> str:
        return name if ":" in name else (self.root / name).as_uri()

    def write(self, name: str, text: str) -> None:
        file = self.root / name
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_bytes(text.encode())

    def report_on_disk(self, *names: str) -> None:
        events = [types.FileEvent(self.uri(name), types.FileChangeType.Changed) for name in names]
        self.client.workspace_did_change_watched_files(types.DidChangeWatchedFilesParams(events))

    def configure(self, **settings: object) -> None:
        self.client.set_configuration(settings, section="tensortrail")
        self.client.workspace_did_change_configuration(types.DidChangeConfigurationParams(None))

    def item(self, name: str, text: str, language: str = "python") -> types.TextDocumentItem:
        uri = self.uri(name)
        self.texts[uri], self.versions[uri] = text, 1
        return types.TextDocumentItem(uri, language, 1, text)

    def open(self, name: str, text: str | None = None) -> None:
        text = (self.root / name).read_bytes().decode() if text is None else text
        self.client.text_document_did_open(types.DidOpenTextDocumentParams(self.item(name, text)))

    def close(self, name: str) -> None:
        del self.texts[self.uri(name)], self.versions[self.uri(name)]
        self.client.text_document_did_close(types.DidCloseTextDocumentParams(self.identifier(name)))

    def replace(self, name: str, old: str, new: str) -> None:
        self._send_edit(self.uri(name), types.TextEdit(self.range_of(name, old), new))

    def apply(self, action: types.CodeAction) -> None:
        changes = dict(action.edit.changes or {})
        for change in action.edit.document_changes or ():
            assert change.text_document.version == self.versions.get(change.text_document.uri)
            changes[change.text_document.uri] = change.edits
        for uri, edits in changes.items():
            for edit in sorted(edits, key=lambda edit: edit.range.start, reverse=True):
                self._send_edit(uri, edit)

    def text(self, name: str) -> str:
        return self.texts[self.uri(name)]

    def identifier(self, name: str) -> types.TextDocumentIdentifier:
        return types.TextDocumentIdentifier(self.uri(name))

    def range_of(self, name: str, part: str) -> types.Range:
        text = self.text(name)
        start = text.index(part)
        return types.Range(self._position(text[:start]), self._position(text[: start + len(part)]))

    async def until(self, condition: Callable[[], object]) -> None:
        async with asyncio.timeout(PATIENCE_SECONDS):
            while not condition():
                await asyncio.sleep(0.005)

    async def diagnostics(self, name: str) -> list[types.Diagnostic]:
        """The first that an open document gets for its present version."""
        uri = self.uri(name)
        await self.until(lambda: (latest := self.latest(name)) and latest.version == self.versions[uri])
        return list(self.latest(name).diagnostics)

    async def rules(self, name: str) -> list[str]:
        return [diagnostic.code for diagnostic in await self.diagnostics(name)]

    async def comes_to_show(self, name: str, *rules: str) -> list[types.Diagnostic]:
        def shown() -> list[str] | None:
            latest = self.latest(name)
            is_current = latest and latest.version == self.versions.get(self.uri(name))
            return [diagnostic.code for diagnostic in latest.diagnostics] if is_current else None

        try:
            await self.until(lambda: shown() == list(rules))
        finally:
            assert shown() == list(rules)
        return list(self.latest(name).diagnostics)

    def latest(self, name: str) -> types.PublishDiagnosticsParams | None:
        return next((params for params in reversed(self.published) if params.uri == self.uri(name)), None)

    async def scanned(self) -> None:
        reports = self.client.progress_reports
        await self.until(lambda: any(report.kind == "end" for steps in reports.values() for report in steps))

    async def actions(self, name: str, at: str, only: str | None = None) -> list[types.CodeAction]:
        context = types.CodeActionContext([], [only] if only else None)
        params = types.CodeActionParams(self.identifier(name), self.range_of(name, at), context)
        return list(await asyncio.wait_for(self.client.text_document_code_action_async(params), PATIENCE_SECONDS))

    async def hover(self, name: str, at: str) -> types.Hover | None:
        params = types.HoverParams(self.identifier(name), self.range_of(name, at).start)
        return await asyncio.wait_for(self.client.text_document_hover_async(params), PATIENCE_SECONDS)

    async def hints(self, name: str) -> list[types.InlayHint]:
        params = types.InlayHintParams(self.identifier(name), self.range_of(name, self.text(name)))
        return list(await asyncio.wait_for(self.client.text_document_inlay_hint_async(params), PATIENCE_SECONDS))

    def _send_edit(self, uri: str, edit: types.TextEdit) -> None:
        text = self.texts[uri]
        self.texts[uri] = text[: self._offset(text, edit.range.start)] + edit.new_text
        self.texts[uri] += text[self._offset(text, edit.range.end) :]
        self.versions[uri] += 1
        document = types.VersionedTextDocumentIdentifier(self.versions[uri], uri)
        changes = [types.TextDocumentContentChangePartial(edit.range, edit.new_text)]
        if uri.startswith("cell:"):
            self.change_notebook(text_content=[types.NotebookDocumentCellContentChanges(document, changes)])
        else:
            self.client.text_document_did_change(types.DidChangeTextDocumentParams(document, changes))

    def open_notebook(self, name: str, cells: dict[str, str]) -> None:
        """The cells' URIs start with `cell:`, and a Markdown cell's with `cell:markdown`."""
        self._notebook = self.uri(name)
        items = [self.item(uri, text, "markdown" if "markdown" in uri else "python") for uri, text in cells.items()]
        kinds = {"python": types.NotebookCellKind.Code, "markdown": types.NotebookCellKind.Markup}
        listed = [types.NotebookCell(kinds[item.language_id], item.uri) for item in items]
        notebook = types.NotebookDocument(self._notebook, "jupyter-notebook", 1, listed)
        self.client.notebook_document_did_open(types.DidOpenNotebookDocumentParams(notebook, items))

    def change_notebook(self, **changes: object) -> None:
        notebook = types.VersionedNotebookDocumentIdentifier(sum(self.versions.values()), self._notebook)
        event = types.NotebookDocumentChangeEvent(cells=types.NotebookDocumentCellChanges(**changes))
        self.client.notebook_document_did_change(types.DidChangeNotebookDocumentParams(notebook, event))

    def _position(self, before: str) -> types.Position:
        *above, line = re.split(r"\r\n|\r|\n", before)
        return types.Position(len(above), len(line.encode(self._codec)) // self._unit)

    def _offset(self, text: str, position: types.Position) -> int:
        start = [0, *(end.end() for end in re.finditer(r"\r\n|\r|\n", text))][position.line]
        return start + len(text[start:].encode(self._codec)[: position.character * self._unit].decode(self._codec))
