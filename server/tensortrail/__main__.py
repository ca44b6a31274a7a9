"""The `tensortrail` command: a language server, or `--check`."""

import os
import sys

from tensortrail.own_imports import keep_checked_code_out_of_imports


def main() -> int:
    keep_checked_code_out_of_imports()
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


if __name__ == "__main__":
    sys.exit(main())
