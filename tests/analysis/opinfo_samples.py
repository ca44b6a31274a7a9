"""Writes the sample inputs of PyTorch's OpInfo database out as programs."""

from itertools import islice
from math import isfinite

import torch

from tests.analysis.agreement import strided
from tests.analysis.harness import IMPORTS, run_for_real

_SAMPLES_PER_OPERATOR = 8
_LAYOUTS = ("contiguous", "channels last", "reversed", "sliced")
_MAKERS = {
    torch.float32: "torch.rand({})",
    torch.int64: "torch.zeros({}, dtype=torch.long)",
    torch.bool: "torch.ones({}, dtype=torch.bool)",
}
# OpInfo calls these through wrappers, so their samples do not fit the function of their name.
_PROPERTIES = {"T", "H", "mT", "mH"}
_INPUT_COMES_SECOND = {"einsum", "where", "nn.functional.embedding"}
_ONLY_IN_PLACE = {"cauchy", "exponential", "geometric", "log_normal", "uniform", "normal-in_place"}


class _Unwritable(Exception):
    pass


def label(info):
    return f"{info.name}-{info.variant_test_name}".removesuffix("-")


def calls(info):
    """The first samples that can be written and run, each in the layouts that it allows."""
    written = (_in_each_layout(info, sample) for sample in info.sample_inputs("cpu", torch.float32))
    return list(dict.fromkeys(call for group in islice(filter(None, written), _SAMPLES_PER_OPERATOR) for call in group))


def script(call):
    return f"{IMPORTS}result = {call}\n"


def _in_each_layout(info, sample):
    """The sample's values make a long program, so they are written only where any others fail."""
    for with_values in (False, True):
        written = filter(None, (_call(info, sample, layout, with_values) for layout in _LAYOUTS))
        if running := [call for call in dict.fromkeys(written) if _runs(call)]:
            return running
    return []


def _runs(call):
    try:
        run_for_real(script(call))
    except Exception:  # the values mattered, or the layout is not allowed
        return False
    return True


def _call(info, sample, layout, with_values):
    try:
        first = _source(sample.input, layout, with_values)
        rest = [_source(value, "contiguous", with_values) for value in sample.args]
        rest += [f"{name}={_source(value, 'contiguous', with_values)}" for name, value in sample.kwargs.items()]
    except _Unwritable:
        return None
    if info.name in _PROPERTIES:
        return f"{first}.{info.name}"
    if label(info) in _ONLY_IN_PLACE:
        return f"{first}.{info.name}_({', '.join(rest)})"
    if isinstance(getattr(torch, info.name.partition(".")[0], None), torch.dtype | None):
        return f"{first}.{info.name}({', '.join(rest)})"
    rest.insert(1 if info.name in _INPUT_COMES_SECOND else 0, first)
    return f"torch.{info.name}({', '.join(rest)})"


def _source(value, layout, with_values):
    if isinstance(value, torch.Tensor):
        return _tensor_source(value, layout, with_values)
    if isinstance(value, tuple | list):
        return f"({''.join(f'{_source(item, layout, with_values)}, ' for item in value)})"
    if isinstance(value, float) and not isfinite(value):
        return f"float('{value}')"
    if isinstance(value, int | float | str | torch.dtype | torch.memory_format | None):
        return repr(value)
    raise _Unwritable


def _tensor_source(tensor, layout, with_values):
    made = tensor.dtype in _MAKERS and tensor.numel() and strided(tensor.shape, layout, _MAKERS[tensor.dtype])
    if not made:
        raise _Unwritable
    return f"{made}.copy_(torch.tensor({tensor.tolist()}))" if with_values else made
