"""What the two view rules share: the words for a view, and its fixes."""

from collections.abc import Sequence

import libcst as cst

from tensortrail.findings import Edit
from tensortrail.library.events import View
from tensortrail.rules.editing import before, called_name
from tensortrail.rules.safety import Proposal
from tensortrail.rules.wording import quoted, shape_text
from tensortrail.syntax.locating import locate

_NEVER_A_DTYPE = (cst.Integer, cst.UnaryOperation, cst.BinaryOperation, cst.Tuple, cst.List)


def subject(event: View) -> str:
    """Such as "`x` of shape (B, T, C) as (-1, C)"."""
    located, node = locate(event.site)
    name, target = "this tensor", shape_text(event.target)
    if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute):
        if len(text := located.text(node.func.value)) <= 24 and not text.endswith("Tensor"):
            name = quoted(text)
        if "?" in target or "..." in target:
            target = quoted(", ".join(located.text(argument) for argument in node.args).replace(", ,", ","))
            target = f"{target} is" if called_name(node) == "view_as" else f"({target[1:-1].rstrip(', ')})"
    shape = shape_text(event.tensor.shape)
    return f"{name}{'' if '?' in shape or '...' in shape else f' of shape {shape}'} as {target}"


def fixes(events: Sequence[View]) -> list[Proposal]:
    located, node = locate(events[0].site)
    name = called_name(node)
    if not (isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)) or name not in ("view", "view_as"):
        return []
    found = []
    if name == "view_as" or events[0].caller is None or _is_plainly_a_shape(node):
        reshape = name.replace("view", "reshape")
        edits = [Edit(located.span(node.func.attr), reshape)]
        edits += [Edit(located.span(a.keyword), "shape") for a in node.args if a.keyword and a.keyword.value == "size"]
        caveat = (
            "" if all(e.fate.is_only_read is not False for e in events) else " (a copy will not share later writes)"
        )
        # Where the view works, `reshape` gives the same, so nothing but the copy can do harm.
        found.append(Proposal(f"Use `{reshape}`{caveat}", tuple(edits), [True], copies=events))
    if not located.text(node.func.value).endswith("Tensor"):
        found.append(Proposal("Call `.contiguous()` first", (before(located, node.func.attr, "contiguous()."),)))
    return found


def _is_plainly_a_shape(call: cst.Call) -> bool:
    """What one caller passes says nothing of the others, and `view(dtype)` is no reshape."""
    if len(call.args) != 1 or call.args[0].keyword:
        return True
    value = call.args[0].value
    value = value.value if isinstance(value, cst.Subscript) else value
    is_size = called_name(value) in ("size", "numel", "len") or (
        isinstance(value, cst.Attribute) and value.attr.value == "shape"
    )
    return is_size or isinstance(value, _NEVER_A_DTYPE)
