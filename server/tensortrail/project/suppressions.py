"""`# tensortrail: ignore[rule]` and `# tensortrail: ignore-file[rule]` comments."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

from tensortrail.findings import Edit, Finding, Span
from tensortrail.project.lexemes import LEXEME, LINE_END

# A malformed list must not pass for the bare form, which silences every rule.
_DIRECTIVE = re.compile(r"#\s*tensortrail:\s*ignore(?P<file>-file)?(?:\s*\[(?P<rules>[^\]]*)\]|(?![\w-]|\s*[\[(:=]))")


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
    found = []
    for line, line_start, lexeme in _lexemes(text):
        if lexeme.lastgroup != "comment":
            continue
        for directive in _DIRECTIVE.finditer(lexeme.string, *lexeme.span()):
            bare = directive["rules"] is None
            for name in (
                [directive] if bare else re.compile(r"[^,\s]+").finditer(lexeme.string, *directive.span("rules"))
            ):
                span = Span(path, line, name.start() - line_start + 1, line, name.end() - line_start + 1)
                found.append(Suppression(span, None if bare else name[0], bool(directive["file"])))
    return found


def ignore_edit(finding: Finding, text: str) -> Edit | None:
    """The edit that silences `finding` in `text`; None if no line of its statement can end in a comment."""
    path, (first, last) = finding.span.path, finding.statement
    for other in reversed(parse_suppressions(path, text)):
        if other.rule and not other.whole_file and first <= other.span.line <= last:
            return _insertion(path, other.span.line, other.span.end_column, f", {finding.rule}")
    for line, line_start, lexeme in _lexemes(text + "\n"):
        if lexeme.lastgroup == "newline" and finding.span.line <= line <= last:
            return _insertion(path, line, lexeme.start() - line_start + 1, f"  # tensortrail: ignore[{finding.rule}]")
    return None


def _insertion(path: Path, line: int, column: int, text: str) -> Edit:
    return Edit(Span(path, line, column, line, column), text)


def _lexemes(text: str) -> Iterator[tuple[int, int, re.Match[str]]]:
    """Each lexeme with its line, and the offset at which that line starts."""
    line, line_start = 1, 0
    for lexeme in LEXEME.finditer(LINE_END.sub("\n", text)):
        yield line, line_start, lexeme
        if breaks := lexeme[0].count("\n"):
            line += breaks
            line_start = lexeme.start() + lexeme[0].rindex("\n") + 1
