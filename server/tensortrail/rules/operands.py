"""Finds the operands of an operation in its source."""

import libcst as cst

from tensortrail.library.events import DevicesMixed, Operand
from tensortrail.rules import editing


def _is_written_out(event: DevicesMixed, call: cst.Call) -> bool:
    """Not so for `sum(parts)`, or for a layer deep in a `Sequential`, where the call's arguments are not the operands."""
    if event.form in ("layer", "state"):
        return event.stray.position == 0
    return editing.called_name(call).rstrip("_") == event.operator.rpartition(".")[2] and event.operator not in (
        "einsum",
        "einops.einsum",
        "meshgrid",
    )


def source_of(event: DevicesMixed, node: cst.CSTNode, operand: Operand) -> cst.BaseExpression | None:
    """The expression that gives an operand; for a list that is not written out, the list."""
    position = operand.position
    found: cst.CSTNode | None = None
    if isinstance(node, cst.BinaryOperation):
        found = (node.left, node.right)[position]
    elif isinstance(node, cst.AugAssign):
        found = (node.target, node.value)[position]
    elif isinstance(node, cst.Comparison) and len(node.comparisons) == 1:
        found = (node.left, node.comparisons[0].comparator)[position]
    elif isinstance(node, cst.Subscript) and event.form != "assignment":
        found = (
            node.value
            if position == 0
            else getattr(node.slice[0].slice, "value", None)
            if len(node.slice) == 1
            else None
        )
    elif isinstance(node, cst.Call) and _is_written_out(event, node):
        if event.form == "method" and isinstance(node.func, cst.Attribute):
            found = (
                node.func.value if position == 0 else editing.argument(node, position - 1, event.parameters[position])
            )
        elif event.form != "state" or position == 0:
            found = editing.argument(node, position, event.parameters[position])
    if operand.index is not None and isinstance(found, (cst.List, cst.Tuple)):
        elements = found.elements
        is_spread = operand.index >= len(elements) or any(
            isinstance(element, cst.StarredElement) for element in elements
        )
        return None if is_spread else elements[operand.index].value
    return found if isinstance(found, cst.BaseExpression) else None
