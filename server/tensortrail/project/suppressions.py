"""`# tensortrail: ignore[rule]` and `# tensortrail: ignore-file[rule]` comments."""

import re
from bisect import bisect_right
from dataclasses import dataclass
from pathlib import Path

from tensortrail.findings import Edit, Finding, Span
from tensortrail.project.lines import line_starts, with_lf
from tensortrail.syntax.masking import mask

# A malformed list must not pass for the bare form, which silences every rule.
_DIRECTIVE = re.compile(r"#\s*tensortrail:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]]*)\]|(?![\w-]|\s*[\[(:=]))")
_NAME = re.compile(r"[^,\s]+")


@dataclass(frozen=True, slots=True)
class Suppression:
    """One rule that a comment names, or every rule if it names none."""

    span: Span
    rule: str | None
    whole_file: bool

    def covers(self, finding: Finding) -> bool:
        first, last = finding.statement
        return self.rule in (None, finding.rule) and (self.whole_file or first <= self.span.line <= last)


def parse_suppressions(path: Path, text: str) -> list[Suppression]:
    if "tensortrail:" not in text:
        return []
    text = with_lf(text) + "\n"
    code, starts = mask(text), line_starts(text)
    found = []
    for line in sorted({bisect_right(starts, word.start()) for word in re.finditer("tensortrail:", text)}):
        start, end = starts[line - 1], starts[line] - 1
        if code[end] != "\n":
            continue  # inside a string
        comment = len(code[start:end].rstrip())
        for directive in _DIRECTIVE.finditer(text[start:end], comment):
            bare = directive["rules"] is None
            for name in [directive] if bare else _NAME.finditer(directive.string, *directive.span("rules")):
                span = Span(path, line, name.start() + 1, line, name.end() + 1)
                found.append(Suppression(span, None if bare else name[0], bool(directive["file"])))
    return found


def ignore_edit(finding: Finding, text: str) -> Edit | None:
    """The edit that silences `finding` in `text`; None if no line of its statement can end in a comment."""
    path, (first, last) = finding.span.path, finding.statement
    for other in reversed(parse_suppressions(path, text)):
        if other.rule and not other.whole_file and first <= other.span.line <= last:
            return _insertion(path, other.span.line, other.span.end_column, f", {finding.rule}")
    text = with_lf(text) + "\n"
    code, starts = mask(text), line_starts(text)
    for line in range(finding.span.line, min(last + 1, len(starts))):
        if code[starts[line] - 1] == "\n":  # neither inside a string nor after a backslash
            return _insertion(path, line, starts[line] - starts[line - 1], f"  # tensortrail: ignore[{finding.rule}]")
    return None


def _insertion(path: Path, line: int, column: int, text: str) -> Edit:
    return Edit(Span(path, line, column, line, column), text)
