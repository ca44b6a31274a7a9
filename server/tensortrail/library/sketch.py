"""Tracks the calls that a run has put off, and whether they could matter to a finding. See `flow.reuse`."""

from collections.abc import Set

from tensortrail.syntax.sites import Site


class Sketch:
    def __init__(self) -> None:
        self._has_unbuilt_layers = False  # the objects of a unit outlast each of its runs
        self.begin_run()

    def begin_run(self, needless: Set[Site] | None = frozenset()) -> None:
        """`needless` are the calls that this run may put off; None for any."""
        self._needless = needless
        self._has_question = self._has_operated = self._awaits_operation = False
        self._before_a_question: set[Site] = set()
        self._since_the_last: set[Site] = set()

    def allows(self, site: Site) -> bool:
        return self._needless is None or site in self._needless

    @property
    def may_lend_objects(self) -> bool:
        """To a call that it puts off: so far they hold no tensor that the run has made."""
        return self._needless is None and not self._has_operated

    def note_operation(self) -> None:
        """A tensor is made or used."""
        self._has_operated = True
        if self._awaits_operation:
            self.question()

    def question_at_an_operation(self) -> None:
        self._awaits_operation = True

    def put_off(self, site: Site, is_building: bool, lends_objects: bool) -> None:
        self._awaits_operation |= lends_objects
        if is_building:
            self._has_unbuilt_layers = True
        else:
            self._since_the_last.add(site)

    def question(self) -> None:
        """What has been put off so far could change a verdict here."""
        self._has_question = True
        self._before_a_question |= self._since_the_last
        self._since_the_last.clear()

    @property
    def has_put_off(self) -> bool:
        return self._has_unbuilt_layers or bool(self._before_a_question or self._since_the_last)

    def needless_in_a_second_run(self) -> set[Site] | None:
        """None if no second run is needed."""
        is_unsettled = self._before_a_question or (self._has_question and self._has_unbuilt_layers)
        return self._since_the_last - self._before_a_question if is_unsettled and self._needless is None else None
