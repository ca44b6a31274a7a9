"""Each program is also run by Python, with a stand-in for torch, to see which module it really imports."""

import subprocess
import sys

import pytest

from tests.cli.harness import MAKER, USER, notebook
from tests.cli.rearrangements import PLAIN_MAKER

_TORCH = """
class Tensor:
    is_turned = False
    def t(self):
        self.is_turned = True
        return self
    def view(self, size):
        assert not self.is_turned, "view of a turned tensor"
def zeros(*sizes):
    return Tensor()
"""
_HEAD = "import os, site, sys\nimport os.path as osp\nfrom pathlib import Path\n"
_PACKAGES = ".venv/lib/python3.9/site-packages"
_ENVIRONMENT = {".venv/pyvenv.cfg": "", f"{_PACKAGES}/other.py": ""}
_RELAY = "from maker import make as relay\n"
_IN_FUNCTION = "from maker import make\n\ndef use():\n    return make().view(6)\n"
LIB = "os.path.join(os.path.dirname(__file__), '..', 'lib')"
INSERT = f"sys.path.insert(0, {LIB})\n"

_INSERTS = {
    "literal": "sys.path.insert(0, '../lib')",
    "os_path": INSERT,
    "aliases": "from sys import path\nfrom os.path import dirname as up\npath.insert(0, up(up(__file__)) + '/lib')",
    "abspath": "sys.path.insert(0, osp.abspath(osp.join(os.getcwd(), os.pardir, 'lib')))",
    "absolute_part": "sys.path.insert(0, osp.join(os.getcwd(), osp.dirname(osp.realpath(__file__)), '../lib'))",
    "pathlib": "sys.path.insert(0, str(Path(__file__).resolve().parent.parent / 'lib'))",
    "parents": "ROOT = Path(__file__).parents[1]\nROOT /= 'lib'\nsys.path.insert(0, ROOT.as_posix())",
    "formatted": "here = Path.cwd()\nsys.path.insert(0, f'{here.parent}/lib')",
    "rebound": "d = osp.dirname(__file__)\nd = osp.dirname(d)\nd = d + '/lib'\nsys.path.insert(0, d)\nd = None",
    "guarded": f"d = {LIB}\nif d not in sys.path:\n    sys.path.insert(0, d)",
    "function": f"def add(d):\n    if d not in sys.path:\n        sys.path.insert(0, d)\nadd({LIB})",
    "returned": "def top():\n    return Path(__file__).parents[1]\nsys.path.insert(0, str(top().joinpath('lib')))",
    "loop": "for name in ['lib']:\n    sys.path.insert(0, osp.join(sys.path[0], '..', name))",
    "slice": "sys.path[:0] = ['../lib', '..']",
    "sum": "sys.path = ['../lib'] + sys.path",
    "latest": "sys.path.insert(0, '..')\nsys.path.insert(0, '../lib')",
    "undone": "sys.path.insert(0, '../lib')\nsys.path.insert(0, '..')\nsys.path.pop(0)",
    "removed": "sys.path.insert(0, '../lib')\nsys.path.insert(0, '..')\nsys.path.remove('..')",
    "other_module": "import init_paths",
}
_APPENDS = {
    "append": "sys.path.append('../lib')",
    "extend": "sys.path.extend(['../lib', '..'])",
    "plus": f"sys.path += [{LIB}]",
    "second": "sys.path.insert(1, '../lib')",
    "site": "site.addsitedir(Path(__file__).parents[1] / 'lib')",
    "unknown_later": "sys.path.append('../lib')\nsys.path.append(os.environ.get('MORE', ''))",
    "path_object": "sys.path.insert(0, Path(__file__).parents[1])\nsys.path.append('../lib')",
}


def assert_finds(project, meant, others, script="scripts/main.py", checked="."):
    """The fault is reported if and only if it is in the module `meant`."""
    project.write({"../stand_in/torch.py": _TORCH})
    for is_faulty in (False, True):
        project.write({meant: MAKER if is_faulty else PLAIN_MAKER})
        project.write(dict.fromkeys(others, PLAIN_MAKER if is_faulty else MAKER))
        run = subprocess.run(
            [sys.executable, "-B", "-S", project.root / script],
            cwd=(project.root / script).parent,
            env=project.environment | {"PYTHONPATH": str(project.root.parent / "stand_in")},
            capture_output=True,
        )
        assert (b"view of a turned" in run.stderr) if is_faulty else not run.stderr
        assert len(project.findings(checked)) == is_faulty


@pytest.mark.parametrize("name", _INSERTS)
def test_an_inserted_folder_comes_first(project, name):
    project.write({"scripts/main.py": f"{_HEAD}{_INSERTS[name]}\n{USER}", "scripts/init_paths.py": _HEAD + INSERT})
    assert_finds(project, "lib/maker.py", ["scripts/maker.py", "maker.py"], checked="scripts/main.py")


@pytest.mark.parametrize("name", _APPENDS)
def test_an_appended_folder_comes_after_the_scripts_own_but_before_any_guess(project, name):
    project.write({"scripts/main.py": f"{_HEAD}{_APPENDS[name]}\n{USER}"})
    assert_finds(project, "lib/maker.py", ["maker.py"])
    assert_finds(project, "scripts/maker.py", ["lib/maker.py"])


def test_an_installed_package_comes_between_inserted_and_appended_folders(project):
    project.write(_ENVIRONMENT | {f"{_PACKAGES}/maker.py": MAKER, "lib/maker.py": PLAIN_MAKER})
    project.write({"first.py": f"{_HEAD}sys.path.insert(0, 'lib')\n{USER}"})
    project.write({"last.py": f"{_HEAD}sys.path.append('lib')\n{USER}"})
    assert project.paths() == ["last.py"]


def test_an_edit_holds_only_for_later_imports(project):
    project.write({"scripts/main.py": f"{_HEAD}from maker import make\n{INSERT}make().view(6)\n"})
    assert_finds(project, "scripts/maker.py", ["lib/maker.py"])


def test_an_import_that_is_tried_again_after_an_edit_is_followed(project):
    retry = f"try:\n    from maker import make\nexcept ImportError:\n    {INSERT}    from maker import make\n"
    project.write({"scripts/main.py": f"{_HEAD}{retry}make().view(6)\n"})
    assert_finds(project, "lib/maker.py", [])


def test_an_edit_in_a_function_holds_for_its_imports(project):
    body = f"def main():\n    {INSERT}    from maker import make\n    make().view(6)\n"
    project.write({"scripts/main.py": f"{_HEAD}{body}if __name__ == '__main__':\n    main()\n"})
    assert_finds(project, "lib/maker.py", ["scripts/maker.py"])


@pytest.mark.parametrize("edit", [INSERT, ""], ids=["inserted", "own_folder"])
def test_a_scripts_path_holds_for_the_modules_that_it_imports(project, edit):
    main = f"{_HEAD}{edit}from models.relay import relay\nrelay().view(6)\n"
    project.write({"scripts/main.py": main, "scripts/models/relay.py": _RELAY})
    meant, *others = ["lib/maker.py"] * bool(edit) + ["scripts/maker.py", "scripts/models/maker.py", "maker.py"]
    assert_finds(project, meant, others)


def test_each_script_has_its_own_path_whatever_was_checked_before(project):
    project.write({"relay.py": _RELAY, "turned/maker.py": MAKER, "plain/maker.py": PLAIN_MAKER})
    for name, folder in zip("abcd", ("turned", "plain") * 2, strict=True):
        project.write({f"{name}.py": f"{_HEAD}sys.path.append({folder!r})\nimport relay\nrelay.relay().view(6)\n"})
    assert project.paths("--jobs", 1) == ["a.py", "c.py"]


@pytest.mark.parametrize(
    "edit",
    [
        "sys.path.insert(0, os.environ['LIB'])",
        "sys.path.insert(0, os.environ.get('LIB') or '../lib')",
        "d = '../lib'\nif len(sys.argv) > 1:\n    d = sys.argv[1]\nsys.path.insert(0, d)",
        "from config import d\nsys.path.insert(0, d)",
        "sys.path = compute()",
        "[sys.path.insert(0, d) for d in folders()]",
        "if len(sys.argv) > 1:\n    sys.path.insert(0, '../lib')",
        "os.chdir(sys.argv[1])\nsys.path.insert(0, '../lib')",
    ],
)
def test_an_edit_that_cannot_be_worked_out_leaves_the_import_unknown(project, edit):
    project.write(dict.fromkeys(["lib/maker.py", "scripts/maker.py", "maker.py"], MAKER))
    project.write({"scripts/main.py": f"{_HEAD}{edit}\n{USER}", "scripts/plain.py": USER})
    assert project.paths() == ["scripts/plain.py"]


def test_an_unknown_folder_at_the_end_hides_only_what_would_be_guessed(project):
    main = f"{_HEAD}sys.path.append(os.environ['LIB'])\n{USER}"
    project.write({"maker.py": MAKER, "main.py": main, "scripts/main.py": main})
    assert project.paths() == ["main.py"]


def test_a_relative_folder_may_be_meant_from_the_root_or_beside_a_notebook(project):
    project.write({"lib/maker.py": MAKER, "scripts/main.py": f"{_HEAD}sys.path.append('lib')\n{USER}"})
    project.write({"books/a.ipynb": notebook(_HEAD, "sys.path.append(osp.abspath('../lib'))", USER)})
    assert project.paths() == ["books/a.ipynb", "scripts/main.py"]


@pytest.mark.parametrize(
    "main",
    [USER, "from maker import make\nflat = make().view(6)\n", _IN_FUNCTION + "if __name__ == '__main__':\n    use()\n"],
    ids=["call", "assignment", "guard"],
)
def test_a_scripts_own_folder_comes_first_even_in_a_package(project, main):
    project.write({"exp/__init__.py": "", "exp/other.py": "", "exp/main.py": main, "run.py": "import exp.other\n"})
    assert_finds(project, "exp/maker.py", ["maker.py"], "exp/main.py")


def test_a_module_is_checked_as_the_script_beside_it_imports_it(project):
    project.write({"exp/__init__.py": "", "exp/main.py": "import first\nfirst.use()\n", "exp/second.py": _IN_FUNCTION})
    project.write({"exp/first.py": "from second import use\n"})
    assert_finds(project, "exp/maker.py", ["maker.py"], "exp/main.py", checked="exp/second.py")


@pytest.mark.parametrize("marker", ["__init__", "other"], ids=["package", "namespace"])
@pytest.mark.parametrize("module", [_IN_FUNCTION, _IN_FUNCTION + "\nNAME = str(1)\n"], ids=["idle", "working"])
def test_a_module_of_a_package_does_not_import_its_sibling_by_the_bare_name(project, marker, module):
    project.write({f"pkg/{marker}.py": "", "pkg/a.py": module, "main.py": "import pkg.a\npkg.a.use()\n"})
    assert_finds(project, "maker.py", ["pkg/maker.py"], "main.py", checked="pkg/a.py")


def test_a_sibling_hides_neither_an_installed_package_nor_its_own(project):
    project.write(_ENVIRONMENT | {f"{_PACKAGES}/maker.py": MAKER, "pkg/__init__.py": MAKER})
    project.write({"pkg/maker.py": PLAIN_MAKER, "pkg/pkg.py": PLAIN_MAKER})
    project.write({"pkg/a.py": _IN_FUNCTION, "pkg/b.py": USER.replace("maker", "pkg")})
    assert project.paths() == ["pkg/a.py", "pkg/b.py"]


def test_the_cache_notices_a_new_script_and_an_edit_of_the_path_elsewhere(project):
    project.write({"exp/__init__.py": "", "exp/a.py": _IN_FUNCTION, "exp/maker.py": MAKER, "maker.py": PLAIN_MAKER})
    assert project.paths("exp/a.py") == []
    project.write({"exp/main.py": "import paths\nimport a\na.make().view(6)\n", "exp/paths.py": ""})
    assert project.paths("exp/a.py", "exp/main.py") == ["exp/a.py", "exp/main.py"]
    project.write({"exp/paths.py": _HEAD + "sys.path.insert(0, '..')\n"})
    assert project.paths("exp/main.py") == []


def test_jedi_is_loaded_only_for_an_edit_and_leaves_no_files(project):
    def loads_jedi():
        result = project.check("--no-cache", env={"PYTHONPROFILEIMPORTTIME": "1"})
        assert result.status == 1
        return "jedi" in {line.rpartition("|")[2].strip() for line in result.errors.splitlines()}

    project.write(_ENVIRONMENT | {f"{_PACKAGES}/maker.py": MAKER, "main.py": f"{_HEAD}print(sys.path)\n{USER}"})
    assert not loads_jedi()
    project.write({"main.py": _HEAD + INSERT + USER})
    assert loads_jedi()
    assert not project.cache.exists()
