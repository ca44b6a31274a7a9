"""A thread for the engine and libcst, which recurse deeply."""

import threading
from collections.abc import Callable

_STACK_BYTES = 255 << 20  # Windows allows less than 256 MB
_FRAME_SLOTS = 1 << 18


def start_deep_thread(work: Callable[[], None]) -> threading.Thread:
    def roomy() -> None:
        work()

    # CPython maps memory for frames in 16 kB chunks, and unmaps a chunk as soon as it is left: a seventh of a run's
    # time. One huge first frame makes it map a chunk with 2 MB to spare, which stays.
    roomy.__code__ = roomy.__code__.replace(co_stacksize=_FRAME_SLOTS)
    usual = threading.stack_size(_STACK_BYTES)
    thread = threading.Thread(target=roomy, name="analysis", daemon=True)
    thread.start()
    threading.stack_size(usual)
    return thread
