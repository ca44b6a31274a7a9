"""What the rows share: a private copy of the package, timed commands, and the figures that others rest on."""

import os
import shutil
import subprocess
import sys
import sysconfig
import tempfile
import time
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from tests.corpus import FOLDER, unpacked

SCRIPTS = Path(sysconfig.get_path("scripts"))
TENSORTRAIL = SCRIPTS / "tensortrail"
TORCHFIX = "TorchFix==0.7.0"


@dataclass(frozen=True)
class Row:
    work: str
    measured: str
    against: str = ""
    target: str = ""
    met: bool | None = None


@dataclass(frozen=True, order=True)
class Cost:
    cpu: float  # with child processes
    wall: float
    megabytes: float  # of the largest process

    def __str__(self):
        return f"{self.cpu:.2f} s CPU, {self.wall:.2f} s wall, {self.megabytes:.0f} MB"


class Bench:
    def __init__(self, scratch, options):
        self.scratch = scratch
        self.options = options
        self.name = unpacked(options.package).name
        self.root = self.copy("package")
        self.lines = count_lines(self.root.rglob("*.py"))
        self.models = sorted(
            (path.relative_to(self.root) for path in self.root.rglob("*.py") if b"def forward(" in path.read_bytes()),
            key=lambda path: (count_lines([self.root / path]), path),
        )
        if not self.models:
            raise SystemExit(f"{self.name} has no `forward` method to measure on")
        self.file = Path(options.file or self.models[-1])
        self.environment = os.environ | {"XDG_CACHE_HOME": str(scratch / "cache"), "VIRTUAL_ENV": sys.prefix}
        self.environment.pop("PYTHONDONTWRITEBYTECODE", None)

    def copy(self, name, source=None):
        shutil.rmtree(self.scratch / name, ignore_errors=True)
        return shutil.copytree(source or unpacked(self.options.package), self.scratch / name)

    def empty_cache(self):
        shutil.rmtree(self.scratch / "cache", ignore_errors=True)

    def time(self, *command, cwd=None, before=None, repeat=None):
        costs = []
        for _ in range(repeat or self.options.repeat):
            if before:
                before()
            costs.append(self._time_once(command, cwd or self.root))
        return min(costs)

    def check(self, *arguments, **options):
        return self.time(TENSORTRAIL, "--check", *arguments, **options)

    def output(self, *arguments, cwd):
        command = [TENSORTRAIL, "--check", *arguments]
        return subprocess.run(command, cwd=cwd, env=self.environment, capture_output=True, text=True).stdout

    @cached_property
    def cold(self):
        return self.check(".", before=self.empty_cache)

    @cached_property
    def pyrefly(self):
        options = ["--preset", "default", "--python-interpreter-path", sys.executable]
        return self.time(SCRIPTS / "pyrefly", "check", *options, ".")

    @cached_property
    def torchfix(self):
        """In an environment of its own, since it needs an older libcst."""
        prefix = FOLDER / TORCHFIX.replace("==", "-")
        if not (prefix / "bin" / "torchfix").exists():
            subprocess.run([sys.executable, "-m", "venv", prefix], check=True)
            subprocess.run([prefix / "bin" / "pip", "install", "--quiet", TORCHFIX], check=True, stdout=sys.stderr)
        return prefix / "bin" / "torchfix"

    def _time_once(self, command, cwd):
        with tempfile.TemporaryFile() as errors:
            start = time.perf_counter()
            process = subprocess.Popen(
                list(map(str, command)), cwd=cwd, env=self.environment, stdout=subprocess.DEVNULL, stderr=errors
            )
            _, status, usage = os.wait4(process.pid, 0)
            wall = time.perf_counter() - start
            process.returncode = os.waitstatus_to_exitcode(status)
            if process.returncode not in (0, 1):
                errors.seek(0)
                raise SystemExit(f"{errors.read().decode()}\n{command} exited with {process.returncode}")
        return Cost(usage.ru_utime + usage.ru_stime, wall, usage.ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3))


def count_lines(files):
    return sum(file.read_bytes().count(b"\n") for file in files)
