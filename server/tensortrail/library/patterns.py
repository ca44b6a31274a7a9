"""einops."""

import re

from tensortrail import guesses
from tensortrail.library.context import Unmodelled
from tensortrail.library.products import contracted
from tensortrail.library.reshaping import expanded, reshaped
from tensortrail.library.table import Call, fixed, op
from tensortrail.values import layouts, viewing
from tensortrail.values.layouts import Axis
from tensortrail.values.objects import Many
from tensortrail.values.ranks import Extent, amount
from tensortrail.values.sizes import product
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import number
from tensortrail.values.value import Value

_NAME = re.compile(r"\.\.\.|\w+")
_GROUP = re.compile(r"\([^)]*\)|\.\.\.|\w+")


def _groups(side: str) -> list[list[str]]:
    return [[name for name in _NAME.findall(group) if name != "1"] for group in _GROUP.findall(side)]


def _given(call: Call, name: str, default: Extent) -> Extent:
    return (
        int(name) if name.isdecimal() else call.context.size(call.keywords[name]) if name in call.keywords else default
    )


def _taken_apart(call: Call, x: Tensor, groups: list[list[str]]) -> tuple[Tensor, list[str]]:
    """The tensor with one axis for each name. The axes under `...` are named ".0", ".1", ..."""
    if ["..."] in groups:
        front = groups.index(["..."])
        x = call.context.exposed(x, [*range(front), *range(front + 1 - len(groups), 0)])[0]
        groups = [*groups[:front], *([f".{n}"] for n in range(len(x.axes) - len(groups) + 1)), *groups[front + 1 :]]
    else:
        x = call.context.with_rank(x, len(groups))
    if len(groups) != len(x.axes):
        raise Unmodelled
    axes = x.axes
    for index, group in reversed(list(enumerate(groups))):
        if len(group) != 1:
            sizes = [_given(call, name, -1) for name in group]
            sizes = viewing.completed([axes[index]], sizes) if sizes.count(-1) < 2 else [number() for _ in sizes]
            axes = layouts.replaced(axes, index, sizes)
    return call.alias(x, axes), [name for group in groups for name in group]


@op("einops.rearrange einops.repeat einops.reduce", "tensor! pattern", method=False)
def rearrange(call: Call, x: Tensor, pattern: Value) -> Value:
    if not isinstance(pattern, str) or "->" not in pattern:
        raise Unmodelled
    left, right = pattern.split("->", 1)
    x, names = _taken_apart(call, x, _groups(left))
    named = dict(zip(names, x.axes, strict=True))
    for name in (name for position, name in enumerate(names) if guesses.is_batch_label(name, position)):
        call.context.mark_batch(named[name].size, call.site, f"calls this axis `{name}`")
    dots = [name for name in names if name[0] == "."]
    groups: list[list[str]] = []
    for text, group in zip(_GROUP.findall(right), _groups(right), strict=True):
        members = [n for name in group for n in (dots if name == "..." else [name])]
        groups += [[name] for name in members] if text == "..." else [members]
    sizes = [
        [named[name].size if name in named else _given(call, name, number()) for name in group] for group in groups
    ]
    shape = [group[0] if len(group) == 1 else product(map(amount, group)) for group in sizes]
    order = [name for group in groups for name in group]
    if not set(names) <= set(order):
        for name in set(names) - set(order):
            call.context.mark_pooled(named[name].size)
        in_order = order == [name for name in names if name in order]
        return call.fresh(shape, doubts=0 if in_order else UNCLEAR_LAYOUT)
    x = call.alias(x, layouts.renumbered([named.get(name, Axis(1, -1, 1)) for name in order]), "reorders the axes")
    if len(order) > len(names):
        x = expanded(call, x, [size for group in sizes for size in group])
    return reshaped(call, x, shape)


@op("einops.einsum", "*tensors_and_pattern", method=False)
def einsum(call: Call, given: tuple[Value, ...]) -> Value:
    if not given or not isinstance(pattern := given[-1], str):
        raise Unmodelled
    inputs, _, output = pattern.partition("->")
    tensors = fixed([value if isinstance(value, Many) else call.context.tensor(value) for value in given[:-1]])
    call.agree(tensors)
    return contracted(call, [_NAME.findall(term) for term in inputs.split(",")], _NAME.findall(output), tensors)
