"""A size is a number times a product of symbols. Symbols are taken to exceed 1."""

from collections.abc import Iterable
from dataclasses import dataclass
from math import gcd

from tensortrail.values.unknown import ANYWHERE, Alternatives, Origin, Sum, Unknown, as_number, number

Powers = tuple[tuple[Unknown, int], ...]


@dataclass(frozen=True, slots=True)
class Product:
    """Exponents may be negative: `C // heads` is taken to divide evenly."""

    numerator: int
    denominator: int
    powers: Powers


Size = int | Unknown | Product
SIZE_TYPES = (int, Unknown, Product)
_LARGEST = 1 << 62
_MOST_SYMBOLS = 16


def factors(size: Size) -> tuple[int, int, Powers]:
    if isinstance(size, int):
        return size, 1, ()
    if isinstance(size, Unknown):
        return 1, 1, ((size, 1),)
    return size.numerator, size.denominator, size.powers


def _build(numerator: int, denominator: int, powers: Powers) -> Size:
    if numerator == 0:
        return 0
    if denominator != 1:
        common = gcd(numerator, denominator) * (1 if denominator > 0 else -1)
        numerator, denominator = numerator // common, denominator // common
    if abs(numerator) > _LARGEST or denominator > _LARGEST or len(powers) > _MOST_SYMBOLS:
        return number()
    if denominator == 1:
        if not powers:
            return numerator
        if numerator == 1 and len(powers) == 1 and powers[0][1] == 1:
            return powers[0][0]
    return Product(numerator, denominator, powers)


def _combine(left: Powers, right: Powers, sign: int) -> Powers:
    if not right:
        return left
    exponents = dict(left)
    for symbol, exponent in right:
        exponents[symbol] = exponents.get(symbol, 0) + sign * exponent
    kept = [pair for pair in exponents.items() if pair[1]]
    if len(kept) > 1:
        kept.sort(key=lambda pair: pair[0].serial)
    return tuple(kept)


def times(left: Size, right: Size) -> Size:
    if left == 1:
        return right
    if right == 1:
        return left
    (a, b, left_powers), (c, d, right_powers) = factors(left), factors(right)
    return _build(a * c, b * d, _combine(left_powers, right_powers, 1))


def over(left: Size, right: Size) -> Size:
    if right == 1:
        return left
    if right == 0:
        return number()
    if left == right:
        return 1
    (a, b, left_powers), (c, d, right_powers) = factors(left), factors(right)
    return _build(a * d, b * c, _combine(left_powers, right_powers, -1))


def product(sizes: Iterable[Size]) -> Size:
    total: Size = 1
    for size in sizes:
        total = times(total, size)
    return total


def symbols(size: Size) -> list[Unknown]:
    return [symbol for symbol, _ in factors(size)[2]]


def are_alike(left: Size, right: Size) -> bool:
    """Equal, or read from two objects under one name."""
    return left == right or (show(left) == show(right) != "?")


def resolved(size: Size, wanted: set[Unknown]) -> Size:
    """Where branches gave a symbol several values, takes the one made of `wanted` symbols."""
    for symbol, exponent in factors(size)[2]:
        options = symbol.options if isinstance(symbol, Alternatives) else ()
        fitting = [option for option in options if symbols(option) and wanted.issuperset(symbols(option))]
        if exponent == 1 and symbol not in wanted and len(fitting) == 1:
            size = times(over(size, symbol), fitting[0])
    return size


def is_one(ratio: Size) -> bool | None:
    """True or False where that holds for all symbols above 1; None where it depends on them."""
    numerator, denominator, powers = factors(ratio)
    if not powers or numerator <= 0:
        return numerator == denominator
    degree = sum(exponent for _, exponent in powers)
    if abs(degree) != sum(abs(exponent) for _, exponent in powers):
        return None
    if degree < 0:
        numerator, denominator, degree = denominator, numerator, -degree
    return None if numerator == 1 and denominator.bit_length() > degree else False


def may_be_whole(ratio: Size) -> bool:
    numerator, denominator, powers = factors(ratio)
    if any(exponent > 0 for _, exponent in powers):
        return True
    return denominator == 1 and numerator.bit_length() > -sum(exponent for _, exponent in powers)


class Arithmetic:
    """Sums and other results that are no product. Equal expressions get the same symbol."""

    def __init__(self) -> None:
        self._symbols: dict[object, Unknown] = {}

    def symbol(self, *expression: object, origin: Origin = ANYWHERE) -> Unknown:
        found = self._symbols.get(expression)
        if found is None:
            found = self._symbols[expression] = Unknown(origin)
        return found

    def remembered(self, expression: tuple[object, ...], symbol: Unknown) -> Unknown:
        return self._symbols.setdefault(expression, symbol)

    def number(self, *expression: object) -> Unknown:
        return as_number(self.symbol(*expression))

    def plus(self, left: Size, right: Size) -> Size:
        if left == 0 or right == 0:
            return right if left == 0 else left
        (a, b, left_powers), (c, d, right_powers) = factors(left), factors(right)
        if left_powers == right_powers:
            return _build(a * d + c * b, b * d, left_powers)
        for total, other in ((left, right), (right, left)):
            if isinstance(total, Sum):
                for term, rest in (total.terms, total.terms[::-1]):
                    if factors(term)[2] == factors(other)[2]:
                        return self.plus(rest, self.plus(term, other))
        key = "+", frozenset((left, right))
        if key not in self._symbols:
            self._symbols[key] = Sum(origin_of(left, right), terms=(left, right))
        return as_number(self._symbols[key]) if is_number(left) and is_number(right) else self._symbols[key]

    def minus(self, left: Size, right: Size) -> Size:
        if isinstance(right, Sum) and left in right.terms:
            return times(-1, right.terms[right.terms[0] == left])
        return self.plus(left, times(-1, right))

    def floor_over(self, left: Size, right: Size) -> Size:
        if isinstance(left, int) and isinstance(right, int) and right:
            return left // right
        return over(left, right)


def origin_of(*sizes: Size) -> Origin:
    """That of a value computed from these, some of which may be tensors."""
    sources = [symbol for size in sizes for symbol in symbols(size) if not symbol.is_number]
    if not sources:
        return ANYWHERE
    device = next((source.device for source in sources if source.device), None)
    return Origin(device, any(source.origin.unclear_layout for source in sources), sources[0].origin.supply)


def is_number(size: Size) -> bool:
    return all(symbol.is_number for symbol, _ in factors(size)[2])


def show(size: Size, depth: int = 0) -> str:
    """In the user's names; "?" where a part has none."""
    if isinstance(size, int):
        return str(size)
    if isinstance(size, Unknown):
        if size.name or not isinstance(size, Sum) or depth > 1:
            return size.name or "?"
        text = " + ".join(show(term, depth + 1) for term in size.terms).replace("+ -", "- ")
        return "?" if "?" in text else f"({text})" if depth else text
    above = [show(s, depth + 1) for s, exponent in size.powers for _ in range(min(exponent, 4))]
    below = [show(s, depth + 1) for s, exponent in size.powers for _ in range(min(-exponent, 4))]
    if abs(size.numerator) != 1 or not above:
        above.insert(0, str(abs(size.numerator)))
    text = "/".join(["*".join(above), *([str(size.denominator)] if size.denominator != 1 else []), *below])
    return "?" if "?" in text else f"-{text}" if size.numerator < 0 else text
