"""Going through a value's elements: loops, comprehensions, `*` and unpacking."""

from collections.abc import Callable, Sequence
from functools import partial

from tensortrail.flow import assignment, attributes, calls, conditions, containers, loading, torch_modules
from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.flow.widening import repeat
from tensortrail.library import indexing
from tensortrail.library.table import Call
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Test
from tensortrail.values.joining import element_of, join
from tensortrail.values.objects import ITEMS, OTHERS, Arguments, Bound, Choice, DictValue, Instance, Items, Many, Scope
from tensortrail.values.ranks import Run
from tensortrail.values.state import ABSENT
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value, counter, number

_MOST_UNROLLED = 8
_LONGEST_SEQUENCE = 64


def elements(m: Machine, value: Value, site: Site) -> Items:
    items = m.state.items(value)
    if items is not None:
        return m.context.spliced(items)
    if isinstance(value, Unknown) and value.is_tensor:
        value = m.context.tensor(value)
    if isinstance(value, Tensor):
        call = Call(m.context, site, "getitem", "method")
        call.device, call.dtype = value.device, value.dtype
        return indexing.rows(call, m.context.settled(value))
    if isinstance(value, Choice):
        shapes = [option for option in value.options if type(option[1]) is tuple and Run not in map(type, option[1])]
        if shapes and any(type(option) is tuple and Run in map(type, option) for _, option in value.options):
            value = Choice(tuple(shapes))  # the shape of an unknown tensor tells nothing
        joined = m.each(value, lambda option: elements(m, option, site))
        return joined if type(joined) is tuple else m.state.items(m.state.new_list(joined)) or ()  # type: ignore[arg-type]
    if isinstance(value, DictValue):
        return tuple(Many(Unknown()) if key is OTHERS else key for key in value.store)
    if isinstance(value, Instance):
        return _of_instance(m, value, site)
    if not isinstance(value, Unknown):
        return (Many(Unknown()),)
    added = value.parts.get(ITEMS) if value.parts else None
    return (Many(value.like()), *(added if type(added) is tuple else ()))


def _of_instance(m: Machine, instance: Instance, site: Site) -> Items:
    if loading.is_loader(instance):
        return (Many(loading.batch(m, instance)),)
    if (children := torch_modules.children_of(m, instance)) is not ABSENT:
        return elements(m, children, site)
    iterator = attributes.attribute(m, instance, "__iter__", site)
    made = calls.call(m, iterator, Arguments([]), site) if isinstance(iterator, Bound) else None
    return elements(m, None if isinstance(made, (Instance, Choice)) else made, site)


def pairs_of(mapping: Unknown) -> Items:
    return (Many((Unknown(), mapping.like())),)


def bounded(items: Sequence[Value]) -> Items:
    return tuple(items) if len(items) <= _LONGEST_SEQUENCE else (Many(element_of(tuple(items))),)


def evaluate_items(m: Machine, nodes: list[ir.Node]) -> list[Value]:
    items: list[Value] = []
    for node in nodes:
        if type(node) is ir.Starred:
            items += elements(m, m.evaluate(node.value), m.site(node))
        else:
            items.append(m.evaluate(node))
    return items


def unpacked(m: Machine, value: Value, count: int, star: int | None, site: Site) -> Items:
    """`count` values; the one at `star` takes those left over."""
    if isinstance(value, Choice):
        options = [(guard, option) for guard, option in m.state.feasible(value) if option is not None]
        if any(type(option) is tuple for _, option in options):  # then a lone tensor is some other kind of result
            options = [(guard, option) for guard, option in options if not isinstance(option, Tensor)]
        parts = [
            (guard, m.state.under(guard, partial(unpacked, m, option, count, star, site))) for guard, option in options
        ]
        return tuple(join([(guard, items[index]) for guard, items in parts]) for index in range(count))
    if isinstance(value, Unknown) and not value.is_tensor:
        return tuple(value.like() if index == star else value.part(index) for index in range(count))
    front, back = (count, 0) if star is None else (star, count - star - 1)
    items = _spelled_out(m, elements(m, value, site), front, back, star is not None)
    head, rest, tail = items[:front], items[front : len(items) - back], items[len(items) - back :]
    if len(items) < front + back or (star is None and rest) or any(isinstance(i, (Many, Run)) for i in head + tail):
        return tuple(Unknown() for _ in range(count))
    return head if star is None else (*head, m.state.new_list(rest), *tail)


def _spelled_out(m: Machine, items: Items, front: int, back: int, is_starred: bool) -> Items:
    """The items, given that there are `front` and `back` single ones at the ends, and more only if starred."""
    loose = [index for index, item in enumerate(items) if isinstance(item, (Many, Run))]
    if not loose:
        return items
    head, middle, tail = items[: loose[0]], items[loose[0] : loose[-1] + 1], items[loose[-1] + 1 :]
    run = middle[0] if len(middle) == 1 and isinstance(middle[0], Run) else None
    one = element_of(middle)

    def copies(count: int) -> Items:
        return tuple(one.like() if isinstance(one, Unknown) else one for _ in range(count))

    if is_starred:
        before, after = max(front - len(head), 0), max(back - len(tail), 0)
        return (*head, *(run.split(before, after) if run else (*copies(before), *middle, *copies(after))), *tail)
    missing = front - len(head) - len(tail)
    if run and missing >= 0:
        m.context.learn_length(run, missing)
        return m.context.spliced(items)
    return (*head, *([element_of((item,)) for item in middle] if len(middle) == missing else copies(missing)), *tail)


def for_each(m: Machine, items: Items, body: Callable[[Value, bool], Exit]) -> Exit:
    """`body` gets an element, and whether that stands for many."""
    if len(items) > _MOST_UNROLLED or (len(items) > 1 and m.fuel <= m.floor):
        items = (Many(element_of(items)),)
    for item in items:
        mark = len(m.state.path)
        if isinstance(item, Run):
            item = Many(number())
        if not isinstance(item, Many):
            ending = body(m.state.narrow(item), False)
        elif not isinstance(item.element, Choice) or m.state.feasible(item.element):
            ending = repeat(m, lambda is_first: body(_another(m, item.element, is_first), True))  # noqa: B023
        else:
            continue
        m.state.forget_after(mark)
        if ending in ("return", "raise", "break"):
            return ending
    return None


def _another(m: Machine, element: Value, is_first: bool) -> Value:
    """Each turn of a loop sees other unknowns."""
    if isinstance(element, Unknown) and element.counts_from is not None:
        index = counter(element.counts_from)
        m.counters[index] = is_first
        return index
    if isinstance(element, Unknown) and not element.tensor:
        return number() if element.is_number else element.like()
    if type(element) is tuple:
        return tuple(_another(m, item, is_first) for item in element)
    return m.state.narrow(element)


@executes(ir.Loop)
def _loop(m: Machine, node: ir.Loop) -> Exit:
    def turn(element: Value, _: bool = True) -> Exit:
        if node.target:
            assignment.assign(m, node.target, element)
        elif isinstance(truth := conditions.decide(m, node.source), Test):
            m.state.assume(truth.if_true)
        elif not truth:
            return "break"
        return m.run(node.body)

    items = elements(m, m.evaluate(node.source), m.site(node.source)) if node.target else (Many(None),)
    ending = for_each(m, items, turn)
    if ending is None and node.orelse:
        maybe = conditions.coin()
        return m.fork([(maybe.if_true, lambda: m.run(node.orelse)), (maybe.if_false, lambda: None)])
    return None if ending == "break" else ending


@evaluates(ir.Comprehension)
def _comprehension(m: Machine, node: ir.Comprehension) -> Value:
    found: list[Value] = []

    def clause(depth: int, is_many: bool) -> Exit:
        if depth == len(node.clauses):
            m.fuel -= 1
            value = (m.evaluate(node.key), m.evaluate(node.element)) if node.key else m.evaluate(node.element)
            found.append(Many(value) if is_many else value)
            return None
        target, source, tests = node.clauses[depth]

        def turn(element: Value, stands_for_many: bool) -> Exit:
            assignment.assign(m, target, element)
            for test in tests:
                if isinstance(truth := conditions.decide(m, test), Test):
                    m.state.assume(truth.if_true)
                    stands_for_many = True
                elif not truth:
                    return None
            return clause(depth + 1, is_many or stands_for_many)

        return for_each(m, elements(m, m.evaluate(source), m.site(source)), turn)

    frame, outer = m.frame, m.frame.scope
    frame.scope = Scope(m.state.new_store(), outer)
    frame.scope.variables.born = 1 << 60  # its variables need no undoing, and must not make a loop run again
    clause(0, False)
    frame.scope = outer
    if node.key:
        return containers.make_dict(m, Arguments([bounded(found)]), m.site(node))
    return m.state.new_list(bounded(found))
