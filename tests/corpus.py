"""Published packages to measure on. They are downloaded once, and only ever read."""

import subprocess
import sys
import tempfile
import zipfile
from pathlib import Path

from platformdirs import user_cache_path

VERSIONS = {"diffusers": "0.44.0", "kornia": "0.10.0", "timm": "1.0.32", "transformers": "5.27.1"}
FOLDER = user_cache_path("tensortrail-corpus", appauthor=False)


def unpacked(package: str) -> Path:
    """The folder with the Python files of `NAME==VERSION`, or of a name in `VERSIONS`."""
    name, _, version = package.partition("==")
    if not version and name not in VERSIONS:
        raise SystemExit(f"name a version: {name}==VERSION")
    version = version or VERSIONS[name]
    root = FOLDER / f"{name}-{version}"
    if not root.exists():
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as scratch:
            # Wheels only: building a source package would run its code.
            options = ["--quiet", "--no-deps", "--only-binary=:all:", "--dest", scratch]
            subprocess.run([sys.executable, "-m", "pip", "download", *options, f"{name}=={version}"], check=True)
            [file] = Path(scratch).glob("*.whl")
            with zipfile.ZipFile(file) as wheel:
                wheel.extractall(Path(scratch, "files"), [item for item in wheel.namelist() if item.endswith(".py")])
            Path(scratch, "files").rename(root)
    return root
