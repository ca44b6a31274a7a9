"""Changes of device and dtype."""

from collections.abc import Sequence

from tensortrail import guesses
from tensortrail.library.context import Context
from tensortrail.library.devices import as_device, require_host, sent_to
from tensortrail.library.elementwise import dense_like
from tensortrail.library.events import HostOnlyCall
from tensortrail.library.table import Call, is_tensor, op
from tensortrail.syntax.sites import Site
from tensortrail.values import layouts
from tensortrail.values.objects import DeviceType, DType, External
from tensortrail.values.places import ACCELERATORS, HOST, NOWHERE, Device, Where
from tensortrail.values.tensors import ASSUMED_LAYOUT, NUMPY, UNSURE, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Sign, Unknown
from tensortrail.values.value import Value

CASTS = {
    "float": "float32", "double": "float64", "half": "float16", "bfloat16": "bfloat16", "long": "int64",
    "int": "int32", "short": "int16", "byte": "uint8", "bool": "bool",
}  # fmt: skip
DTYPES = {**CASTS, **{name: name for name in (*CASTS.values(), "int8", "complex64", "complex128")}}


def as_dtype(value: Value) -> str | None:
    return value.name if isinstance(value, DType) else None


def converted(call: Call, x: Tensor, dtype: str | None, device: Device, keeps_dtype: bool = False) -> Tensor:
    """The tensor itself if nothing changes, else a dense copy."""
    call.device = device
    changes_device = {x.device.where, device.where} == {Where.HOST, Where.CARD}
    same_dtype = keeps_dtype or (dtype is not None and dtype == x.dtype)
    if layouts.is_dense(x.axes) or (same_dtype and not changes_device):
        result = call.alias(x, x.axes)
        if x.device.identity != device.identity and not layouts.is_dense(x.axes):
            result.doubts |= ASSUMED_LAYOUT
    else:
        result = dense_like(call, x)
        result.doubts |= 0 if changes_device or (dtype and x.dtype) else ASSUMED_LAYOUT
        result.storages = x.storages
    if device.where is Where.CARD and device.cause is call.site and result.doubts & UNSURE:
        result.doubts = result.doubts & ~UNSURE | ASSUMED_LAYOUT  # whatever it was, this is where it is now
    result.device, result.dtype = device, x.dtype if keeps_dtype else dtype
    return result


def destination(context: Context, site: Site, name: str, given: Sequence[Value]) -> Device | None:
    """Where `to`, `cuda`, `cpu` and their like send a tensor or module. None: it stays."""
    target: Device | None = None
    first = given[0] if given else None
    if name == "cpu":
        target = HOST
    elif name != "to":
        target = (
            first
            if isinstance(first, Device)
            else Device(Where.CARD, name if first is None else f"{name}:{first if type(first) is int else '?'}")
        )
    elif is_tensor(first):
        target = context.tensor(first).device
    elif isinstance(first, Unknown) and len(given) == 1 and not _seems_a_device(first):
        context.log.speaks_of_devices = True
        return None if guesses.is_dtype(first.name) else NOWHERE  # it may be a device, a dtype or a tensor
    elif not isinstance(first, DType):
        target = as_device(first)
    return target and sent_to(context, site, target, "moves it to", StepKind.MOVED)


def _seems_a_device(value: Unknown) -> bool:
    return Sign.DEVICE in value.evidence or guesses.is_device(value.name)


@op("to", "input! *given device dtype memory_format copy")
def to(
    call: Call, x: Tensor, given: tuple[Value, ...], device: Value, dtype: Value, memory_format: Value, copy: Value
) -> Value:
    target = destination(call.context, call.site, "to", given if device is None else (device, None))
    if dtype is None:
        hidden = (v for v in given[:2] if is_tensor(v) or (isinstance(v, Unknown) and not _seems_a_device(v)))
        dtype = next((v for v in given if isinstance(v, DType)), next(hidden, None))
    name = call.context.tensor(dtype).dtype if is_tensor(dtype) else as_dtype(dtype)
    result = converted(call, x, name, target or x.device, keeps_dtype=dtype is None)
    call.dtype = result.dtype
    if memory_format is None and not copy:
        return result
    is_preserved = memory_format in (None, External("torch.preserve_format"))
    if memory_format == External("torch.contiguous_format") and not copy and not layouts.looks_channels_last(x.axes):
        # It copies only what looks channels-last, or changes in some other way.
        if dtype is None and target is None:
            return result
    elif is_preserved and not copy:
        return result
    made = dense_like(call, x, memory_format)
    made.storages += () if copy is True else x.storages
    return made


@op("cpu " + " ".join(sorted(ACCELERATORS & {"cuda", "xpu", "npu"})), "input! device")
def move(call: Call, x: Tensor, device: Value) -> Value:
    return converted(call, x, None, destination(call.context, call.site, call.name, [device]) or x.device, True)


@op(" ".join(CASTS), "input!")
def cast(call: Call, x: Tensor) -> Value:
    return converted(call, x, CASTS[call.name], x.device)


@op("type_as", "input! other~")
def type_as(call: Call, x: Tensor, other: Tensor) -> Value:
    device = other.device
    if device.where is Where.HOST and x.device.where is not Where.HOST:
        device = sent_to(call.context, call.site, device, "moves it back to", StepKind.MOVED)
    return converted(call, x, other.dtype, device)


@op("type", "input! dtype")
def retype(call: Call, x: Tensor, dtype: Value) -> Value:
    if dtype is None:
        return DeviceType(x.device)  # a name such as "torch.cuda.FloatTensor"
    name = dtype.name if isinstance(dtype, External) else dtype if isinstance(dtype, str) else ""
    device = x.device if isinstance(dtype, DType) else NOWHERE
    if name.endswith("Tensor"):
        device = sent_to(
            call.context,
            call.site,
            Device(Where.CARD, "cuda") if "cuda" in name else HOST,
            "moves it to",
            StepKind.MOVED,
        )
    return converted(call, x, as_dtype(dtype), device)


@op("numpy", "input! force=False")
def numpy(call: Call, x: Tensor, force: Value) -> Value:
    array = call.alias(x, x.axes, doubts=NUMPY)
    if force is False:
        array.storages += require_host(call.context, HostOnlyCall(call.site, x, "numpy", 0))
    array.device = HOST
    return array
