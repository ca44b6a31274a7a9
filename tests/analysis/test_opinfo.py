"""The operator table against PyTorch's own sample inputs, which vary dims, options and edge sizes."""

from itertools import islice

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from tensortrail.library.dispatch import function_named
from tests.analysis.agreement import compare, strided
from tests.analysis.harness import IMPORTS, run_for_real

MAKERS = {
    torch.float32: "torch.rand({})",
    torch.int64: "torch.zeros({}, dtype=torch.long)",
    torch.bool: "torch.ones({}, dtype=torch.bool)",
}
INFOS = [
    info for info in op_db if function_named(f"torch.{info.name}") and torch.float32 in info.supported_dtypes("cpu")
]


def source(value, layout="contiguous"):
    """None for what cannot be written out."""
    if isinstance(value, torch.Tensor):
        return strided(value.shape, layout, MAKERS[value.dtype]) if value.dtype in MAKERS and value.numel() else None
    if isinstance(value, (tuple, list)):
        items = [source(item, layout) for item in value]
        return None if None in items else f"({''.join(f'{item}, ' for item in items)})"
    is_plain = isinstance(value, (int, float, str, torch.dtype, torch.memory_format, type(None)))
    return repr(value) if is_plain else None


def scripts(info):
    is_method = not hasattr(torch, info.name.partition(".")[0])
    for sample in islice(info.sample_inputs("cpu", torch.float32), 8):
        for layout in ("contiguous", "channels last", "reversed", "sliced"):
            keywords = {name: source(value) for name, value in sample.kwargs.items()}
            first, *rest = source(sample.input, layout), *map(source, sample.args)
            if None not in (first, *rest, *keywords.values()):
                arguments = ", ".join([*rest, *(f"{name}={value}" for name, value in keywords.items())])
                call = f"{first}.{info.name}({arguments})" if is_method else f"torch.{info.name}({first}, {arguments})"
                yield f"result = {call}\n"


def runs(text):
    try:
        run_for_real(text)
    except Exception:  # the sample's values mattered, or the layout is not allowed
        return False
    return True


@pytest.mark.parametrize("info", INFOS, ids=lambda info: f"{info.name}-{info.variant_test_name}")
def test_claims_hold_on_pytorchs_samples(info):
    wrong = []
    for line in dict.fromkeys(scripts(info)):
        try:
            if runs(IMPORTS + line):
                compare(IMPORTS + line)
        except AssertionError as error:
            wrong.append(f"{line.strip()}: {error}")
    assert not wrong, "\n".join(wrong)
