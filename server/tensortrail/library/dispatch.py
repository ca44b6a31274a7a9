"""From a name in a library, or a method of a tensor, to what it does."""

from functools import cache

from tensortrail.library import arrays, placement
from tensortrail.library.context import DEFAULT_DEVICE, Context
from tensortrail.library.devices import as_device, on_host
from tensortrail.library.host_takers import TAKERS
from tensortrail.library.layers import layer_named
from tensortrail.library.log import Need
from tensortrail.library.moving import DTYPES
from tensortrail.library.table import OPS, Op, apply
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import availability, test_of
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, DType, External, Instance, Reformat
from tensortrail.values.places import ACCELERATORS, NOWHERE, Device, Reason, Where
from tensortrail.values.tensors import NUMPY, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import LikelyTensor, Origin, Unknown, number
from tensortrail.values.value import ABSENT, Value

_EXPORTS = ("torch.nn", "nn.functional", "nn.Module", "nn.Sequential", "nn.ModuleList", "data.DataLoader")
_SPELLINGS = (
    ("torch.functional.F.", "torch.nn.functional."),
    ("torch.nn.functional.", "torch.nn.functional."),
    ("torch.nn.modules.", "torch.nn."),
    ("torch.autograd.variable.", "torch.autograd."),
    ("torch.functional.", "torch."),
    ("einops.einops.", "einops."),
)
SET_DEFAULT_DEVICE = frozenset(("set_default_device", "set_default_tensor_type"))
_LOADERS = frozenset(("torch.load", "pickle.load", "pickle.loads", "dill.load", "cloudpickle.load", "joblib.load"))
_WHILE_EXPORTING = ("torch.jit.is_tracing", "torch.onnx.is_in_onnx_export", "torch._C._get_tracing_state")
_NUMBERS = {"math.pi", "math.e", "math.inf", "torch.pi", "torch.inf", "numpy.pi", "numpy.inf"}
_ARRAY_PROPERTIES = frozenset(("shape", "ndim", "sum", "mean", "flatten", "ravel"))


@cache
def member(owner: str, name: str) -> Value:
    """An attribute of a library's module or class."""
    full = f"{owner}.{name}"
    if owner == "torch" and name in DTYPES:
        return DType(DTYPES[name])
    if full == "numpy.newaxis":
        return None
    if full == "typing.TYPE_CHECKING":
        return False
    return 3.14 if full in _NUMBERS else External(full)


@cache
def function_named(name: str) -> tuple[Op, str, bool] | None:
    """The operator, the form that it is called in, and whether in place."""
    for spelling, usual in _SPELLINGS:
        if name.startswith(spelling):
            name = usual + name.removeprefix(spelling)
    if name.startswith(("numpy.", "einops.")):
        return (OPS[name], "function", False) if name in OPS else None
    for prefix, form in (("torch.nn.functional.", "functional"), ("torch.Tensor.", "method"), ("torch.", "function")):
        if name.startswith(prefix):
            short = name.removeprefix(prefix)
            short = "im2col" if (short, form) == ("unfold", "functional") else short
            row = OPS.get(short) or OPS.get(short.removesuffix("_"))
            return (row, form, row.name != short) if row and short not in ("device", "dtype") else None
    return None


@cache
def method_named(name: str, is_array: bool) -> tuple[Op, bool] | None:
    if is_array and name not in _ARRAY_PROPERTIES:
        row = OPS.get(f"numpy.{name}")
        return (row, False) if row and row.is_method else None
    row = OPS.get(name) or (OPS.get(name[:-1]) if name.endswith("_") else None)
    return (row, row.name != name) if row and row.is_method else None


def is_modelled(name: str) -> bool:
    """For a star import, where we cannot read what the module exports."""
    return bool(function_named(name) or layer_named(name)) or name.endswith(_EXPORTS)


def is_array(value: Value) -> bool:
    return isinstance(value, Tensor) and bool(value.doubts & NUMPY)


def call_function(context: Context, site: Site, name: str, arguments: Arguments) -> Value:
    """ABSENT if we do not model it."""
    copies = arrays.check_arguments(context, site, name, arguments) if name in TAKERS else ()
    if found := function_named(name):
        row, form, in_place = found
        result = apply(context, site, row, arguments, form, in_place or arguments.keywords.get("inplace") is True)
        for array in held(result) if copies else ():
            if isinstance(array, Tensor):
                array.storages += copies
        return result
    if name in _LOADERS:
        return _loaded(context, site, name, arguments)
    if name.startswith("math."):
        return number()
    if name.startswith("torch."):
        return _other_torch_function(context, site, name, arguments)
    return ABSENT


def _other_torch_function(context: Context, site: Site, name: str, arguments: Arguments) -> Value:
    first = arguments.get(0, "")
    if name in _WHILE_EXPORTING:
        return False
    if name == "torch.Size":
        return context.state.items(first) or first
    if name.startswith("torch.nn.utils.convert_conv2d") and isinstance(first, Instance):
        set_memory_format(context, site, first, arguments.get(1, "memory_format"))
        return first
    if name.startswith(("torch.nn.init.", "torch.distributed.")):
        context.log.memory.write(arguments.values())
        return first if name.startswith("torch.nn.init.") and name.endswith("_") else ABSENT
    result = _device_function(context, name, arguments)
    context.log.speaks_of_devices |= result is not ABSENT
    return result


def _device_function(context: Context, name: str, arguments: Arguments) -> Value:
    if name == "torch.device":
        return context.state.each_combination([arguments.get(0, "type"), arguments.get(1, "index")], _device)
    kinds = (ACCELERATORS | {"accelerator"}).intersection(name.split("."))
    if kinds and name.endswith((".is_available", ".is_built")):
        return test_of(availability(min(kinds)) if name.endswith("available") else name)
    if name == "torch.accelerator.current_accelerator":
        return Device(Where.CHOSEN, name)
    if name in ("torch.cuda.device", "torch.cuda.device_of", "torch.cuda.set_device"):
        context.log.picks_cards = True
        return Unknown()
    if name == "torch.cuda.current_device":
        return Device(Where.CARD, "cuda:?")
    if name.removeprefix("torch.") in SET_DEFAULT_DEVICE:
        context.state.write(context.state.signs, DEFAULT_DEVICE, True)
        context.log.sets_default_device = True
        context.log.needs.add(Need.EVERYTHING)
        return None
    return ABSENT


def set_memory_format(context: Context, site: Site, module: Instance, memory_format: Value) -> None:
    if memory_format == External("torch.channels_last"):
        step = context.step(None, site, "puts the weights' channels last in memory")
        context.state.write(module.attributes, placement.CHANNELS_LAST, Reformat(step))
        module.arguments = None


def _device(values: list[Value]) -> Value:
    kind, index = values
    if isinstance(kind, str) and index is not None:
        kind = f"{kind}:{index if type(index) is int else '?'}"
    return as_device(kind) or NOWHERE


def _loaded(context: Context, site: Site, name: str, arguments: Arguments) -> Value:
    device = None
    if not arguments.is_open and (name != "torch.load" or arguments.get(1, "map_location") is None):
        kind = StepKind.LOAD if name == "torch.load" else StepKind.OTHER
        device = Device(Where.SAVED, site).since(
            context.step(None, site, "puts each tensor where it was saved from", kind)
        )
    elif arguments.get(1, "map_location") == "cpu":
        device = on_host(context, site, "puts each tensor on the CPU", StepKind.OTHER, Reason.LOADED)
    return LikelyTensor(Origin(device, unclear_layout=True))
