"""Starts the bundled server. Run with `python -I -S`, so that no environment's `.pth` files are executed.

With `--probe` it only tells whether this Python can run the bundle. Old Pythons must be able to parse it.
"""

import os
import sys
from importlib.machinery import EXTENSION_SUFFIXES

BUNDLE = os.path.join(os.path.dirname(os.path.abspath(__file__)), "dist", "server")

if sys.argv[1:] == ["--probe"]:
    # The parser is native code, and its file name tells the Python version and ABI that it was built for.
    if not any(os.path.exists(os.path.join(BUNDLE, "libcst", "native" + suffix)) for suffix in EXTENSION_SUFFIXES):
        sys.exit("the server is not built for Python " + sys.version.split()[0] + " (" + EXTENSION_SUFFIXES[0] + ")")
else:
    sys.path.insert(0, BUNDLE)
    from tensortrail.lsp.server import serve

    sys.exit(serve())
