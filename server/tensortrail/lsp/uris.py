"""The editor's URIs and the engine's resolved paths."""

from collections.abc import Iterable
from pathlib import Path, PurePath
from urllib.parse import quote

from pygls.uris import to_fs_path

from tensortrail.project.discovery import resolved


def path_of(uri: str) -> Path | None:
    """None for what is not a file, such as an untitled buffer."""
    name = to_fs_path(uri)
    return resolved(name) if name else None


def stand_in_path(uri: str, folder: Path) -> Path:
    """A path that no import can name, from which an untitled buffer sees the modules of `folder`."""
    name = quote(uri.removeprefix("untitled:"), safe="")[-200:].replace(".", "-")
    return folder / f"{name} (unsaved).py"


def uri_of(path: PurePath, folders: Iterable[tuple[PurePath, str]]) -> str:
    """Spelled as the editor spells the folder: to it, a resolved link or another drive letter case is another file."""
    for folder, uri in folders:
        if path.is_relative_to(folder):
            return f"{uri.removesuffix('/')}/{quote(path.relative_to(folder).as_posix(), errors='surrogateescape')}"
    return path.as_uri()
