"""What an annotation says of a parameter whose value is unknown."""

from tensortrail import guesses
from tensortrail.flow.machine import Machine
from tensortrail.syntax import ir
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import External
from tensortrail.values.ranks import Extent, Run, any_axes
from tensortrail.values.unknown import Sign, Unknown, number, one_or_more

_NUMBERS = frozenset(("int", "float", "bool"))
_SIGNS = {"torch.device": Sign.DEVICE, "torch.nn.Module": Sign.MODULE}


def annotate(m: Machine, value: Unknown, annotation: ir.Node) -> None:
    alternatives = _union_members(annotation)
    members = [node for node in alternatives if not (isinstance(node, ir.Literal) and node.value is None)]
    if len(members) < len(alternatives):
        m.state.note(value, Sign.OPTIONAL)
    if len(members) > 1:
        m.state.note(value, Sign.POLYMORPHIC)
    elif members:
        _annotate_with(m, value, members[0])


def _annotate_with(m: Machine, value: Unknown, kind: ir.Node) -> None:
    if isinstance(kind, ir.Name) and kind.name in _NUMBERS:
        m.state.note(value, Sign.NUMBER)
    elif _holds_numbers(kind):
        m.state.note(value, Sign.DISPLACED)
    elif isinstance(kind, ir.Subscript) and isinstance(kind.index, ir.Display) and len(kind.index.items) > 1:
        array, axes = kind.index.items[:2]
        generic = _library_name(m, kind.owner)
        if generic in ("typing.Annotated", "typing_extensions.Annotated"):
            annotate(m, value, array)
        elif generic.startswith("jaxtyping.") and isinstance(axes, ir.Literal) and _is_tensor(_library_name(m, array)):
            m.state.note(value, Sign.DECLARED_TENSOR)
            _apply_jaxtyping(m, value, axes)
    elif sign := (Sign.DECLARED_TENSOR if _is_tensor(name := _library_name(m, kind)) else _SIGNS.get(name)):
        m.state.note(value, sign)


def _holds_numbers(node: ir.Node) -> bool:
    if isinstance(node, ir.Subscript):
        items = node.index.items if isinstance(node.index, ir.Display) else [node.index]
        return all(getattr(item, "name", "") in _NUMBERS or getattr(item, "value", None) is ... for item in items)
    return getattr(node, "name", "") == "Size"


def _union_members(node: ir.Node) -> list[ir.Node]:
    if isinstance(node, ir.Binary):
        return _union_members(node.left) + _union_members(node.right)
    if isinstance(node, ir.Subscript) and (generic := getattr(node.owner, "name", "")) in ("Optional", "Union"):
        items = node.index.items if isinstance(node.index, ir.Display) else [node.index]
        nothing = [ir.Literal(node.id, None)] if generic == "Optional" else []
        return [*(member for item in items for member in _union_members(item)), *nothing]
    return [node]


def _library_name(m: Machine, node: ir.Node) -> str:
    if isinstance(node, ir.Literal):
        return str(node.value)
    value = m.evaluate(node) if isinstance(node, (ir.Name, ir.Attribute)) else None
    return value.name if isinstance(value, External) else ""


def _is_tensor(name: str) -> bool:
    return name.startswith("torch.") and name.endswith("Tensor")


def _apply_jaxtyping(m: Machine, value: Unknown, axes: ir.Literal) -> None:
    """`Float[Tensor, "batch *rest 3"]`."""
    words = [word.rpartition("=")[2] for word in str(axes.value).split()]
    shape = [_jaxtyping_axis(m, word) for word in words]
    for position, (word, size) in enumerate(zip(words, shape, strict=True)):
        if guesses.is_batch_label(word, position):
            m.context.mark_batch(size, m.site(axes), f"calls this axis `{word}`")
    if value.tensor is None and sum(isinstance(size, Run) for size in shape) < 2:
        m.state.note(value, Sign.TENSOR, m.context.supposed(value).with_axes(row_major(shape)))


def _jaxtyping_axis(m: Machine, word: str) -> Extent:
    """One name means one size throughout a call."""
    modifiers = word[: len(word) - len(word.lstrip("#*_?"))]  # in any order
    if word == "..." or "*" in modifiers:
        return any_axes()
    if word.isdecimal():
        return int(word)
    if word.isidentifier() and not modifiers:
        return m.context.sums.number(m.frame, word).named(word)
    return one_or_more() if "#" in modifiers else number()
