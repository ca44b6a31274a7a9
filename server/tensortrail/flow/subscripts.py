"""`owner[index]`, to read and to write."""

from tensortrail.flow import attributes, calls, exposure, sharing
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.flow.plugs import model_of
from tensortrail.library.inspection import extent_at
from tensortrail.library.log import Need
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import any_of, blurred, element_of
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    ITEMS,
    KEYS,
    OTHERS,
    Arguments,
    Bound,
    Choice,
    DictValue,
    Instance,
    Items,
    ListValue,
    Many,
    SliceValue,
    options_of,
)
from tensortrail.values.places import Where
from tensortrail.values.ranks import Run, any_axes
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Sign, Unknown, unclear
from tensortrail.values.value import ABSENT, Value

_MOST_ALTERNATIVES = 4


@evaluates(ir.Slice)
def _slice(m: Machine, node: ir.Slice) -> Value:
    return SliceValue(*(m.evaluate(part) if part else None for part in node.parts))


@evaluates(ir.Subscript)
def _subscript(m: Machine, node: ir.Subscript) -> Value:
    owner = m.evaluate(node.owner)
    found = item(m, owner, m.evaluate(node.index), m.site(node))
    if m.log.memory.copies and any(isinstance(value, Unknown) for value in held(found)):
        m.log.memory.lose_unless_kept(owner, found)
    return found


def _indexes_a_tensor(owner: Value, index: Value) -> bool:
    if isinstance(owner, (Unknown, Product)) and not is_tensor(owner):
        return index is None or (
            type(index) is tuple and any(i is None or i is ... or isinstance(i, SliceValue) for i in index)
        )
    return is_tensor(owner)


def item(m: Machine, owner: Value, index: Value, site: Site) -> Value:
    if isinstance(owner, Choice):
        return m.each(owner, lambda option: item(m, option, index, site))
    if isinstance(index, Choice):
        return m.each(index, lambda option: item(m, owner, option, site))
    if _indexes_a_tensor(owner, index):
        return apply(m.context, site, OPS["getitem"], Arguments([owner, index]), "method")
    if (items := m.state.items(owner)) is not None:
        items = m.context.spliced(items)
        if not isinstance(index, SliceValue):
            return m.state.narrow(_item_at(items, index))
        return m.state.new_list(_cut(items, index)) if isinstance(owner, ListValue) else _cut(items, index)
    if isinstance(owner, DictValue):
        return entry(m, owner, index)
    if isinstance(owner, Instance):
        return _of_instance(m, owner, index, site)
    if isinstance(owner, Unknown):
        return owner.part(index, index if isinstance(index, str) else "") if isinstance(index, KEYS) else owner.like()
    return Unknown()


def _of_instance(m: Machine, owner: Instance, index: Value, site: Site) -> Value:
    model = model_of(owner)
    if (contents := model.contents(m, owner)) is not ABSENT:
        found = item(m, contents, index, site)
        return model.with_contents(m, owner, found) if isinstance(index, SliceValue) else found
    getter = attributes.attribute(m, owner, "__getitem__", site)
    is_record = getattr(owner.kind, "is_record", False)
    return calls.call(m, getter, Arguments([index]), site) if isinstance(getter, Bound) and not is_record else unclear()


def entry(m: Machine, mapping: DictValue, key: Value, default: Value = ABSENT) -> Value:
    store = mapping.store
    if isinstance(key, KEYS):
        if key in store:
            return m.state.narrow(store[key])
        candidates = [store[OTHERS]] if OTHERS in store else []
        if isinstance(key, str) and candidates and _are_of_several_kinds(candidates[0]):
            return blurred(candidates[0])
    else:
        candidates = list(store.values())
    candidates = [c.like() if c is store.get(OTHERS) and isinstance(c, Unknown) else c for c in candidates]
    candidates += [] if default is ABSENT else [default]
    return m.state.narrow(any_of(candidates)) if 0 < len(candidates) <= _MOST_ALTERNATIVES else Unknown()


def _are_of_several_kinds(entries: Value) -> bool:
    """Then a named entry is one of them in particular, and we cannot tell which."""
    return len({getattr(getattr(option, "device", None), "where", None) for _, option in options_of(entries)}) > 1


def _item_at(items: Items, index: Value) -> Value:
    if type(index) is not int:
        return element_of(items)
    passed = items[: index + 1] if index >= 0 else items[index:]
    if not any(isinstance(value, Many) for value in passed):
        return (
            extent_at(items, index)
            if any(isinstance(value, Run) for value in items) or -len(items) <= index < len(items)
            else Unknown()
        )
    one = element_of(passed[-1:] if index == 0 else passed[:1] if index == -1 else items)
    return one.part(index) if isinstance(one, Unknown) and not one.is_number and not one.tensor else one


def _cut(items: Items, cut: SliceValue) -> Items:
    start, stop, step = cut.start, cut.stop, cut.step
    loose = [index for index, value in enumerate(items) if isinstance(value, (Many, Run))]
    is_shape = any(isinstance(value, Run) for value in items)
    if isinstance(start, int | None) and isinstance(stop, int | None) and isinstance(step, int | None) and step != 0:
        if not loose or (start is None and stop is None and not is_shape):
            return items[start:stop:step]
        at = loose[0]
        front = max(0, (start or 0) - at, (stop or 0) - at)
        back = max(0, -min(start or 0, stop or 0) - (len(items) - at - 1))
        if len(loose) == 1 and step is None and front + back < 16:
            return (*items[:at], *_opened(items[at], front, back), *items[at + 1 :])[start:stop]
    return (any_axes(),) if is_shape else (Many(element_of(items)),) if items else ()


def _opened(loose: Value, front: int, back: int) -> Items:
    """A run or a `Many`, with elements taken out at either end."""
    if isinstance(loose, Run):
        return tuple(loose.split(front, back))
    return (*(_item_at((loose,), i) for i in range(front)), loose, *(_item_at((loose,), i) for i in range(-back, 0)))


def set_item(m: Machine, owner: Value, index: Value, value: Value, site: Site) -> None:
    if isinstance(owner, Choice):
        m.each(owner, lambda option: set_item(m, option, index, value, site))
    elif isinstance(owner, Tensor) or (_indexes_a_tensor(owner, index) and not isinstance(index, str)):
        apply(m.context, site, OPS["setitem"], Arguments([owner, index, value]), "method")
    else:
        sharing.lose(m, value)
        _put(m, owner, index, value, site)


def _put(m: Machine, owner: Value, index: Value, value: Value, site: Site) -> None:
    if isinstance(owner, DictValue):
        set_entry(m, owner, index, value)
    elif isinstance(owner, ListValue):
        items = m.state.items(owner) or ()
        if (
            type(index) is int
            and -len(items) <= index < len(items)
            and not any(isinstance(i, (Many, Run)) for i in items)
        ):
            at = index % len(items)
            m.state.write(owner.store, ITEMS, (*items[:at], value, *items[at + 1 :]))
        else:  # most often a loop that replaces every element
            m.context.rest_on_settings()
            m.state.write(owner.store, ITEMS, (Many(Unknown() if isinstance(index, SliceValue) else value),))
    elif isinstance(owner, Instance) and (contents := model_of(owner).contents(m, owner)) is not ABSENT:
        model_of(owner).stored(m, owner, "", value, site)
        set_item(m, contents, index, value, site)
    elif isinstance(owner, Instance):
        calls.call_method(m, owner, "__setitem__", Arguments([index, value], is_result_used=False), site)
    else:
        exposure.displace(m, value)
        m.log.memory.write(owner)
        if not isinstance(owner, Unknown):
            m.log.memory.write_anywhere()
        if isinstance(owner, Unknown):
            m.log.needs.add(Need.OBJECTS)
            m.state.note(owner, Sign.REFILLED, Unknown())
            if owner.device and owner.device.where is not Where.INPUT:
                m.state.note(owner, Sign.DISPLACED)


def set_entry(m: Machine, mapping: DictValue, key: Value, value: Value) -> None:
    if isinstance(key, KEYS):
        m.state.write(mapping.store, key, value)
        return
    for known in list(mapping.store):
        m.state.write(mapping.store, known, unclear())
    m.state.write(mapping.store, OTHERS, value)
