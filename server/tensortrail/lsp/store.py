"""The text of every file as the user sees it: the editor's if it is open, else the disk's."""

from collections.abc import Callable
from dataclasses import replace
from functools import lru_cache
from pathlib import Path

from lsprotocol import types

from tensortrail.lsp.disk import Stamp, stamp_of
from tensortrail.lsp.documents import Buffer, ClosedNotebook, OpenNotebook, TextFile
from tensortrail.lsp.positions import Encoding
from tensortrail.project.sources import Unreadable, is_notebook, parse_notebook, read_bytes, read_source


class Store:
    """Methods that open, change or close something return the path whose text may now differ."""

    def __init__(self, encoding: Encoding, path_of: Callable[[str], Path], uri_of: Callable[[Path], str]) -> None:
        self._encoding = encoding
        self._path_of = path_of
        self._uri_of = uri_of
        self._by_uri: dict[str, TextFile] = {}
        self.open: dict[Path, TextFile] = {}  # of two names for one file, the one that was touched last

    def file(self, path: Path) -> TextFile:
        return self.open.get(path) or self.on_disk(path)

    def on_disk(self, path: Path) -> TextFile:
        return _read(path, self._uri_of(path), self._encoding, stamp_of(path))

    def holding(self, uri: str) -> TextFile | None:
        """The open file, or the notebook with that cell."""
        return next((f for f in self.open.values() if any(buffer.uri == uri for buffer in f.buffers)), None)

    def open_file(self, params: types.DidOpenTextDocumentParams) -> Path:
        item = params.text_document
        return self._put(TextFile(item.uri, self._path_of(item.uri), (Buffer.opened(item),), self._encoding))

    def change_file(self, params: types.DidChangeTextDocumentParams) -> Path | None:
        if not (file := self._by_uri.get(params.text_document.uri)):
            return None
        buffer = file.buffers[0].edited(params.text_document.version, params.content_changes, self._encoding)
        return self._put(replace(file, buffers=(buffer,)))

    def close_file(self, params: types.DidCloseTextDocumentParams) -> Path | None:
        return self._close(params.text_document.uri)

    def open_notebook(self, params: types.DidOpenNotebookDocumentParams) -> Path:
        notebook = params.notebook_document
        opened = {item.uri: Buffer.opened(item) for item in params.cell_text_documents}
        cells = tuple(_cell(cell.document, opened) for cell in notebook.cells)
        return self._put(OpenNotebook(notebook.uri, self._path_of(notebook.uri), cells, self._encoding))

    def change_notebook(self, params: types.DidChangeNotebookDocumentParams) -> Path | None:
        notebook, change = self._by_uri.get(params.notebook_document.uri), params.change.cells
        if not notebook or not change or not (change.structure or change.text_content):
            return None  # running a cell changes only its metadata
        order = [cell.uri for cell in notebook.buffers]
        cells = dict(zip(order, notebook.buffers, strict=True))
        if structure := change.structure:
            splice = structure.array
            order[splice.start : splice.start + splice.delete_count] = (cell.document for cell in splice.cells or ())
            cells |= {item.uri: Buffer.opened(item) for item in structure.did_open or ()}
        for edit in change.text_content or ():
            uri = edit.document.uri
            cells[uri] = _cell(uri, cells).edited(edit.document.version, edit.changes, self._encoding)
        return self._put(replace(notebook, buffers=tuple(_cell(uri, cells) for uri in order)))

    def close_notebook(self, params: types.DidCloseNotebookDocumentParams) -> Path | None:
        return self._close(params.notebook_document.uri)

    def _put(self, file: TextFile) -> Path:
        self._by_uri[file.uri] = self.open[file.path] = file
        return file.path

    def _close(self, uri: str) -> Path | None:
        if not (closed := self._by_uri.pop(uri, None)):
            return None
        del self.open[closed.path]
        self.open |= {file.path: file for file in self._by_uri.values() if file.path == closed.path}
        return closed.path


def _cell(uri: str, cells: dict[str, Buffer]) -> Buffer:
    return cells.get(uri) or Buffer(uri, None, [""], is_python=False)


@lru_cache(maxsize=64)
def _read(path: Path, uri: str, encoding: Encoding, stamp: Stamp | None) -> TextFile:
    try:
        if is_notebook(path):
            return ClosedNotebook(uri, path, (), encoding, parse_notebook(read_bytes(path)))
        text = read_source(path)
    except Unreadable:
        text = ""  # the engine reports why
    return TextFile(uri, path, (Buffer(uri, None, text.split("\n")),), encoding)
