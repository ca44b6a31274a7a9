"""Runs the command that is being measured."""

import json
import os
import shlex
import subprocess
import sys
from dataclasses import dataclass

from tests.corpus import unpacked


@dataclass(frozen=True)
class Reported:
    path: str
    line: int
    rule: str
    severity: str
    message: str
    route: frozenset[tuple[str, int]]  # path and line of the finding and of each step of its trail


def check(root, *arguments, command=None, packages=()):
    """`packages` are those of the corpus that the checked code can import."""
    command = command or shlex.split(os.environ.get("TENSORTRAIL", "")) or [sys.executable, "-P", "-m", "tensortrail"]
    options = ["--check", "--no-cache", "--output-format", "json"]
    installed = {"PYTHONPATH": os.pathsep.join(str(unpacked(package)) for package in packages)} if packages else {}
    done = subprocess.run(
        [*command, *options, *arguments], cwd=root, env=os.environ | installed, capture_output=True, text=True
    )
    if done.returncode not in (0, 1):
        sys.exit(f"{done.stderr}\n{shlex.join(command)} exited with {done.returncode}")
    return [_reported(finding) for finding in json.loads(done.stdout)]


def _reported(finding):
    route = frozenset((place["path"], place["line"]) for place in (finding, *finding["trail"]))
    return Reported(finding["path"], finding["line"], finding["rule"], finding["severity"], finding["message"], route)
