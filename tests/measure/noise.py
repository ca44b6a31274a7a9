"""Real packages as published. They mostly work, so each finding is either a real bug or noise: read them."""

from tests.corpus import unpacked
from tests.measure.checking import check


def score(packages, verbose):
    lines, found = 0, []
    for root in map(unpacked, packages):
        lines += sum(file.read_bytes().count(b"\n") for file in root.rglob("*.py"))
        found += check(root, ".")
    for finding in found if verbose else ():
        print(f"{finding.path}:{finding.line}", finding.severity, finding.rule, finding.message, sep="\t")
    errors = sum(finding.severity == "error" for finding in found)
    rate = 100_000 * len(found) / max(lines, 1)
    print(f"noise: {errors} errors, {len(found) - errors} warnings in {lines} lines, {rate:.1f} per 100,000")
