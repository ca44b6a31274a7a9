"""Going through a value's elements: loops, comprehensions, `*` and unpacking."""

from collections.abc import Callable, Sequence
from functools import partial

from tensortrail.flow import assignment, attributes, calls, conditions, containers
from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.flow.plugs import model_of
from tensortrail.flow.widening import repeat
from tensortrail.library import indexing
from tensortrail.library.table import Call
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Test
from tensortrail.values.joining import element_of, join
from tensortrail.values.objects import (
    ITEMS,
    KEYS,
    Arguments,
    Bound,
    Choice,
    DictValue,
    Instance,
    Items,
    Many,
    Scope,
)
from tensortrail.values.ranks import Run
from tensortrail.values.tensors import UNSURE, Tensor
from tensortrail.values.unknown import Counter, Unknown, counter, number
from tensortrail.values.value import ABSENT, Value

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
        call.device, call.dtype, call.doubts = value.device, value.dtype, value.doubts & UNSURE
        return indexing.rows(call, m.context.settled(value))
    if isinstance(value, Choice):
        if any(type(option) is tuple and Run in map(type, option) for _, option in value.options):
            return (Many(number(), value),)
        joined = m.each(value, lambda option: elements(m, option, site))
        return joined if type(joined) is tuple else m.state.items(m.state.new_list(joined)) or ()
    if isinstance(value, DictValue):
        return tuple(key if isinstance(key, KEYS) else Many(Unknown()) for key in value.store)
    if isinstance(value, Instance):
        return _of_instance(m, value, site)
    if not isinstance(value, Unknown):
        return (Many(Unknown()),)
    added = value.evidence.get(ITEMS)
    return (Many(value.like()), *(added if type(added) is tuple else ()))


def _of_instance(m: Machine, instance: Instance, site: Site) -> Items:
    model = model_of(instance)
    if (items := model.elements(m, instance)) is not None:
        return items
    if (contents := model.contents(m, instance)) is not ABSENT:
        return elements(m, contents, site)
    iterator = attributes.attribute(m, instance, "__iter__", site)
    made = calls.call(m, iterator, Arguments([]), site) if isinstance(iterator, Bound) else None
    return elements(m, None if isinstance(made, (Instance, Choice)) else made, site)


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


def for_each(m: Machine, items: Items, body: Callable[[Machine, Value, bool], Exit]) -> Exit:
    """`body` gets an element, and whether that stands for many."""
    if len(items) > _MOST_UNROLLED or (len(items) > 1 and not m.budget.is_left):
        items = (Many(element_of(items)),)
    for item in items:
        mark = len(m.state.path)
        if isinstance(item, Run):
            item = Many(number())
        if not isinstance(item, Many):
            ending = body(m, m.state.narrow(item), False)
        elif not isinstance(item.element, Choice) or m.state.feasible(item.element):
            ending = repeat(m, partial(_turn_of_many, body, item.element))
        else:
            continue
        m.state.forget_after(mark)
        if ending in ("return", "raise", "break"):
            return ending
    return None


def _turn_of_many(body: Callable[[Machine, Value, bool], Exit], element: Value, m: Machine, is_first: bool) -> Exit:
    return body(m, _another(m, element, is_first), True)


def _another(m: Machine, element: Value, is_first: bool) -> Value:
    """Each turn of a loop sees other unknowns."""
    if isinstance(element, Counter) and element.start is not None:
        return counter(element.start, is_first)
    if isinstance(element, Unknown) and not element.tensor and not element.origin.put_off:
        return number() if element.is_number else element.like()
    if type(element) is tuple:
        return tuple(_another(m, item, is_first) for item in element)
    return m.state.narrow(element)


@executes(ir.Loop)
def _loop(m: Machine, node: ir.Loop) -> Exit:
    def turn(m: Machine, element: Value, _: bool) -> Exit:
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

    def clause(m: Machine, depth: int, is_many: bool) -> Exit:
        if depth == len(node.clauses):
            m.budget.spent += 1
            value = (m.evaluate(node.key), m.evaluate(node.element)) if node.key else m.evaluate(node.element)
            found.append(Many(value) if is_many else value)
            return None
        target, source, tests = node.clauses[depth]

        def turn(m: Machine, element: Value, stands_for_many: bool) -> Exit:
            assignment.assign(m, target, element)
            for test in tests:
                if isinstance(truth := conditions.decide(m, test), Test):
                    m.state.assume(truth.if_true)
                    stands_for_many = True
                elif not truth:
                    return None
            return clause(m, depth + 1, is_many or stands_for_many)

        return for_each(m, elements(m, m.evaluate(source), m.site(source)), turn)

    scope = Scope(m.state.new_store(), m.scope)
    scope.variables.born = 1 << 60  # its variables need no undoing, and must not make a loop run again
    clause(m._replace(scope=scope), 0, False)
    if node.key:
        return containers.make_dict(m, Arguments([bounded(found)]), m.site(node))
    return m.state.new_list(bounded(found))
