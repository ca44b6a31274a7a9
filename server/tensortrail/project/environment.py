"""Where installed packages lie.

An environment is only ever read as text: starting its interpreter would run its `.pth` files.
"""

import ast
import os
import re
import site
from collections.abc import Iterable, Mapping
from contextlib import suppress
from pathlib import Path

from tensortrail.project.discovery import resolved
from tensortrail.project.finder import Finder, Folders, Package
from tensortrail.project.roots import folders_up_to_repository
from tensortrail.project.settings import SettingsError
from tensortrail.project.sources import Unreadable, read_source

_BAD_LITERAL = ValueError, SyntaxError, TypeError, AttributeError, IndexError, RecursionError, MemoryError


class Environment:
    """The packages of one Python environment, found without running anything in it."""

    def __init__(
        self, search_paths: Folders = (), editables: Mapping[str, Path] | None = None, python_path: Folders = ()
    ) -> None:
        self.python_path = python_path
        self.search_paths = search_paths
        self._editables = dict(editables or {})

    @classmethod
    def for_project(cls, root: Path, python: Path | None = None) -> "Environment":
        """That of `python`, an interpreter or an environment's folder; else the active one, a `.venv`, or ours.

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
        nearby = (folder / ".venv" for folder in folders_up_to_repository(root))
        for prefix in (virtual, named_conda, *nearby, conda):
            if prefix and (folders := _package_folders_of(Path(prefix))):
                return cls._from_package_folders(folders)
        user = [site.getusersitepackages()] if site.ENABLE_USER_SITE else []
        return cls._from_package_folders([Path(folder) for folder in (*user, *site.getsitepackages())])

    @classmethod
    def _from_package_folders(cls, folders: list[Path]) -> "Environment":
        paths: list[Path] = []
        editables: dict[str, Path] = {}
        for folder in folders:
            paths.append(folder)
            for file in sorted(folder.glob("*.pth")):
                for line in map(str.rstrip, _text(file).split("\n")):
                    if hook := re.fullmatch(r"import (\w+)", line):
                        editables = _redirected_modules(_text(folder / f"{hook[1]}.py")) | editables
                    elif line and not line.startswith(("#", "import ", "import\t")):
                        paths.append(folder / line)
            for file in sorted(folder.glob("__editable___*_finder.py")):
                editables = _editable_packages(_text(file)) | editables
        python_path = os.environ.get("PYTHONPATH")
        return cls(_existing(paths), editables, _existing(python_path.split(os.pathsep) if python_path else ()))

    def find(self, name: str, finder: Finder, probed: set[Path]) -> Package | None:
        """The installed module of this top-level name."""
        found = finder.find(self.search_paths, name, probed)
        if not found and (target := self._editables.get(name)):
            return finder.find((target.parent,), target.name, probed)
        return found

    def fingerprint(self) -> str:
        """Changes when `find` would look in other places."""
        return repr((self.python_path, self.search_paths, self._editables))


def _existing(folders: Iterable[str | Path]) -> Folders:
    return tuple(dict.fromkeys(filter(os.path.isdir, map(resolved, folders))))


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
        with suppress(*_BAD_LITERAL):
            for name, path in ast.literal_eval(literal[1]).items():
                packages[name.partition(".")[0]] = (Path(path), *Path(path).parents)[name.count(".")]
    return packages


def _redirected_modules(hook: str) -> dict[str, Path]:
    """Those in a hook that the `editables` package wrote, as for hatch's `dev-mode-exact`."""
    modules = {}
    for arguments in re.findall(r"(?m)^F\.map_module(\(.*\))$", hook):
        with suppress(*_BAD_LITERAL):
            name, file = ast.literal_eval(arguments)
            modules[name] = Path(file).parent if Path(file).name == "__init__.py" else Path(file).with_suffix("")
    return modules


def _text(file: Path) -> str:
    try:
        return read_source(file)
    except Unreadable:
        return ""
