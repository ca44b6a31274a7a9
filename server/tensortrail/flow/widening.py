"""Runs a loop body for an unknown number of turns. It is taken to run, but no error or fix rests on that."""

from collections.abc import Callable

from tensortrail.flow.machine import Exit, Machine
from tensortrail.values.conditions import ALWAYS, test_of
from tensortrail.values.joining import same
from tensortrail.values.objects import ITEMS, Choice, Many
from tensortrail.values.places import Where
from tensortrail.values.ranks import Run
from tensortrail.values.sizes import SIZE_TYPES, is_number
from tensortrail.values.stores import Store
from tensortrail.values.tensors import GUESSED_RANK, UNSURE, Tensor
from tensortrail.values.unknown import Unknown, number
from tensortrail.values.value import ABSENT, Value

Body = Callable[[Machine, bool], Exit]


def repeat(m: Machine, body: Body) -> Exit:
    """`body` is told whether this is the first turn. A second runs only if it could go differently."""
    tests, activity, evidence = m.log.turn_tests, m.log.memory.activity, m.state.evidence_mark()
    ending, is_changed = _turn(m, lambda: body(m, True))
    if ending in (None, "continue"):
        may_differ = is_changed or m.log.turn_tests > tests
        if may_differ and m.budget.is_left:
            _second_turn(m, body)
        elif m.log.memory.activity > activity and not m.is_repeating:  # or nested loops would double the work
            _second_turn(m._replace(is_repeating=True), body)
        elif may_differ:
            m.log.gaps.add("the later turns of a loop were not followed: the budget ran out")
    m.state.doubt_since(evidence)
    return ending


def _second_turn(m: Machine, body: Body) -> None:
    def turn() -> None:
        _turn(m, lambda: body(m, False))

    again = test_of(object())
    m.fork([(again.if_true, turn), (again.if_false, lambda: None)])


def _turn(m: Machine, body: Callable[[], Exit]) -> tuple[Exit, bool]:
    state = m.state
    ending, _, changes = state.attempt(ALWAYS, body)
    is_changed = False
    for (_, key), (store, new) in changes.items():
        old = store.get(key, ABSENT)
        if old is not ABSENT and type(store) is Store:
            is_changed |= _differs(old, new, key is ITEMS)
            new = _widened(m, old, new)
        state.write(store, key, new)
    return ending, is_changed


def _marks(value: Value) -> set[object]:
    """What about a value could make an operation fail, or a test go another way."""
    if isinstance(value, Choice):
        return set().union(*(_marks(option) for _, option in value.options))
    if isinstance(value, Many):
        return _marks(value.element)
    if isinstance(value, Tensor):
        where = value.device.where
        return {mark for mark in (value.is_strided and "strided", where in (Where.HOST, Where.CARD) and where) if mark}
    return {value} if value is None or isinstance(value, bool) else set()


def _differs(old: Value, new: Value, is_list: bool) -> bool:
    if is_list and type(old) is tuple and type(new) is tuple:
        return any(len(_marks(item) - {"strided"}) > 1 for item in new[len(old) :])
    return bool(_marks(new) - _marks(old)) or (old is None and new is not None)


def _widened(m: Machine, old: Value, new: Value) -> Value:
    """What one turn changed, further turns would change again."""
    if same(old, new):
        return new
    if isinstance(new, Tensor):
        return _widened_tensor(old, new)
    if isinstance(new, SIZE_TYPES) and not isinstance(new, bool) and is_number(new):
        return number()
    if isinstance(new, (float, str)):
        return Unknown()
    if not isinstance(new, Unknown):
        m.context.rest_on_settings()  # the loop may not run at all
    if type(old) is tuple and type(new) is tuple:
        if len(old) == len(new):
            return tuple(_widened(m, before, after) for before, after in zip(old, new, strict=True))
        if all(map(same, old, new)) and len(new) > len(old):
            return old + tuple(item if isinstance(item, (Many, Run)) else Many(item) for item in new[len(old) :])
    return new


def _widened_tensor(old: Value, new: Tensor) -> Tensor:
    if not isinstance(old, Tensor) or len(old.axes) != len(new.axes):
        return new.with_axes(new.axes, UNSURE | (GUESSED_RANK if old is not None and new.rank is not None else 0))
    pairs = zip(old.axes, new.axes, strict=True)
    return new.with_axes(
        tuple(b._replace(size=number()) if _has_grown(a.size, b.size) else b for a, b in pairs), UNSURE
    )


def _has_grown(old: Value, new: Value) -> bool:
    return isinstance(old, int) and isinstance(new, int) and old != new
