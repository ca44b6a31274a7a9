"""An array of findings, for programs."""

import json

from tensortrail.cli.formats import Listing
from tensortrail.findings import Span


def render(listing: Listing) -> str:
    def place(span: Span) -> dict[str, object]:
        return {key: value for key, value in vars(listing.documents.place(span)).items() if value is not None}

    findings = [
        {
            **place(finding.span),
            "rule": finding.rule,
            "severity": finding.severity,
            "message": finding.message,
            "trail": [{**place(step.span), "message": step.message} for step in finding.trail],
            "fixes": [
                {
                    "title": fix.title,
                    "safe": fix.safe,
                    "guess": fix.guess,
                    "edits": [{**place(edit.span), "text": edit.text} for edit in fix.edits],
                }
                for fix in finding.fixes
            ],
        }
        for finding in listing.findings
    ]
    return json.dumps(findings, indent=2) + "\n"
