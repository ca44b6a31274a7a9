"""The one place where a fix becomes safe. It is not, unless every condition for it was shown to hold."""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import TYPE_CHECKING

from tensortrail.findings import Edit, Fix
from tensortrail.library.events import Event, Sharing
from tensortrail.syntax.definitions import words_in
from tensortrail.syntax.sites import Site

if TYPE_CHECKING:
    from tensortrail.rules.scene import Scene

DEFAULT_DEVICE_IS_SET = "some file sets the default device"
Verdict = bool | None
"""True if this run showed it, False if this run speaks against it, None if it leaves that to other runs."""


@dataclass(frozen=True)
class Proposal:
    title: str
    edits: tuple[Edit, ...]
    conditions: Sequence[Verdict] = ()  # together they make it harmless, and a cure; with none it is never safe
    copies: Sequence[Sharing] = ()  # the events whose memory it would turn into a copy
    guess: bool = False


def judged(proposal: Proposal, events: Sequence[Event]) -> Fix:
    """`events` are all that the runs from one file saw of the fault."""
    fates = [event.fate for event in proposal.copies]
    verdicts = [
        *(proposal.conditions or [False]),
        not proposal.guess,
        not any(event.is_caught for event in events),  # the handler would no longer run
        not any(event.skipped_statements for event in events),
        agreed(fate.is_only_read for fate in fates) if fates else True,
    ]
    unless = {caught_at(events[0].site), *(name for fate in fates for name in fate.exports)}
    is_refuted = False in verdicts
    return Fix(
        proposal.title,
        all(verdicts),
        proposal.edits,
        proposal.guess,
        undecided=not is_refuted and None in verdicts,
        unless=() if is_refuted else tuple(sorted(unless)),
    )


def agreed(verdicts: Iterable[Verdict]) -> Verdict:
    """One run must show it, and none may speak against it."""
    given = set(verdicts)
    return False if False in given else True in given or None


def raised_doubts(scene: "Scene") -> Iterator[str]:
    """What one file holds against the errors and fixes of all."""
    yield from (caught_at(event.site) for event in scene.events if event.is_caught and event.caller)
    for definition, _ in scene.problems():
        yield from words_in(definition)  # it may write to whatever it names
    if scene.sets_default_device:
        yield DEFAULT_DEVICE_IS_SET


def caught_at(site: Site) -> str:
    """The doubt that a caller raises by catching a failure of this function."""
    return f"caught in {site.definition.path}:{site.definition.name}"
