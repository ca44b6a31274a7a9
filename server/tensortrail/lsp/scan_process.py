"""The process that checks closed files. It shares the cache of `--check`, and ends when its input does."""

import gc
import os
import pickle
import sys
import time
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from tensortrail.lsp.analyser import Analyser, Changes
from tensortrail.lsp.projects import Imports
from tensortrail.project.cache import Cache, Outcome
from tensortrail.project.deep_stack import start_deep_thread
from tensortrail.project.digests import Digests

LENGTH_BYTES = 8
_NICENESS = 5
_STORE_EVERY_SECONDS = 30


@dataclass(frozen=True)
class Request:
    imports: Imports
    path: Path
    rules: frozenset[str]
    in_use: frozenset[Imports]
    is_last: bool


class _CachedAnalyser:
    def __init__(self) -> None:
        self._analyser = Analyser(interactive=False)
        self._digests = Digests()
        self._changed: set[str] = set()  # since the digests were begun, so that the cache cannot speak for them
        self._caches: dict[tuple[Imports, frozenset[str]], Cache] = {}
        self._unstored: dict[Cache, dict[Path, Outcome]] = {}
        self._stored_at = time.monotonic()

    def check(self, changes: Changes, request: Request) -> Outcome | None:
        self._analyser.update(changes, request.in_use)
        self._changed.update(str(name) for path in changes for name in (path, *path.parents))
        cache = self._cache(request.imports, request.rules)
        outcome = cache.get(request.path)
        if not (outcome and self._rests_on_disk(outcome)):
            outcome = self._analyser.check(request.imports, request.path, request.rules)
            if outcome and self._rests_on_disk(outcome):
                self._unstored.setdefault(cache, {})[request.path] = outcome
        if request.is_last or time.monotonic() > self._stored_at + _STORE_EVERY_SECONDS:
            for cache, outcomes in self._unstored.items():
                cache.store(outcomes)
            self._unstored, self._stored_at = {}, time.monotonic()
        return outcome

    def _cache(self, imports: Imports, rules: frozenset[str]) -> Cache:
        if (imports, rules) not in self._caches:
            self._caches[imports, rules] = Cache(imports.root, rules, imports.environment, self._digests)
        return self._caches[imports, rules]

    def _rests_on_disk(self, outcome: Outcome) -> bool:
        return self._changed.isdisjoint(outcome.read) and self._changed.isdisjoint(dict(outcome.probes))


def main() -> None:
    if sys.platform != "win32":
        os.nice(_NICENESS)
    gc.set_threshold(100_000, 50, 100)
    with suppress(KeyboardInterrupt):
        start_deep_thread(_answer_requests).join()
    os._exit(0)  # freeing an analysis takes a noticeable time


def _answer_requests() -> None:
    analyser = _CachedAnalyser()
    with suppress(EOFError, BrokenPipeError):
        while True:
            answer = pickle.dumps(analyser.check(*pickle.load(sys.stdin.buffer)))
            sys.stdout.buffer.write(len(answer).to_bytes(LENGTH_BYTES) + answer)
            sys.stdout.buffer.flush()
