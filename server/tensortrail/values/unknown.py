"""A value that the code does not show. It doubles as the symbol for an unknown size."""

from itertools import count
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from tensortrail.values.conditions import Truth
    from tensortrail.values.places import Device
    from tensortrail.values.ranks import Run
    from tensortrail.values.sizes import Size
    from tensortrail.values.tensors import Supply, Tensor

Value = object
"""Constants and tuples stand for themselves; everything else is one of the classes of this package."""

_serials = count()


class Unknown:
    """Compared by identity. Its fields only gather evidence, and default to none."""

    is_number = False
    may_be_one = False  # as a size, it is not taken to exceed 1
    is_tensor = False  # by an annotation or a contract, and so PyTorch's
    is_likely_tensor = False  # as the first argument of `forward` is
    is_optional = False  # it may be None
    is_polymorphic = False  # the code tests its type, so one use says nothing of another
    unclear_layout = False  # it came from a strided tensor, so it cannot be taken as contiguous
    device: "Device | None" = None  # where it is, should it be a tensor
    supply: "Supply | None" = None
    tensor: "Tensor | None" = None  # what it became on its first use as a tensor
    counts_from: int | None = None  # it is a loop's counter
    truth: "Truth | None" = None  # it is a comparison, which means this unless it compares tensors
    run: "Run | None" = None  # what it became on its first use as a shape
    options: "tuple[Size, ...]" = ()  # it is one of these, by branch
    terms: "tuple[Size, Size] | None" = None  # it is their sum
    via: tuple[str, ...] = ()  # the names of the last calls and attributes that gave it
    parts: "dict[object, Value] | None" = None  # attributes and items read so far

    def __init__(self, name: str = "") -> None:
        self.name = name
        self.serial = next(_serials)

    def __repr__(self) -> str:
        return self.name or f"?{self.serial}"

    def part(self, key: object) -> Value:
        """The same attribute or item is the same value each time."""
        if self.parts is None:
            self.parts = {}
        if key not in self.parts:
            self.parts[key] = self.like()
        return self.parts[key]

    def on(self, device: "Device | None") -> "Unknown":
        self.device = device
        return self

    def like(self) -> "Unknown":
        """Another value from the same source, such as one of its elements."""
        other = Unknown()
        other.via = self.via
        if self.device or self.unclear_layout:
            other.device, other.supply, other.unclear_layout = self.device, self.supply, self.unclear_layout
        return other


def number(name: str = "") -> Unknown:
    symbol = Unknown(name)
    symbol.is_number = True
    return symbol


def one_or_more() -> Unknown:
    size = number()
    size.may_be_one = True
    return size


def counter(start: Value) -> Unknown:
    index = number()
    index.counts_from = start if type(start) is int else None
    return index


def unclear() -> Unknown:
    value = Unknown()
    value.unclear_layout = True
    return value
