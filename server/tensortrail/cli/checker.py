"""Keeps each starting file's outcome current, from the cache where it can, and gives what is to be reported."""

from collections import defaultdict
from collections.abc import Collection, Iterable
from pathlib import Path

from tensortrail.cli.baseline import Baseline
from tensortrail.cli.documents import Documents
from tensortrail.cli.outcomes import without_report
from tensortrail.cli.progress import progress
from tensortrail.cli.projects import Project, Projects
from tensortrail.findings import Finding, Gap, merge
from tensortrail.project.cache import Cache, Outcome
from tensortrail.project.cell_findings import one_warning_a_cell
from tensortrail.project.digests import Digests
from tensortrail.project.policy import apply_policy
from tensortrail.project.sources import Unreadable


class Checker:
    def __init__(
        self,
        files: list[Path],
        projects: Projects,
        documents: Documents,
        baseline: Baseline | None,
        *,
        use_cache: bool,
        processes: int | None,
    ) -> None:
        self.files = files
        self.projects = projects
        self.documents = documents
        self.digests = Digests()
        self.faults: dict[str, None] = {}  # an ordered set
        self._baseline = baseline
        self._use_cache = use_cache
        self._processes = processes
        self._outcomes: dict[Path, Outcome] = {}

    def check(self, files: Iterable[Path]) -> None:
        """Files that are not among `self.files` add no findings, but have their say on which fixes are safe."""
        new = [file for file in files if file not in self._outcomes]
        if not self._use_cache or self.documents.unsaved:
            self._analyse(new)
            return
        by_project = self._by_project(new)
        caches = {p: Cache(p.root, p.settings.rules, p.environment, self.digests) for p in by_project}
        for project, paths in by_project.items():
            self._outcomes |= {path: outcome for path in paths if (outcome := caches[project].get(path))}
        missed = [file for file in new if file not in self._outcomes]
        self._analyse(missed)
        for project, paths in self._by_project(missed).items():
            caches[project].store({path: self._outcomes[path] for path in paths})

    def recheck(self, changed: Collection[Path]) -> None:
        names = set(map(str, changed))
        self._analyse([path for path, outcome in self._outcomes.items() if not names.isdisjoint(outcome.read)])

    def merged(self) -> list[Finding]:
        caused = {(f.span, f.rule) for file in self.files for f in self._outcomes[file].findings}
        outcomes = self._outcomes.values()
        doubts = {doubt for outcome in outcomes for doubt in outcome.doubts}
        return merge((f for outcome in outcomes for f in outcome.findings if (f.span, f.rule) in caused), doubts)

    def gaps(self) -> list[Gap]:
        return [gap for file in sorted(self.files) for gap in sorted(self._outcomes[file].gaps, key=lambda g: g.line)]

    def findings(self) -> list[Finding]:
        """What the settings, the suppressions and the baseline leave."""
        found: dict[Project, list[Finding]] = defaultdict(list)
        for finding in self.merged():
            found[self.projects.of(finding.span.path)].append(finding)
        checked = self._by_project(self.files)
        kept: list[Finding] = []
        for project in {*found, *checked}:
            kept += apply_policy(found[project], project.settings, lambda p: self.documents[p].text, checked[project])
        kept.sort(key=lambda finding: (finding.span, finding.rule))
        kept = one_warning_a_cell(kept, lambda path: self.documents[path].notebook)
        return self._baseline.new_among(kept, self.documents) if self._baseline else kept

    def _analyse(self, files: list[Path]) -> None:
        texts = {}
        for path, document in self.documents.unsaved.items():
            try:
                texts[path] = document.text
            except Unreadable as reason:
                self._outcomes[path] = without_report(path, str(reason))
                files = [file for file in files if file != path]
        if not files:
            return
        from tensortrail.cli.workers import run_jobs  # loads the engine

        jobs = [(project, path) for project, paths in self._by_project(sorted(files)).items() for path in paths]
        with progress(len(jobs)) as advance:

            def done(path: Path, outcome: Outcome) -> None:
                self._outcomes[path] = outcome
                self.faults |= dict.fromkeys(outcome.faults)
                advance()

            run_jobs(jobs, texts, self._processes, done)

    def _by_project(self, files: Iterable[Path]) -> dict[Project, list[Path]]:
        groups = defaultdict(list)
        for file in files:
            groups[self.projects.of(file)].append(file)
        return groups
