"""Built-in functions over numbers and sequences."""

from tensortrail.flow import (
    calls,
    conditions,
    containers,
    iteration,
    operators,
)
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import builtin, model_of
from tensortrail.library.inspection import extent_at, length_of
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Test
from tensortrail.values.joining import element_of
from tensortrail.values.memory import held
from tensortrail.values.objects import (
    Arguments,
    Instance,
    Items,
    Many,
    SliceValue,
)
from tensortrail.values.places import Device
from tensortrail.values.ranks import Run, amount
from tensortrail.values.sizes import SIZE_TYPES, Product, is_number, product
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, counter, number
from tensortrail.values.value import Value

_MOST_UNROLLED_RANGE = 2


def first_elements(m: Machine, arguments: Arguments, site: Site) -> Items:
    """The elements of the first argument."""
    return iteration.elements(m, arguments.positional[0], site) if arguments.positional else ()


def is_exact(items: Items) -> bool:
    return not any(isinstance(item, (Many, Run)) for item in items)


@builtin("tuple iter tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm itertools.cycle")
def _tuple(m: Machine, arguments: Arguments, site: Site) -> Value:
    return first_elements(m, arguments, site)


@builtin("list")
def _list(m: Machine, arguments: Arguments, site: Site) -> Value:
    return m.state.new_list(first_elements(m, arguments, site))


@builtin("sorted set random.sample random.choices itertools.islice collections.deque")
def _some(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = first_elements(m, arguments, site)
    return m.state.new_list(tuple(item if isinstance(item, Many) else Many(element_of((item,))) for item in items))


@builtin("reversed")
def _reversed(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = first_elements(m, arguments, site)
    return (Many(number()),) if Run in map(type, items) else items[::-1]


@builtin("next")
def _next(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = first_elements(m, arguments, site)
    return m.state.narrow(element_of(items))


@builtin("dict collections.OrderedDict")
def _dict(m: Machine, arguments: Arguments, site: Site) -> Value:
    return containers.make_dict(m, arguments, site)


@builtin("range tqdm.trange")
def _range(m: Machine, arguments: Arguments, site: Site) -> Value:
    bounds = [m.context.size(value) for value in arguments.positional[:3]]
    literal = [bound for bound in bounds if isinstance(bound, int) and abs(bound) < 1 << 30]
    if bounds and len(literal) == len(bounds) and literal[2:] != [0] and len(range(*literal)) <= _MOST_UNROLLED_RANGE:
        return tuple(range(*literal))
    return (Many(counter(0 if len(bounds) == 1 else bounds[0] if len(bounds) == 2 else None)),)


@builtin("enumerate")
def _enumerate(m: Machine, arguments: Arguments, site: Site) -> Value:
    items, start = first_elements(m, arguments, site), arguments.get(1, "start", 0)
    if is_exact(items) and type(start) is int:
        return tuple(enumerate(items, start))
    return tuple(Many((counter(start if len(items) == 1 else None), element_of((item,)))) for item in items)


@builtin("zip")
def _zip(m: Machine, arguments: Arguments, site: Site) -> Value:
    given = arguments.positional
    if given and all(isinstance(row, Many) for row in given):  # `zip(*rows)`
        columns = iteration.elements(m, element_of(tuple(given)), site)
        return tuple(Many((column,)) if isinstance(column, Many) else (Many(column),) for column in columns)
    sequences = [iteration.elements(m, value.element if isinstance(value, Many) else value, site) for value in given]
    exact = [items for items in sequences if is_exact(items)]
    if not exact:
        return (Many(tuple(element_of(items) for items in sequences)),)
    count = min(map(len, exact))
    return tuple(
        zip(
            *(
                items if is_exact(items) else iteration.unpacked(m, (Many(element_of(items)),), count, None, site)
                for items in sequences
            ),
            strict=False,
        )
    )


@builtin("map")
def _map(m: Machine, arguments: Arguments, site: Site) -> Value:
    function, found = arguments.get(0, ""), []
    for row in iteration.elements(m, _zip(m, arguments.rest(), site), site)[:16]:
        result = calls.call(
            m, function, Arguments(list(iteration.elements(m, getattr(row, "element", row), site))), site
        )
        found.append(Many(result) if isinstance(row, Many) else result)
    return tuple(found)


@builtin("len")
def _len(m: Machine, arguments: Arguments, site: Site) -> Value:
    def of_one(values: list[Value]) -> Value:
        value = values[0]
        if is_tensor(value):
            return extent_at(m.context.tensor(value).shape, 0)
        if isinstance(value, Instance):
            value = model_of(value).contents(m, value)
        items = m.state.items(value)
        if items is None or Many in map(type, items):
            return m.context.sums.number("len", value if items is None else items)
        return length_of(m.context.spliced(items))

    return m.state.each_choice([arguments.get(0, "")], of_one)


@builtin("int float round")
def _number(m: Machine, arguments: Arguments, site: Site) -> Value:
    value = arguments.get(0, "")
    if isinstance(value, float) and abs(value) < 1e12 and value.is_integer():
        return int(value)
    if isinstance(value, SIZE_TYPES) and is_number(value):
        return value
    return value if isinstance(value, Product) and not is_tensor(value) else m.context.sums.number("number", value)


@builtin("min max")
def _extreme(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = tuple(arguments.positional) if len(arguments.positional) > 1 else first_elements(m, arguments, site)
    is_unknown = any(
        isinstance(value, (Tensor, Unknown)) and not getattr(value, "is_number", False) for value in held(items)
    )
    return Unknown() if is_unknown and len(arguments.positional) == 1 else number()


@builtin("abs")
def _abs(m: Machine, arguments: Arguments, site: Site) -> Value:
    return apply(m.context, site, OPS["abs"], arguments, "method") if is_tensor(arguments.get(0, "")) else Unknown()


@builtin("sum")
def _sum(m: Machine, arguments: Arguments, site: Site) -> Value:
    total: Value = arguments.get(1, "start", 0)
    items = first_elements(m, arguments, site)
    for item in items[:8]:
        total = operators.binary(m, "add", total, element_of((item,)), site)
    return (
        number()
        if isinstance(total, SIZE_TYPES) and is_number(total) and not (is_exact(items) and len(items) <= 8)
        else total
    )


@builtin("math.prod numpy.prod")
def _product(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = m.state.items(arguments.get(0, ""))
    return number() if items is None else product(map(amount, m.context.sizes([items])))


@builtin("bool")
def _bool(m: Machine, arguments: Arguments, site: Site) -> Value:
    return conditions.truth(m, arguments.get(0, ""))


@builtin("all")
def _all(m: Machine, arguments: Arguments, site: Site) -> Value:
    truths = [conditions.truth(m, element_of((item,))) for item in first_elements(m, arguments, site)[:8]]
    facts = frozenset().union(*(truth.if_true for truth in truths if isinstance(truth, Test)))
    some = conditions.coin()
    return Test(some.if_true | facts, some.if_false)


@builtin("str")
def _str(m: Machine, arguments: Arguments, site: Site) -> Value:
    return value if isinstance(value := arguments.get(0, ""), (Device, str)) else Unknown()


@builtin("slice")
def _slice(m: Machine, arguments: Arguments, site: Site) -> Value:
    given = arguments.positional
    return SliceValue(None, given[0], None) if len(given) == 1 else SliceValue(*(*given, None, None, None)[:3])
