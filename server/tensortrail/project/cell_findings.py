"""Findings for someone who sees a notebook's cells, not the joined text that was analysed."""

import re
from collections.abc import Callable, Iterable
from dataclasses import replace
from pathlib import Path

from tensortrail.findings import Finding
from tensortrail.project.notebooks import Notebook
from tensortrail.project.settings import NOT_ANALYSED


def one_warning_a_cell(findings: Iterable[Finding], notebook_at: Callable[[Path], Notebook | None]) -> list[Finding]:
    """Every line of a pasted log is invalid Python, and the first says it all."""
    kept: dict[object, Finding] = {}
    for number, finding in enumerate(findings):
        span = finding.span
        notebook = notebook_at(span.path) if finding.rule == NOT_ANALYSED else None
        kept.setdefault((span.path, notebook.locate(span.line)[0], finding.message) if notebook else number, finding)
    return list(kept.values())


def citing_cells(finding: Finding, name_line: Callable[[Path, int], str]) -> Finding:
    """Messages cite "line 9" or "line 9 of a.ipynb" of the joined text. `name_line` gives the user's words for it."""
    spans = filter(None, (finding.span, finding.call, *(step.span for step in finding.trail)))
    files = {span.path.name: span.path for span in spans}
    names = "|".join(map(re.escape, sorted(files, key=len, reverse=True)))
    citation = re.compile(rf"`[^`]*`|\bon line (?P<line>\d+)(?: of (?P<file>{names}|[^`]*?\.(?i:ipynb|py)\b))?")

    def reworded(message: str, here: Path) -> str:
        def in_cells(cited: re.Match[str]) -> str:
            name = cited["file"]
            if not cited["line"]:
                return cited[0]  # the user's code
            if name and name not in files:  # without its path, a notebook's cell cannot be told
                return f"in {name}" if name.lower().endswith(".ipynb") else cited[0]
            return f"on {name_line(files.get(name, here), int(cited['line']))}" + (f" of {name}" if name else "")

        return citation.sub(in_cells, message)

    trail = tuple(replace(step, message=reworded(step.message, step.span.path)) for step in finding.trail)
    return replace(finding, message=reworded(finding.message, finding.span.path), trail=trail)
