"""Runs a loop body for an unknown number of turns, taken to be at least one."""

from collections.abc import Callable
from functools import partial

from tensortrail.flow.machine import Exit, Machine
from tensortrail.values.conditions import ALWAYS, test_of
from tensortrail.values.joining import same
from tensortrail.values.objects import ITEMS, Choice, Many
from tensortrail.values.places import Where
from tensortrail.values.ranks import Run
from tensortrail.values.sizes import SIZE_TYPES, is_number
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import GUESSED_RANK, Tensor
from tensortrail.values.unknown import Unknown, Value, number


def repeat(m: Machine, body: Callable[[bool], Exit]) -> Exit:
    """`body` is told whether this is the first turn. A second runs only if it could go differently."""
    asked, activity, evidence = m.first_turn_tests, m.context.memory.activity, m.state.evidence_mark()
    ending, is_changed = _turn(m, partial(body, True))
    may_differ = (is_changed or m.first_turn_tests > asked) and m.fuel > m.floor
    if (may_differ or m.context.memory.activity > activity) and ending in (None, "continue") and not m.is_repeating:
        m.is_repeating = not may_differ  # or nested loops would double the work at each level
        again = test_of(object())
        m.fork([(again.if_true, lambda: _turn(m, partial(body, False))[0] and None), (again.if_false, lambda: None)])
        m.is_repeating = False
    m.state.doubt_since(evidence)
    return ending


def _turn(m: Machine, body: Callable[[], Exit]) -> tuple[Exit, bool]:
    state = m.state
    ending, _, changes = state.attempt(ALWAYS, body)
    is_changed = False
    for (_, key), (store, new) in changes.items():
        old = store.get(key, ABSENT)
        if old is not ABSENT and store is not state.ranks and store is not state.proofs:
            is_changed |= _differs(old, new, key is ITEMS)
            new = _widened(old, new)
        state.write(store, key, new)
    return ending, is_changed


def _traits(value: Value) -> set[object]:
    if isinstance(value, Choice):
        return set().union(*(_traits(option) for _, option in value.options))
    if isinstance(value, Many):
        return _traits(value.element)
    if isinstance(value, Tensor):
        where = value.device.where
        return {trait for trait in (value.trail and "strided", where in (Where.HOST, Where.CARD) and where) if trait}
    return {value} if value is None or isinstance(value, bool) else set()


def _differs(old: Value, new: Value, is_list: bool) -> bool:
    if is_list and type(old) is tuple and type(new) is tuple:
        return any(len(_traits(item) - {"strided"}) > 1 for item in new[len(old) :])
    return bool(_traits(new) - _traits(old)) or (old is None and new is not None)


def _widened(old: Value, new: Value) -> Value:
    """What one turn changed, further turns would change again."""
    if same(old, new):
        return new
    if type(old) is tuple and type(new) is tuple:
        if len(old) == len(new):
            return tuple(map(_widened, old, new))
        if all(map(same, old, new)) and len(new) > len(old):
            return old + tuple(item if isinstance(item, (Many, Run)) else Many(item) for item in new[len(old) :])
    if isinstance(new, SIZE_TYPES) and not isinstance(new, bool) and is_number(new):
        return number()
    if isinstance(new, (float, str)):
        return Unknown()
    if isinstance(old, Tensor) and isinstance(new, Tensor) and len(old.axes) == len(new.axes):
        pairs = zip(old.axes, new.axes, strict=True)
        return new.with_axes(tuple(b._replace(size=number()) if _has_grown(a.size, b.size) else b for a, b in pairs))
    if isinstance(new, Tensor) and isinstance(old, (Tensor, Unknown, Choice)) and new.rank is not None:
        return new.with_axes(new.axes, GUESSED_RANK)  # the loop may not run at all
    return new


def _has_grown(old: Value, new: Value) -> bool:
    return isinstance(old, int) and isinstance(new, int) and old != new
