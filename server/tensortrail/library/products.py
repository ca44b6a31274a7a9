"""Matrix products, einsum and attention."""

import re
from collections.abc import Sequence

from tensortrail import guesses
from tensortrail.library.context import Unmodelled
from tensortrail.library.elementwise import broadcast, pointwise
from tensortrail.library.table import Call, fixed, op
from tensortrail.values import layouts
from tensortrail.values.layouts import Axis
from tensortrail.values.objects import Many
from tensortrail.values.ranks import Extent, Run, amount, any_axes
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import number
from tensortrail.values.value import Value

Labelled = dict[str, Axis]


@op("matmul", "input! other!")
def matmul(call: Call, left: Tensor, right: Tensor) -> Value:
    context = call.context
    if 0 in (left.rank, right.rank):
        raise Unmodelled
    if right.rank in (1, 2):
        left = context.exposed(left, [-1])[0]
        context.mark_pooled(right.shape[0])
        context.log.compared.update(map(amount, right.shape[1:]))
        return call.fresh([*left.shape[:-1], *right.shape[1:]])
    right = context.exposed(right, [-2, -1])[0]
    context.mark_pooled(right.shape[-2])
    context.log.compared.add(amount(right.shape[-1]))
    if left.rank == 1:
        return call.fresh([*right.shape[:-2], right.shape[-1]], doubts=right.doubts & GUESSED_RANK)
    left = context.exposed(left, [-2, -1])[0]
    stacks = [x.with_axes(layouts.row_major(x.shape[:-2])) for x in (left, right)]
    known = [x for x in stacks if x.rank is not None]
    if len(known) == 1 and (known[0].axes or known[0] is stacks[0]):
        # The other is nearly always a stack of the same rank, or one matrix.
        lead = [number() if size == 1 else size for size in known[0].shape]
        return call.fresh([*lead, left.shape[-2], right.shape[-1]], doubts=GUESSED_RANK)
    return call.fresh([*broadcast(call, stacks)[0], left.shape[-2], right.shape[-1]])


@op("mm bmm", "input! mat2!")
def matrices(call: Call, left: Tensor, right: Tensor) -> Value:
    rank = 3 if "bmm" in call.name else 2
    return matmul(call, call.context.with_rank(left, rank), call.context.with_rank(right, rank))


@op("addmm", "input! mat1! mat2!")
@op("baddbmm", "input! batch1! batch2!")
def add_matrices(call: Call, _: Tensor, left: Tensor, right: Tensor) -> Value:
    return matrices(call, left, right)


@op("mv dot", "input! other!")
def with_vector(call: Call, left: Tensor, right: Tensor) -> Value:
    return matmul(call, call.context.with_rank(left, 2 if call.name == "mv" else 1), call.context.with_rank(right, 1))


@op("outer ger", "input! vec2!")
def outer(call: Call, left: Tensor, right: Tensor) -> Value:
    return call.fresh([*call.context.with_rank(left, 1).shape, *call.context.with_rank(right, 1).shape])


@op("linear", "input! weight! bias?", method=False)
@op("bilinear", "input1! input2! weight!", method=False)
def linear(call: Call, x: Tensor, weight: Tensor, third: Value) -> Value:
    if call.name == "bilinear" and isinstance(third, Tensor):
        weight = third
    x = call.context.exposed(x, [-1])[0]
    features = [] if weight.rank == 1 else [call.context.exposed(weight, [0])[0].shape[0]]
    return call.fresh([*x.shape[:-1], *features], doubts=x.doubts & GUESSED_RANK)


@op("scaled_dot_product_attention", "query! key! value! attn_mask?", method=False)
def attention(call: Call, query: Tensor, key: Tensor, value: Tensor, _: Value) -> Value:
    """The fused kernels lay the result out like the query; the fallback makes it contiguous."""
    rank = next((x.rank for x in (query, key, value) if x.rank is not None), None)
    if rank is not None:
        query = call.context.with_rank(query, rank, is_guess=query.rank is None)
    query, value = (call.context.exposed(x, [-1])[0] for x in (query, value))
    shape = [*query.shape[:-1], value.shape[-1]]
    order = layouts.memory_order(query.axes)
    if order == sorted(order) and not query.doubts & UNCLEAR_LAYOUT:
        return call.fresh(shape, doubts=ASSUMED_LAYOUT)
    # Which kernel runs depends on sizes, masks, dtypes and dropout, so neither layout can be relied on.
    return call.fresh(shape, doubts=UNCLEAR_LAYOUT)


@op("einsum", "equation *operands[]", method=False)
def einsum(call: Call, equation: Value, operands: list[Tensor | Many]) -> Value:
    if not isinstance(equation, str):
        raise Unmodelled
    inputs, arrow, output = equation.partition("->")
    terms = [re.findall(r"\.\.\.|\w", term) for term in inputs.split(",")]
    labels = [label for term in terms for label in term]
    once = sorted(label for label in labels if label != "..." and labels.count(label) == 1)
    result = re.findall(r"\.\.\.|\w", output) if arrow else ["..."] * ("..." in labels) + once
    return contracted(call, terms, result, fixed(operands))


def contracted(call: Call, terms: Sequence[Sequence[str]], output: Sequence[str], operands: Sequence[Tensor]) -> Tensor:
    """After ATen's `einsum` and `sumproduct_pair`."""
    if len(terms) != len(operands):
        raise Unmodelled
    named = [_labelled(call, term, operand) for term, operand in zip(terms, operands, strict=True)]
    dots = max(([label for label in axes if label[0] == "."] for axes in named), key=len)
    result = [name for label in output for name in (dots if label == "..." else [label])]
    sizes = _sizes_by_label(call, named, result)
    if not set(result) <= set(sizes) or len(set(result)) < len(result):
        raise Unmodelled
    shape = [sizes[label] for label in result]
    if sum(isinstance(size, Run) for size in shape) > 1:
        return call.fresh([any_axes()], doubts=UNCLEAR_LAYOUT)
    if len(named) > 2 or any(len(set(term)) < len(term) for term in terms):
        result_tensor = call.fresh(shape, doubts=UNCLEAR_LAYOUT)  # the order of contraction is opt_einsum's choice
        result_tensor.storages += operands[0].storages if len(operands) == 1 else ()  # a diagonal is a view
        return result_tensor
    if len(named) == 2:
        return _of_a_pair(call, named, operands, result, shape)
    if len(result) < len(named[0]):
        return call.fresh(shape)
    return call.alias(operands[0], tuple(named[0][label] for label in result), "reorders the axes")


def _sizes_by_label(call: Call, named: Sequence[Labelled], result: Sequence[str]) -> dict[str, Extent]:
    """It also notes which axes are the batch, and which are summed over."""
    sizes: dict[str, Extent] = {}
    for axes in named:
        for position, (label, axis) in enumerate(axes.items()):
            if sizes.get(label, 1) == 1 or (isinstance(axis.size, int) and axis.size != 1):
                sizes[label] = axis.size
            if guesses.is_batch_label(label, position) and label in result:
                call.context.mark_batch(axis.size, call.site, f"calls this axis `{label}`")
            elif label not in result:
                call.context.mark_pooled(axis.size)
    return sizes


def _of_a_pair(
    call: Call, named: Sequence[Labelled], operands: Sequence[Tensor], result: Sequence[str], shape: Sequence[Extent]
) -> Tensor:
    if any(axis.size == 1 for axes in named for axis in axes.values()):
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)  # axes of length 1 change the kernel's plan
    first, second = (set(axes) for axes in named)
    if (first & second) - set(result):
        return _as_matrix_product(call, first, second, result, shape)
    if (first | second) - set(result):
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)
    lined_up = [
        call.alias(x, tuple(axes.get(label, Axis(1, 99, 1)) for label in result), "reorders the axes")
        for x, axes in zip(operands, named, strict=True)
    ]
    return pointwise(call, lined_up)


def _as_matrix_product(
    call: Call, first: set[str], second: set[str], result: Sequence[str], shape: Sequence[Extent]
) -> Tensor:
    shared = [i for i, label in enumerate(result) if label in first and label in second]
    left = [i for i, label in enumerate(result) if label in first and label not in second]
    right = [i for i, label in enumerate(result) if label not in first]
    if left and right and right[-1] < left[0]:
        # Newer versions swap the operands here, and older ones do not.
        is_in_order = shared + right + left == sorted(shared + right + left)
        return call.fresh(shape, doubts=ASSUMED_LAYOUT if is_in_order else UNCLEAR_LAYOUT)
    axes_out = layouts.in_order(shape, shared + left + right)
    return call.laid_out(
        axes_out, None, "leaves its result in the order of its inner matrix product", doubts=ASSUMED_LAYOUT
    )


def _labelled(call: Call, term: Sequence[str], x: Tensor) -> Labelled:
    """The axes that `...` covers are named ".1", ".2", ... from the right."""
    if "..." not in term:
        return dict(zip(term, call.context.with_rank(x, len(term)).axes, strict=True))
    front = term.index("...")
    back = len(term) - front - 1
    x = call.context.exposed(x, [*range(front), *range(-back, 0)])[0]
    middle = [f".{n}" for n in range(len(x.axes) - front - back, 0, -1)]
    if len(x.axes) < front + back:
        raise Unmodelled
    return dict(zip([*term[:front], *middle, *term[front + 1 :]], x.axes, strict=True))
