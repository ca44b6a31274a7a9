"""Pretend CUDA devices, on the CPU: `python -m tests.devices.fake_cuda script.py [arguments]`.

Tensors are real CPU tensors whose storage carries a device label. Each torch call is checked against rules read from
PyTorch's source, so a pass or a failure here is no evidence about a real GPU. It differs from CUDA in these ways:

- Only Python-level calls are checked: not backward, TorchScript, compile or worker processes.
- Any operator that is not named below needs one device.
- There are no `torch.cuda.*Tensor` types, streams, autocast, pinning, `set_device` or DataParallel.
- `repr` shows no device.
- Pickling keeps the label, but `torch.load` honours only a string or a device as `map_location`, and only inside dicts,
  lists and tuples.
- Indexed assignment, and the 0-dim operands of `masked_fill` and `where`, are checked more leniently.
"""

import re
import runpy
import sys
import warnings
from contextlib import ExitStack, contextmanager
from unittest.mock import patch

import torch
import torch.utils._device as default_device
from torch._C import DisableTorchFunction
from torch.overrides import TorchFunctionMode
from torch.utils._pytree import tree_leaves, tree_map_only

HOST = torch.device("cpu")
BEYOND_PRETENCE = re.compile(r"pin_memory|DataParallel|torch\.cuda\.\w+Tensor")
_UNCHECKED = """
    copy_ view_as expand_as reshape_as resize_as_ is_same_size _has_compatible_shallow_copy_type __set__ _parse_to
    broadcast_tensors backward grad result_type fill_
""".split()
_ELEMENTWISE = """
    add sub rsub mul div truediv floordiv floor_divide true_divide mod remainder fmod pow eq ne lt le gt ge and or xor
    maximum minimum max min where masked_fill index_fill logical_and logical_or atan2
""".split()
_TAKE_HOST_SCALARS = {prefix + name for name in _ELEMENTWISE for prefix in ("", "r", "i")}
_RECURRENT = ("lstm", "gru", "rnn_tanh", "rnn_relu")
_real_load, _real_save = torch.load, torch.save


class DeviceError(RuntimeError):
    """The message starts with the name of the rule that should have reported it."""


@contextmanager
def pretend_cards(count=2):
    """With no cards this is a run on the CPU, in which any card that the program names is the host."""
    mode = _PretendCuda(count)
    replacements = [
        (torch, "load", mode.load),
        (torch, "save", _save),
        (torch.Tensor, "__reduce_ex__", _reduce),
        (torch.cuda, "is_available", lambda: count > 0),
        (torch.cuda, "device_count", lambda: count),
        (torch.cuda, "current_device", lambda: 0),
        (torch.backends.cudnn.m, "is_acceptable", lambda tensor: False),
    ]
    with ExitStack() as stack:
        for replacement in replacements:
            stack.enter_context(patch.object(*replacement))
        stack.enter_context(torch.serialization.safe_globals([_rebuild]))
        stack.enter_context(warnings.catch_warnings(action="ignore"))
        stack.enter_context(mode)
        stack.callback(torch.set_default_device, None)
        yield


class _PretendCuda(TorchFunctionMode):
    def __init__(self, cards):
        super().__init__()
        self.cards = cards

    def __torch_function__(self, function, types, args=(), kwargs=None):
        kwargs, name = dict(kwargs or {}), getattr(function, "__name__", "")
        if name == "__get__":
            return _property(function, *args)
        if name in _UNCHECKED or function is torch.device:
            return function(*args, **kwargs)
        if name == "get_device":
            return -1 if _device(args[0]) == HOST else _device(args[0]).index
        if name in ("numpy", "__array__") and _device(args[0]) != HOST and not kwargs.get("force"):
            raise DeviceError(f"host-only-call: {name}")
        if name == "cpu":
            return _moved(args[0], HOST)
        if name == "cuda":
            return _moved(args[0], self._resolved((args[1] if len(args) > 1 else kwargs.get("device")) or 0))
        if name == "type_as":
            return _moved(function(*args, **kwargs), _device(args[1]))
        if name == "type" and len(args) > 1 and not isinstance(args[1], torch.dtype):
            return _moved(function(*args, **kwargs), HOST)
        if name == "to":
            return self._to(*args, **kwargs)
        if kwargs.get("device") is None and function in default_device._device_constructors():
            kwargs["device"] = default_device.CURRENT_DEVICE
        if kwargs.get("device") is not None:
            made = function(*args, **kwargs | {"device": "cpu"})
            return _labelled(
                made.clone() if name in ("as_tensor", "asarray") else made, self._resolved(kwargs["device"])
            )
        if name in ("_pack_padded_sequence", "_pad_packed_sequence"):
            if _device(args[1]) != HOST:
                raise DeviceError("host-only-call: lengths must be on the CPU")
            data, sizes = function(*args, **kwargs)
            return _labelled(data, _device(args[0])), sizes
        operands = _operands(name, args, kwargs)
        _require_one_device(name, operands)
        result = function(*args, **kwargs)
        return _labelled(result, _device(operands[0])) if operands else result

    def load(self, file, map_location=None, **options):
        loaded = _real_load(file, **options)
        if not map_location:
            return loaded
        return tree_map_only(torch.Tensor, lambda tensor: _moved(tensor, self._resolved(map_location)), loaded)

    def _resolved(self, named):
        device = torch.device("cuda", named) if isinstance(named, int) else torch.device(named)
        return torch.device("cuda", device.index or 0) if device.type == "cuda" and self.cards else HOST

    def _to(self, tensor, *args, copy=False, **kwargs):
        named, dtype, *_ = torch._C._nn._parse_to(*args, **kwargs)
        if args and isinstance(args[0], torch.Tensor):
            device = _device(args[0])
        else:
            device = _device(tensor) if named is None else self._resolved(named)
        return _labelled(tensor.to(dtype or tensor.dtype, copy=copy or _device(tensor) != device), device)


def _property(getter, tensor):
    match getattr(getter.__self__, "__name__", ""):
        case "device":
            return _device(tensor)
        case "is_cpu":
            return _device(tensor) == HOST
        case "is_cuda":
            return _device(tensor) != HOST
        case "grad":
            return _labelled(getter(tensor), _device(tensor))
    return getter(tensor)


def _operands(name, args, kwargs):
    """The tensors of a call that must be on one device."""
    tensors = _tensors((args, kwargs))
    if name in ("tensor", "as_tensor") and not (args and isinstance(args[0], torch.Tensor)):
        return []
    if name in ("clamp", "clip") and any(isinstance(bound, int | float) for bound in (*args, *kwargs.values())):
        return [t for t in tensors if t.dim() or t is args[0]]  # the overload for numbers reads a 0-dim bound
    if name in _RECURRENT:
        return [tensor for tensor in tensors if tensor.dtype != torch.int64]  # batch sizes stay on the host
    if name in ("__getitem__", "__setitem__"):
        return _indexing_operands(*args)
    if name.strip("_") in _TAKE_HOST_SCALARS:
        is_in_place = name.endswith("_") and (name.startswith("__i") or not name.startswith("__"))
        return [t for t in tensors if t.dim() or _device(t) != HOST or (is_in_place and t is args[0])]
    return tensors


def _indexing_operands(indexed, index, *assigned):
    indices = [tensor for tensor in _tensors(index) if tensor.dim() or tensor.dtype == torch.bool]
    if not assigned:
        return [indexed, *(tensor for tensor in indices if _device(tensor) != HOST)]
    is_advanced = indices or any(isinstance(part, list) for part in (index if isinstance(index, tuple) else [index]))
    return [indexed, *(value for value in _tensors(assigned) if is_advanced and value.numel() > 1)]


def _require_one_device(name, tensors):
    devices = {str(_device(tensor)) for tensor in tensors}
    if len(devices) > 1:
        raise DeviceError(f"mixed-devices: {name} got {sorted(devices)}")


def _tensors(tree):
    return [leaf for leaf in tree_leaves(tree) if isinstance(leaf, torch.Tensor)]


def _device(tensor):
    with DisableTorchFunction():
        return getattr(tensor.untyped_storage(), "pretend_device", HOST)


def _labelled(tree, device):
    with DisableTorchFunction():
        for tensor in _tensors(tree):
            tensor.untyped_storage().pretend_device = device
    return tree


def _moved(tensor, device):
    return tensor if _device(tensor) == device else _labelled(tensor.clone(), device)


def _save(value, file):
    with DisableTorchFunction():
        _real_save(value, file)


def _reduce(tensor, protocol):
    with DisableTorchFunction():
        dtype = str(tensor.dtype).removeprefix("torch.")
        return _rebuild, (tensor.detach().tolist(), dtype, tuple(tensor.shape), str(_device(tensor)))


def _rebuild(data, dtype, shape, device):
    tensor = torch.tensor(data, dtype=getattr(torch, dtype), device="cpu").reshape(shape)
    return _labelled(tensor, torch.device(device))


if __name__ == "__main__":
    from tests.devices import fake_cuda  # pickles must name this module, and the script is about to become `__main__`

    sys.argv = sys.argv[1:] or sys.exit(__doc__)
    with fake_cuda.pretend_cards():
        runpy.run_path(sys.argv[0], run_name="__main__")
