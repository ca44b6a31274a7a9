"""Puts places and trails into the user's words."""

import re
from collections.abc import Sequence
from pathlib import Path

import libcst as cst

from tensortrail.findings import Span, TrailStep
from tensortrail.syntax.locating import locate
from tensortrail.syntax.sites import Site
from tensortrail.values.ranks import Extent, Run
from tensortrail.values.sizes import show
from tensortrail.values.trails import Caller, Step, callers

_LONGEST_QUOTE = 48


def quoted(text: str) -> str:
    text = " ".join(text.replace("`", "'").split())
    if len(text) > _LONGEST_QUOTE:
        call = re.match(r"[\w.]{1,40}\((?=.*\)$)", text)
        text = f"{call[0]}...)" if call else f"{text[: _LONGEST_QUOTE - 3]}..."
    return f"`{text}`"


def _is_long_chain(node: cst.CSTNode) -> bool:
    """A method call whose receiver is more than a name."""
    if not (isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)):
        return False
    receiver = node.func.value
    while isinstance(receiver, cst.Attribute):
        receiver = receiver.value
    return not isinstance(receiver, cst.Name)


def excerpt(site: Site) -> tuple[Span, str]:
    """The code of one step: of a chain of calls, only the last."""
    located, node = locate(site)
    span, text = located.span(node), located.text(node)
    if _is_long_chain(node):
        assert isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)
        start = located.span(node.func.attr)
        span = Span(span.path, start.line, start.column, span.end_line, span.end_column)
        text = "." + located.between(span)
    return span, quoted(text)


def operation_span(site: Site) -> Span:
    """A call is marked by its name, so that its arguments stay readable."""
    located, node = locate(site)
    if isinstance(node, cst.Call):
        node = node.func.attr if isinstance(node.func, cst.Attribute) else node.func
    return located.span(node)


def cited(step: Step, seen_from: Path) -> str:
    """Such as "`x.t()` on line 3 reorders the axes"."""
    return f"{excerpt(step.site)[1]} on {line_of(step.site, seen_from)} {step.effect}"


def line_of(site: Site, seen_from: Path) -> str:
    span = excerpt(site)[0]
    return f"line {span.line}" if span.path == seen_from else f"line {span.line} of {span.path.name}"


def told(steps: Sequence[Step], end: Caller | None) -> list[TrailStep]:
    """The steps, with the calls that carry the tensor from each to the next and on to `end`."""
    trail: list[TrailStep] = []
    for step, following in zip(steps, [*(step.caller for step in steps[1:]), end], strict=False):
        span, code = excerpt(step.site)
        trail.append(TrailStep(span, f"{code} {step.effect}"))
        left = callers(step.caller)
        for call in callers(following):
            if call not in left:
                trail.append(TrailStep(excerpt(call.site)[0], f"this call takes it into `{call.callee}`"))
    return list(dict.fromkeys(trail))


def shape_text(shape: Sequence[Extent]) -> str:
    sizes = ["..." if isinstance(size, Run) else show(size) for size in shape]
    return f"({sizes[0]},)" if len(sizes) == 1 and sizes != ["..."] else f"({', '.join(sizes)})"
