"""A project's folders and files, as import resolution sees them on behalf of one result."""

import sys
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

from tensortrail.project.environment import Environment
from tensortrail.project.finder import Finder, Folders, Package
from tensortrail.project.modules import Module

# Large, common, and of no use to follow: `library/` is the authority on the first three.
NEVER_READ = sys.stdlib_module_names | frozenset(
    "torch numpy einops scipy pandas sklearn matplotlib PIL cv2 jax jaxlib flax tensorflow keras triton jaxtyping "
    "typing_extensions pytest tqdm yaml huggingface_hub safetensors packaging requests accelerate lightning "
    "pytorch_lightning deepspeed wandb".split()
)


@dataclass(frozen=True, slots=True)
class Layout:
    root: Path
    environment: Environment
    finder: Finder
    probed: set[Path]
    module: Callable[[Path], Module | None]
    owns: Callable[[Path], bool]

    def find(self, folders: Folders, name: str) -> Package | None:
        return self.finder.find(folders, name, self.probed)

    def regular(self, folders: Folders, name: str) -> Package | None:
        """A module or package with a file, which Python prefers to a namespace package anywhere on the path."""
        found = self.find(folders, name)
        return found if found and found.file else None

    def installed(self, name: str) -> Package | None:
        return self.environment.find(name, self.finder, self.probed)

    def is_folder(self, path: Path) -> bool:
        return self.finder.is_folder(path, self.probed)

    def is_package(self, folder: Path) -> bool:
        return self.finder.file(folder / "__init__.py", self.probed) is not None

    def outside_package(self, folder: Path) -> Path:
        return next((above for above in (folder, *folder.parents) if not self.is_package(above)), folder)

    def up_to_root(self, folder: Path) -> Folders:
        return (folder, *folder.parents[: len(folder.parts) - len(self.root.parts)]) if self.owns(folder) else (folder,)

    def modules_in(self, folder: Path) -> list[Module]:
        return list(filter(None, map(self.module, self.finder.python_files(folder, self.probed))))
