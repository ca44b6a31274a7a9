"""What a check gives back. Cheap to import, so that a cached run need not load the analyser."""

from collections.abc import Collection, Iterable
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Literal, NamedTuple

Severity = Literal["error", "warning"]


@dataclass(frozen=True, order=True, slots=True)
class Span:
    """Lines and columns count from 1, columns in code points; the end is exclusive. Only CR and LF end a line."""

    path: Path
    line: int
    column: int
    end_line: int
    end_column: int

    def overlaps(self, other: "Span") -> bool:
        """Touching counts."""
        return (
            self.path == other.path
            and (self.line, self.column) <= (other.end_line, other.end_column)
            and (other.line, other.column) <= (self.end_line, self.end_column)
        )


@dataclass(frozen=True, slots=True)
class Edit:
    span: Span
    text: str  # never holds a line end


@dataclass(frozen=True, slots=True)
class Fix:
    title: str
    safe: bool
    edits: tuple[Edit, ...]  # may lie in another file than the finding
    guess: bool = False  # one of several meanings: the user must choose, so not even --unsafe-fixes applies it
    undecided: bool = False  # this run neither shows it to be safe nor speaks against it
    unless: tuple[str, ...] = ()  # doubts that make it unsafe, whichever run raises them


@dataclass(frozen=True, slots=True)
class TrailStep:
    span: Span
    message: str


@dataclass(frozen=True, slots=True)
class Finding:
    rule: str
    severity: Severity
    span: Span
    message: str
    statement: tuple[int, int]  # first and last line of the statement, or of a compound statement's header
    trail: tuple[TrailStep, ...] = ()  # from the cause to the failure
    fixes: tuple[Fix, ...] = ()  # best first
    call: Span | None = None  # the call in the checked file that leads to a finding in another file
    unless: tuple[str, ...] = ()  # doubts that make an error a warning
    cause: Span | None = None  # findings of one cause in one file are one mistake

    def automatic_fix(self, *, unsafe: bool) -> Fix | None:
        """The fix to apply without asking: the best safe one, or else, if allowed, the best other."""
        certain = [fix for fix in self.fixes if not fix.guess]
        return next((fix for fix in certain if fix.safe), certain[0] if unsafe and certain else None)


class Gap(NamedTuple):
    """A function that was only partly followed."""

    path: Path
    line: int
    name: str
    reason: str


@dataclass(frozen=True, slots=True)
class Report:
    """What a run that starts from one file causes anywhere in the project."""

    findings: tuple[Finding, ...]
    read: frozenset[Path] = frozenset()  # every file that the result rests on
    probes: frozenset[tuple[str, str]] = frozenset()  # each path that an import looked for, and how it looked
    faults: tuple[str, ...] = ()  # tracebacks of our own faults; each also gave a not-analysed finding
    doubts: frozenset[str] = frozenset()  # what it holds against other runs' errors and fixes
    gaps: tuple[Gap, ...] = ()


def merge(findings: Iterable[Finding], doubts: Collection[str] = ()) -> list[Finding]:
    """One finding for each mistake, in file order, whatever order the runs came in."""
    groups: dict[tuple[Span, str], list[Finding]] = {}
    for finding in findings:
        groups.setdefault((finding.span, finding.rule), []).append(finding)
    merged = [_best(groups[key], doubts) for key in sorted(groups)]
    by_cause: dict[object, Finding] = {}
    for finding in sorted(merged, key=lambda f: (f.call is not None, f.severity != "error")):
        by_cause.setdefault((finding.rule, finding.span.path, finding.cause or finding.span), finding)
    return sorted(by_cause.values(), key=lambda f: (f.span, f.rule))


def _best(group: list[Finding], doubts: Collection[str]) -> Finding:
    best = min(
        group,
        key=lambda f: (f.severity != "error", not any(fix.safe for fix in f.fixes), len(f.trail), f.message, repr(f)),
    )
    offered = [fix for finding in group for fix in finding.fixes]
    fixes = tuple(_agreed(fix, [other for other in offered if other.edits == fix.edits], doubts) for fix in best.fixes)
    is_doubted = any(doubt in doubts for doubt in best.unless)
    return replace(best, severity="warning" if is_doubted else best.severity, fixes=fixes)


def _agreed(fix: Fix, opinions: list[Fix], doubts: Collection[str]) -> Fix:
    """It is safe where one run shows that, and no other speaks against it."""
    unless = tuple(sorted({doubt for other in opinions for doubt in other.unless}))
    is_refuted = any(doubt in doubts for doubt in unless) or not all(o.safe or o.undecided for o in opinions)
    is_safe = not is_refuted and any(other.safe for other in opinions)
    is_guess = any(other.guess for other in opinions)
    return replace(fix, safe=is_safe, guess=is_guess, undecided=not (is_safe or is_refuted), unless=unless)
