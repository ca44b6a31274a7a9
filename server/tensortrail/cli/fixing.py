"""Applies fixes in memory until none is left, and only then writes."""

import warnings
from ast import PyCF_ALLOW_TOP_LEVEL_AWAIT
from collections import Counter, defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from tensortrail.cli.checker import Checker
from tensortrail.cli.documents import Document, relative
from tensortrail.cli.importers import possible_importers
from tensortrail.cli.terminal import tell
from tensortrail.findings import Edit, Finding, Fix
from tensortrail.project.atomic import ChangedMeanwhile, write_atomically
from tensortrail.project.digests import digest
from tensortrail.project.rewriting import rewritten
from tensortrail.project.settings import NOT_ANALYSED
from tensortrail.project.sources import Unreadable

_MOST_ROUNDS = 10
_CHANGED = "it changed while it was being checked"


class Fixer:
    """Make it before the check: it notes what the files hold, so as to notice a change meanwhile."""

    def __init__(self, checker: Checker, paths: list[Path], *, unsafe: bool) -> None:
        self.originals: dict[Path, bytes] = {}  # of the files that have been changed
        self.fixed: Counter[Path] = Counter()  # findings, by the first file that their fix edits
        self.failed = False
        self._checker = checker
        self._documents = checker.documents
        self._unsafe = unsafe
        self._given = dict(checker.documents.unsaved)
        named = set(paths)
        self._editable = {
            file: checker.digests.of(str(file))
            for file in checker.files
            if file in named or not named.isdisjoint(file.parents)  # a link may lead outside
        }

    def fix(self) -> None:
        self._hear_other_callers()
        unanalysed = self._unanalysed()
        for rounds_left in reversed(range(_MOST_ROUNDS + 1)):
            edits = self._choose()
            for path in edits:
                if rounds_left:
                    self._edit(path, edits[path])
                else:
                    self._give_up(path, "its fixes do not come to an end", fault=True)
            self._checker.recheck(edits)
            # The analysis reads newer syntax than this interpreter can compile.
            if broken := [path for path in self._unanalysed() - unanalysed if path in self.originals]:
                for path in broken:
                    self._give_up(path, "it could no longer be analysed", fault=True)
                self._checker.recheck(broken)
            if not edits:
                return

    def save(self) -> None:
        saved = list(self.originals)
        for path in saved:
            try:
                write_atomically(path, self._documents[path].data, replacing=self.originals[path])
            except (ChangedMeanwhile, FileNotFoundError):
                self._give_up(path, _CHANGED)
            except OSError as error:
                self._give_up(path, error.strerror or str(error))
                self.failed = True
        self._checker.recheck([path for path in saved if path not in self.originals])

    def _hear_other_callers(self) -> None:
        """A caller outside the given paths may rely on what a fix would change."""
        checker = self._checker
        fixable = {f.span.path for f in checker.findings() if self._fix_for(f)}
        for root in sorted({checker.projects.of(path).root for path in fixable}):
            files = checker.projects.files_under([root])
            if not set(files) <= set(checker.files):
                checker.check(possible_importers(fixable, files))

    def _fix_for(self, finding: Finding) -> Fix | None:
        fix = finding.automatic_fix(unsafe=self._unsafe)
        return fix if fix and fix.edits and all(edit.span.path in self._editable for edit in fix.edits) else None

    def _choose(self) -> dict[Path, set[Edit]]:
        """Findings may share an edit. A fix that touches another waits for the next round."""
        chosen: dict[Path, set[Edit]] = defaultdict(set)
        for fix in filter(None, map(self._fix_for, self._checker.findings())):
            if not any(_collides(edit, chosen.get(edit.span.path, ())) for edit in fix.edits):
                self.fixed[fix.edits[0].span.path] += 1
                for edit in fix.edits:
                    chosen[edit.span.path].add(edit)
        return chosen

    def _edit(self, path: Path, edits: Iterable[Edit]) -> None:
        old = self._documents[path]
        try:
            if path not in self._documents.unsaved and digest(old.data) != self._editable[path]:
                raise ChangedMeanwhile
            new = Document(path, rewritten(path, old.data, edits))
            if not _compiles(new.text) and _compiles(old.text):
                self._give_up(path, "the result would not be valid Python", fault=True)
                return
        except (ChangedMeanwhile, Unreadable):
            self._give_up(path, _CHANGED)
        except UnicodeError as error:
            self._give_up(path, str(error))
        else:
            self.originals.setdefault(path, old.data)
            self._documents.unsaved[path] = new

    def _give_up(self, path: Path, reason: str, *, fault: bool = False) -> None:
        message = f"{relative(path)} was not fixed: {reason}"
        if fault:
            self._checker.faults[message + "\n"] = None
        else:
            tell(f"warning: {message}")
        del self._editable[path], self.fixed[path]
        self.originals.pop(path, None)
        self._documents.return_to_disk(path)
        if path in self._given:
            self._documents.unsaved[path] = self._given[path]

    def _unanalysed(self) -> Counter[Path]:
        return Counter(finding.span.path for finding in self._checker.merged() if finding.rule == NOT_ANALYSED)


def _collides(edit: Edit, others: Collection[Edit]) -> bool:
    return edit not in others and any(edit.span.overlaps(other.span) for other in others)


def _compiles(text: str) -> bool:
    """Compiling runs nothing, and finds what parsing lets through, like a repeated keyword."""
    try:
        with warnings.catch_warnings(action="ignore"):
            compile(text, "<fixed>", "exec", PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return False
    return True
