"""The one path that is being followed: what is assumed on it, and what it has changed."""

from collections.abc import Callable, Sequence
from typing import TypeVar

from tensortrail.values.conditions import ALWAYS, AnyOf, Guard, Test, Truth
from tensortrail.values.joining import Option, element_of, join, only_if
from tensortrail.values.memory import lose_copies
from tensortrail.values.objects import ITEMS, Choice, Fields, Items, ListValue, Many
from tensortrail.values.ranks import OpenShape
from tensortrail.values.stores import Evidence, Proofs, Store
from tensortrail.values.unknown import Sign, Unknown, unclear
from tensortrail.values.value import ABSENT, Value

T = TypeVar("T")
Changes = dict[tuple[int, object], tuple[Store, Value]]
_MOST_COMBINATIONS = 8


def _spliced(items: Items, part: Many, shape: Value) -> Items:
    sizes = shape if type(shape) is tuple else (Many(part.element),)
    return tuple(each for item in items for each in (sizes if item is part else (item,)))


class State:
    def __init__(self) -> None:
        self.path: dict[object, object] = {}  # in the order assumed
        self.enclosing: Guard = ALWAYS  # the conditions of the branches that it is in
        self.clock = 0
        self.branch_began = 0
        self.journal: Changes = {}  # old values of what the current branch overwrote
        self.signs = Evidence()  # those that concern no one value
        self.ranks = Proofs()  # OpenShape -> (rank, whether it is a guess)
        self.proofs = Proofs()  # memory that is surely a tensor's, and pairs of devices that are surely one

    def new_store(self) -> Store:
        store = Store()
        store.born = self.clock if self.branch_began else 0  # outside any branch it is as old as can be
        return store

    def new_list(self, items: Value) -> ListValue:
        made = ListValue(self.new_store())
        made.store[ITEMS] = items
        return made

    def tick(self) -> int:
        self.clock += 1
        return self.clock

    def write(self, store: Store, key: object, value: Value) -> None:
        if store.born < self.branch_began and (id(store), key) not in self.journal:
            self.journal[id(store), key] = store, store.get(key, ABSENT)
        store[key] = value

    def note(self, value: Unknown, sign: Sign, detail: Value = True) -> None:
        if value.evidence.get(sign) is not detail:
            self.write(value.evidence, sign, detail)

    def known_rank(self, shape: OpenShape) -> tuple[int, bool] | None:
        """With whether it is a guess."""
        return self.ranks.get(shape)  # type: ignore[return-value]

    def prove(self, fact: object) -> None:
        if not self.proofs.get(fact):
            self.write(self.proofs, fact, True)

    def evidence_mark(self) -> tuple[int, int]:
        return len(self.ranks), len(self.proofs)

    def doubt_since(self, mark: tuple[int, int]) -> None:
        """What was learned since then came from code that not every run passes."""
        for shape, known in list(self.ranks.items())[mark[0] :] if len(self.ranks) > mark[0] else ():
            if isinstance(known, tuple):
                self.write(self.ranks, shape, (known[0], True))
        for fact in list(self.proofs)[mark[1] :] if len(self.proofs) > mark[1] else ():
            self.write(self.proofs, fact, False)

    # Conditions

    def holds(self, atom: object) -> object:
        known = self.path.get(atom)
        if known is None and type(atom) is AnyOf:
            cases = [self.guard_holds(guard) for guard in atom]
            return True if True in cases else None if None in cases else False
        return known

    def guard_holds(self, guard: Guard) -> bool | None:
        settled: bool | None = True
        path = self.path
        for atom, wanted in guard:
            known = path.get(atom)
            if known is None and type(atom) is AnyOf:
                known = self.holds(atom)
            if known is None:
                settled = None
            elif known != wanted:
                return False
        return settled

    def settle(self, truth: Truth) -> Truth:
        if isinstance(truth, Test):
            if self.guard_holds(truth.if_true) is False:
                return False
            if self.guard_holds(truth.if_false) is False:
                return True
        return truth

    def assume(self, guard: Guard) -> None:
        for atom, holds in guard:
            self.path.setdefault(atom, holds)

    def forget_after(self, mark: int) -> None:
        path = self.path
        while len(path) > mark:
            path.popitem()

    def assumed_since(self, mark: int) -> Guard:
        return frozenset(list(self.path.items())[mark:]) if len(self.path) > mark else ALWAYS

    def under(self, guard: Guard, action: Callable[[], T]) -> T:
        mark, outer = len(self.path), self.enclosing
        self.assume(guard)
        self.enclosing = outer | guard
        result = action()
        self.enclosing = outer
        self.forget_after(mark)
        return result

    # Choices

    def feasible(self, choice: Choice) -> list[Option]:
        if not self.path:
            return list(choice.options)
        return [option for option in choice.options if self.guard_holds(option[0]) is not False]

    def narrow(self, value: Value) -> Value:
        if type(value) is not Choice:
            return value
        options = self.feasible(value)
        if len(options) > 1:
            return value if len(options) == len(value.options) else Choice(tuple(options))
        return options[0][1] if options else unclear()

    def items(self, value: Value) -> Items | None:
        """The elements of a tuple or list."""
        if type(value) is tuple:
            return value
        if isinstance(value, Fields):
            return value.items
        if not isinstance(value, ListValue):
            return None
        content = self.narrow(value.store[ITEMS])
        if type(content) is tuple:
            return content
        options = content.options if isinstance(content, Choice) else ()
        elements = [(guard, element_of(items)) for guard, items in options if type(items) is tuple and items]
        return (Many(join(elements)),)

    def each_choice(self, values: list[Value], action: Callable[[list[Value]], Value]) -> Value:
        return self.each_combination(values, action, within_sequences=False)

    def each_combination(
        self, values: list[Value], action: Callable[[list[Value]], Value], within_sequences: bool = True
    ) -> Value:
        """Applies an action that writes nothing to each consistent pick among the choices in `values`."""
        allowance = _MOST_COMBINATIONS

        def pick(values: list[Value], start: int) -> Value:
            nonlocal allowance
            for index in range(start, len(values)):
                options = self._options(values[index]) if within_sequences or type(values[index]) is Choice else None
                if options is not None:
                    break
            else:
                allowance -= 1
                return action(values)
            results: list[Option] = []
            for guard, option in options:
                if allowance <= 0 and results:
                    lose_copies(option)
                    continue
                picked = [option if value is values[index] else value for value in values]
                results.append((guard, self.under(guard, lambda: pick(picked, index))))  # noqa: B023
            return join(results)

        return pick(values, 0)

    def _options(self, value: Value) -> Sequence[Option] | None:
        if type(value) is Choice:
            return self.feasible(value) or [(ALWAYS, unclear())]
        items = self.items(value) if type(value) in (tuple, ListValue) else None
        for item in items if items and len(items) <= 32 else ():
            if type(item) is Many and item.shapes and items:
                return [(guard, _spliced(items, item, shape)) for guard, shape in self._options(item.shapes) or ()]
            inner = item.element if type(item) is Many else item
            if type(inner) is Choice and items:
                options = self.feasible(inner)
                if type(item) is Many and not options:
                    return [(ALWAYS, tuple(other for other in items if other is not item))]
                picks = [(g, Many(v) if type(item) is Many else v) for g, v in options or [(ALWAYS, unclear())]]
                return [(guard, tuple(pick if other is item else other for other in items)) for guard, pick in picks]
        return None

    # Branches

    def attempt(self, guard: Guard, action: Callable[[], T]) -> tuple[T, Guard, Changes]:
        """Runs one arm and undoes it. Gives its result, all that it assumed, and what it wrote."""
        outer = self.journal, self.branch_began, self.enclosing
        mark = len(self.path)
        self.journal, self.branch_began, self.enclosing = {}, self.tick(), self.enclosing | guard
        self.assume(guard)
        for atom, holds in guard:
            if holds and type(atom) is tuple and type(atom[0]) is OpenShape:
                self.write(self.ranks, atom[0], (atom[1], False))
        result = action()
        changes: Changes = {}
        for slot, (store, old) in self.journal.items():
            changes[slot] = store, store[slot[1]]
            if old is ABSENT:
                del store[slot[1]]
            else:
                store[slot[1]] = old
        assumed = self.assumed_since(mark)
        self.forget_after(mark)
        self.journal, self.branch_began, self.enclosing = outer
        return result, assumed, changes

    def merge(self, arms: Sequence[tuple[Guard, Changes]]) -> None:
        """Writes what the arms wrote, each under its condition."""
        slots = {slot: entry[0] for _, changes in arms for slot, entry in changes.items()}
        for slot in slots:
            store, key = slots[slot], slot[1]
            old = store.get(key, ABSENT)
            options = [(guard, changes[slot][1] if slot in changes else old) for guard, changes in arms]
            if type(store) is Evidence:
                self.write(store, key, next(changes[slot][1] for _, changes in reversed(arms) if slot in changes))
                continue
            if type(store) is Proofs:
                if all(value == options[0][1] for _, value in options):
                    self.write(store, key, options[0][1])
                continue
            present = [option for option in options if option[1] is not ABSENT]
            if present:
                partial = len(present) == 1 < len(options)
                self.write(store, key, only_if(*present[0]) if partial else join(present))

    def detached(self, action: Callable[[], T], path: dict[object, object] | None = None) -> T:
        """Runs work that really happened earlier, so that no present branch applies to it or undoes it."""
        outer = self.path, self.enclosing, self.branch_began, self.journal
        self.path, self.enclosing, self.branch_began, self.journal = path or {}, ALWAYS, 0, {}
        try:
            return action()
        finally:
            self.path, self.enclosing, self.branch_began, self.journal = outer
