"""Lists, tuples, dicts and strings."""

from tensortrail.flow import exposure, iteration, sharing, subscripts
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.joining import element_of
from tensortrail.values.objects import ITEMS, KEYS, OTHERS, Arguments, DictValue, Items, ListValue, Many
from tensortrail.values.places import ACCELERATORS, Device, Where
from tensortrail.values.ranks import Run, amount
from tensortrail.values.sizes import product
from tensortrail.values.unknown import Unknown, named, number
from tensortrail.values.value import ABSENT, Value


@evaluates(ir.Display)
def _display(m: Machine, node: ir.Display) -> Value:
    items = iteration.bounded(iteration.evaluate_items(m, node.items))
    return m.state.new_list(items) if node.mutable else items


@evaluates(ir.DictDisplay)
def _dict_display(m: Machine, node: ir.DictDisplay) -> Value:
    made = DictValue(m.state.new_store())
    for key, value in node.items:
        if key is None:
            _update(m, made, m.evaluate(value), m.site(node))
        else:
            name = m.evaluate(key)
            made.store[name if isinstance(name, KEYS) else OTHERS] = m.evaluate(value)
    if m.log.memory.copies:
        m.log.memory.lose(made)
    return made


@evaluates(ir.Formatted)
def _formatted(m: Machine, node: ir.Formatted) -> Value:
    parts = [m.evaluate(part) for part in node.parts]
    if all(isinstance(part, (str, int)) for part in parts):
        return "".join(map(str, parts))[:200]
    if isinstance(parts[0], str) and parts[0].endswith(":") and parts[0][:-1] in ACCELERATORS:
        return Device(Where.CARD, f"{parts[0]}?")
    return Unknown()


def make_dict(m: Machine, arguments: Arguments, site: Site) -> Value:
    made = DictValue(m.state.new_store())
    call_method(m, made, "update", arguments, site)
    return made


def _update(m: Machine, mapping: DictValue, source: Value, site: Site) -> None:
    entries: list[tuple[object, Value]] = []
    if isinstance(source, DictValue):
        entries += source.store.items()
    else:
        for pair in m.state.items(source) or ((Many(None),) if m.state.items(source) is None else ()):
            name, item = iteration.unpacked(m, pair.element if isinstance(pair, Many) else pair, 2, None, site)
            entries.append((name if isinstance(name, KEYS) else OTHERS, item))
    if any(key is OTHERS for key, _ in entries):
        _may_be_overwritten(m, mapping)
    for key, value in entries:
        m.state.write(mapping.store, key, value)


def _may_be_overwritten(m: Machine, mapping: DictValue) -> None:
    for key, value in list(mapping.store.items()):
        if isinstance(value, (str, int, float, Device, type(None))):
            m.state.write(mapping.store, key, named(str(key)))


def extend(m: Machine, target: ListValue, added: Items) -> None:
    sharing.lose(m, added)
    m.state.write(target.store, ITEMS, iteration.bounded((*(m.state.items(target) or ()), *added)))


def call_method(m: Machine, receiver: Value, name: str, arguments: Arguments, site: Site) -> Value:
    if not isinstance(receiver, str) and m.log.memory.copies:
        m.log.memory.lose((receiver, *arguments.values()))
    if isinstance(receiver, DictValue):
        return _dict_method(m, receiver, name, arguments, site)
    if isinstance(receiver, ListValue):
        return _list_method(m, receiver, name, arguments, site)
    if type(receiver) is tuple and name == "numel":
        return product(amount(size if isinstance(size, Run) else m.context.size(size)) for size in receiver)
    if isinstance(receiver, str):
        first = arguments.get(0, "")
        if name in ("lower", "upper", "strip") and first is None:
            return str(getattr(receiver, name)())
        if name in ("startswith", "endswith") and isinstance(first, str):
            return bool(getattr(receiver, name)(first))
        return Unknown()
    return exposure.unknown_call(m, arguments)


def _list_method(m: Machine, target: ListValue, name: str, arguments: Arguments, site: Site) -> Value:
    items, first = m.state.items(target) or (), arguments.get(0, "")
    is_exact = not any(isinstance(item, (Many, Run)) for item in items)
    result: Value = None
    if name in ("append", "add"):
        items = (*items, first)
    elif name in ("extend", "update"):
        items = (*items, *iteration.elements(m, first, site))
    elif name == "insert" and type(first) is int and (is_exact or first == 0):
        items = (*items[:first], arguments.get(1, ""), *items[first:])
    elif (
        name == "pop"
        and is_exact
        and type(at := -1 if first is None else first) is int
        and -len(items) <= at < len(items)
    ):
        result, items = items[at], (*items[: at % len(items)], *items[at % len(items) + 1 :])
    elif name in ("reverse", "clear"):
        items = items[::-1] if name == "reverse" else ()
    elif name in ("copy", "index", "count"):
        return m.state.new_list(items) if name == "copy" else number()
    else:
        result = element_of((*items, *arguments.positional[1:]))
        items = (Many(result),)
    m.state.write(target.store, ITEMS, iteration.bounded(items))
    return result


def _dict_method(m: Machine, mapping: DictValue, name: str, arguments: Arguments, site: Site) -> Value:
    store, key = mapping.store, arguments.get(0, "")
    if name == "values":
        return tuple(Many(value) if known is OTHERS else value for known, value in store.items())
    if name == "items":
        return tuple(
            (known, value) if isinstance(known, KEYS) else Many((Unknown(), value)) for known, value in store.items()
        )
    if name == "keys":
        return iteration.elements(m, mapping, site)
    if name == "copy":
        return make_dict(m, Arguments([mapping]), site)
    if name == "update":
        for source in arguments.positional:
            _update(m, mapping, source, site)
        for keyword, value in arguments.keywords.items():
            m.state.write(store, keyword, value)
        if arguments.is_open:
            _may_be_overwritten(m, mapping)
            m.state.write(store, OTHERS, Unknown())
        return None
    if name not in ("get", "pop", "setdefault"):
        return Unknown()
    found = subscripts.entry(m, mapping, key, arguments.get(1, "default", ABSENT if name == "pop" else None))
    if name == "setdefault":
        subscripts.set_entry(m, mapping, key, found)
    elif name == "pop" and isinstance(key, KEYS) and key in store:
        m.state.write(store, key, Unknown())
    return found
