"""Runs a program on pretend cards, or on the host while noting what it computes."""

import random
import sys

import numpy as np
import torch

from tests.analysis.harness import run_for_real
from tests.devices.fake_cuda import pretend_cards


def run_on_cards(text, count=2):
    torch.manual_seed(0)
    random.seed(0)
    with pretend_cards(count):
        return run_for_real(text)


def values_on_the_host(text):
    """What each function returned, the globals at the end, and the state of the random stream."""
    returned = []

    def note(frame, event, value):
        # Comprehensions are left out, since a fix may add one.
        if event == "return" and frame.f_code.co_filename == "main.py" and frame.f_code.co_name.isidentifier():
            returned.append((frame.f_code.co_name, _plain(value)))

    profiler = sys.getprofile()
    sys.setprofile(note)
    try:
        namespace = run_on_cards(text, count=0)
    finally:
        sys.setprofile(profiler)
    del namespace["__builtins__"]
    return returned, _plain(namespace), torch.get_rng_state().tolist()


def _plain(value):
    if isinstance(value, torch.Tensor | np.ndarray | np.generic):
        return str(value.dtype), value.tolist()
    if isinstance(value, torch.nn.Module):
        return _plain(value.state_dict())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    if type(value).__module__ == "__main__":
        return _plain(vars(value))
    return value if isinstance(value, int | float | str) else type(value).__name__
