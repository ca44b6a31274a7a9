"""Changes to what an import finds that edit no file. Each makes or ends a fault in `USER_FILE`."""

from collections.abc import Callable
from pathlib import Path
from typing import NamedTuple

from tests.cli.harness import MAKER, USER

PLAIN_MAKER = MAKER.replace(".t()", "    ")
USER_FILE = "outer/inner/user.py"
_PACKAGES = ".venv/lib/python3.9/site-packages"
_IN_FUNCTION = "from maker import make\n\ndef use():\n    return make().view(6)\n"
_VERSIONS = {"../old/maker.py": PLAIN_MAKER, "../new/maker.py": MAKER}


class Rearrangement(NamedTuple):
    files: dict[str, str]
    switch: Callable[[Path, bool], None]  # given the root and whether there is to be a fault


def _link(name, sound, faulty):
    def switch(root, is_faulty):
        (root / name).unlink(missing_ok=True)
        (root / name).symlink_to(root / (faulty if is_faulty else sound))

    return switch


def _marker(name):
    return lambda root, is_faulty: (root / name).touch() if is_faulty else (root / name).unlink(missing_ok=True)


REARRANGEMENTS = {
    "init_beside_the_importer": Rearrangement(
        {USER_FILE: _IN_FUNCTION, "outer/inner/maker.py": PLAIN_MAKER, "outer/maker.py": MAKER},
        _marker("outer/inner/__init__.py"),
    ),
    "init_above_the_importer": Rearrangement(
        {USER_FILE: _IN_FUNCTION, "outer/inner/__init__.py": "", "outer/maker.py": PLAIN_MAKER, "maker.py": MAKER},
        _marker("outer/__init__.py"),
    ),
    "init_of_a_package_passed_through": Rearrangement(
        {USER_FILE: USER.replace("maker", "tools.maker"), "tools/maker.py": MAKER, "tools.py": ""},
        _marker("tools/__init__.py"),
    ),
    "linked_file": Rearrangement({USER_FILE: USER} | _VERSIONS, _link("maker.py", *_VERSIONS)),
    "dangling_link": Rearrangement({USER_FILE: USER} | _VERSIONS, _link("maker.py", "nowhere", "../new/maker.py")),
    "linked_folder": Rearrangement(
        {USER_FILE: USER.replace("maker", "tools.maker")} | _VERSIONS, _link("tools", "../old", "../new")
    ),
    "linked_source_root": Rearrangement({USER_FILE: USER} | _VERSIONS, _link("src", "../old", "../new")),
    "linked_installed_module": Rearrangement(
        {USER_FILE: USER, ".venv/pyvenv.cfg": "", f"{_PACKAGES}/other.py": ""} | _VERSIONS,
        _link(f"{_PACKAGES}/maker.py", *_VERSIONS),
    ),
    "init_of_an_installed_package": Rearrangement(
        {USER_FILE: USER.replace("maker", "tools.maker"), ".venv/pyvenv.cfg": ""}
        | {f"{_PACKAGES}/tools/maker.py": MAKER, f"{_PACKAGES}/tools.py": ""},
        _marker(f"{_PACKAGES}/tools/__init__.py"),
    ),
}
