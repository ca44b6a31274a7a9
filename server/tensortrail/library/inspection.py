"""Questions that code asks of a tensor."""

from tensortrail.library.context import layout_key, unknown_tensor
from tensortrail.library.devices import is_accelerated
from tensortrail.library.table import Call, op
from tensortrail.values.conditions import negation, test_of
from tensortrail.values.memory import Foreign
from tensortrail.values.objects import DType
from tensortrail.values.places import NOWHERE, Where
from tensortrail.values.ranks import Rank, RankOf, Run, amount
from tensortrail.values.sizes import product
from tensortrail.values.tensors import ASSUMED_LAYOUT, LAYOUT_DOUBTS, NUMPY, Tensor
from tensortrail.values.unknown import Unknown, number
from tensortrail.values.value import Value

PROPERTIES = frozenset("shape ndim device dtype is_cuda is_cpu is_mps T mT mH data grad real imag".split())


def extent_at(shape: tuple[Value, ...], index: int) -> Value:
    """One entry of a shape that may hold a run."""
    runs = [position for position, size in enumerate(shape) if isinstance(size, Run)]
    if not runs or 0 <= index < runs[0] or 0 < -index < len(shape) - runs[-1]:
        return shape[index] if -len(shape) <= index < len(shape) else number()
    position = runs[0] if index >= 0 else runs[-1]
    run = shape[position]
    assert isinstance(run, Run)
    beyond = shape[position + 1 :] if index >= 0 else shape[:position]
    inner = index - position if index >= 0 else index + len(shape) - 1 - position
    # Past the run's first axis, the index may fall on what lies beyond it.
    return (
        run.size(inner)
        if not beyond or (index in (0, -1) and not (run.start if index < 0 else run.end > 1))
        else number()
    )


def length_of(shape: tuple[Value, ...]) -> Value:
    runs = [size for size in shape if isinstance(size, Run)]
    if len(runs) != 1:
        return number() if runs else len(shape)
    return RankOf(runs[0].shape, len(shape) - 1 - runs[0].start - runs[0].end)


@op("size shape", "input~ dim")
def size(call: Call, x: Tensor, dim: Value) -> Value:
    if dim is None:
        return x.shape
    if type(dim) is not int:
        return number()
    return extent_at(x.shape, dim)


@op("dim ndim ndimension", "input~")
def rank(call: Call, x: Tensor) -> Value:
    length = length_of(x.shape)
    return Rank(length) if isinstance(length, int) else length


@op("numel nelement", "input~")
def count(call: Call, x: Tensor) -> Value:
    return product(map(amount, x.shape))


@op("item element_size data_ptr storage_offset is_floating_point is_complex", "input~")
def scalar(call: Call, x: Tensor) -> Value:
    if call.name == "data_ptr":
        call.context.log.memory.lose(x)
    return number()


@op("tolist backward", "input~")
def python_value(call: Call, x: Tensor) -> Value:
    if call.name == "backward":
        call.context.log.memory.write(unknown_tensor(NOWHERE, 0))  # any gradient
    return Unknown()


@op("stride", "input~")
def stride(call: Call, x: Tensor) -> Value:
    """Code that reads strides knows more of them than we do."""
    call.context.log.inspected.update((layout_key(x), ("strides", layout_key(x))))
    return Unknown()


@op("is_contiguous", "input~ memory_format")
def is_contiguous(call: Call, x: Tensor, memory_format: Value) -> Value:
    if memory_format is not None and getattr(memory_format, "name", "") != "torch.contiguous_format":
        return stride(call, x)
    if x.is_plain and not x.doubts & LAYOUT_DOUBTS and not x.supply:
        return True
    call.context.log.inspected.add(layout_key(x))
    return test_of(layout_key(x))


@op("device get_device", "input~")
def device(call: Call, x: Tensor) -> Value:
    call.context.mark_portable(x.device)
    call.context.log.speaks_of_devices = True
    if x.doubts & NUMPY:
        return NOWHERE
    return NOWHERE if x.device.where is Where.SAVED else x.device


@op("is_cuda is_mps is_cpu", "input~")
def is_on(call: Call, x: Tensor) -> Value:
    accelerated = is_accelerated(x.device)
    return negation(accelerated) if call.name == "is_cpu" else accelerated


@op("dtype", "input~")
def dtype(call: Call, x: Tensor) -> Value:
    return DType(x.dtype, x.device)


@op("grad", "input!")
def grad(call: Call, x: Tensor) -> Value:
    """Autograd gives a gradient the strides of its parameter."""
    gradient = call.laid_out(x.axes, x, "is laid out like its parameter", doubts=ASSUMED_LAYOUT)
    gradient.storages = (Foreign(is_tensor=False),)
    return gradient
