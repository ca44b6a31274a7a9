"""The server ends when its editor does, even if another process keeps its input open."""

import asyncio
import os
import sys

_POLL_SECONDS = 2


async def exit_with(editor_pid: int | None) -> None:
    # On Windows the probe would interrupt the editor. A process unseen from the start lies outside our container.
    if sys.platform != "win32" and editor_pid and _is_running(editor_pid):
        while _is_running(editor_pid):
            await asyncio.sleep(_POLL_SECONDS)
        os._exit(1)  # an orderly end would wait for the thread that reads the input


def _is_running(pid: int) -> bool:
    try:
        os.kill(pid, 0)
    except ProcessLookupError:
        return False
    except PermissionError:
        pass
    return True
