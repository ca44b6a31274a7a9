"""A scratch project in which tests run the real command, and the small programs that they check."""

import json
import os
import subprocess
import sys
from dataclasses import dataclass
from pathlib import Path
from textwrap import dedent

REPOSITORY = Path(__file__).parents[2]
VIEW = "noncontiguous-view"
SOFTMAX = "implicit-softmax-dim"

CLEAN = "import torch\n\nflat = torch.zeros(2, 3).view(6)\n"
# An error on line 4, caused on line 3, with a safe fix.
FAULTY = "import torch\n\nturned = torch.zeros(2, 3).t()\nprint(turned.view(6))\n"
FIXED = FAULTY.replace(".view(", ".reshape(")
# A warning on line 4, whose right dim only the user knows.
SUSPECT = "import torch.nn.functional as F\n\ndef weights(x):\n    return F.softmax(x)\n"
# The view of line 2 fails only for this caller.
HELPER = "def flatten(x):\n    return x.view(-1)\n"
CALLER = "import torch\nfrom helper import flatten\n\nprint(flatten(torch.zeros(2, 3).t()))\n"
# These two fail only while `make` transposes.
MAKER = "import torch\n\ndef make():\n    return torch.zeros(2, 3).t()\n"
USER = "from maker import make\n\nprint(make().view(6))\n"

_SURROUNDINGS = ("VIRTUAL_ENV", "CONDA_PREFIX", "NO_COLOR", "FORCE_COLOR", "GITHUB_WORKSPACE", "CI_PROJECT_DIR")
_WITH_HOOK = """
import os, pathlib, sys, time
from dataclasses import replace
from tensortrail.__main__ import main
from tensortrail.engine.workspace import Workspace
from tensortrail.findings import *
{hook}
real = Workspace.check
Workspace.check = lambda workspace, path, *rest: hook(path, real(workspace, path, *rest))
main()
"""


@dataclass
class Result:
    status: int
    output: bytes
    errors: str

    @property
    def text(self):
        return self.output.decode()


class Scratch:
    def __init__(self, folder):
        self.root = folder / "project"
        self.cache = folder / "cache"
        self.write({"pyproject.toml": ""})
        self.environment = {name: value for name, value in os.environ.items() if name not in _SURROUNDINGS}
        self.environment |= {"XDG_CACHE_HOME": str(self.cache), "PYTHONIOENCODING": "utf-8", "TERM": "xterm"}

    def write(self, files):
        for name, content in files.items():
            (self.root / name).parent.mkdir(parents=True, exist_ok=True)
            (self.root / name).write_bytes(content if isinstance(content, bytes) else content.encode())

    def configure(self, table):
        self.write({"pyproject.toml": "[tool.tensortrail]\n" + dedent(table)})

    def read(self, name):
        return (self.root / name).read_bytes().decode()

    def start(self, *arguments, hook=None, env=None, cwd=".", **streams):
        """`hook` defines `hook(path, report)`, which runs after each file's analysis and gives the report to use."""
        launch = ["-P", "-c", _WITH_HOOK.format(hook=dedent(hook))] if hook else ["-m", "tensortrail"]
        return subprocess.Popen(
            [sys.executable, *launch, *map(str, arguments)],
            cwd=self.root / cwd,
            env=self.environment | (env or {}),
            **dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE) | streams,
        )

    def run(self, *arguments, stdin=b"", **options):
        with self.start(*arguments, **options) as process:
            try:
                output, errors = process.communicate(stdin, timeout=120)
            finally:
                process.kill()
        return Result(process.returncode, output, errors.decode())

    def check(self, *arguments, **options):
        return self.run("--check", *arguments, **options)

    def findings(self, *arguments, **options):
        result = self.check("--output-format", "json", *arguments, **options)
        assert result.status in (0, 1), result.errors
        return json.loads(result.output)

    def places(self, *arguments, **options):
        return [(found["path"], found["line"], found["rule"]) for found in self.findings(*arguments, **options)]

    def paths(self, *arguments, **options):
        return [found["path"] for found in self.findings(*arguments, **options)]

    def git(self, *arguments, cwd="."):
        identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
        subprocess.run(["git", *identity, *arguments], cwd=self.root / cwd, check=True, capture_output=True)


def notebook(*cells, language="python", **dumping):
    """A cell that starts with `# ` is Markdown."""
    content = {
        "cells": [
            {"cell_type": "markdown" if cell.startswith("# ") else "code", "source": cell.splitlines(keepends=True)}
            for cell in cells
        ],
        "metadata": {"language_info": {"name": language}},
        "nbformat": 4,
    }
    return json.dumps(content, **{"indent": 1} | dumping)
