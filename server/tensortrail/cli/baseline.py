"""Findings that a team has accepted for now. They are known by their code, so that lines may move."""

import json
import re
from collections import Counter
from collections.abc import Iterable
from pathlib import Path
from typing import NamedTuple

from tensortrail.cli.arguments import UsageError
from tensortrail.cli.documents import Document, Documents, relative
from tensortrail.findings import Finding
from tensortrail.project.atomic import write_atomically
from tensortrail.project.digests import digest
from tensortrail.project.roots import project_root

_FORMAT = "tensortrail-baseline"
_DEFINITION = re.compile(r"\s*(?:async\s+)?(?:def|class)\s+(\w+)")


class Identity(NamedTuple):
    path: str
    rule: str
    code: str  # a digest, since a line of source may hold a secret
    scope: str


class Baseline:
    def __init__(self, file: Path) -> None:
        try:
            content = json.loads(file.read_bytes())
            if content[_FORMAT] != 1:
                raise ValueError("it is from another version of tensortrail")
            self._accepted = Counter(Identity(**entry) for entry in content["findings"])
        except OSError as error:
            raise UsageError(f"cannot read the baseline {file}: {error.strerror}") from error
        except (ValueError, TypeError, KeyError, RecursionError) as error:
            raise UsageError(f"{file} is not a baseline written by --write-baseline ({error!r})") from error

    def new_among(self, findings: list[Finding], documents: Documents) -> list[Finding]:
        """Each entry excuses one finding: in its own definition if it can, else anywhere in its file."""
        left = self._accepted.copy()
        unmatched = [
            pair for pair in zip(findings, identities(findings, documents), strict=True) if not _take(left, pair[1])
        ]
        anywhere = Counter(entry._replace(scope="") for entry in left.elements())
        return [finding for finding, identity in unmatched if not _take(anywhere, identity._replace(scope=""))]


def check_replaceable(file: Path) -> None:
    """`--write-baseline train.py` is a slip that must not cost the file."""
    if file.exists() and not (file.is_file() and _looks_like_baseline(file.read_bytes())):
        raise UsageError(f"{file} exists and is not a baseline; it was left as it is")


def write_baseline(file: Path, findings: list[Finding], documents: Documents) -> None:
    entries = ",".join(f"\n  {json.dumps(entry._asdict())}" for entry in sorted(identities(findings, documents)))
    try:
        write_atomically(file, f'{{"{_FORMAT}": 1, "findings": [{entries}\n]}}\n'.encode())
    except OSError as error:
        raise UsageError(f"cannot write the baseline {file}: {error.strerror}") from error


def identities(findings: Iterable[Finding], documents: Documents, root: Path | None = None) -> list[Identity]:
    root = root or project_root(Path.cwd(), Path.cwd())
    found = []
    for finding in findings:
        document = documents[finding.span.path]
        code = digest(_code(document, finding).encode("utf-8", "surrogatepass"))[:16]
        found.append(Identity(relative(document.path, root), finding.rule, code, _scope(document, finding.span.line)))
    return found


def fingerprints(findings: Iterable[Finding], documents: Documents, root: Path | None = None) -> list[str]:
    """For services that track findings: distinct, and unchanged when lines move."""
    seen: Counter[Identity] = Counter()
    found = []
    for identity in identities(findings, documents, root):
        seen[identity] += 1
        found.append(digest(ascii((*identity, seen[identity])).encode()))
    return found


def _looks_like_baseline(data: bytes) -> bool:
    return not data.strip() or re.match(rb'\W*"' + _FORMAT.encode() + rb'"\s*:', data) is not None


def _take(counter: Counter[Identity], identity: Identity) -> bool:
    counter[identity] -= 1
    return counter[identity] >= 0


def _code(document: Document, finding: Finding) -> str:
    """The statement, without what a formatter or a new comment would change."""
    first, last = finding.statement
    text = "\n".join(document.lines[first - 1 : last])
    return re.sub(r"""#.*|[\s\\,()'"]""", "", text)


def _scope(document: Document, line: int) -> str:
    names = []
    depth = _indent(document.line(line))
    for text in reversed(document.lines[: line - 1]):
        if depth == 0:
            break
        if (definition := _DEFINITION.match(text)) and _indent(text) < depth:
            names.append(definition[1])
            depth = _indent(text)
    return ".".join(reversed(names))


def _indent(text: str) -> int:
    return len(text) - len(text.lstrip())
