"""The editor's folders and settings, which it may give at the start, push later, or wait to be asked for."""

from pathlib import Path

from lsprotocol import types

from tensortrail.lsp.background import Background
from tensortrail.lsp.options import SECTION, parse_options
from tensortrail.lsp.projects import Folder, Projects
from tensortrail.lsp.session import Session
from tensortrail.lsp.uris import path_of


class Configuration:
    def __init__(self, session: Session, background: Background, params: types.InitializeParams) -> None:
        self._session = session
        self._background = background
        self._initial = params.initialization_options
        self._pushed: object = None
        self._pulled: dict[str | None, object] = {}
        self._pulls = 0
        self._uris = [folder.uri for folder in params.workspace_folders or ()]
        if not self._uris and params.root_uri:
            self._uris = [params.root_uri]
        session.projects = self._projects()

    async def folders_changed(self, params: types.DidChangeWorkspaceFoldersParams) -> None:
        removed = {folder.uri for folder in params.event.removed}
        self._uris = [uri for uri in self._uris if uri not in removed] + [folder.uri for folder in params.event.added]
        await self.pull()

    async def settings_changed(self, params: types.DidChangeConfigurationParams) -> None:
        self._pushed = params.settings.get(SECTION) if isinstance(params.settings, dict) else None
        await self.pull()

    async def pull(self) -> None:
        self._pulls = turn = self._pulls + 1
        pulled = await self._session.editor.settings([None, *self._uris])
        if turn == self._pulls:
            self._pulled = pulled
            old, new = self._session.projects, self._projects()
            if (old.folders, old.elsewhere) != (new.folders, new.elsewhere):
                self._session.adopt(new)
                self._session.editor.refresh_hints()
                self._background.survey_soon()

    def _projects(self) -> Projects:
        layers = self._initial, self._pushed, self._pulled.get(None)
        folders = tuple(
            Folder(uri, path, parse_options(path, self._initial, self._pushed, self._pulled.get(uri)))
            for uri in self._uris
            if (path := path_of(uri))
        )
        elsewhere = parse_options(folders[0].path if folders else Path.cwd(), *layers)
        return Projects(folders, elsewhere, self._session.projects.tables)
