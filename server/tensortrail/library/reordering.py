"""Views that put the axes in another order."""

from collections.abc import Sequence

from tensortrail.library.context import Unmodelled
from tensortrail.library.table import Call, dims_of, op
from tensortrail.values.tensors import Tensor
from tensortrail.values.value import Value


def permuted(call: Call, x: Tensor, order: Sequence[int]) -> Tensor:
    if sorted(order) != list(range(len(x.axes))):
        raise Unmodelled
    return call.alias(x, tuple([x.axes[index] for index in order]), "reorders the axes")


@op("permute", "input! *dims")
def permute(call: Call, x: Tensor, dims: tuple[Value, ...]) -> Value:
    order = dims_of(call, dims)
    if not all(type(dim) is int for dim in order):
        raise Unmodelled
    x = call.context.with_rank(x, len(order))
    return permuted(call, *call.context.exposed(x, order))


@op("transpose swapaxes swapdims", "input! dim0 dim1")
def transpose(call: Call, x: Tensor, first: Value, second: Value) -> Tensor:
    if x.run_index in (0, 1) and x.run_index < len(x.axes) - 1 and (first, second) in ((1, 2), (2, 1)):
        # (..., C) and (..., heads, D) are swapped like this when the dots are batch and time.
        x = call.context.with_rank(x, len(x.axes) + 1 - x.run_index, is_guess=True)
    x, (a, b) = call.context.exposed(x, [first, second])
    order = list(range(len(x.axes)))
    order[a], order[b] = b, a
    return permuted(call, x, order)


@op("t T", "input!")
def reverse(call: Call, x: Tensor) -> Value:
    if x.rank is None:
        x = call.context.with_rank(x, 2, is_guess=True)
    return permuted(call, x, range(len(x.axes))[::-1])


@op("mT mH adjoint", "input!")
def transpose_matrices(call: Call, x: Tensor) -> Value:
    return transpose(call, x, -1, -2)


@op("movedim moveaxis", "input! source destination")
def movedim(call: Call, x: Tensor, source: Value, destination: Value) -> Value:
    sources, destinations = dims_of(call, source), dims_of(call, destination)
    if len(sources) != len(destinations):
        raise Unmodelled
    x, positions = call.context.exposed(x, [*sources, *destinations])
    moves = sorted(zip(positions[len(sources) :], positions, strict=False))
    order = [index for index in range(len(x.axes)) if index not in positions[: len(sources)]]
    for to, origin in moves:
        order.insert(to, origin)
    return permuted(call, x, order)
