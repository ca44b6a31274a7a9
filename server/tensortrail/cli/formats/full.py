"""Each finding with excerpts of the fault and its cause, in the manner of rustc."""

import unicodedata
from collections.abc import Iterator

from tensortrail.cli.formats import Listing
from tensortrail.cli.terminal import printable
from tensortrail.findings import Finding, Fix, Span

_CONTEXT = 100  # characters shown on either side of where a span starts


def render(listing: Listing) -> str:
    return "".join(line + "\n" for finding in listing.findings for line in _finding(listing, finding))


def _finding(listing: Listing, finding: Finding) -> Iterator[str]:
    styled = listing.styled
    spans = [finding.span, *(step.span for step in finding.trail)]
    gutter = max(len(str(listing.documents.place(span).line)) for span in spans)
    notes = list(finding.trail)
    label = notes.pop().message if notes and notes[-1].span == finding.span else ""
    yield styled(f"{finding.severity}[{finding.rule}]", finding.severity) + styled(f": {finding.message}", "bold")
    yield from _excerpt(listing, finding.span, gutter, "^", finding.severity, label)
    for step in notes:
        yield f"{styled('note', 'note')}: {printable(step.message)}"
        yield from _excerpt(listing, step.span, gutter, "-", "note")
    for fix in finding.fixes:
        yield f"{styled('help', 'help')}: {printable(fix.title)} ({_kind(fix)})"
    yield ""


def _kind(fix: Fix) -> str:
    return "your choice" if fix.guess else "safe fix" if fix.safe else "unsafe fix"


def _excerpt(listing: Listing, span: Span, gutter: int, mark: str, style: str, label: str = "") -> Iterator[str]:
    place = listing.documents.place(span)
    yield f"{' ' * gutter}{listing.styled('-->', 'frame')} {printable(str(place))}"
    line = listing.documents[span.path].line(span.line).rstrip()
    start = span.column - 1
    end = span.end_column - 1 if span.end_line == span.line else len(line)
    if not line or end <= start == 0:
        return  # the finding is about the whole file
    left, right = max(start - _CONTEXT, 0), start + _CONTEXT
    before = "..." * (left > 0) + _shown(line[left:start])
    marked = _shown(line[start : min(end, right)])
    after = _shown(line[end:right]) + "..." * (len(line) > right)
    bar = listing.styled("|".rjust(gutter + 2), "frame")
    marks = f"{mark * max(_width(marked), 1)} {label}".rstrip()
    yield bar
    yield f"{listing.styled(f'{place.line:{gutter}} |', 'frame')} {before}{marked}{after}"
    yield f"{bar} {' ' * _width(before)}{listing.styled(marks, style)}"


def _shown(source: str) -> str:
    return printable(source.replace("\t", "    "))


def _width(text: str) -> int:
    return sum(0 if unicodedata.combining(c) else 2 if unicodedata.east_asian_width(c) in "WF" else 1 for c in text)
