"""Where installed packages lie.

An environment is only ever read as text: starting its interpreter would run its `.pth` files.
"""

import ast
import os
import re
import site
from collections.abc import Mapping
from contextlib import suppress
from pathlib import Path

from tensortrail.project.discovery import resolved
from tensortrail.project.finder import Finder, Package
from tensortrail.project.settings import SettingsError
from tensortrail.project.sources import Unreadable, read_source


class Environment:
    """The packages of one Python environment, found without running anything in it."""

    def __init__(self, search_paths: tuple[Path, ...] = (), editables: Mapping[str, Path] | None = None) -> None:
        self.search_paths = search_paths
        self._editables = dict(editables or {})

    @classmethod
    def for_project(cls, root: Path, python: Path | None = None) -> "Environment":
        """That of `python`, an interpreter or an environment's folder; else the active one, `.venv`, or our own.

        Raises `SettingsError` if `python` leads to no packages.
        """
        if python is not None:
            if folders := _package_folders_of(python):
                return cls._from_package_folders(folders)
            raise SettingsError(f"`{python}` is neither a Python interpreter nor the folder of an environment")
        # pre-commit activates the hook's own environment, and conda's base is active in every shell.
        virtual = None if "PRE_COMMIT" in os.environ else os.environ.get("VIRTUAL_ENV")
        conda = os.environ.get("CONDA_PREFIX")
        named_conda = None if os.environ.get("CONDA_DEFAULT_ENV") == "base" else conda
        for prefix in (virtual, named_conda, root / ".venv", conda):
            if prefix and (folders := _package_folders_of(Path(prefix))):
                return cls._from_package_folders(folders)
        user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        return cls._from_package_folders([Path(folder) for folder in (*user, *site.getsitepackages())])

    @classmethod
    def _from_package_folders(cls, folders: list[Path]) -> "Environment":
        paths = [Path(entry) for entry in os.environ.get("PYTHONPATH", "").split(os.pathsep) if entry]
        editables: dict[str, Path] = {}
        for folder in folders:
            paths.append(folder)
            for file in sorted(folder.glob("*.pth")):
                lines = (line.rstrip() for line in _text(file).split("\n"))
                paths += (folder / line for line in lines if line and not line.startswith(("#", "import ", "import\t")))
            for file in sorted(folder.glob("__editable___*_finder.py")):
                editables = _editable_packages(_text(file)) | editables
        return cls(tuple(dict.fromkeys(resolved(path) for path in paths if os.path.isdir(path))), editables)

    def find(self, name: str, finder: Finder, probed: set[Path]) -> Package | None:
        """The installed module of this top-level name."""
        found = finder.find(self.search_paths, name, probed)
        if not found and (target := self._editables.get(name)):
            return finder.find((target.parent,), target.name, probed)
        return found

    def fingerprint(self) -> str:
        """Changes when `find` would look in other places."""
        return repr((self.search_paths, self._editables))


def _package_folders_of(python: Path) -> list[Path]:
    if os.path.isdir(python):
        return _package_folders(python, "3*")
    if not os.path.lexists(python):
        return []
    target = resolved(python)
    version = re.search(r"3\.\d+t?", target.name)
    # A virtual environment's interpreter is a link to its base, so look beside the link first.
    for folder in (python.absolute().parent, target.parent):
        for prefix in (folder, folder.parent):
            if os.path.isfile(prefix / "pyvenv.cfg"):
                return _package_folders(prefix, "3*")
    found = (_package_folders(prefix, version[0] if version else "3*") for prefix in target.parents[:2])
    return next(filter(None, found), [])


def _package_folders(prefix: Path, version: str, *, follow_base: bool = True) -> list[Path]:
    layouts = (
        f"lib*/python{version}/site-packages",
        "Lib/site-packages",
        f"local/lib/python{version}/dist-packages",
        "lib/python3/dist-packages",
    )
    folders = [folder for layout in layouts for folder in sorted(prefix.glob(layout))]
    config = dict(re.findall(r"(?m)^([\w-]+) *= *(.*?) *$", _text(prefix / "pyvenv.cfg")))
    if follow_base and config.get("include-system-site-packages", "").lower() == "true" and "home" in config:
        version = ".".join(config.get("version", config.get("version_info", "")).split(".")[:2])
        home = Path(config["home"])
        for base in (home, home.parent):
            folders += _package_folders(base, version if re.fullmatch(r"3\.\d+", version) else "3*", follow_base=False)
    return folders


def _editable_packages(finder: str) -> dict[str, Path]:
    """Top-level names in the `MAPPING` of a finder that setuptools wrote; a dotted name gives its namespace."""
    packages = {}
    if literal := re.search(r"(?m)^MAPPING\b[^=\n]*= *(\{.*\})$", finder):
        with suppress(ValueError, SyntaxError, TypeError, AttributeError, IndexError, RecursionError, MemoryError):
            for name, path in ast.literal_eval(literal[1]).items():
                packages[name.partition(".")[0]] = (Path(path), *Path(path).parents)[name.count(".")]
    return packages


def _text(file: Path) -> str:
    try:
        return read_source(file)
    except Unreadable:
        return ""
