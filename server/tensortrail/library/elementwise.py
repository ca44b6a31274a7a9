"""Operators that broadcast their operands, and lay the result out as those lie."""

from collections.abc import Sequence

from tensortrail.library.context import Unmodelled
from tensortrail.library.devices import agree, note_host_use
from tensortrail.library.events import Operand
from tensortrail.library.reshaping import expanded, in_format
from tensortrail.library.table import SAME, Call, fixed, is_tensor, op
from tensortrail.values import layouts
from tensortrail.values.layouts import Axes, Axis
from tensortrail.values.objects import External, Many
from tensortrail.values.ranks import Extent, Run
from tensortrail.values.sizes import SIZE_TYPES, is_number
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, LAYOUT_DOUBTS, UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.unknown import Unknown, has_unclear_layout, one_or_more
from tensortrail.values.value import Value

KEEPS_LAYOUT = "keeps that order in memory"


def broadcast(call: Call, tensors: Sequence[Tensor]) -> tuple[list[Extent], list[Tensor | None]]:
    """The common shape, and the tensors whose axes could be lined up with its end."""
    rank = max((len(t.axes) for t in tensors if _shows_the_rank(t)), default=0)
    if rank and any(t.run_index is not None for t in tensors):
        tensors = [call.context.as_if_rank(t, rank) for t in tensors]
        call.doubts |= GUESSED_RANK
    widest = max(tensors, key=lambda t: len(t.axes) + (2 if t.run_index is not None else 0.5))
    if widest.run_index is not None:
        # Reach as far into the run as the tensors of known rank do.
        reach = max((len(t.axes) for t in tensors if t.run_index is None), default=0)
        if reach > len(widest.axes) - widest.run_index - 1:
            opened = call.context.exposed(widest, [-reach])[0]
            tensors = [opened if t.shape == widest.shape and t.axes == widest.axes else t for t in tensors]
            widest = opened
            call.doubts |= GUESSED_RANK * (reach > 1)
    shape = list(widest.shape)
    aligned: list[Tensor | None] = []
    for tensor in tensors:
        offset = len(shape) - len(tensor.axes)
        pairs = list(enumerate(tensor.shape, offset))
        if offset < 0 or any(
            size is not shape[i] and (isinstance(size, Run) or isinstance(shape[i], Run)) for i, size in pairs
        ):
            # Its rank is its own secret; most often it is the same or lower.
            call.doubts |= GUESSED_RANK
            shape = [one_or_more() if size == 1 else size for size in shape]
            aligned.append(None)
            continue
        for index, size in pairs:
            if shape[index] == 1 or (isinstance(size, int) and size != 1):
                shape[index] = size
        aligned.append(tensor)
    return shape, aligned


def _shows_the_rank(tensor: Tensor) -> bool:
    """A vector, a matrix or a per-channel (C, 1, 1) is usually broadcast into something larger."""
    return tensor.rank is not None and (tensor.rank > 3 or (tensor.rank == 3 and tensor.shape[-1] != 1))


def pointwise(call: Call, operands: Sequence[Value], dtype: str | None = SAME) -> Tensor:
    tensors = [operand for operand in operands if isinstance(operand, Tensor)]
    if not tensors:
        raise Unmodelled
    first = tensors[0]
    # An unknown operand may be a tensor of any shape, and an early one decides the layout.
    unknowns = [operand for operand in operands if isinstance(operand, Unknown) and not operand.is_number]
    leads = bool(unknowns) and operands.index(unknowns[0]) < operands.index(first)
    if unknowns and len(tensors) == 1 and (first.may_be_scalar or 1 in first.shape or len(first.axes) == 1):
        return _broadcast_into_unknown(call, first, unknowns, leads)
    if dtype is SAME and any(tensor.dtype != first.dtype for tensor in tensors):
        dtype = None
    shape, aligned = (list(first.shape), [first]) if len(tensors) == 1 else broadcast(call, tensors)
    axes, source, doubts = _result_layout(shape, tensors, aligned)
    if unknowns:
        doubts |= GUESSED_RANK | (ASSUMED_LAYOUT if leads else 0)
    if first.rank is not None and Run in map(type, shape) and not layouts.is_contiguous(axes):
        doubts |= UNCLEAR_LAYOUT
    if leads and (not layouts.is_contiguous(axes) or has_unclear_layout(unknowns[0])):
        doubts |= UNCLEAR_LAYOUT
    return call.laid_out(axes, source, KEEPS_LAYOUT, dtype, doubts)


def _broadcast_into_unknown(call: Call, small: Tensor, unknowns: Sequence[Unknown], leads: bool) -> Tensor:
    is_plain = small.is_plain and not any(map(has_unclear_layout, unknowns))
    result = call.unknown(ASSUMED_LAYOUT if is_plain else UNCLEAR_LAYOUT)
    result.storages = (object(),)
    if small.run_index is not None and not leads:
        result.axes, result.supply = layouts.row_major(small.shape), small.supply
    elif isinstance(run := result.shape[0], Run):
        run.shape.has_axes = not small.may_be_scalar
    return result


def _result_layout(
    shape: Sequence[Extent], tensors: Sequence[Tensor], aligned: Sequence[Tensor | None]
) -> tuple[Axes, Tensor | None, int]:
    """With the operand that explains it, and its doubts. Operands count from the left, until one has every axis."""
    deciding: list[list[Axis | None]] = []
    source, doubts = None, 0
    for tensor, lined_up in zip(tensors, aligned, strict=True):
        if sum(size != 1 for size in tensor.shape) < 2 and tensor.run_index is None:
            continue
        doubts |= tensor.doubts & LAYOUT_DOUBTS
        if lined_up is None:
            doubts |= ASSUMED_LAYOUT if tensor.is_plain else UNCLEAR_LAYOUT
            source = source or tensor
            break
        deciding.append(_unrepeated_axes(lined_up, shape))
        source = tensor if source is None or (tensor.is_strided and not source.is_strided) else source
        if all(size == 1 or (axis and axis.gap != 0) for axis, size in zip(deciding[-1], shape, strict=True)):
            break
    if all(layouts.is_contiguous([axis for axis in axes if axis]) for axes in deciding):
        return layouts.row_major(shape), source, doubts
    return layouts.in_order(shape, layouts.elementwise_order(deciding, len(shape))), source, doubts


def _unrepeated_axes(tensor: Tensor, shape: Sequence[Extent]) -> list[Axis | None]:
    """One entry for each axis of `shape`; None where the tensor is broadcast."""
    padded = [*[None] * (len(shape) - len(tensor.axes)), *tensor.axes]
    return [axis if axis and (axis.size != 1 or size == 1) else None for axis, size in zip(padded, shape, strict=True)]


def dense_like(call: Call, x: Tensor, memory_format: Value = None, dtype: str | None = SAME) -> Tensor:
    """A copy, as `clone` lays it out."""
    if memory_format is None or memory_format == External("torch.preserve_format"):
        return pointwise(call, [x], dtype)
    made = in_format(call, x, memory_format)
    made.dtype = made.dtype if dtype is SAME else dtype
    return made


def _is_float(dtype: str | None) -> bool:
    return dtype is not None and "float" in dtype


@op(
    "neg negative abs absolute sign sgn ceil floor round trunc frac square relu invert bitwise_not nan_to_num",
    "input!",
)
@op("relu6 hardtanh threshold", "input!", method=False)
def same_dtype(call: Call, x: Tensor) -> Value:
    return pointwise(call, [x])


@op(
    "exp exp2 expm1 log log2 log10 log1p sqrt rsqrt reciprocal sin cos tan asin acos atan arcsin arccos arctan sinh "
    "cosh tanh asinh acosh atanh sigmoid logit erf erfc erfinv lgamma digamma sinc deg2rad rad2deg",
    "input!",
)
@op(
    "gelu silu mish elu selu celu leaky_relu softplus softsign hardswish hardsigmoid tanhshrink softshrink hardshrink "
    "special.expit special.erf",
    "input!",
    method=False,
)
def floating(call: Call, x: Tensor) -> Value:
    return pointwise(call, [x], SAME if _is_float(x.dtype) else None)


@op("isnan isinf isfinite isneginf isposinf signbit logical_not", "input!")
def predicate(call: Call, x: Tensor) -> Value:
    return pointwise(call, [x], "bool")


@op("dropout alpha_dropout", "input! p=0.5 training=True", method=False)
@op("dropout1d dropout2d dropout3d", "input! p=0.5 training=True", method=False)
def dropout(call: Call, x: Tensor, p: Value, training: Value) -> Value:
    """Returns its input when off, and a dense copy when on."""
    if p == 0 or training is False:
        return call.alias(x, x.axes)
    made = pointwise(call, [x])
    made.storages = x.storages
    made.doubts |= 0 if layouts.is_dense(x.axes) else ASSUMED_LAYOUT
    return made


@op("clone", "input! memory_format")
def clone(call: Call, x: Tensor, memory_format: Value) -> Value:
    return dense_like(call, x, memory_format)


@op("flip fliplr flipud", "input!")
def flip(call: Call, x: Tensor) -> Value:
    return pointwise(call, [x])


@op("pos detach data requires_grad pin_memory share_memory conj as_subclass", "input!")
@op("identity autograd.Variable", "input!", method=False)
def unchanged(call: Call, x: Tensor) -> Value:
    if call.name == "pin_memory":
        note_host_use(call.context, x.device)
    return call.alias(x, x.axes)


@op(
    "add sub subtract mul multiply pow mod remainder fmod floordiv floor_divide maximum minimum fmax fmin "
    "and_ or_ xor lshift rshift bitwise_and bitwise_or bitwise_xor",
    "input? other? exponent?",
    scalars=True,
)
@op("lerp", "input! end! weight?", scalars=True)
@op("addcmul addcdiv", "input! tensor1! tensor2!", scalars=True)
def arithmetic(call: Call, *operands: Value) -> Value:
    are_whole = all(
        isinstance(o, Tensor) or o is None or (isinstance(o, SIZE_TYPES) and is_number(o)) for o in operands
    )
    return pointwise(call, _with_a_tensor(call, operands), SAME if are_whole or _is_float(call.dtype) else None)


@op("clamp clip clamp_min clamp_max", "input! min max")
def clamp(call: Call, x: Tensor, *given: Value) -> Value:
    """Beside a bound that is a number, a 0-dim tensor is read as one too. Otherwise every device is checked."""
    bounds = [call.context.tensor(bound) if is_tensor(bound) else bound for bound in given]
    operands = [Operand(value, position) for position, value in enumerate((x, *bounds)) if isinstance(value, Tensor)]
    if len(operands) > 1:
        has_a_number = any(not isinstance(bound, Tensor | None) for bound in bounds)
        call.device = agree(call, operands, ("input", "min", "max"), has_a_number)
        call.doubts |= max(operand.tensor.doubts & UNSURE for operand in operands)
    return arithmetic(call, x, *bounds)


@op("div divide truediv true_divide atan2 arctan2 hypot copysign xlogy", "input? other?", scalars=True)
@op("logaddexp", "input! other!")
def fractional(call: Call, *operands: Value) -> Value:
    return pointwise(call, _with_a_tensor(call, operands), SAME if _is_float(call.dtype) else None)


@op("polar complex", "real! imag!", method=False)
def to_complex(call: Call, *operands: Value) -> Value:
    return pointwise(call, operands, None)


@op(
    "eq ne lt le gt ge greater less greater_equal less_equal not_equal logical_and logical_or logical_xor",
    "input? other?",
    scalars=True,
)
def comparison(call: Call, *operands: Value) -> Value:
    return pointwise(call, _with_a_tensor(call, operands), "bool")


def _with_a_tensor(call: Call, operands: Sequence[Value]) -> Sequence[Value]:
    if any(isinstance(operand, Tensor) for operand in operands):
        return operands
    first = call.context.tensor(operands[0])
    call.device = first.device
    return [first, *operands[1:]]


@op("where", "condition! input? other?", scalars=True)
def where(call: Call, first: Tensor, second: Value, third: Value) -> Value:
    if second is None:
        return (Many(call.fresh([call.context.size(Unknown())], "int64", UNCLEAR_LAYOUT)),)
    operands = [second, first, third] if call.form == "method" else [first, second, third]
    return pointwise(call, operands, None)


@op("masked_fill", "input! mask! value")
def masked_fill(call: Call, x: Tensor, mask: Tensor, _: Value) -> Value:
    return call.fresh(broadcast(call, [x, mask])[0])


@op("isclose", "input! other!", scalars=True)
def isclose(call: Call, x: Tensor, other: Tensor) -> Value:
    return pointwise(call, [x, other], "bool")


@op("broadcast_tensors", "*tensors", method=False)
def broadcast_tensors(call: Call, values: tuple[Value, ...]) -> Value:
    tensors = fixed([value if isinstance(value, Many) else call.context.tensor(value) for value in values])
    shape, aligned = broadcast(call, tensors)
    return tuple(
        expanded(call, lined_up, shape)
        if lined_up
        else call.alias(tensor, layouts.row_major(shape), doubts=UNCLEAR_LAYOUT)
        for tensor, lined_up in zip(tensors, aligned, strict=True)
    )


@op("uniform zero fill bernoulli exponential random fill_diagonal log_normal geometric cauchy", "input~")
@op("copy", "input~ src")
def overwrite(call: Call, x: Tensor, *_: Value) -> Value:
    """Only the in-place forms are followed."""
    raise Unmodelled
