"""The command line. Imports little, so that `--version` and the server start at once."""

from argparse import ArgumentParser, ArgumentTypeError, Namespace, RawDescriptionHelpFormatter
from typing import NoReturn

from tensortrail import __version__
from tensortrail.cli.terminal import printable

OUTPUT_FORMATS = ("full", "concise", "json", "sarif", "github", "gitlab")
_EPILOG = """\
With no arguments, tensortrail is a language server on standard input and output.

exit status:
  0  nothing is left to report
  1  there are errors or warnings
  2  wrong usage or settings, a missing path, or a fault of tensortrail's own
"""


class UsageError(Exception):
    """The message tells the user what to correct."""


class _Parser(ArgumentParser):
    def error(self, message: str) -> NoReturn:
        super().error(printable(message))


def parse_arguments(arguments: list[str]) -> Namespace:
    parser = _parser()
    options = parser.parse_args(arguments) if "--" in arguments else parser.parse_intermixed_args(arguments)
    if not options.check and options.explain is None and set(arguments) - {"--stdio"}:
        parser.error("to check files, add --check")
    if options.write_baseline and (options.fix or options.diff):
        parser.error("--write-baseline does not go with --fix or --diff")
    if options.stdin_filename or "-" in options.paths:
        if options.paths not in ([], ["-"]):
            parser.error("standard input does not go with other paths")
        options.stdin_filename = options.stdin_filename or "-"
    return options


def _parser() -> ArgumentParser:
    parser = _Parser(
        prog="tensortrail",
        usage="%(prog)s [--stdio]\n       %(prog)s --check [OPTION...] [PATH...]\n       %(prog)s --explain RULE",
        description="Finds view, softmax and device faults in PyTorch code without running it.",
        epilog=_EPILOG,
        formatter_class=RawDescriptionHelpFormatter,
        allow_abbrev=False,
    )
    parser.add_argument("paths", nargs="*", metavar="PATH", help="files and folders (default: .), or - for stdin")
    add = parser.add_mutually_exclusive_group().add_argument
    add("--check", action="store_true", help="check files and notebooks")
    add("--explain", metavar="RULE", help="show a rule's manual page")
    add("--stdio", action="store_true", help="run the language server")
    add("--version", action="version", version=f"%(prog)s {__version__}")

    add = parser.add_argument_group("what to report").add_argument
    add("--select", type=_names, action="extend", metavar="RULES", help="only these rules, separated by commas")
    add("--extend-select", type=_names, action="extend", default=[], metavar="RULES", help="these rules as well")
    add("--ignore", type=_names, action="extend", default=[], metavar="RULES", help="not these rules")
    add("--baseline", metavar="FILE", help="leave out the findings recorded in FILE")
    add("--write-baseline", metavar="FILE", help="record today's findings in FILE")
    add("--fail-on", choices=("warning", "error"), default="warning", help="the least severity that exits with 1")

    add = parser.add_argument_group("fixes").add_argument
    add("--fix", action="store_true", help="apply the safe fixes")
    add("--unsafe-fixes", action="store_true", help="with --fix or --diff: also fixes that may change behaviour")
    add("--diff", action="store_true", help="print what --fix would change, and write nothing")

    add = parser.add_argument_group("input and output").add_argument
    add("--output-format", choices=OUTPUT_FORMATS, default="full", metavar="FORMAT", help=", ".join(OUTPUT_FORMATS))
    add("--verbose", action="store_true", help="list the functions that were only partly followed, with the reasons")
    add("--stdin-filename", metavar="PATH", help="check standard input as if it were this file")
    add("--python", metavar="PATH", help="the interpreter or environment whose packages are followed")
    add("--no-cache", action="store_true", help="neither read nor write the cache")
    add("--jobs", type=_count, metavar="N", help="how many processes to use (default: by cores and work)")
    return parser


def _names(text: str) -> list[str]:
    if names := text.replace(",", " ").split():
        return names
    raise ArgumentTypeError("name at least one rule")


def _count(text: str) -> int:
    if text.isdecimal() and int(text) > 0:
        return int(text)
    raise ArgumentTypeError(f"`{text}` is not a number above 0")
