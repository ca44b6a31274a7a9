"""Built-in functions that ask about types and attributes, or make and copy objects."""

from tensortrail.flow import (
    attributes,
    conditions,
    exposure,
    iteration,
    sharing,
)
from tensortrail.flow.builtins import first_elements, is_exact
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import builtin
from tensortrail.library.devices import is_accelerated
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import HANDLES_OTHER_TYPES, Test, both, negation, test_of
from tensortrail.values.memory import held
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
from tensortrail.values.unknown import Sign, Unknown, unclear
from tensortrail.values.value import Value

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
    exposure.lose_track(m, arguments.get(0, ""))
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
    kinds = tuple(held(arguments.get(1, "")))
    names = {kind.name.rpartition(".")[2] for kind in kinds if isinstance(kind, (External, ClassValue))}
    test = conditions.truth(
        m, m.state.each_choice([arguments.get(0, "")], lambda values: _is_one_of(m, values[0], kinds, names))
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


def _is_one_of(m: Machine, value: Value, kinds: Items, names: set[str]) -> Value:
    if len(kinds) == 1 and isinstance(only := kinds[0], External) and only.name.endswith(("FloatTensor", "LongTensor")):
        device = value.device if isinstance(value, (Tensor, Unknown)) and value.device else NOWHERE
        return both(
            conditions.coin(), is_accelerated(device) if "cuda" in only.name else negation(is_accelerated(device))
        )
    are_all_known = all(isinstance(kind, (External, ClassValue)) for kind in kinds)
    verdict: bool | None = None
    if isinstance(value, Unknown) and not value.is_tensor:
        m.state.note(value, Sign.POLYMORPHIC)
    elif isinstance(value, Tensor):
        verdict = _tensor_is_one_of(value, names, are_all_known)
    elif isinstance(value, Instance):
        verdict = _instance_is_one_of(value, kinds, names)
    elif (own := _TYPE_NAMES.get(type(value))) and are_all_known:
        verdict = _plain_is_one_of(own, names)
    return test_of(("isinstance", value, kinds)) if verdict is None else verdict


def _tensor_is_one_of(tensor: Tensor, names: set[str], are_all_known: bool) -> bool | None:
    if are_all_known and names <= {"int", "float", "bool", "str"}:
        return False
    if tensor.doubts & MAYBE_FOREIGN or tensor.device.where is Where.UNKNOWN:
        return None
    if ("ndarray" if tensor.doubts & NUMPY else "Tensor") in names:
        return True
    return False if are_all_known and not any(name.endswith(("Tensor", "Parameter")) for name in names) else None


def _instance_is_one_of(instance: Instance, kinds: Items, names: set[str]) -> bool | None:
    bases = instance.kind.ancestry if isinstance(instance.kind, ClassValue) else [instance.kind]
    if any(kind in bases for kind in kinds) or (instance.is_module and "Module" in names):
        return True
    are_builtin = all(isinstance(kind, External) for kind in kinds) and names <= set(_TYPE_NAMES.values())
    return False if are_builtin else None


def _plain_is_one_of(own: str, names: set[str]) -> bool | None:
    """We do not always tell tuples from lists, or from what iterates like them."""
    if own in names and (own not in ("tuple", "list") or {"tuple", "list"} <= names):
        return True
    is_unsure = {own, *names} >= {"tuple", "list"} or own in names
    return False if names <= {*_TYPE_NAMES.values(), "Tensor", "ndarray", "Module"} and not is_unsure else None


@builtin("getattr")
def _getattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    owner, name = arguments.get(0, ""), arguments.get(1, "")
    if isinstance(name, str):
        return attributes.attribute(m, owner, name, site)
    exposure.lose_track(m, owner)
    return Unknown(owner.origin) if isinstance(owner, Unknown) and owner.origin.within else Unknown()


@builtin("hasattr")
def _hasattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    owner, name = arguments.get(0, ""), arguments.get(1, "")
    if isinstance(owner, (Tensor, Unknown)) and owner.device and name in ("to", "cuda", "cpu", "detach"):
        return True  # whatever lacks these is on no device
    return test_of(("hasattr", *arguments.positional))


@builtin("setattr")
def _setattr(m: Machine, arguments: Arguments, site: Site) -> Value:
    owner, name, value = (arguments.get(index, "") for index in range(3))
    if not isinstance(name, str) and not isinstance(value, Instance):
        exposure.lose_track(m, owner)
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
        exposure.displace(m, value)
        return value
    return value if isinstance(value, (tuple, *SIZE_TYPES)) else unclear()
