"""Convolutions, pools, norms and resampling. Most keep a channels-last input so."""

from collections.abc import Sequence

from tensortrail.library.combining import in_suggested_format
from tensortrail.library.context import Unmodelled
from tensortrail.library.reshaping import window_count
from tensortrail.library.table import Call, op
from tensortrail.values.layouts import looks_channels_last
from tensortrail.values.objects import Many
from tensortrail.values.ranks import Extent, amount
from tensortrail.values.sizes import SIZE_TYPES, Size, over, times
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, number
from tensortrail.values.value import Value


def _batched(call: Call, x: Tensor) -> tuple[Tensor, int]:
    """The input, taken to have a batch axis unless seen not to, and how many axes are spatial."""
    spatial = int(call.name[-2])
    if x.rank not in (spatial + 1, spatial + 2):
        x = call.context.with_rank(x, spatial + 2, is_guess=True)
    call.doubts |= x.doubts & GUESSED_RANK
    if x.rank == spatial + 2:
        call.context.mark_batch(x.shape[0], call.site, "takes the batch on axis 0")
    return x, spatial


def _per_axis(call: Call, value: Value, count: int) -> list[Size]:
    items = call.context.state.items(value)
    if items is None:
        if isinstance(value, Unknown) and not value.is_number:  # a number or a tuple
            return [call.context.sums.number(value, index) for index in range(count)]
        items = (value,)
    if len(items) not in (1, count) or any(isinstance(item, Many) for item in items):
        return [number() for _ in range(count)]
    return [call.context.size(item) for item in items] * (count // len(items))


def _window_sizes(call: Call, plane: Sequence[Extent], *options: Value) -> list[Size]:
    found = []
    sums = call.context.sums
    for length, kernel, stride, padding, dilation in zip(
        map(amount, plane), *(_per_axis(call, o, len(plane)) for o in options), strict=True
    ):
        if (
            isinstance(kernel, int)
            and isinstance(stride, int)
            and isinstance(padding, int)
            and isinstance(dilation, int)
        ):
            size = window_count(call.context, sums.plus(length, 2 * padding), dilation * (kernel - 1) + 1, stride)
            found.append(call.context.size(size))
        else:
            is_tiled = padding == 0 and dilation == 1 and kernel in (length, stride)
            found.append(over(length, kernel) if is_tiled else number())
    return found


def _like_input(call: Call, shape: Sequence[Extent], x: Tensor) -> Tensor:
    made = _in_input_format(call, shape, x)
    if len(shape) > 3 and (call.name.startswith("conv") or call.context.has_channels(x)):
        call.context.log.convolved[made.storages[0]] = made.shape
    return made


def _in_input_format(call: Call, shape: Sequence[Extent], x: Tensor) -> Tensor:
    if len(shape) == 4 and call.name[-2:] != "3d":
        return in_suggested_format(call, shape, [x], ASSUMED_LAYOUT)
    # In one and three dimensions, and without a batch axis, kernels differ.
    is_clear = x.is_plain and not looks_channels_last(x.axes)
    return call.fresh(shape, doubts=x.doubts & ASSUMED_LAYOUT if is_clear else UNCLEAR_LAYOUT)


@op("conv1d conv2d conv3d", "input! weight! bias? stride=1 padding=0 dilation=1", method=False)
@op(
    "conv_transpose1d conv_transpose2d conv_transpose3d",
    "input! weight! bias? stride=1 padding=0 output_padding=0 groups=1",
    method=False,
)
def convolution(
    call: Call,
    x: Tensor,
    weight: Tensor,
    _: Value,
    stride: Value,
    padding: Value,
    dilation: Value,
    groups: Value = None,
) -> Value:
    x, spatial = _batched(call, x)
    weight = call.context.with_rank(weight, spatial + 2)
    plane: Sequence[Extent] = x.shape[-spatial:]
    channels = weight.shape[0]
    if groups is not None:
        channels, plane = times(amount(weight.shape[1]), call.context.size(groups)), [number() for _ in plane]
    elif padding != "same":
        plane = _window_sizes(call, plane, weight.shape[2:], stride, 0 if padding == "valid" else padding, dilation)
    shape = [*x.shape[: -spatial - 1], channels, *plane]
    if spatial == 1:
        is_clear = weight.is_plain and (x.shape[-2] != 1 or x.axes[-2].depth < x.axes[-1].depth)
        return call.fresh(shape, doubts=0 if is_clear else UNCLEAR_LAYOUT)
    return _like_input(call, shape, weight if weight.is_strided and len(shape) == spatial + 2 else x)


@op(
    "max_pool1d max_pool2d max_pool3d",
    "input! kernel_size stride padding=0 dilation=1 ceil_mode=False return_indices=False",
    method=False,
)
def max_pool(
    call: Call, x: Tensor, kernel: Value, stride: Value, padding: Value, dilation: Value, ceil: Value, indices: Value
) -> Value:
    x, spatial = _batched(call, x)
    plane = _window_sizes(
        call, x.shape[-spatial:], kernel, stride or kernel, padding if ceil is False else Unknown(), dilation
    )
    return _pooled(call, x, plane, indices)


@op("avg_pool1d avg_pool2d avg_pool3d", "input! kernel_size stride padding=0 ceil_mode=False", method=False)
def average_pool(call: Call, x: Tensor, kernel: Value, stride: Value, padding: Value, ceil: Value) -> Value:
    return max_pool(call, x, kernel, stride, padding, 1, ceil, False)


@op(
    "adaptive_avg_pool1d adaptive_avg_pool2d adaptive_avg_pool3d "
    "adaptive_max_pool1d adaptive_max_pool2d adaptive_max_pool3d",
    "input! output_size return_indices=False",
    method=False,
)
def adaptive_pool(call: Call, x: Tensor, size: Value, indices: Value) -> Value:
    x, spatial = _batched(call, x)
    plane = _per_axis(call, size, spatial)
    # A size that we cannot see is very often 1.
    pooled = _pooled(call, x, plane, indices)
    is_hidden = isinstance(pooled, Tensor) and pooled.is_strided and not all(isinstance(s, int) for s in plane)
    return call.fresh([*x.shape[:-spatial], *plane], doubts=UNCLEAR_LAYOUT) if is_hidden else pooled


def _pooled(call: Call, x: Tensor, plane: Sequence[Extent], indices: Value) -> Value:
    shape = [*x.shape[: -len(plane)], *plane]
    values = _like_input(call, shape, x)
    return (values, call.fresh(shape, "int64", UNCLEAR_LAYOUT)) if indices is True else values


@op("batch_norm", "input! running_mean? running_var? weight? bias?", method=False)
def batch_norm(call: Call, x: Tensor, mean: Value, variance: Value, *_: Value) -> Value:
    if call.form != "layer":
        call.context.log.memory.write((mean, variance))
    if x.axes:
        call.context.mark_batch(x.shape[0], call.site, "takes the batch on axis 0")
    return _like_input(call, x.shape, x)


@op("group_norm", "input! num_groups weight? bias?", method=False)
def group_norm(call: Call, x: Tensor, *_: Value) -> Value:
    """Channels-last stays so on the CPU, but not on CUDA."""
    return _like_input(call, x.shape, x) if x.rank != 3 else call.fresh(x.shape)


@op("instance_norm", "input! running_mean? running_var? weight? bias?", method=False)
@op("local_response_norm prelu", "input! weight?", method=False)
def kernel_dependent(call: Call, x: Tensor, *_: Value) -> Value:
    return call.fresh(x.shape, doubts=x.doubts & ASSUMED_LAYOUT if x.is_plain else UNCLEAR_LAYOUT)


@op("layer_norm", "input! normalized_shape weight? bias?", method=False)
def layer_norm(call: Call, x: Tensor, *_: Value) -> Value:
    return call.fresh(x.shape)


@op("rms_norm", "input! normalized_shape weight?", method=False)
def rms_norm(call: Call, x: Tensor, *_: Value) -> Value:
    """Fused on CUDA, and elementwise on the CPU."""
    return kernel_dependent(call, x)


@op("interpolate upsample", "input! size scale_factor", method=False)
def interpolate(call: Call, x: Tensor, size: Value, scale: Value) -> Value:
    if x.rank is None:
        given = call.context.state.items(size)
        if given is None or not all(isinstance(item, SIZE_TYPES) for item in given):
            return call.unknown(ASSUMED_LAYOUT if x.is_plain else UNCLEAR_LAYOUT)
        x = call.context.with_rank(x, len(given) + 2)
    if len(x.axes) < 3:
        raise Unmodelled
    plane = _per_axis(call, scale if size is None else size, len(x.axes) - 2)
    if size is None:
        plane = [times(amount(length), factor) for length, factor in zip(x.shape[2:], plane, strict=True)]
    return _like_input(call, [*x.shape[:2], *plane], x)


@op("pixel_shuffle pixel_unshuffle", "input! upscale_factor downscale_factor", method=False)
def pixel_shuffle(call: Call, x: Tensor, up: Value, down: Value) -> Value:
    x = call.context.exposed(x, [-3])[0]
    factor = call.context.size(up or down)
    factor = factor if call.name == "pixel_shuffle" else over(1, factor)
    channels, height, width = map(amount, x.shape[-3:])
    shape = [*x.shape[:-3], over(channels, times(factor, factor)), times(height, factor), times(width, factor)]
    return _like_input(call, shape, x)


@op("grid_sample", "input! grid!", method=False)
def grid_sample(call: Call, x: Tensor, grid: Tensor) -> Value:
    rank = x.rank or grid.rank
    x, grid = (call.context.with_rank(tensor, rank or 4, is_guess=rank is None) for tensor in (x, grid))
    return call.fresh([*x.shape[:2], *grid.shape[1:-1]], doubts=x.doubts & GUESSED_RANK)


@op("im2col", "input! kernel_size dilation=1 padding=0 stride=1", method=False)
def im2col(call: Call, x: Tensor, kernel: Value, dilation: Value, padding: Value, stride: Value) -> Value:
    """`F.unfold`, which is not the method of that name."""
    x = x if x.rank == 3 else call.context.with_rank(x, 4, is_guess=x.rank is None)
    patch = times(*_per_axis(call, kernel, 2))
    windows = times(*_window_sizes(call, x.shape[-2:], kernel, stride, padding, dilation))
    return call.fresh([*x.shape[:-3], times(amount(x.shape[-3]), patch), windows])
