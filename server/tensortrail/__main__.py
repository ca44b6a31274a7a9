"""The `tensortrail` command: a language server, or `--check`."""

import os
import sys


def main() -> int:
    _keep_working_folder_out_of_imports()
    try:
        from tensortrail.cli.arguments import parse_arguments

        options = parse_arguments(sys.argv[1:])
        if not options.check and options.explain is None:
            from tensortrail.lsp.server import serve

            return serve()
        from tensortrail.cli.command import run

        status = run(options)
    except KeyboardInterrupt:
        status = 130
    os._exit(status)  # the output is flushed, and freeing an analysis takes a noticeable time


def _keep_working_folder_out_of_imports() -> None:
    """`python -m` and `PYTHONPATH=.` put it first, where the checked code's own `json.py` would be run."""
    here = os.path.realpath(os.curdir)
    if here != os.path.realpath(os.path.dirname(os.path.dirname(__file__))):
        sys.path[:] = [entry for entry in sys.path if os.path.realpath(entry) != here]


if __name__ == "__main__":
    sys.exit(main())
