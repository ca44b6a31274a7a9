"""A SARIF 2.1.0 log, with trails as code flows."""

import json
import os
import re
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tensortrail import __version__
from tensortrail.cli.baseline import fingerprints
from tensortrail.cli.documents import Documents, Place
from tensortrail.cli.formats import Listing, in_file
from tensortrail.cli.manual import pages
from tensortrail.findings import Finding, Fix, TrailStep
from tensortrail.project.sources import is_notebook

_Object = dict[str, Any]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(listing: Listing) -> str:
    findings, documents = listing.findings, listing.documents
    rules = [_rule(name, page) for name, page in pages().items()]
    run = {
        "tool": {"driver": {"name": "tensortrail", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, documents) | {"partialFingerprints": {"tensortrail/v1": fingerprint}}
            for finding, fingerprint in zip(findings, fingerprints(findings, documents), strict=True)
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _rule(name: str, page: str) -> _Object:
    summary = {"text": " ".join(page.split("\n\n")[1].split())}
    return {
        "id": name,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": {"text": page, "markdown": page},
    }


def _result(finding: Finding, documents: Documents) -> _Object:
    location = _location(finding, documents)
    result = {"ruleId": finding.rule, "level": finding.severity, "message": location.pop("message")}
    result["locations"] = [location]
    if finding.trail:
        steps = [{"location": _location(step, documents)} for step in finding.trail]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    # A reader of SARIF cannot tell a safe fix from another, nor find a cell.
    fixes = [fix for fix in finding.fixes if fix.safe and not any(is_notebook(e.span.path) for e in fix.edits)]
    if fixes:
        result["fixes"] = [_fix(fix, documents) for fix in fixes]
    return result


def _location(part: Finding | TrailStep, documents: Documents) -> _Object:
    place, message = in_file(documents.place(part.span), part.message)
    physical = {"artifactLocation": _artifact(place.path), "region": _region(place)}
    return {"physicalLocation": physical, "message": _message(message)}


def _fix(fix: Fix, documents: Documents) -> _Object:
    by_file: dict[str, list[_Object]] = {}
    for edit in fix.edits:
        place = documents.place(edit.span)
        replacement = {"deletedRegion": _region(place), "insertedContent": {"text": edit.text}}
        by_file.setdefault(place.path, []).append(replacement)
    changes = [{"artifactLocation": _artifact(path), "replacements": edits} for path, edits in by_file.items()]
    return {"description": _message(fix.title), "artifactChanges": changes}


def _artifact(path: str) -> _Object:
    return {"uri": Path(path).as_uri() if os.path.isabs(path) else quote(os.fsencode(path))}


def _region(place: Place) -> _Object:
    start = {"startLine": place.line, "startColumn": place.column}
    return start | {"endLine": place.end_line, "endColumn": place.end_column}


def _message(text: str) -> _Object:
    """In a message, `{0}` would be a placeholder and `layers[0](x)` a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", text) if "](" in text else text}
