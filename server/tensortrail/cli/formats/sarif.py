"""A SARIF 2.1.0 log, with trails as code flows."""

import json
import os
import re
from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any
from urllib.parse import quote

from tensortrail import __version__
from tensortrail.cli.baseline import fingerprints
from tensortrail.cli.documents import Documents, Place, relative
from tensortrail.cli.formats import Listing, in_file
from tensortrail.cli.line_hashes import LineHashes
from tensortrail.cli.manual import pages
from tensortrail.findings import Finding, Fix, TrailStep
from tensortrail.project.discovery import resolved
from tensortrail.project.roots import project_root, repository_of
from tensortrail.project.sources import is_notebook

_Object = dict[str, Any]
_SCHEMA = "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"


def render(listing: Listing) -> str:
    findings, documents, root = listing.findings, listing.documents, _source_root(listing.paths[0])
    rules = [_rule(name, page) for name, page in pages().items()]
    marks = zip(findings, fingerprints(findings, documents), _line_hashes(findings, documents, root), strict=True)
    run = {
        "tool": {"driver": {"name": "tensortrail", "version": __version__, "rules": rules}},
        "columnKind": "unicodeCodePoints",
        "results": [
            _result(finding, documents, root)
            | {"partialFingerprints": {"tensortrail/v1": fingerprint, "primaryLocationLineHash": line_hash}}
            for finding, fingerprint, line_hash in marks
        ],
    }
    return json.dumps({"$schema": _SCHEMA, "version": "2.1.0", "runs": [run]}, indent=2) + "\n"


def _source_root(checked: Path) -> Path:
    """GitHub reads paths from the top of the repository. A checkout may come without `.git`."""
    here, workspace = Path.cwd(), os.environ.get("GITHUB_WORKSPACE")
    roots = repository_of(here), repository_of(checked), workspace and resolved(workspace), project_root(here, here)
    return next((root for root in roots if root and checked.is_relative_to(root)), project_root(checked, here))


def _line_hashes(findings: list[Finding], documents: Documents, root: Path) -> Iterator[str]:
    """GitHub tracks an alert by its rule, its path and this alone. Its own hash serves where it is distinct."""
    hashes_in = cache(lambda path: LineHashes(documents[path].data))
    taken: set[tuple[Path, int, str]] = set()
    for finding, fingerprint in zip(findings, fingerprints(findings, documents, root), strict=True):
        path, line = finding.span.path, finding.span.line
        has_own_line = documents[path].lines and not is_notebook(path) and (path, line, finding.rule) not in taken
        taken.add((path, line, finding.rule))
        yield hashes_in(path).of(line) if has_own_line else f"{fingerprint[:16]}:1"


def _rule(name: str, page: str) -> _Object:
    summary = {"text": " ".join(page.split("\n\n")[1].split())}
    return {
        "id": name,
        "shortDescription": summary,
        "fullDescription": summary,
        "help": {"text": page, "markdown": page},
    }


def _result(finding: Finding, documents: Documents, root: Path) -> _Object:
    location = _location(finding, documents, root)
    result = {"ruleId": finding.rule, "level": finding.severity, "message": location.pop("message")}
    result["locations"] = [location]
    if finding.trail:
        steps = [{"location": _location(step, documents, root)} for step in finding.trail]
        result["codeFlows"] = [{"threadFlows": [{"locations": steps}]}]
    # A reader of SARIF cannot tell a safe fix from another, nor find a cell.
    fixes = [fix for fix in finding.fixes if fix.safe and not any(is_notebook(e.span.path) for e in fix.edits)]
    if fixes:
        result["fixes"] = [_fix(fix, documents, root) for fix in fixes]
    return result


def _location(part: Finding | TrailStep, documents: Documents, root: Path) -> _Object:
    place, message = in_file(documents.place(part.span), part.message)
    physical = {"artifactLocation": _artifact(part.span.path, root), "region": _region(place)}
    return {"physicalLocation": physical, "message": _message(message)}


def _fix(fix: Fix, documents: Documents, root: Path) -> _Object:
    by_file: dict[Path, list[_Object]] = {}
    for edit in fix.edits:
        place = documents.place(edit.span)
        replacement = {"deletedRegion": _region(place), "insertedContent": {"text": edit.text}}
        by_file.setdefault(edit.span.path, []).append(replacement)
    changes = [{"artifactLocation": _artifact(path, root), "replacements": edits} for path, edits in by_file.items()]
    return {"description": _message(fix.title), "artifactChanges": changes}


def _artifact(path: Path, root: Path) -> _Object:
    return {"uri": quote(os.fsencode(relative(path, root))) if path.is_relative_to(root) else path.as_uri()}


def _region(place: Place) -> _Object:
    start = {"startLine": place.line, "startColumn": place.column}
    return start | {"endLine": place.end_line, "endColumn": place.end_column}


def _message(text: str) -> _Object:
    """In a message, `{0}` would be a placeholder and `layers[0](x)` a link."""
    text = re.sub(r"[{}]", r"\g<0>\g<0>", text)
    return {"text": re.sub(r"[\[\]\\]", r"\\\g<0>", text) if "](" in text else text}
