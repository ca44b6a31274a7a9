"""The last lines of a run, for a person."""

from collections import Counter
from collections.abc import Iterator
from pathlib import Path

from tensortrail.cli.terminal import counted
from tensortrail.findings import Finding


def summary(findings: list[Finding], files: list[Path], fixed: int, gaps: int, *, is_verbose: bool) -> Iterator[str]:
    if fixed:
        yield f"Fixed {counted(fixed, 'finding')}."
    severities = Counter(finding.severity for finding in findings)
    found = " and ".join(counted(severities[severity], severity) for severity in sorted(severities))
    yield f"Checked {counted(len(files), 'file')}: {found or 'no findings'}{' left' if fixed else ''}."
    if gaps:
        count = f"{counted(gaps, 'function')} {'was' if gaps == 1 else 'were'}"
        yield f"{count} only partly followed{'' if is_verbose else '; --verbose says why'}."
    safe, any_fix = (_fixable(findings, set(files), unsafe=allowed) for allowed in (False, True))
    if safe:
        yield f"--fix can fix {safe}."
    if any_fix > safe:
        yield f"--fix --unsafe-fixes can fix {any_fix - safe}{' more' if safe else ''}; --diff shows how."


def _fixable(findings: list[Finding], files: set[Path], *, unsafe: bool) -> int:
    fixes = (finding.automatic_fix(unsafe=unsafe) for finding in findings)
    return sum(all(edit.span.path in files for edit in fix.edits) for fix in fixes if fix)
