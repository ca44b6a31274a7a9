"""Starts the bundled server. Run with `python -I -S`, so that no environment's `.pth` files are executed.

With `--probe` it only tells whether this Python can run the bundle. Old Pythons must be able to parse it.
"""

import os
import sys
from importlib.machinery import PathFinder
from importlib.util import module_from_spec

BUNDLE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "dist", "server")

if sys.argv[1:] == ["--probe"]:
    # The parser is native code: it loads only on the Python version, processor and C library that it was built for.
    parser = PathFinder.find_spec("libcst.native", [os.path.join(BUNDLE, "libcst")])
    if parser is None:
        sys.exit("the server is not built for this Python " + sys.version.split()[0])
    module_from_spec(parser)
else:
    sys.path.insert(0, BUNDLE)
    from tensortrail.lsp.server import serve

    sys.exit(serve())
