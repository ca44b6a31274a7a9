"""Makes one value of the values that several branches give."""

from collections.abc import Sequence
from typing import Final

from tensortrail.values.conditions import ALWAYS, HANDLES_OTHER_TYPES, AnyOf, Guard
from tensortrail.values.layouts import Axis, memory_order
from tensortrail.values.memory import Copy, Foreign, held, lose_copies
from tensortrail.values.objects import Choice, Items, Many
from tensortrail.values.places import MOVABLE, PARTICULAR, Device, Where
from tensortrail.values.ranks import Run
from tensortrail.values.sizes import SIZE_TYPES, Product, Size, is_number
from tensortrail.values.tensors import NUMPY, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import (
    Alternatives,
    Blur,
    Comparison,
    Origin,
    Unknown,
    as_number,
    number,
    one_or_more,
    put_off_in,
    unclear,
)
from tensortrail.values.value import ABSENT, Value

MOST_OPTIONS = 4
_LONGEST_GUARD = 32
_MOST_STORAGES = 8
_APART: Final = ABSENT  # two values that do not merge
_SYMBOLIC = MOVABLE | {Where.ARGUMENT}
_OFF_HOST = _SYMBOLIC | {Where.UNKNOWN}

Option = tuple[Guard, Value]


def same(left: Value, right: Value) -> bool:
    return left is right or (type(left) is type(right) and type(left) is not tuple and left == right)


def join(options: Sequence[Option]) -> Value:
    """Suspect values keep their exact conditions or are dropped, so none turns up in a branch that it cannot reach."""
    if len(options) < 2:
        return options[0][1] if options else unclear()
    if len(options) == 2:
        left, right = options[0][1], options[1][1]
        if left is right:
            return left
        if type(left) is not Choice and type(right) is not Choice:
            merged = _merge(*options)
            return Choice(tuple(options)) if merged is _APART else merged
    kept: list[Option] = []
    for guard, value in options:
        for inner_guard, inner in value.options if isinstance(value, Choice) else ((ALWAYS, value),):
            if len(inner_guard) > _LONGEST_GUARD:
                _add(kept, guard, blurred(inner))
            elif not inner_guard or not any((atom, not holds) in inner_guard for atom, holds in guard):
                _add(kept, guard | inner_guard, inner)
    if len(kept) > MOST_OPTIONS:
        kept = _most_telling(kept)
    return kept[0][1] if len(kept) == 1 else Choice(tuple(kept)) if kept else unclear()


def _most_telling(options: list[Option]) -> list[Option]:
    """One of each kind before a second of any."""
    counts: dict[object, int] = {}
    ranked = []
    for index, (_, value) in enumerate(options):
        kind = (value.is_strided, value.device.where) if isinstance(value, Tensor) else type(value)
        counts[kind] = counts.get(kind, 0) + 1
        ranked.append((isinstance(value, Unknown), counts[kind], -_interest(value), index))
    best_first = [options[entry[-1]] for entry in sorted(ranked)]
    return [*best_first[: MOST_OPTIONS - 1], (ALWAYS, blurred(Choice(tuple(best_first[MOST_OPTIONS - 1 :]))))]


def blurred(value: Value) -> Unknown:
    """What stands for a value that there is no room for."""
    lose_copies(value)
    has_tensors = any(
        isinstance(inner, Tensor) and (inner.is_strided or inner.device.where is Where.HOST) for inner in held(value)
    )
    return Blur(Origin(unclear_layout=True)) if has_tensors else unclear()


def any_of(values: Sequence[Value]) -> Value:
    """Whichever it is, it is the same one at each use."""
    pick = "value", object()
    return join([(frozenset(((pick, index + 2),)), value) for index, value in enumerate(values)])


def element_of(items: Items) -> Value:
    """Any one of a sequence's elements."""
    sample = items
    if len(items) > 8:
        sample = (*items[:7], items[-1])
        lose_copies(items[7:-1])
    return any_of([i.element if isinstance(i, Many) else number() if isinstance(i, Run) else i for i in sample])


def _interest(value: Value) -> int:
    if isinstance(value, Tensor):
        return 1 + 2 * (value.is_strided or value.device.where is Where.HOST) - bool(value.doubts & UNCLEAR_LAYOUT)
    return 0 if isinstance(value, Unknown) else 2


def _add(kept: list[Option], guard: Guard, value: Value) -> None:
    is_harmless = _is_harmless(value)
    for index, (other_guard, other) in enumerate(kept):
        if type(other) is type(value) or (is_harmless and isinstance(other, SIZE_TYPES)):
            merged = (
                _merge((other_guard, other), (guard, value)) if is_harmless or _add_up(guard, other_guard) else _APART
            )
            if merged is not _APART:
                del kept[index]
                return _add(kept, guard & other_guard, merged)
    kept.append((guard, value))


def _is_harmless(value: Value) -> bool:
    if isinstance(value, Tensor):
        return not value.is_strided and value.device.where in _OFF_HOST
    return isinstance(value, (*SIZE_TYPES, tuple)) and not isinstance(value, bool)


def _add_up(left: Guard, right: Guard) -> bool:
    """Whether one holds whenever what they share does: they differ in the answer to one test."""
    ours, theirs = left - right, right - left
    if not ours or not theirs:
        return True
    opposed = [atom for atom, holds in ours if (atom, not holds) in theirs]
    return len(opposed) > 0 and all(_goes_with(atom, opposed[0]) for atom, _ in ours | theirs)


def _goes_with(atom: object, tested: object) -> bool:
    """A test states some facts in two ways."""
    if atom is tested or atom == tested or atom is HANDLES_OTHER_TYPES:
        return True
    if type(tested) is AnyOf:
        return all((atom, True) in case or (atom, False) in case for case in tested)
    subjects = [
        fact[1] if type(fact) is tuple and fact[0] in ("none", "value", "eq") else fact for fact in (atom, tested)
    ]
    return subjects[0] is subjects[1]


def _merge(first: Option, second: Option) -> Value:
    left, right = first[1], second[1]
    if same(left, right):
        return left
    if isinstance(left, Tensor):
        return _merge_tensors(left, right) if isinstance(right, Tensor) else _APART
    if isinstance(left, tuple):
        return merge_items(first[0], left, second[0], right) if isinstance(right, tuple) else _APART
    if _is_bare(left) and _is_bare(right):
        return _merge_bare(left, right)
    return _merge_unknowns(left, right) if isinstance(left, Unknown) and isinstance(right, Unknown) else _APART


def _merge_bare(left: Value, right: Value) -> Unknown:
    sides = [side for side in (left, right) if isinstance(side, SIZE_TYPES)]
    origins = [side.origin for side in sides if isinstance(side, Unknown)]
    options = dict.fromkeys(
        o for side in sides for o in (side.options if isinstance(side, Alternatives) else ()) or (side,)
    )
    via = next((origin.via for origin in origins if origin.via), ())
    merged = Alternatives(
        Origin(None, any(o.unclear_layout for o in origins), None, via, None, put_off_in(sides)),
        tuple(options)[:MOST_OPTIONS],
        any(map(_may_be_one, sides)),
    )
    return as_number(merged) if len(sides) == 2 and all(map(is_number, sides)) else merged


def _may_be_one(size: Value) -> bool:
    return size == 1 or (isinstance(size, Unknown) and size.may_be_one)


def _is_bare(value: Value) -> bool:
    if isinstance(value, Unknown):
        return value.is_number or not (
            value.device or value.tensor or value.is_tensor or value.origin.within or type(value) is Blur
        )
    return type(value) in (int, float, Product)


def _merge_unknowns(left: Unknown, right: Unknown) -> Value:
    if left.tensor or right.tensor or isinstance(left, (Comparison, Blur)) or isinstance(right, (Comparison, Blur)):
        return _APART
    if not _same_device(left.device or right.device, right.device or left.device):
        return _APART
    if (placed := left.device or right.device) and placed.where in PARTICULAR and not (left.device and right.device):
        return _APART
    origin = (left if left.device or left.origin.within else right).like().origin
    return Unknown(origin._replace(unclear_layout=left.origin.unclear_layout or right.origin.unclear_layout))


def _same_device(left: Device | None, right: Device | None) -> bool:
    if left is None or right is None or left is right:
        return left is right
    if left.where is Where.HOST is right.where:
        return True
    return left.identity == right.identity or (left.where in _SYMBOLIC and right.where in _SYMBOLIC)


def _merge_tensors(left: Tensor, right: Tensor) -> Value:
    if len(left.axes) != len(right.axes) or (left.doubts ^ right.doubts) & (UNCLEAR_LAYOUT | NUMPY):
        return _APART
    if not _same_device(left.device, right.device):
        return _APART
    if not (left.is_plain and right.is_plain) and memory_order(left.axes) != memory_order(right.axes):
        return _APART
    axes = []
    for a, b in zip(left.axes, right.axes, strict=True):
        if (a.gap == 1) != (b.gap == 1) or (a.gap == 0) != (b.gap == 0) or (a.size == 1) != (b.size == 1):
            return _APART
        if isinstance(a.size, Run) != isinstance(b.size, Run):
            return _APART
        size = (
            a.size
            if a.size == b.size or isinstance(a.size, Run)
            else one_or_more()
            if _may_be_one(a.size) or _may_be_one(b.size)
            else number()
        )
        gap: Size = a.gap
        axes.append(Axis(size, a.depth, gap))
    device = left.device if left.device.where in MOVABLE or right.device.where not in MOVABLE else right.device
    storages = tuple(dict.fromkeys(left.storages + right.storages))
    if len(storages) > _MOST_STORAGES:
        storages = (Foreign(is_tensor=False), *(storage for storage in storages if isinstance(storage, Copy)))
    dtype = left.dtype if left.dtype == right.dtype else None
    trail, supply = left.trail or right.trail, left.supply or right.supply
    return Tensor(tuple(axes), left.doubts | right.doubts, device, storages, dtype, trail, supply, left.is_parameter)


def merge_items(left_guard: Guard, left: Items, right_guard: Guard, right: Items) -> Value:
    if len(left) > len(right):
        left_guard, left, right_guard, right = right_guard, right, left_guard, left
    pairs = list(zip(left, right, strict=False))
    if len(left) < len(right):
        if not all(same(a, b) for a, b in pairs) or all(isinstance(item, (int, Product, Run)) for item in right):
            return _APART
        extra = [item.element if isinstance(item, Many) else item for item in right[len(left) :]]
        return left + tuple(item if isinstance(item, Run) else Many(only_if(right_guard, item)) for item in extra)
    merged: list[Value] = []
    for a, b in pairs:
        if isinstance(a, Many) and isinstance(b, Many):
            merged.append(a if a is b else Many(join([(left_guard, a.element), (right_guard, b.element)])))
        elif a is not b and (isinstance(a, (Many, Run)) or isinstance(b, (Many, Run))):
            return _APART
        else:
            merged.append(join([(left_guard, a), (right_guard, b)]))
    return tuple(merged)


def only_if(guard: Guard, value: Value) -> Value:
    if not guard:
        return value
    options = value.options if isinstance(value, Choice) else ((ALWAYS, value),)
    return Choice(
        tuple(
            (guard | inner, option) if len(inner) < _LONGEST_GUARD else (guard, blurred(option))
            for inner, option in options
        )
    )
