"""pygls' protocol, without its copy of the open documents."""

from typing import Any

from pygls.protocol import LanguageServerProtocol


class ProtocolWithoutDocuments(LanguageServerProtocol):
    """pygls splits lines at form feeds, and its handlers keep a future for every keystroke. Only ours get the edits."""

    lsp_text_document__did_open: Any = None
    lsp_text_document__did_change: Any = None
    lsp_text_document__did_close: Any = None
    lsp_notebook_document__did_open: Any = None
    lsp_notebook_document__did_change: Any = None
    lsp_notebook_document__did_close: Any = None
