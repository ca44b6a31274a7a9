"""Workflow commands, which GitHub Actions shows as annotations."""

import os

from tensortrail.cli.formats import Listing, in_file
from tensortrail.cli.terminal import printable


def render(listing: Listing) -> str:
    base = os.environ.get("GITHUB_WORKSPACE") or os.curdir
    commands = []
    for finding in listing.findings:
        exact = listing.documents.place(finding.span, base)
        place, _ = in_file(exact, finding.message)
        properties = {"title": f"tensortrail ({finding.rule})", "file": place.path}
        properties |= {"line": str(place.line), "endLine": str(place.end_line)}
        if place.line == place.end_line:  # GitHub takes columns only within one line
            properties |= {"col": str(place.column), "endColumn": str(place.end_column)}
        lines = [f"{exact}: {finding.message}"]
        lines += (f"  {listing.documents.place(step.span, base)}: {step.message}" for step in finding.trail)
        header = ",".join(f"{key}={_property(value)}" for key, value in properties.items())
        commands.append(f"::{finding.severity} {header}::{'%0A'.join(map(_data, lines))}\n")
    return "".join(commands)


def _data(text: str) -> str:
    return printable(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")
