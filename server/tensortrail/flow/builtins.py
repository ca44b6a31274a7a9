"""Python's built-in functions, and library functions that only pass values or calls along."""

from collections.abc import Callable

from tensortrail.flow import (
    attributes,
    calls,
    conditions,
    containers,
    iteration,
    lifetimes,
    loading,
    operators,
    torch_modules,
)
from tensortrail.flow.machine import Machine
from tensortrail.library.devices import is_accelerated
from tensortrail.library.inspection import extent_at, length_of
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import HANDLES_OTHER_TYPES, Test, both, negation, test_of
from tensortrail.values.joining import element_of
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import (
    Arguments,
    Bound,
    ClassValue,
    DictValue,
    External,
    Fields,
    Instance,
    Items,
    ListValue,
    Many,
    SliceValue,
    Super,
)
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.ranks import Run, amount, any_axes
from tensortrail.values.sizes import SIZE_TYPES, Product, is_number, product
from tensortrail.values.tensors import MAYBE_FOREIGN, NUMPY, Tensor
from tensortrail.values.unknown import Unknown, Value, counter, number, unclear

Builtin = Callable[[Machine, Arguments, Site], Value]
BUILTINS: dict[str, Builtin] = {}
_MOST_UNROLLED_RANGE = 2
_TYPE_NAMES = {
    tuple: "tuple",
    ListValue: "list",
    DictValue: "dict",
    str: "str",
    int: "int",
    float: "float",
    bool: "bool",
    type(None): "None",
}


def builtin(names: str) -> Callable[[Builtin], Builtin]:
    def register(handler: Builtin) -> Builtin:
        BUILTINS.update({name if "." in name else f"builtins.{name}": handler for name in names.split()})
        return handler

    return register


def _elements(m: Machine, arguments: Arguments, site: Site) -> Items:
    return iteration.elements(m, arguments.positional[0], site) if arguments.positional else ()


def _is_exact(items: Items) -> bool:
    return not any(isinstance(item, (Many, Run)) for item in items)


@builtin("tuple iter tqdm.tqdm tqdm.auto.tqdm tqdm.notebook.tqdm itertools.cycle")
def _tuple(m: Machine, arguments: Arguments, site: Site) -> Value:
    return _elements(m, arguments, site)


@builtin("list")
def _list(m: Machine, arguments: Arguments, site: Site) -> Value:
    return m.state.new_list(_elements(m, arguments, site))


@builtin("sorted set random.sample random.choices itertools.islice collections.deque")
def _some(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = _elements(m, arguments, site)
    return m.state.new_list(tuple(item if isinstance(item, Many) else Many(element_of((item,))) for item in items))


@builtin("reversed")
def _reversed(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = _elements(m, arguments, site)
    return (Many(number()),) if Run in map(type, items) else items[::-1]


@builtin("next")
def _next(m: Machine, arguments: Arguments, site: Site) -> Value:
    items = _elements(m, arguments, site)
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
    items, start = _elements(m, arguments, site), arguments.get(1, "start", 0)
    if _is_exact(items) and type(start) is int:
        return tuple(enumerate(items, start))
    return tuple(Many((counter(start if len(items) == 1 else None), element_of((item,)))) for item in items)


@builtin("zip")
def _zip(m: Machine, arguments: Arguments, site: Site) -> Value:
    given = arguments.positional
    if given and all(isinstance(row, Many) for row in given):  # `zip(*rows)`
        columns = iteration.elements(m, element_of(tuple(given)), site)
        return tuple(Many((column,)) if isinstance(column, Many) else (Many(column),) for column in columns)
    sequences = [iteration.elements(m, value.element if isinstance(value, Many) else value, site) for value in given]
    exact = [items for items in sequences if _is_exact(items)]
    if not exact:
        return (Many(tuple(element_of(items) for items in sequences)),)
    count = min(map(len, exact))
    return tuple(
        zip(
            *(
                items if _is_exact(items) else iteration.unpacked(m, (Many(element_of(items)),), count, None, site)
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
            value = torch_modules.children_of(m, value)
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
    items = tuple(arguments.positional) if len(arguments.positional) > 1 else _elements(m, arguments, site)
    is_unknown = any(
        isinstance(value, (Tensor, Unknown)) and not getattr(value, "is_number", False)
        for value in lifetimes.contents(m, items)
    )
    return Unknown() if is_unknown and len(arguments.positional) == 1 else number()


@builtin("abs")
def _abs(m: Machine, arguments: Arguments, site: Site) -> Value:
    return apply(m.context, site, OPS["abs"], arguments, "method") if is_tensor(arguments.get(0, "")) else Unknown()


@builtin("sum")
def _sum(m: Machine, arguments: Arguments, site: Site) -> Value:
    total: Value = arguments.get(1, "start", 0)
    items = _elements(m, arguments, site)
    for item in items[:8]:
        total = operators.binary(m, "add", total, element_of((item,)), site)
    return (
        number()
        if isinstance(total, SIZE_TYPES) and is_number(total) and not (_is_exact(items) and len(items) <= 8)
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
    truths = [conditions.truth(m, element_of((item,))) for item in _elements(m, arguments, site)[:8]]
    facts = frozenset().union(*(truth.if_true for truth in truths if isinstance(truth, Test)))
    some = conditions.coin()
    return Test(some.if_true | facts, some.if_false)


@builtin("str")
def _str(m: Machine, arguments: Arguments, site: Site) -> Value:
    return value if isinstance(value := arguments.get(0, ""), (Device, str)) else Unknown()


@builtin("vars")
def _vars(m: Machine, arguments: Arguments, site: Site) -> Value:
    lifetimes.lose_track(m, arguments.get(0, ""))
    return Unknown()


@builtin("collections.namedtuple")
def _namedtuple(m: Machine, arguments: Arguments, site: Site) -> Value:
    given = arguments.get(1, "field_names")
    names = tuple(given.replace(",", " ").split()) if isinstance(given, str) else m.state.items(given)
    return (
        Bound(External("tensortrail.record"), (names,)) if names and all(type(n) is str for n in names) else Unknown()
    )


@builtin("tensortrail.record")
def _record(m: Machine, arguments: Arguments, site: Site) -> Value:
    names, given = tuple(map(str, _elements(m, arguments, site))), arguments.rest()
    if not _is_exact(tuple(given.positional)):
        return Fields(names, iteration.unpacked(m, tuple(given.positional), len(names), None, site))
    return Fields(names, tuple(given.get(index, name, Unknown()) for index, name in enumerate(names)))


@builtin("torch.distributions.Normal torch.distributions.normal.Normal torch.distributions.Uniform")
def _distribution(m: Machine, arguments: Arguments, site: Site) -> Value:
    """A sample is like the sum of the parameters."""
    first, second = arguments.get(0, "loc"), arguments.get(1, "scale")
    if not (isinstance(first, Tensor) and isinstance(second, Tensor)):
        return unclear()
    sample = Bound(External("tensortrail.sample"), (operators.binary(m, "add", first, second, site),))
    return Fields(("sample", "rsample"), (sample, sample))


@builtin("tensortrail.sample")
def _sample(m: Machine, arguments: Arguments, site: Site) -> Value:
    like = m.context.tensor(arguments.positional[0])
    return like if len(arguments.values()) == 1 else Tensor(row_major([any_axes(True)]), 0, like.device, (object(),))


@builtin("slice")
def _slice(m: Machine, arguments: Arguments, site: Site) -> Value:
    given = arguments.positional
    return SliceValue(None, given[0], None) if len(given) == 1 else SliceValue(*(*given, None, None, None)[:3])


@builtin("isinstance torch.jit.isinstance")
def _isinstance(m: Machine, arguments: Arguments, site: Site) -> Value:
    kinds = tuple(lifetimes.contents(m, arguments.get(1, "")))
    names = {kind.name.rpartition(".")[2] for kind in kinds if isinstance(kind, (External, ClassValue))}
    test = conditions.truth(
        m, m.state.each_choice([arguments.get(0, "")], lambda values: _is_one_of(values[0], kinds, names))
    )
    if isinstance(test, bool):
        return test
    other_types = {(HANDLES_OTHER_TYPES, True)}
    if "Tensor" in names:
        return Test(test.if_true, test.if_false | other_types)
    return (
        Test(test.if_true | other_types, test.if_false) if names & {"ndarray", "Image", *_TYPE_NAMES.values()} else test
    )


@builtin("torch.is_tensor")
def _is_tensor(m: Machine, arguments: Arguments, site: Site) -> Value:
    return _isinstance(m, Arguments([arguments.get(0, "obj"), External("torch.Tensor")]), site)


def _is_one_of(value: Value, kinds: Items, names: set[str]) -> Value:
    if (
        len(kinds) == 1
        and isinstance(legacy := kinds[0], External)
        and legacy.name.endswith(("FloatTensor", "LongTensor"))
    ):
        device = value.device if isinstance(value, (Tensor, Unknown)) and value.device else NOWHERE
        where = is_accelerated(device) if "cuda" in legacy.name else negation(is_accelerated(device))
        return both(conditions.coin(), where)
    are_all_known = all(isinstance(kind, (External, ClassValue)) for kind in kinds)
    if isinstance(value, Unknown) and not value.is_tensor:
        value.is_polymorphic = True
    elif isinstance(value, Tensor) and are_all_known and names <= {"int", "float", "bool", "str"}:
        return False
    elif isinstance(value, Tensor) and not value.doubts & MAYBE_FOREIGN and value.device.where is not Where.UNKNOWN:
        if ("ndarray" if value.doubts & NUMPY else "Tensor") in names:
            return True
        if are_all_known and not any(name.endswith(("Tensor", "Parameter")) for name in names):
            return False
    elif isinstance(value, Instance):
        bases = value.kind.ancestry if isinstance(value.kind, ClassValue) else [value.kind]
        if any(kind in bases for kind in kinds) or (value.is_module and "Module" in names):
            return True
        if (
            are_all_known
            and not any(isinstance(kind, ClassValue) for kind in kinds)
            and names <= set(_TYPE_NAMES.values())
        ):
            return False
    elif (own := _TYPE_NAMES.get(type(value))) and are_all_known:
        # We do not always tell tuples from lists, or from what iterates like them.
        if own in names and (own not in ("tuple", "list") or {"tuple", "list"} <= names):
            return True
        if names <= {*_TYPE_NAMES.values(), "Tensor", "ndarray", "Module"} and not (
            {own, *names} >= {"tuple", "list"} or own in names
        ):
            return False
    return test_of(("isinstance", value, kinds))


@builtin("getattr")
def _getattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    owner, name = arguments.get(0, ""), arguments.get(1, "")
    if isinstance(name, str):
        return attributes.attribute(m, owner, name, site)
    lifetimes.lose_track(m, owner)
    return Unknown()


@builtin("hasattr")
def _hasattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    return test_of(("hasattr", *arguments.positional))


@builtin("setattr")
def _setattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    owner, name, value = (arguments.get(index, "") for index in range(3))
    if not isinstance(name, str) and not isinstance(value, Instance):
        lifetimes.lose_track(m, owner)
    attributes.set_attribute(m, owner, name if isinstance(name, str) else "<unnamed>", value, site)
    return None


@builtin("super")
def _super(m: Machine, arguments: Arguments, site: Site) -> Value:
    frame = m.frame
    after = arguments.get(0, "", frame.function.owner if frame.function else None)
    return Super(arguments.get(1, "", frame.receiver), after) if isinstance(after, ClassValue) else Unknown()


@builtin("type")
def _type(m: Machine, arguments: Arguments, site: Site) -> Value:
    return value.kind if isinstance(value := arguments.get(0, ""), Instance) else Unknown()


@builtin("functools.partial")
def _partial(m: Machine, arguments: Arguments, site: Site) -> Value:
    return Bound(arguments.get(0, ""), tuple(arguments.positional[1:]), arguments.keywords)


@builtin("enum.auto")
def _auto(m: Machine, arguments: Arguments, site: Site) -> Value:
    return f"<member on line {site.definition.line}>"


@builtin("typing.cast")
def _cast(m: Machine, arguments: Arguments, site: Site) -> Value:
    return arguments.get(1, "val")


@builtin(
    "torch.compile torch.jit.script torch.nn.utils.weight_norm torch.nn.utils.spectral_norm "
    "torch.nn.utils.parametrizations.weight_norm torch.nn.utils.parametrizations.spectral_norm"
)
def _same(m: Machine, arguments: Arguments, site: Site) -> Value:
    return arguments.get(0, "", Unknown())


@builtin("copy.deepcopy copy.copy")
def _copy(m: Machine, arguments: Arguments, site: Site) -> Value:
    """While a model is built, a layer stands for its copies: they will all move together."""
    value = arguments.get(0, "")
    if isinstance(value, Instance) and m.is_building:
        lifetimes.escape(m, value)
        return value
    return value if isinstance(value, (tuple, *SIZE_TYPES)) else unclear()


@builtin("torch.utils.checkpoint.checkpoint")
def _call_first(m: Machine, arguments: Arguments, site: Site) -> Value:
    keywords = {name: value for name, value in arguments.keywords.items() if name != "use_reentrant"}
    return calls.call(
        m, arguments.get(0, "function"), Arguments(arguments.positional[1:], keywords, arguments.is_open), site
    )


@builtin("torch.func.grad torch.func.grad_and_value")
def _differentiated(m: Machine, arguments: Arguments, site: Site) -> Value:
    return Bound(External("tensortrail.differentiate"), (arguments.get(0, "func"),))


@builtin("tensortrail.differentiate")
def _differentiate(m: Machine, arguments: Arguments, site: Site) -> Value:
    _call_first(m, arguments, site)
    return unclear()


@builtin("torch.utils.data.DataLoader torch.utils.data.dataloader.DataLoader")
def _loader(m: Machine, arguments: Arguments, site: Site) -> Value:
    return loading.make_loader(m, arguments, site)


@builtin("torch.utils.data.TensorDataset")
def _tensor_dataset(m: Machine, arguments: Arguments, site: Site) -> Value:
    return loading.make_tensor_dataset(m, arguments, site)
