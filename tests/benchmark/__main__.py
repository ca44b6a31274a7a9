"""Times tensortrail beside pyrefly, ruff and TorchFix, and prints a Markdown table. Needs Linux or macOS."""

import argparse
import os
import platform
import re
import tempfile
from importlib.metadata import version
from pathlib import Path

from tests.benchmark import check_rows, feature_rows, server_rows
from tests.benchmark.bench import TORCHFIX, Bench

GROUPS = {
    "cold": check_rows.cold,
    "cached": check_rows.cached,
    "small": check_rows.small,
    "peers": check_rows.peers,
    "large": check_rows.large,
    "fix": feature_rows.fix,
    "formats": feature_rows.formats,
    "baselines": feature_rows.baselines,
    "notebooks": feature_rows.notebooks,
    "start": server_rows.start,
    "typing": server_rows.typing,
    "requests": server_rows.requests,
    "memory": server_rows.memory,
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.benchmark", description=__doc__)
    parser.add_argument("groups", nargs="*", metavar="GROUP", help=f"rows to run (default: all): {', '.join(GROUPS)}")
    parser.add_argument("--package", default="timm", help="NAME==VERSION (default: timm)")
    parser.add_argument("--large", default="transformers", help="the package for `large` (default: transformers)")
    parser.add_argument("--file", help="the package's file to edit (default: its longest with a `forward`)")
    parser.add_argument("--repeat", type=int, default=3, help="runs of which the fastest counts (default: 3)")
    parser.add_argument("--edits", type=int, default=2000, help="keystrokes for `memory` (default: 2000)")
    options = parser.parse_args()
    if unknown := set(options.groups) - set(GROUPS):
        parser.error(f"no such group: {', '.join(sorted(unknown))}")
    with tempfile.TemporaryDirectory() as scratch:
        bench = Bench(Path(scratch).resolve(), options)
        print(f"{hardware()}; pyrefly {version('pyrefly')}, ruff {version('ruff')}, {TORCHFIX.replace('==', ' ')}.")
        print(f"{bench.name}: {bench.lines:,} lines. The edited file is {bench.file}.\n")
        print("| Work | Measured | Against | Target | Met |\n|---|---|---|---|---|")
        for group in options.groups or GROUPS:
            for row in GROUPS[group](bench):
                met = {True: "yes", False: "**no**", None: ""}[row.met]
                print(f"| {row.work} | {row.measured} | {row.against} | {row.target} | {met} |", flush=True)


def hardware():
    cpus = Path("/proc/cpuinfo")
    model = re.search(r"model name\s*: (.*)", cpus.read_text()) if cpus.exists() else None
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count()
    processor = model[1] if model else platform.machine()
    return f"{processor}, {cores} cores, {platform.system()}, Python {platform.python_version()}"


if __name__ == "__main__":
    main()
