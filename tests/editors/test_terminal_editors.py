import json
import subprocess

import pytest

from tests.editors.rigs import FAULTY, FIXED, HERE, PATIENCE_SECONDS, documented, environment, program, rig, running


@pytest.fixture
def drive(tmp_path):
    """Runs an editor's script on model.py, after the manual's configuration. Returns what it saw, and the file."""

    def run(heading, command):
        project = tmp_path / "my project"
        subprocess.run([program("git"), "init", "--quiet", project], check=True)
        (project / "model.py").write_text(FAULTY)
        (tmp_path / "configuration").write_text(documented(heading))
        servers = rig("python-servers") / "bin", rig("pyright") / "bin"
        variables = environment(tmp_path / "home", *servers) | {"PATIENCE_SECONDS": str(PATIENCE_SECONDS)}
        with running(command, tmp_path / "log", cwd=project, env=variables) as editor:
            assert editor.wait(2 * PATIENCE_SECONDS) == 0
        return json.loads((tmp_path / "seen.json").read_text()), (project / "model.py").read_text()

    return run


def emacs(script, *options):
    return [rig("emacs") / "bin/emacs", "-Q", "--batch", *options, "-l", HERE / "common.el", "-l", HERE / script]


def test_neovim_shows_and_fixes_a_view_beside_pyright(drive):
    seen, text = drive("Neovim", [rig("nvim") / "bin/nvim", "--clean", "--headless", "-n", "-l", HERE / "neovim.lua"])
    assert (seen["code"], seen["underlined"]) == ("noncontiguous-view", "view")
    assert "not contiguous" in seen["hover"]
    assert "undefined" in seen["other"]
    assert text == FIXED


def test_eglot_shows_and_fixes_a_view_beside_pyright(drive):
    seen, text = drive("Emacs with Eglot", emacs("eglot-test.el"))
    assert seen["underlined"] == "view"
    assert "undefined" in seen["other"]
    assert text == FIXED


def test_lsp_mode_shows_and_fixes_a_view_beside_pylsp(drive):
    libraries = sorted(rig("lsp-mode").glob("usr/share/emacs/site-lisp/elpa-src/*"))
    seen, text = drive("Emacs with lsp-mode", emacs("lsp-mode-test.el", *(f"--directory={path}" for path in libraries)))
    assert seen["underlined"] == "view"
    assert "undefined" in seen["other"]
    assert text == FIXED
