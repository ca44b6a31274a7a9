import os

import pytest

from tests.cli.rearrangements import PLAIN_MAKER, REARRANGEMENTS, USER_FILE
from tests.lsp.harness import MAKER, USER, VIEW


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


async def test_an_edit_of_the_path_is_followed_as_it_is_typed(start):
    editor = await start({"plain/maker.py": PLAIN_MAKER, "turned/maker.py": MAKER})
    editor.open("main.py", "import sys\n\ndef add():\n    sys.path.append('plain')\n\nadd()\n" + USER)
    assert await editor.rules("main.py") == []
    editor.replace("main.py", "plain", "turned")
    assert await editor.rules("main.py") == [VIEW]
    editor.replace("main.py", "'turned'", "sys.argv[1]")
    assert await editor.rules("main.py") == []


async def test_the_python_path_is_read_and_never_imported(start, monkeypatch, tmp_path):
    marker = tmp_path / "ran"
    shadows = ("json", "pickle", "asyncio", "libcst", "pygls", "jedi")
    traps = {f"lib/{name}.py": f"open({str(marker)!r}, 'w')\n" for name in shadows}
    monkeypatch.setenv("PYTHONPATH", "lib")
    user = "import sys\nsys.path.insert(0, 'lib')\n" + USER
    editor = await start(traps | {"lib/maker.py": MAKER, "closed.py": USER, "edits.py": user})
    editor.open("open.py", user)
    for name in ("open.py", "closed.py", "edits.py"):
        await editor.comes_to_show(name, VIEW)
    assert not marker.exists()
