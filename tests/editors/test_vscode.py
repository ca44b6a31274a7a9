import json
import sys
import zipfile

import pytest

from tests.editors.rigs import FAULTY, FIXED, HERE
from tests.editors.vscode import build_vsix, vscode

CELLS = ["%matplotlib inline\nimport torch\nrows = torch.zeros(2, 3).t()", "joined = rows.view(6)"]
NOTEBOOK = {
    "nbformat": 4,
    "nbformat_minor": 2,
    "metadata": {"language_info": {"name": "python"}},
    "cells": [{"cell_type": "code", "metadata": {}, "outputs": [], "source": [source]} for source in CELLS],
}


@pytest.fixture(scope="module")
def vsix(tmp_path_factory):
    return build_vsix(tmp_path_factory.mktemp("vsix"))


@pytest.fixture
def model(tmp_path):
    return write(tmp_path / "my project/model.py", FAULTY)


def write(file, text, mode=0o644):
    file.parent.mkdir(parents=True, exist_ok=True)
    file.write_text(text)
    file.chmod(mode)
    return file


def old_environment(folder):
    """Its interpreter cannot run the server."""
    write(folder / "pyvenv.cfg", "version = 3.8.18\n")
    (folder / "lib/python3.8/site-packages").mkdir(parents=True)
    return write(folder / "bin/python", "#!/bin/sh\necho too old >&2\nexit 1\n", 0o755)


def python_extension(folder):
    manifest = {
        "publisher": "ms-python",
        "name": "python",
        "version": "0.0.0",
        "engines": {"vscode": "^1.91.0"},
        "main": "main.js",
        "activationEvents": ["onLanguage:python"],
        "contributes": {"commands": [{"command": "standIn.next", "title": "Select the next interpreter"}]},
    }
    with zipfile.ZipFile(folder / "python.vsix", "w") as archive:
        archive.writestr("extension/package.json", json.dumps(manifest))
        archive.write(HERE / "python_extension.js", "extension/main.js")
    return folder / "python.vsix"


def test_a_file_and_a_notebook_are_explained_and_fixed_across_a_restart(tmp_path, vsix, model):
    notebook = write(model.with_name("study.ipynb"), json.dumps(NOTEBOOK))
    with vscode(tmp_path, model, [vsix]) as window:
        window.squiggles().first.wait_for()
        assert "noncontiguous-view" in window.hover("turned.view", "view", "line 3")
        assert "(3, 2)" in window.hover("turned.view", "turned", "not contiguous")
        window.quick_fix("turned.view", "view", "reshape")
        window.until(lambda: model.read_text() == FIXED)
        window.squiggles().first.wait_for(state="detached")

        window.choose(">tensortrail: Restart Server", "Restart Server")
        window.until(lambda: window.log().count("Starting the server") == 2)
        window.choose("study.ipynb", "study.ipynb")
        window.squiggles().first.wait_for()
        assert "(3, 2)" in window.hover("rows.view", "rows", "not contiguous")
        window.quick_fix("rows.view", "view", "reshape")
        window.until(lambda: "joined = rows.reshape(6)" in notebook.read_text())
        assert "failed on" not in window.log()


def test_imports_follow_the_python_extensions_selection_though_it_is_too_old_for_the_server(tmp_path, vsix, model):
    interpreters = [str(old_environment(tmp_path / name)) for name in ("with maker", "without")]
    write(tmp_path / "with maker/lib/python3.8/site-packages/maker.py", FAULTY.partition("label")[0])
    write(model, "from maker import turned\n\nturned.view(6)\n")
    extensions = [vsix, python_extension(tmp_path)]
    with vscode(tmp_path, model, extensions, settings={"standIn.interpreters": interpreters}) as window:
        window.squiggles().first.wait_for()
        window.until(lambda: "Starting the server" in window.log())
        assert f"Passed over {interpreters[0]}: too old" in window.log()
        window.choose(">Select the next interpreter", "Select the next interpreter")
        window.squiggles().first.wait_for(state="detached")
        assert window.log().count("Starting the server") == 1


def test_without_a_suitable_python_it_says_so(tmp_path, vsix, model):
    settings = {"tensortrail.serverPython": str(old_environment(tmp_path / "old"))}
    write(model.parent / ".vscode/settings.json", json.dumps(settings))
    with vscode(tmp_path, model, [vsix]) as window:
        window.until(lambda: "needs Python" in window.log())
        window.choose(">Notifications: Show Notifications", "Show Notifications")
        message = window.page.locator(".notifications-center .notification-list-item-message", has_text="tensortrail")
        assert "needs Python 3.11 to 3.14" in message.inner_text()


def test_an_untrusted_workspace_is_checked_without_running_what_it_names_or_holds(tmp_path, vsix, model):
    sprung = tmp_path / "sprung"
    trap = f'#!/bin/sh\necho "$0" >>"{sprung}"\nexec "{sys.executable}" "$@"\n'
    named = write(tmp_path / "elsewhere/python3", trap, 0o755)
    held = write(model.parent / ".venv/bin/python3", trap, 0o755)
    write(model.parent / ".vscode/settings.json", json.dumps({"tensortrail.serverPython": str(named)}))
    for module in ("sitecustomize", "json", "tensortrail"):
        write(model.with_name(f"{module}.py"), f"open({str(sprung)!r}, 'a').write(__file__)\n")
    with vscode(tmp_path, model, [vsix], trusted=False, search_path=(held.parent,)) as window:
        window.page.locator(".statusbar-item", has_text="Restricted Mode").wait_for()
        window.squiggles().first.wait_for()
    assert not sprung.exists(), sprung.read_text()
