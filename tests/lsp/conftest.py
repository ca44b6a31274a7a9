import asyncio
import os
import sys

import pytest
from lsprotocol import types

from tests.lsp.harness import PATIENCE_SECONDS, Editor, full_capabilities


@pytest.fixture
async def start(tmp_path):
    """Starts a real server on a project that holds `files`. Other keywords are those of `initialize`."""
    editors = []

    async def start_editor(files=None, *, encoding="utf-16", settings=None, command=("-m", "tensortrail"), **params):
        editor = Editor(params.pop("root", tmp_path / "my project"), encoding)
        editors.append(editor)
        for name, text in {"pyproject.toml": "", **(files or {})}.items():
            editor.write(name, text)
        editor.client.set_configuration(settings or {}, section="tensortrail")
        environment = os.environ | {"XDG_CACHE_HOME": str(tmp_path / "cache")}
        await editor.client.start_io(sys.executable, *command, env=environment, cwd=editor.root)
        params.setdefault("capabilities", full_capabilities(encoding))
        params.setdefault("workspace_folders", [types.WorkspaceFolder(editor.uri(""), "project")])
        await asyncio.wait_for(editor.client.initialize_session(types.InitializeParams(**params)), PATIENCE_SECONDS)
        return editor

    yield start_editor
    for editor in editors:
        process = editor.client._server
        try:
            if process.returncode is None:
                await asyncio.wait_for(editor.client.shutdown_session(), PATIENCE_SECONDS)
                assert process.returncode == 0
        finally:
            if process.returncode is None:
                process.kill()
            await editor.client.stop()
        faults = [log.message for log in editor.client.log_messages if log.type == types.MessageType.Error]
        assert not faults
