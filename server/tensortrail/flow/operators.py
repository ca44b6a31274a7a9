"""Arithmetic and comparison operators, on tensors, sizes and sequences."""

import operator

from tensortrail.flow import conditions, iteration
from tensortrail.flow.machine import Machine, evaluates
from tensortrail.library.table import OPS, apply, is_tensor
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Test, negation
from tensortrail.values.joining import element_of
from tensortrail.values.objects import Arguments, Choice, ListValue, Many
from tensortrail.values.ranks import RankOf
from tensortrail.values.sizes import SIZE_TYPES, Size, origin_of, over, product, symbols, times
from tensortrail.values.unknown import Comparison, LikelyTensor, Origin, Unknown, number
from tensortrail.values.value import Value


@evaluates(ir.Binary)
def _binary(m: Machine, node: ir.Binary) -> Value:
    return binary(m, node.operator, m.evaluate(node.left), m.evaluate(node.right), m.site(node))


def binary(m: Machine, name: str, left: Value, right: Value, site: Site, in_place: bool = False) -> Value:
    if type(left) is Choice or type(right) is Choice:
        return m.state.each_choice([left, right], lambda picked: binary(m, name, picked[0], picked[1], site, in_place))
    if name in OPS and name not in conditions.COMPARISONS:
        m.log.note_computed_with(left)
        m.log.note_computed_with(right)
    has_tensor = name in OPS and (name == "matmul" or is_tensor(left) or is_tensor(right))
    if has_tensor and left is not None and right is not None and not isinstance(left, (tuple, ListValue, str)):
        return apply(m.context, site, OPS[name], Arguments([left, right]), "method", in_place and is_tensor(left))
    if name in conditions.COMPARISONS:
        return _compared(m, name, left, right)
    if isinstance(left, (int, float)) and isinstance(right, (int, float)):
        return _on_constants(name, left, right)
    if isinstance(left, (tuple, ListValue)) or isinstance(right, (tuple, ListValue)):
        return _on_sequences(m, name, left, right, site)
    if isinstance(left, str):
        return (left + right)[:200] if name == "add" and isinstance(right, str) else Unknown()
    if isinstance(left, RankOf) and type(right) is int and name in ("add", "sub"):
        return RankOf(left.shape, left.extra + (right if name == "add" else -right))
    if isinstance(left, SIZE_TYPES) and isinstance(right, SIZE_TYPES):
        return _on_sizes(m, name, left, right)
    return _derived(left, right)


def _compared(m: Machine, name: str, left: Value, right: Value) -> Value:
    truth = conditions.compare(m, name, left, right)
    are_numeric = isinstance(left, (*SIZE_TYPES, float)) and isinstance(right, (*SIZE_TYPES, float))
    if are_numeric and name in OPS and isinstance(truth, Test) and (origin := _origin(left, right)).device:
        return Comparison(origin, truth)
    return truth


def _origin(*operands: Value) -> Origin:
    return origin_of(*(operand for operand in operands if isinstance(operand, SIZE_TYPES)))


def _derived(*operands: Value) -> Unknown:
    """Unknown operands may be numbers or tensors, and the result is of the same kind."""
    sources = [symbol for operand in operands if isinstance(operand, SIZE_TYPES) for symbol in symbols(operand)]
    maybe_tensors = [source for source in sources if not source.is_number]
    if not maybe_tensors and all(isinstance(operand, (*SIZE_TYPES, float, RankOf)) for operand in operands):
        return number()
    kind = LikelyTensor if any(source.is_likely_tensor for source in maybe_tensors) else Unknown
    return kind(_origin(*operands))


def _on_constants(name: str, left: float, right: float) -> Value:
    if abs(left) > 1e12 or abs(right) > (64 if name in ("pow", "lshift") else 1e12):
        return number()
    try:
        result: complex = getattr(operator, name)(left, right)
    except (ArithmeticError, TypeError, ValueError):
        return number()
    return result if isinstance(result, (int, float)) and abs(result) <= 1e15 else number()


def _on_sizes(m: Machine, name: str, left: Size, right: Size) -> Size:
    sums = m.context.sums
    if name == "mul":
        return times(left, right)
    if name in ("floordiv", "truediv"):
        return over(left, right)
    if name in ("add", "sub"):
        return sums.plus(left, right) if name == "add" else sums.minus(left, right)
    if name == "pow" and type(right) is int and 0 < right < 5:
        return product([left] * right)
    return sums.remembered((name, left, right), _derived(left, right))


def _on_sequences(m: Machine, name: str, left: Value, right: Value, site: Site) -> Value:
    if not isinstance(left, (tuple, ListValue)) and name == "mul":
        left, right = right, left
    if name == "add":
        items = (*iteration.elements(m, left, site), *iteration.elements(m, right, site))
    elif name == "mul":
        items = iteration.elements(m, left, site)
        items = items * right if type(right) is int and right <= 16 else (Many(element_of(items)),)
    else:
        return Unknown()
    items = iteration.bounded(items)
    return m.state.new_list(items) if isinstance(left, ListValue) or isinstance(right, ListValue) else items


@evaluates(ir.Unary)
def _unary(m: Machine, node: ir.Unary) -> Value:
    if node.operator == "not":
        return negation(conditions.decide(m, node.operand))

    def on_one(values: list[Value]) -> Value:
        operand = values[0]
        if is_tensor(operand):
            return apply(m.context, m.site(node), OPS[node.operator], Arguments([operand]), "method")
        if isinstance(operand, SIZE_TYPES) and node.operator == "neg":
            return times(-1, operand)
        return _derived(operand)

    return m.state.each_choice([m.evaluate(node.operand)], on_one)
