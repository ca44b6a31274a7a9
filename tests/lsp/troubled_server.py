"""The real server, with an engine that fails or stalls on files that ask for it."""

import os
import sys
import time

from tensortrail.engine.workspace import Cancelled, Workspace

_check, _set_text = Workspace.check, Workspace.set_text
_buffers = {}


def set_text(self, path, text):
    _buffers[path] = text
    _set_text(self, path, text)


def check(self, path, rules, cancelled=lambda: False):
    text = _buffers.get(path) or path.read_text()
    if "# fail" in text:
        raise RuntimeError("asked to fail")
    if "# crash" in text:
        os._exit(1)
    if "# stall" in text:
        path.with_suffix(".stalled").touch()
        while not cancelled():
            time.sleep(0.001)
        raise Cancelled
    if "# hold" in text:  # until the test removes the sign
        sign = path.with_suffix(".open" if path in _buffers else ".closed")
        sign.touch()
        while sign.exists():
            time.sleep(0.001)
    return _check(self, path, rules, cancelled)


Workspace.check, Workspace.set_text = check, set_text

if __name__ == "__main__":
    from tensortrail.lsp import scanner, server

    scanner._BOOTSTRAP = scanner._BOOTSTRAP.replace("; from", "; import troubled_server; from")
    sys.exit(server.serve())
