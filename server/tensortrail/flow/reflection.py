"""Built-in functions that ask about types and attributes, or make and copy objects."""

from tensortrail.flow import (
    attributes,
    conditions,
    iteration,
    lifetimes,
    sharing,
)
from tensortrail.flow.builtins import builtin, first_elements, is_exact
from tensortrail.flow.machine import Machine
from tensortrail.library.devices import is_accelerated
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import HANDLES_OTHER_TYPES, Test, both, negation, test_of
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
    Super,
)
from tensortrail.values.places import NOWHERE, Where
from tensortrail.values.sizes import SIZE_TYPES
from tensortrail.values.tensors import MAYBE_FOREIGN, NUMPY, Tensor
from tensortrail.values.unknown import Unknown, Value, unclear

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
    names, given = tuple(map(str, first_elements(m, arguments, site))), arguments.rest()
    if not is_exact(tuple(given.positional)):
        return Fields(names, iteration.unpacked(m, tuple(given.positional), len(names), None, site))
    return Fields(names, tuple(given.get(index, name, Unknown()) for index, name in enumerate(names)))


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
    sharing.lose(m, value)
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


@builtin("copy.deepcopy copy.copy")
def _copy(m: Machine, arguments: Arguments, site: Site) -> Value:
    """While a model is built, a layer stands for its copies: they will all move together."""
    value = arguments.get(0, "")
    if isinstance(value, Instance) and m.is_building:
        lifetimes.escape(m, value)
        return value
    return value if isinstance(value, (tuple, *SIZE_TYPES)) else unclear()
