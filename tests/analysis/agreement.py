"""Compares an inferred value with the real one."""

import numpy as np
import torch

from tensortrail.values import layouts
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Tensor
from tests.analysis.harness import inferred, run_for_real


def strided(shape, kind, maker="torch.rand({})"):
    """Source for a tensor of this shape and kind of layout; None where the shape allows none."""
    rank = len(shape)
    if kind == "contiguous":
        return maker.format(list(shape))
    if rank < 2:
        return None
    if kind == "expanded":
        return f"{maker.format([shape[0], 1, *shape[2:]])}.expand({list(shape)})"
    if kind == "sliced":
        return f"{maker.format([shape[0], shape[1] + 3, *shape[2:]])}[:, 1:{shape[1] + 1}]"
    order = {
        "channels last": [0, *range(2, rank), 1],
        "reversed": [*range(rank)][::-1],
        "swapped": [1, 0, *range(2, rank)],
    }[kind]
    return f"{maker.format([shape[i] for i in order])}.permute({[order.index(i) for i in range(rank)]})"


LAYOUTS = ["contiguous", "channels last", "reversed", "swapped", "sliced", "expanded"]


def compare(text):
    """Asserts that all we claim of `result` is so. Gives how much we claimed: "strides", "sizes" or "nothing"."""
    real = run_for_real(text)["result"]
    ours, context = inferred(text)
    return _compare(ours, real, context)


def _compare(ours, real, context):
    if isinstance(real, (tuple, list)):
        items = context.state.items(ours)
        if items is None or any(type(item).__name__ in ("Many", "Run") for item in items):
            return "nothing"
        assert len(items) == len(real)
        return min((_compare(a, b, context) for a, b in zip(items, real, strict=True)), default="nothing")
    if not isinstance(real, (torch.Tensor, np.ndarray)):
        assert not isinstance(ours, Tensor) or ours.rank in (None, 0)
        assert not isinstance(ours, int) or ours == real
        return "strides" if isinstance(ours, int) else "nothing"
    if not isinstance(ours, Tensor):
        return "nothing"
    tensor = torch.from_numpy(real) if isinstance(real, np.ndarray) else real
    if ours.rank is None:
        assert not ours.is_plain or tensor.is_contiguous(), f"really has strides {tensor.stride()}"
        return "nothing"
    assert ours.rank == tensor.ndim, f"{ours.shape} is really {tuple(tensor.shape)}"
    assert all(a == b for a, b in zip(ours.shape, tensor.shape, strict=True) if isinstance(a, int)), (
        f"{ours.shape} is really {tuple(tensor.shape)}"
    )
    assert ours.dtype is None or isinstance(real, np.ndarray) or f"torch.{ours.dtype}" == str(tensor.dtype), (
        f"{ours.dtype} is really {tensor.dtype}"
    )
    if ours.doubts & UNCLEAR_LAYOUT or not tensor.numel():
        return "sizes"
    axes = [axis._replace(size=size) for axis, size in zip(ours.axes, tensor.shape, strict=True)]
    strides = layouts.strides(axes)
    assert all(a == b for a, b, size in zip(strides, tensor.stride(), tensor.shape, strict=True) if size > 1), (
        f"{strides} are really {tensor.stride()}"
    )
    return "strides"
