"""Python's own values: containers, functions, classes and instances."""

from collections.abc import Callable
from dataclasses import dataclass, field

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import Guard
from tensortrail.values.places import Device
from tensortrail.values.trails import Caller
from tensortrail.values.unknown import Value

Items = tuple[Value, ...]


class Store(dict[object, Value]):
    """Anything that a program can change. Write through `State.write`, so that a branch can be undone."""

    __slots__ = ("born",)
    born: int


@dataclass(slots=True, eq=False)
class Choice:
    """One of a few values, each with the condition under which it is the one."""

    options: tuple[tuple[Guard, Value], ...]


@dataclass(slots=True, eq=False)
class Many:
    """Within a sequence: any number of elements like this one."""

    element: Value


@dataclass(slots=True, eq=False)
class ListValue:
    store: Store  # its items, under the key ITEMS


@dataclass(slots=True, eq=False)
class DictValue:
    store: Store  # by constant key; the values of unknown keys are under OTHERS


ITEMS = ("items",)
OTHERS = ("others",)


@dataclass(slots=True, eq=False)
class SliceValue:
    start: Value
    stop: Value
    step: Value


@dataclass(frozen=True, slots=True)
class External:
    """A name in a library that we model or never read, such as `torch.nn.Linear`."""

    name: str


@dataclass(frozen=True, slots=True)
class DType:
    name: str | None
    source: Device | None = field(default=None, compare=False)  # of the tensor that it was read from


@dataclass(slots=True, eq=False)
class DeviceType:
    """`device.type`."""

    device: Device


@dataclass(slots=True, eq=False)
class Scope:
    variables: Store
    outer: "Scope | None"


@dataclass(slots=True, eq=False)
class FunctionValue:
    definition: Definition
    node: ir.Function | None  # None until a top-level function or a method is parsed
    scope: Scope | None = None
    owner: "ClassValue | None" = None
    was_called: bool = False


@dataclass(slots=True, eq=False)
class ClassValue:
    definition: Definition
    name: str
    members: dict[object, Value]  # a member stays a Definition until it is needed
    ancestry: "list[ClassValue | External | None]" = field(default_factory=list)  # None: a base that we cannot see
    is_enum: bool = False  # its members stand for their values
    is_record: bool = False  # a dataclass or named tuple

    def derives_from(self, prefix: str) -> bool:
        return any(isinstance(base, External) and base.name.startswith(prefix) for base in self.ancestry)


@dataclass(slots=True, eq=False)
class Instance:
    kind: ClassValue | External
    attributes: Store
    site: Site | None  # None for the `self` of a class that is analysed on its own
    caller: Caller | None = None
    is_module: bool = False
    is_wrapper: bool = False  # it was built from other modules or tensors
    is_lasting: bool = False  # code that we do not see may have used it since it was made
    helpers: set[Definition] = field(default_factory=set)  # the methods that its `__init__` called
    pending: Callable[[], None] | None = None  # its `__init__`, put off until an attribute is needed


@dataclass(slots=True, eq=False)
class Bound:
    """A callable with its first arguments: a bound method or a `partial`."""

    callee: Value
    arguments: Items
    keywords: dict[str, Value] | None = None


@dataclass(slots=True, eq=False)
class Method:
    """A method that we model, not yet called."""

    receiver: Value
    name: str
    owner: External | None = None


@dataclass(slots=True, eq=False)
class Super:
    receiver: Value
    after: ClassValue


@dataclass(slots=True, eq=False)
class Fields:
    """A tuple whose items also have names, as `max` and `topk` return."""

    names: tuple[str, ...]
    items: Items


class Arguments:
    """`is_open`: a `*` or `**` of unknown content may supply more."""

    __slots__ = ("is_open", "keywords", "positional")

    def __init__(
        self, positional: list[Value], keywords: dict[str, Value] | None = None, is_open: bool = False
    ) -> None:
        self.positional = positional
        self.keywords = keywords or {}
        self.is_open = is_open

    def get(self, index: int, name: str, default: Value = None) -> Value:
        return self.positional[index] if 0 <= index < len(self.positional) else self.keywords.get(name, default)

    def after(self, *first: Value) -> "Arguments":
        return Arguments([*first, *self.positional], self.keywords, self.is_open)

    def rest(self) -> "Arguments":
        return Arguments(self.positional[1:], self.keywords, self.is_open)

    def values(self) -> list[Value]:
        return [*self.positional, *self.keywords.values()]
