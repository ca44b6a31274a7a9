"""The memory behind tensors. A plain `object()` stands for a block that an operator was seen to allocate."""

from collections.abc import Iterator
from dataclasses import dataclass, field

from tensortrail.values.objects import Bound, Choice, DictValue, Fields, ListValue, Many, Method
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Value

_DEEPEST = 6


@dataclass(slots=True, eq=False)
class Foreign:
    """Memory that came from code we did not follow, and so may be any other."""

    via: tuple[str, ...] = ()  # the names of the calls and attributes that gave it
    is_tensor: bool = True  # False while the value is only taken for one


@dataclass(slots=True, eq=False)
class Copy:
    """Memory that is shared today, and would be a copy after a fix. It gathers what becomes of it."""

    base: tuple[object, ...]
    made: int
    last_used: int = 0
    is_lost: bool = False
    has_unseen_uses: bool = False  # in code that this run did not enter
    exports: set[str] = field(default_factory=set)  # the functions that return it, and the globals that hold it


def held(value: Value, depth: int = 0) -> Iterator[Value]:
    """The value, or all that can be got from it if it is a container, a choice or a bound method."""
    if isinstance(value, Choice):
        inner = [option for _, option in value.options]
    elif isinstance(value, (ListValue, DictValue)):
        inner = list(value.store.values())
    elif isinstance(value, tuple):
        inner = list(value)
    elif isinstance(value, Fields):
        inner = list(value.items)
    elif isinstance(value, Many):
        inner = [value.element]
    elif isinstance(value, Method):
        inner = [value.receiver]
    elif isinstance(value, Bound):
        inner = [*value.arguments, *(value.keywords or {}).values()]
    else:
        yield value
        return
    for item in inner if depth < _DEEPEST else ():
        yield from held(item, depth + 1)


def copies_in(value: Value) -> list[Copy]:
    tensors = (inner for inner in held(value) if isinstance(inner, Tensor))
    return [storage for tensor in tensors for storage in tensor.storages if isinstance(storage, Copy)]


def lose_copies(value: Value) -> None:
    for copy in copies_in(value):
        copy.is_lost = True
