"""The thread that analyses open files, so that the event loop never waits for the engine."""

import asyncio
from collections.abc import Callable, Collection
from concurrent.futures import Future
from pathlib import Path
from queue import SimpleQueue
from typing import Any, TypeVar

from tensortrail.lsp.analyser import Analyser, Changes
from tensortrail.lsp.projects import Imports
from tensortrail.project.deep_stack import start_deep_thread

T = TypeVar("T")
_Job = tuple[Changes, Collection[Imports], Callable[[Analyser], Any], Future[Any]]


class Worker:
    def __init__(self) -> None:
        self._unsent: dict[Path, str | None] = {}
        self._jobs: SimpleQueue[_Job] = SimpleQueue()
        start_deep_thread(self._work)

    def update(self, changes: Changes) -> None:
        self._unsent |= changes

    def submit(self, job: Callable[[Analyser], T], in_use: Collection[Imports]) -> asyncio.Future[T]:
        """Jobs run in order, on the texts of this moment. Cancelling the future drops a job that has not begun."""
        future: Future[T] = Future()
        changes, self._unsent = self._unsent, {}
        self._jobs.put((changes, in_use, job, future))
        return asyncio.wrap_future(future)

    def _work(self) -> None:
        analyser = Analyser(interactive=True)
        while True:
            changes, in_use, job, future = self._jobs.get()
            wanted = future.set_running_or_notify_cancel()
            try:
                analyser.update(changes, in_use)
                if wanted:
                    future.set_result(job(analyser))
            except Exception as error:
                if wanted:
                    future.set_exception(error)
