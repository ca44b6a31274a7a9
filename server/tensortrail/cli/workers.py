"""Spreads files over processes. A process that dies costs only the file that it was on."""

import multiprocessing
import os
import signal
import sys
from collections import deque
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import Connection, wait
from multiprocessing.process import BaseProcess
from pathlib import Path
from typing import Any

from tensortrail.cli.analysis import Analyser, on_deep_stack
from tensortrail.cli.outcomes import without_report
from tensortrail.cli.projects import Project
from tensortrail.project.cache import Outcome
from tensortrail.project.probes import Probe

Job = tuple[Project, Path]

_BYTES_PER_PROCESS = 400_000  # each process parses the shared definitions again, which must be worth it
_MOST_PROCESSES = 8


def run_jobs(
    jobs: Sequence[Job], texts: Mapping[Path, str], processes: int | None, done: Callable[[Path, Outcome], None]
) -> None:
    processes = min(processes or _useful_processes(jobs), len(jobs))
    if processes > 1:
        _Pool(jobs, texts, processes).run(done)
        return

    def check_all() -> None:
        analyser = Analyser(texts)
        for project, path in jobs:
            done(path, analyser.check(project, path))

    on_deep_stack(check_all)


def _useful_processes(jobs: Sequence[Job]) -> int:
    cores = len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
    size = sum(os.path.getsize(path) for _, path in jobs if os.path.isfile(path))
    return min(cores, _MOST_PROCESSES, size // _BYTES_PER_PROCESS)


@dataclass
class _Worker:
    process: BaseProcess
    share: deque[int]  # a run of neighbouring jobs that it has not been sent yet
    sent: deque[int]


class _Pool:
    """Each worker has a run of neighbours. One that finishes takes the far half of the longest run left."""

    def __init__(self, jobs: Sequence[Job], texts: Mapping[Path, str], processes: int) -> None:
        self._jobs = jobs
        self._texts = texts
        self._processes = processes
        self._workers: dict[Any, _Worker] = {}  # by our end of its pipe
        self._probes: dict[Probe, Probe] = {}
        # Forking shares the imported engine. Elsewhere a new interpreter starts, and must not look in this folder.
        self._context: Any = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
        os.environ["PYTHONSAFEPATH"] = "1"

    def run(self, done: Callable[[Path, Outcome], None]) -> None:
        try:
            count, parts = len(self._jobs), self._processes
            for part in range(parts):
                self._start(deque(range(count * part // parts, count * (part + 1) // parts)))
            while busy := [pipe for pipe in list(self._workers) if self._feed(pipe)]:
                for pipe in wait(busy):
                    path = self._jobs[self._workers[pipe].sent.popleft()][1]
                    done(path, self._receive(pipe, path))
        finally:
            for pipe in list(self._workers):
                self._stop(pipe)

    def _start(self, share: deque[int]) -> None:
        ours, theirs = self._context.Pipe()
        inherited = [ours, *self._workers] if self._context.get_start_method() == "fork" else []
        process = self._context.Process(target=_serve, args=(theirs, inherited, self._jobs, self._texts), daemon=True)
        with _without_python_path():
            process.start()
        theirs.close()
        self._workers[ours] = _Worker(process, share, deque())

    def _feed(self, pipe: Any) -> bool:
        """Keeps one job waiting behind the current one, so that the worker never idles."""
        worker = self._workers[pipe]
        if not worker.share and not worker.sent:
            longest = max((other.share for other in self._workers.values()), key=len)
            worker.share.extendleft(longest.pop() for _ in range((len(longest) + 1) // 2))
        while worker.share and len(worker.sent) < 2:
            worker.sent.append(worker.share.popleft())
            with suppress(OSError):  # it has died, as the next read will show
                pipe.send(worker.sent[-1])
        return bool(worker.sent)

    def _receive(self, pipe: Any, path: Path) -> Outcome:
        try:
            outcome: Outcome = pipe.recv()
        except (EOFError, OSError):
            worker = self._stop(pipe)
            self._start(worker.sent + worker.share)
            fault = f"The process that was checking {path} ended with status {worker.process.exitcode}.\n"
            return without_report(path, "tensortrail crashed on it", fault=fault)
        # Thousands of outcomes name the same few files.
        probes = tuple(self._probes.setdefault(probe, probe) for probe in outcome.probes)
        return replace(outcome, read=tuple(map(sys.intern, outcome.read)), probes=probes)

    def _stop(self, pipe: Any) -> _Worker:
        worker = self._workers.pop(pipe)
        worker.process.kill()
        worker.process.join()
        pipe.close()
        return worker


@contextmanager
def _without_python_path() -> Iterator[None]:
    """A spawned interpreter imports a good deal before it is given our `sys.path`."""
    hidden = {name: os.environ.pop(name) for name in ["PYTHONPATH"] if name in os.environ}
    try:
        yield
    finally:
        os.environ.update(hidden)


def _serve(pipe: Connection, inherited: list[Connection], jobs: Sequence[Job], texts: Mapping[Path, str]) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # the parent ends us
    for other in inherited:
        other.close()  # or we would never see the parent go

    def check_all() -> None:
        analyser = Analyser(texts)
        with suppress(EOFError, OSError):
            while True:
                pipe.send(analyser.check(*jobs[pipe.recv()]))

    on_deep_stack(check_all)
