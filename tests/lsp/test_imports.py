import os

import pytest

from tests.cli.rearrangements import REARRANGEMENTS, USER_FILE
from tests.lsp.harness import VIEW


@pytest.mark.skipif(os.name == "nt", reason="links need privileges")
@pytest.mark.parametrize("is_open", [True, False], ids=["open", "closed"])
@pytest.mark.parametrize("name", REARRANGEMENTS)
async def test_a_change_to_what_an_import_finds_is_noticed(start, monkeypatch, name, is_open):
    for variable in ("VIRTUAL_ENV", "CONDA_PREFIX"):
        monkeypatch.delenv(variable, raising=False)
    files, switch = REARRANGEMENTS[name]
    editor = await start(files, settings={"scanWorkspace": not is_open})
    if is_open:
        editor.open(USER_FILE)
        assert await editor.rules(USER_FILE) == []
    else:
        await editor.scanned()
    for shown in ([VIEW], [], [VIEW]):
        switch(editor.root, bool(shown))
        editor.report_on_disk("pyproject.toml")  # hastens the next look at the disk, and does not tell what changed
        await editor.comes_to_show(USER_FILE, *shown)
