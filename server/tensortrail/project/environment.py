"""Where installed packages lie."""

from pathlib import Path


class Environment:
    """The packages of one Python environment, found without running anything in it."""

    def __init__(self, search_paths: tuple[Path, ...] = ()) -> None:
        self.search_paths = search_paths

    def locate(self, package: str) -> tuple[Path, ...]:
        """A top-level name's `.py` file or package folder; several folders for a namespace package."""
        found = (path for root in self.search_paths for path in (root / package, root / f"{package}.py"))
        return tuple(path for path in found if path.exists())
