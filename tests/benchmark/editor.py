"""A small LSP client over standard input and output, which adds as little as it can to what it times."""

import json
import queue
import subprocess
import threading
import time
from itertools import count

from tests.benchmark.bench import TENSORTRAIL

_PATIENCE_S = 600
_CAPABILITIES = {
    "general": {"positionEncodings": ["utf-32"]},
    "window": {"workDoneProgress": True},
    "textDocument": {
        "publishDiagnostics": {"versionSupport": True, "relatedInformation": True},
        "hover": {"contentFormat": ["markdown"]},
        "codeAction": {"codeActionLiteralSupport": {"codeActionKind": {"valueSet": ["quickfix", "source"]}}},
    },
}


class Editor:
    """Starts the server, and opens the benchmark's file."""

    def __init__(self, bench):
        self.text = (bench.root / bench.file).read_text("utf-8")
        self.document = {"uri": (bench.root / bench.file).as_uri()}
        self.scans_ended = 0
        self._versions, self._ids = count(1), count(1)
        self._messages = queue.SimpleQueue()
        start = time.perf_counter()
        pipe = subprocess.PIPE
        self._server = subprocess.Popen([TENSORTRAIL], cwd=bench.root, env=bench.environment, stdin=pipe, stdout=pipe)
        threading.Thread(target=self._read, daemon=True).start()
        folders = [{"uri": bench.root.as_uri(), "name": bench.name}]
        self.request("initialize", {"processId": None, "capabilities": _CAPABILITIES, "workspaceFolders": folders})
        self._send(method="initialized", params={})
        opened = self.document | {"languageId": "python", "version": 0, "text": self.text}
        self._send(method="textDocument/didOpen", params={"textDocument": opened})
        self._diagnostics(0)
        self.first_diagnostics_s = time.perf_counter() - start

    def __enter__(self):
        return self

    def __exit__(self, *_):
        try:
            self.request("shutdown", None)
            self._send(method="exit")
            self._server.wait(10)
        finally:
            self._server.kill()

    def replace(self, line, start, end, text):
        """Seconds until the diagnostics of the new version arrive."""
        version = next(self._versions)
        span = {"start": {"line": line, "character": start}, "end": {"line": line, "character": end}}
        change = {
            "textDocument": self.document | {"version": version},
            "contentChanges": [{"range": span, "text": text}],
        }
        sent = time.perf_counter()
        self._send(method="textDocument/didChange", params=change)
        self._diagnostics(version)
        return time.perf_counter() - sent

    def request(self, method, params):
        """Seconds until the answer arrives."""
        number, sent = next(self._ids), time.perf_counter()
        self._send(id=number, method=method, params=params)
        answer = self._until(lambda message: message.get("id") == number and "method" not in message)
        if "error" in answer:
            raise SystemExit(f"{method} failed: {answer['error']}")
        return time.perf_counter() - sent

    def wait_for_scan(self):
        if not self.scans_ended:
            self._until(lambda _: self.scans_ended)

    def megabytes(self):
        return int(subprocess.check_output(["ps", "-o", "rss=", "-p", str(self._server.pid)])) / 1e3

    def _diagnostics(self, version):
        wanted = (self.document | {"version": version}).items()
        self._until(lambda m: m.get("method") == "textDocument/publishDiagnostics" and m["params"].items() >= wanted)

    def _until(self, wanted):
        while message := self._messages.get(timeout=_PATIENCE_S):
            if "id" in message and "method" in message:
                self._send(id=message["id"], result=None)
            elif message.get("method") == "$/progress":
                self.scans_ended += message["params"]["value"]["kind"] == "end"
            if wanted(message):
                return message
        raise SystemExit("the server ended")

    def _send(self, **message):
        body = json.dumps({"jsonrpc": "2.0", **message}).encode()
        self._server.stdin.write(b"Content-Length: %d\r\n\r\n%s" % (len(body), body))
        self._server.stdin.flush()

    def _read(self):
        length = 0
        for header in self._server.stdout:
            if header.lower().startswith(b"content-length:"):
                length = int(header.partition(b":")[2])
            elif not header.strip():
                self._messages.put(json.loads(self._server.stdout.read(length)))
        self._messages.put(None)
