"""Scores `tensortrail --check` against what real PyTorch does.

Packages are downloaded with pip, once, and are only read. Set TENSORTRAIL to score another command.
"""

import argparse
from pathlib import Path

from tests.corpus import VERSIONS
from tests.measure import devices, difference, marked, noise, programs, views
from tests.measure.mutation import LABELS


def existing(text):
    if not Path(text).exists():
        raise argparse.ArgumentTypeError(f"no such path: {text}")
    return Path(text)


# Name: the module that scores it, what its inputs are, how to read one, and the default inputs.
MEASURES = {
    "cases": (marked, "FOLDER", existing, [marked.CASES]),
    "programs": (programs, "FILE", existing, sorted(programs.PROGRAMS.glob("*.txt"))),
    "views": (views, "LABELS", existing, sorted(LABELS.glob("*.views.tsv"))),
    "devices": (devices, "LABELS", existing, sorted(LABELS.glob("*.devices.tsv"))),
    "noise": (noise, "NAME[==VERSION]", str, list(VERSIONS)),
}


def main():
    parser = argparse.ArgumentParser(prog="python -m tests.measure", description=__doc__)
    commands = parser.add_subparsers(required=True)
    for name, (module, what, read, default) in MEASURES.items():
        command = commands.add_parser(name, help=module.__doc__, description=module.__doc__)
        command.add_argument("inputs", nargs="*", metavar=what, type=read, default=default, help="default: all of ours")
        command.add_argument("-v", "--verbose", action="store_true", help="list what lies behind the figures")
        command.set_defaults(run=lambda options, score=module.score: score(options.inputs, options.verbose))
    command = commands.add_parser("diff", help=difference.__doc__, description=difference.__doc__)
    command.add_argument("commit")
    command.add_argument("packages", nargs="*", metavar="NAME[==VERSION]", default=list(VERSIONS))
    command.set_defaults(run=lambda options: difference.show(options.commit, options.packages))
    options = parser.parse_args()
    options.run(options)


if __name__ == "__main__":
    main()
