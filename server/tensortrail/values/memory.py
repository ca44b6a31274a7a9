"""The memory behind tensors. A plain `object()` stands for a block that an operator was seen to allocate."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass, field, replace
from typing import Any

from tensortrail.values.objects import Bound, Choice, DictValue, Fields, Instance, ListValue, Many, Method
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value

_CONTENTS: dict[type, Callable[[Any], Iterable[Value]]] = {
    tuple: lambda items: items,
    Choice: lambda choice: [option for _, option in choice.options],
    ListValue: lambda value: value.store.values(),
    DictValue: lambda value: value.store.values(),
    Fields: lambda fields: fields.items,
    Many: lambda many: (many.element,),
    Method: lambda method: (method.receiver,),
    Bound: lambda bound: (bound.callee, *bound.arguments, *(bound.keywords or {}).values()),
}


@dataclass(slots=True, eq=False)
class Foreign:
    """Memory that came from code we did not follow, and so may be any other."""

    via: tuple[str, ...] = ()  # the names of the calls and attributes that gave it
    is_tensor: bool = True  # False while the value is only taken for one
    within: Instance | None = None  # the module whose parameter it is


@dataclass(slots=True, eq=False)
class Copy:
    """Memory that is shared today, and would be a copy after a fix. It gathers what becomes of it."""

    base: tuple[object, ...]
    made: int
    last_used: int = 0
    is_lost: bool = False
    has_unseen_uses: bool = False  # in code that this run did not enter
    exports: set[str] = field(default_factory=set)  # the functions that return it, and the globals that hold it


def held(value: Value) -> list[Value]:
    """The value, or all that can be got from it if it is a container, a choice or a bound method."""
    if type(value) not in _CONTENTS:
        return [value]
    if type(value) is tuple and _CONTENTS.keys().isdisjoint(map(type, value)):
        return list(value)
    found: list[Value] = []
    pending, opened = [value], set()
    for item in pending:
        if (contents := _CONTENTS.get(type(item))) is None:
            found.append(item)
        elif id(item) not in opened:
            opened.add(id(item))
            pending += contents(item)
    return found


def unproven(tensor: Tensor) -> list[Foreign]:
    """The memory of those of its sources that are only taken for tensors."""
    return [storage for storage in tensor.storages if isinstance(storage, Foreign) and not storage.is_tensor]


def with_own_memory(value: Value) -> Value:
    """The same, but not to be confused with other tensors that share its memory."""
    return replace(value, storages=(object(), *value.storages)) if isinstance(value, Tensor) else value


def copies_in(value: Value) -> list[Copy]:
    tensors = (inner for inner in held(value) if isinstance(inner, Tensor))
    return [storage for tensor in tensors for storage in tensor.storages if isinstance(storage, Copy)]


def lose_copies(value: Value) -> None:
    for copy in copies_in(value):
        copy.is_lost = True


def memory_of(value: Unknown) -> Foreign:
    """The same before and after it is first used as a tensor."""
    memory = value.evidence.get(Foreign)
    if not isinstance(memory, Foreign):
        memory = value.evidence[Foreign] = Foreign(value.origin.via, within=value.origin.within)
    return memory
