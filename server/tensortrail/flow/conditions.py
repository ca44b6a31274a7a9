"""Truth values and comparisons."""

from tensortrail.flow.machine import Exit, Machine, evaluates, executes
from tensortrail.library import devices
from tensortrail.syntax import ir
from tensortrail.values.conditions import (
    HAS_ACCELERATOR,
    Guard,
    Test,
    Truth,
    both,
    by_cases,
    equals_constant,
    negation,
    test_of,
)
from tensortrail.values.objects import (
    OTHERS,
    Choice,
    DeviceType,
    DictValue,
    DType,
    External,
    Instance,
    Many,
)
from tensortrail.values.places import HOST_UNLESS_SET, Device, Where
from tensortrail.values.ranks import RankOf, Run
from tensortrail.values.sizes import Product
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Comparison, Counter, Sign, Unknown
from tensortrail.values.value import Value

_CONSTANTS = (bool, int, float, str, type(None))
COMPARISONS = frozenset(("eq", "ne", "lt", "le", "gt", "ge", "is", "is not", "in", "not in"))
_NEGATED = {"ne": "eq", "is not": "is", "not in": "in", "ge": "lt", "le": "gt"}


def coin() -> Test:
    return test_of(object())


def decide(m: Machine, node: ir.Node) -> Truth:
    if type(node) is ir.Logical:
        flip = (lambda truth: truth) if node.is_and else negation
        left = flip(decide(m, node.left))
        if isinstance(left, bool):
            return decide(m, node.right) if left else flip(False)
        evidence = m.state.evidence_mark()
        right = m.state.under(left.if_true, lambda: decide(m, node.right))
        m.state.doubt_since(evidence)
        return flip(both(left, flip(right)))
    return truth(m, m.evaluate(node))


def truth(m: Machine, value: Value) -> Truth:
    if isinstance(value, _CONSTANTS):
        return bool(value)
    if isinstance(value, Choice):
        true_cases: list[Guard] = []
        false_cases: list[Guard] = []
        for guard, option in m.state.feasible(value):
            verdict = truth(m, option)
            if verdict is not False:
                true_cases.append(guard if verdict is True else guard | verdict.if_true)
            if verdict is not True:
                false_cases.append(guard if verdict is False else guard | verdict.if_false)
        return m.state.settle(by_cases(true_cases, false_cases))
    return m.state.settle(_truth_of_one(m, value))


def _truth_of_one(m: Machine, value: Value) -> Truth:
    if isinstance(value, Test):
        return value
    if isinstance(value, Comparison):
        return value.truth
    if isinstance(value, Counter) and value.is_first is not None and value.start == 0:
        return compare(m, "ne", value, 0)
    if isinstance(value, Unknown):
        return Test(frozenset(((value, True), (("none", value), False))), frozenset(((value, False),)))
    items = m.state.items(value)
    if items is not None:
        return any(not isinstance(item, (Many, Run)) for item in items) or (bool(items) and coin())
    if isinstance(value, DictValue):
        return bool(value.store) and coin()
    is_open = isinstance(value, (Tensor, Product, RankOf, External)) or (
        isinstance(value, Instance) and not value.is_module
    )
    return test_of(value) if is_open else True


def compare(m: Machine, name: str, left: Value, right: Value) -> Truth:
    if name in _NEGATED:
        return negation(compare(m, _NEGATED[name], left, right))
    if name == "gt":
        name, left, right = "lt", right, left
    if name == "in":
        return _contains(m, right, left)
    if name != "lt" and isinstance(left, _CONSTANTS):
        left, right = right, left
    if isinstance(left, _CONSTANTS) and isinstance(right, _CONSTANTS):
        if name != "lt":
            return left == right
        return left < right if isinstance(left, (int, float)) and isinstance(right, (int, float)) else coin()
    return _is_none(m, left) if right is None else _compare_open(m, name, left, right)


def _is_none(m: Machine, value: Value) -> Truth:
    if not isinstance(value, Unknown):
        return isinstance(value, External) and not value.name.startswith("torch.nn") and test_of(("none", value))
    m.state.note(value, Sign.OPTIONAL)
    return Test(frozenset(((("none", value), True), (value, False))), frozenset(((("none", value), False),)))


def _compare_open(m: Machine, name: str, left: Value, right: Value) -> Truth:
    for index, bound, offset in ((left, right, name == "lt"), (right, left, 0)):
        is_in_loop = isinstance(index, Counter) and index.is_first is not None
        if isinstance(index, Counter) and is_in_loop and type(bound) is int and bound - offset == index.start:
            m.log.turn_tests += 1
            return index.is_first == (index is left)
    if name == "lt":
        return _less(left, right)
    if isinstance(right, bool) and isinstance(left, (Unknown, Test)):
        return truth(m, left) if right else negation(truth(m, left))
    return _equal(m, left, right)


def _less(left: Value, right: Value) -> Truth:
    if isinstance(left, Device) and right == 0:  # `get_device()` is -1 on the host
        return negation(devices.is_accelerated(left))
    if isinstance(right, Device) and left == -1:
        return devices.is_accelerated(right)
    if isinstance(left, RankOf) and type(right) is int:
        return test_of(("rank below", left.shape, right - left.extra))
    if isinstance(right, RankOf) and type(left) is int:
        return test_of(("rank below", right.shape, left + 1 - right.extra), False)
    return test_of(("lt", left, right))


def _equal(m: Machine, left: Value, right: Value) -> Truth:
    if isinstance(left, RankOf) and type(right) is int:
        known = m.state.known_rank(left.shape)
        return known[0] == right - left.extra if known else test_of((left.shape, right - left.extra))
    if (verdict := _equal_devices(left, right)) is not None:
        return verdict
    if isinstance(left, DType) and isinstance(right, DType):
        return left.name == right.name if left.name and right.name else coin()
    if (
        isinstance(left, External)
        and isinstance(right, External)
        and left.name.startswith("torch.nn.")
        and right.name.startswith("torch.nn.")
    ):
        return left == right
    if type(left) is tuple and type(right) is tuple and all(type(item) is int for item in left + right):
        return left == right
    if left is right or (isinstance(left, Product) and left == right):
        return True
    return equals_constant(left, right) if isinstance(right, str) else test_of(("eq", left, right))


def _equal_devices(left: Value, right: Value) -> Truth | None:
    if isinstance(left, DeviceType) and isinstance(right, DeviceType):
        return both(coin(), devices.are_same(left.device, right.device))
    if isinstance(left, DeviceType) and isinstance(right, str) and not right.endswith("Tensor"):
        accelerated = devices.is_accelerated(left.device)
        if right == "cpu" or accelerated is False:
            return negation(accelerated) if right == "cpu" else False
        if left.device.where is Where.CARD:
            return str(left.device.key).partition(":")[0] == right
        return accelerated if right == "cuda" else test_of(("eq", left.device.identity, right))
    if isinstance(left, Unknown) and (right == "cpu" or isinstance(right, Device)):
        left = devices.as_device(left)
    if isinstance(left, Device) and right is HOST_UNLESS_SET:
        maybe = coin()
        return Test(maybe.if_true | {(HAS_ACCELERATOR, False)}, maybe.if_false)
    if isinstance(left, Device) and (other := devices.as_device("cpu" if right == -1 else right)):
        return devices.are_same(left, other)
    return None


def _contains(m: Machine, container: Value, item: Value) -> Truth:
    if isinstance(container, DictValue) and isinstance(item, _CONSTANTS):
        entry = container.store.get(item, OTHERS)
        if not isinstance(entry, Choice) and (entry is not OTHERS or OTHERS not in container.store):
            return entry is not OTHERS
    elif isinstance(container, str) and isinstance(item, str):
        return item in container
    items = m.state.items(container)
    if items is not None and all(isinstance(value, _CONSTANTS) for value in (*items, item)):
        return item in items
    if isinstance(item, Unknown) and items and len(items) <= 4 and all(isinstance(value, str) for value in items):
        tests = [equals_constant(item, str(value)) for value in items]
        return by_cases([test.if_true for test in tests], [frozenset().union(*(test.if_false for test in tests))])
    return test_of(("in", item, container if items is None else items))


@evaluates(ir.Logical)
def _logical(m: Machine, node: ir.Logical) -> Value:
    left = m.evaluate(node.left)
    goes_on = truth(m, left) if node.is_and else negation(truth(m, left))
    if isinstance(goes_on, bool):
        return m.evaluate(node.right) if goes_on else left
    return m.either(goes_on, lambda: m.evaluate(node.right), lambda: m.state.narrow(left))


@evaluates(ir.Conditional)
def _conditional(m: Machine, node: ir.Conditional) -> Value:
    test = decide(m, node.test)
    if isinstance(test, bool):
        return m.evaluate(node.body if test else node.orelse)
    return m.either(test, lambda: m.evaluate(node.body), lambda: m.evaluate(node.orelse))


@executes(ir.If)
def _if(m: Machine, node: ir.If) -> Exit:
    test = decide(m, node.test)
    if isinstance(test, bool):
        return m.run(node.body if test else node.orelse)
    return m.fork([(test.if_true, lambda: m.run(node.body)), (test.if_false, lambda: m.run(node.orelse))])
