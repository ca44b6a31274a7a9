"""Which findings the user wants to see, and how severe they are: the same in the editor and in CI."""

from collections.abc import Callable, Iterable, Iterator
from dataclasses import replace
from functools import cache
from pathlib import Path

from tensortrail.findings import Finding
from tensortrail.project.settings import UNUSED_SUPPRESSION, Settings
from tensortrail.project.sources import Unreadable, read_source
from tensortrail.project.suppressions import Suppression, parse_suppressions


def apply_policy(
    findings: Iterable[Finding],
    settings: Settings,
    text_of: Callable[[Path], str] = read_source,
    checked: Iterable[Path] = (),
) -> list[Finding]:
    """What is left of merged findings, in file order.

    `text_of` gives the text that was analysed, and may raise `Unreadable`. Unused suppressions, if selected,
    are looked for in `checked`: the files for which `findings` is complete.
    """

    @cache
    def suppressions_in(path: Path) -> list[Suppression]:
        try:
            return parse_suppressions(path, text_of(path))
        except Unreadable:
            return []

    kept = []
    used: set[Suppression] = set()
    for finding in findings:
        covering = [s for s in suppressions_in(finding.span.path) if s.covers(finding)]
        used.update(covering)
        if not covering:
            kept.append(finding)
    if UNUSED_SUPPRESSION in settings.selected:
        for path in checked:
            kept += _unused(suppressions_in(path), used, settings)
    return [
        replace(finding, severity=settings.severities.get(finding.rule, finding.severity))
        for finding in sorted(kept, key=lambda finding: (finding.span, finding.rule))
        if settings.reports(finding.rule, finding.span.path)
    ]


def _unused(suppressions: list[Suppression], used: set[Suppression], settings: Settings) -> Iterator[Finding]:
    excuses = [s for s in suppressions if s.rule == UNUSED_SUPPRESSION]
    for suppression in suppressions:
        rule, span = suppression.rule, suppression.span
        if suppression in used or suppression in excuses or rule in settings.known - settings.selected:
            continue  # a rule that did not run cannot show its suppression to be unused
        if rule is None:
            message = "this comment suppresses nothing"
        elif rule in settings.known:
            message = f"there is no `{rule}` finding here to suppress"
        else:
            message = f"`{rule}` is not a rule, so it suppresses nothing"
        finding = Finding(UNUSED_SUPPRESSION, "warning", span, message, (span.line, span.line))
        if not any(excuse.covers(finding) for excuse in excuses):
            yield finding
