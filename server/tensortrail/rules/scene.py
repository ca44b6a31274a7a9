"""What a rule gets: the events of the runs that started in one file, and a way to make findings of them."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TypeVar

from tensortrail.findings import Edit, Finding, Fix, TrailStep
from tensortrail.library.events import Event
from tensortrail.project.imports import Footprint, Project
from tensortrail.project.lookup import modules_loaded
from tensortrail.project.modules import Module, mentions
from tensortrail.rules.safety import Proposal, caught_at, judged
from tensortrail.rules.wording import excerpt, operation_span, told
from tensortrail.syntax.definitions import Definition, with_members
from tensortrail.syntax.locating import locate
from tensortrail.syntax.parsing import Problem, lowered
from tensortrail.syntax.routes import Outline
from tensortrail.syntax.sites import Site
from tensortrail.values.trails import Step, callers

E = TypeVar("E", bound=Event)


@dataclass
class Scene:
    project: Project
    file: Module
    footprint: Footprint  # it gains the files that a rule consults
    events: Sequence[Event]
    run_by_script: Collection[Definition]  # what the file's top-level code was seen to run
    speaks_of_devices: bool
    sets_default_device: bool

    @property
    def path(self) -> Path:
        return self.file.path

    def problems(self) -> Iterator[tuple[Definition, Problem]]:
        for definition in with_members(self.file.definitions):
            if problem := lowered(definition).problem:
                yield definition, problem

    def mentions(self, names: Collection[str]) -> bool:
        return mentions(self.file.live, names)

    def imports_mention(self, names: Collection[str]) -> bool:
        """In the top-level code of the project's files that loading this one loads."""
        loaded = modules_loaded(self.project, self.file, self.footprint)
        return any(mentions((d for d in module.definitions if d.kind == "statement"), names) for module in loaded)

    def by_site(self, kind: type[E]) -> list[list[E]]:
        """The events at each place, the most telling first: certain ones, then those with the fewest callers."""
        groups: dict[Site, list[E]] = {}
        for event in self.events:
            if isinstance(event, kind) and not event.is_expected:
                groups.setdefault(self.stands_at(event), []).append(event)
        return [sorted(group, key=lambda e: (not e.always, len(callers(e.caller)))) for group in groups.values()]

    def owns(self, site: Site) -> bool:
        return site.definition.path == self.path or self.project.owns(site.definition.path)

    def stands_at(self, event: Event) -> Site:
        """The failing operation, or the last line of the project on the way there."""
        way = [*(call.site for call in callers(event.caller)), event.site]
        return next((site for site in reversed(way) if self.owns(site)), event.site)

    def is_ours(self, event: Event, steps: Sequence[Step]) -> bool:
        """Not when one call into a dependency holds both the cause and the failure."""
        if self.owns(event.site) or any(self.owns(step.site) for step in steps):
            return self.owns(self.stands_at(event))
        entered = next((call for call in reversed(callers(event.caller)) if self.owns(call.site)), None)
        return entered is not None and bool(steps) and entered not in callers(steps[0].caller)

    def module(self, site: Site) -> Module | None:
        return self.project.module(site.definition.path, self.footprint)

    def finding(
        self,
        rule: str,
        event: Event,
        is_error: bool,
        message: str,
        steps: Sequence[Step],
        ending: str,
        proposals: Sequence[Proposal | None],
        peers: Sequence[Event],
        unless: tuple[str, ...] = (),
    ) -> Finding:
        """`peers` are all the events of the same fault."""
        site = self.stands_at(event)
        located, node = locate(site)
        span = operation_span(site)
        trail = [*told(steps, event.caller), TrailStep(operation_span(event.site), ending)]
        calls = [call.site for call in callers(event.caller) if call.site.definition.path == self.path]
        return Finding(
            rule,
            "error" if is_error else "warning",
            span,
            message,
            located.statement_lines(node),
            tuple(trail),
            self._fixes(proposals, [event, *peers]),
            excerpt(calls[-1])[0] if calls and span.path != self.path else None,
            (caught_at(event.site), *unless) if is_error else (),
        )

    def _fixes(self, proposals: Sequence[Proposal | None], events: Sequence[Event]) -> tuple[Fix, ...]:
        """Of two that make the same edits, the first stays, unless only the second is safe."""
        fixes: dict[tuple[Edit, ...], Fix] = {}
        for proposal in proposals:
            if proposal and proposal.edits and all(self._may_edit(edit.span.path) for edit in proposal.edits):
                fix = judged(proposal, events)
                if fix.safe > fixes.setdefault(fix.edits, fix).safe:
                    fixes[fix.edits] = fix
        return tuple(fixes.values())

    def _may_edit(self, path: Path) -> bool:
        return path == self.path or self.project.owns(path)

    def outline(self, site: Site) -> Outline:
        module = self.module(site)
        return Outline(module.definitions if module else [])
