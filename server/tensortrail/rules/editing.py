"""Small edits to source, placed by libcst."""

from dataclasses import replace

import libcst as cst

from tensortrail.findings import Edit
from tensortrail.syntax.locating import Located

_ATOMS = (cst.Name, cst.Attribute, cst.Call, cst.Subscript)


def before(located: Located, node: cst.CSTNode, text: str) -> Edit:
    span = located.outer_span(node)
    return Edit(replace(span, end_line=span.line, end_column=span.column), text)


def after(located: Located, node: cst.CSTNode, text: str) -> Edit:
    span = located.outer_span(node)
    return Edit(replace(span, line=span.end_line, column=span.end_column), text)


def with_method(located: Located, node: cst.BaseExpression, call: str) -> tuple[Edit, ...]:
    """Calls a method on an expression."""
    if isinstance(node, _ATOMS) or node.lpar:
        return (after(located, node, f".{call}"),)
    return before(located, node, "("), after(located, node, f").{call}")


def with_method_on_each(located: Located, node: cst.BaseExpression, call: str) -> tuple[Edit, ...]:
    if not isinstance(node, (*_ATOMS, cst.ListComp, cst.List, cst.BinaryOperation)):
        return ()
    taken = f"{call} {located.text(node)}"
    name = next(
        name
        for name in ("t", "part", "each", "each_tensor_")
        if name not in taken.replace(".", " ").replace("[", " ").replace("(", " ").split()
    )
    return before(located, node, f"[{name}.{call} for {name} in "), after(located, node, "]")


def with_keyword(located: Located, call: cst.Call, keyword: str, value: str) -> tuple[Edit, ...]:
    """Adds an argument, or replaces its `None`. Nothing, if the call may pass it some other way."""
    for argument in call.args:
        if argument.keyword and argument.keyword.value == keyword:
            return (Edit(located.span(argument.value), value),) if is_none(argument.value) else ()
        if argument.star == "**" or (isinstance(argument.value, cst.GeneratorExp) and not argument.value.lpar):
            return ()
    if call.args:
        return (after(located, call.args[-1].value, f", {keyword}={value}"),)
    span = located.span(call)
    return (
        Edit(
            replace(span, line=span.end_line, column=span.end_column - 1, end_column=span.end_column - 1),
            f"{keyword}={value}",
        ),
    )


def is_none(node: cst.CSTNode) -> bool:
    return isinstance(node, cst.Name) and node.value == "None"


def argument(call: cst.Call, position: int, keyword: str) -> cst.BaseExpression | None:
    for index, given in enumerate(call.args):
        if given.star:
            return None
        if given.keyword.value == keyword if given.keyword else index == position:
            return given.value
    return None


def called_name(node: cst.CSTNode) -> str:
    if not isinstance(node, cst.Call):
        return ""
    return (
        node.func.attr.value
        if isinstance(node.func, cst.Attribute)
        else getattr(node.func, "value", "")
        if isinstance(node.func, cst.Name)
        else ""
    )


def is_plain_reference(node: cst.CSTNode) -> bool:
    """Whether it can be written a second time to no effect."""
    while isinstance(node, cst.Attribute):
        node = node.value
    return isinstance(node, cst.Name)
