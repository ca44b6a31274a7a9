"""A GitLab Code Quality report."""

import json
import os

from tensortrail.cli.baseline import fingerprints
from tensortrail.cli.formats import Listing, in_file

_SEVERITIES = {"error": "major", "warning": "minor"}


def render(listing: Listing) -> str:
    base = os.environ.get("CI_PROJECT_DIR") or os.curdir
    issues = []
    for finding, fingerprint in zip(listing.findings, fingerprints(listing.findings, listing.documents), strict=True):
        place, message = in_file(listing.documents.place(finding.span, base), finding.message)
        issues.append(
            {
                "check_name": finding.rule,
                "description": message,
                "severity": _SEVERITIES[finding.severity],
                "fingerprint": fingerprint,
                "location": {"path": place.path, "lines": {"begin": place.line, "end": place.end_line}},
            }
        )
    return json.dumps(issues, indent=2) + "\n"
