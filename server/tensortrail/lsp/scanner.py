"""The server's handle on the process that checks closed files.

In a process of its own, that work takes neither the interpreter lock nor garbage collection time from typing.
"""

import asyncio
import pickle
import sys
from contextlib import suppress
from pathlib import Path

from tensortrail.lsp import scan_process
from tensortrail.lsp.analyser import Changes, failure, with_changes
from tensortrail.lsp.scan_process import LENGTH_BYTES, Request
from tensortrail.project.cache import Outcome

# Not multiprocessing: its child starts with the working folder on sys.path, and would import the project's files.
_BOOTSTRAP = f"import sys; sys.path[:] = sys.argv[1:]; from {scan_process.__name__} import main; main()"


class Scanner:
    def __init__(self) -> None:
        self._process: asyncio.subprocess.Process | None = None
        self._texts: dict[Path, str] = {}
        self._unsent: dict[Path, str | None] = {}

    def update(self, changes: Changes) -> None:
        self._texts = with_changes(self._texts, changes)
        self._unsent |= changes

    async def check(self, request: Request) -> Outcome:
        try:
            process = self._process or await self._start()
            assert process.stdin and process.stdout
            changes, self._unsent = self._unsent, {}
            process.stdin.write(pickle.dumps((changes, request)))
            length = int.from_bytes(await process.stdout.readexactly(LENGTH_BYTES))
            outcome: Outcome = pickle.loads(await process.stdout.readexactly(length))
        except (OSError, EOFError) as error:
            await self.stop()
            return failure(request.path, f"the background process ended: {error!r}")
        return outcome

    async def stop(self) -> None:
        """The next check starts another process."""
        process, self._process = self._process, None
        if process:
            with suppress(ProcessLookupError):
                process.kill()
            await process.communicate(b"")

    async def _start(self) -> asyncio.subprocess.Process:
        flags = ("-I" if sys.flags.isolated else "-P", "-S", "-c", _BOOTSTRAP)
        pipe = asyncio.subprocess.PIPE
        self._process = await asyncio.create_subprocess_exec(sys.executable, *flags, *sys.path, stdin=pipe, stdout=pipe)
        self._unsent = dict(self._texts)
        return self._process
