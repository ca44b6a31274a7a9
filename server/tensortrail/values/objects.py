"""Python's own values: containers, functions, classes and instances."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from pathlib import Path

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.conditions import ALWAYS, Guard
from tensortrail.values.places import Device
from tensortrail.values.stores import Store
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import Step
from tensortrail.values.value import Value

Items = tuple[Value, ...]


@dataclass(slots=True, eq=False)
class Choice:
    """One of a few values, each with the condition under which it is the one."""

    options: tuple[tuple[Guard, Value], ...]


def options_of(value: Value) -> tuple[tuple[Guard, Value], ...]:
    return value.options if type(value) is Choice else ((ALWAYS, value),)


@dataclass(slots=True, eq=False)
class Many:
    """Within a sequence: any number of elements like this one."""

    element: Value
    shapes: Choice | None = None  # the sizes that it stands for, by branch


@dataclass(slots=True, eq=False)
class ListValue:
    store: Store  # its items, under the key ITEMS


@dataclass(slots=True, eq=False)
class DictValue:
    store: Store  # by constant key; the values of unknown keys are under OTHERS


ITEMS = ("items",)
OTHERS = ("others",)
KEYS = (str, int, type(None))  # those of a dict that we tell apart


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
    decorated: Value = None  # what its decorators made of it, once that was needed; itself if they change nothing


@dataclass(slots=True, eq=False)
class ClassValue:
    definition: Definition
    name: str
    members: dict[str, Value | list[Definition]]  # a member stays its definitions until it is needed
    ancestry: "list[ClassValue | External | None]" = field(default_factory=list)  # None: a base that we cannot see
    is_enum: bool = False  # its members stand for their values
    is_record: bool = False  # a dataclass or named tuple
    is_tuple: bool = False
    fields: list[str] = field(default_factory=list)  # its own annotated names
    scope: Scope | None = None  # where it was defined
    decorators: Sequence[ir.Node] = ()  # until they have been looked at
    is_replaced: bool = False  # by a decorator that we do not understand

    def derives_from(self, prefix: str) -> bool:
        return any(isinstance(base, External) and base.name.startswith(prefix) for base in self.ancestry)


@dataclass(slots=True, eq=False)
class Instance:
    kind: ClassValue | External
    attributes: Store
    site: Site | None  # None for the `self` of a class that is analysed on its own
    base: str | None = None  # the library class whose model it follows
    is_module: bool = False
    is_lasting: bool = False  # code that we do not see may have used it since it was made
    is_exposed: bool = False  # such code got hold of it while its `__init__` was put off
    helpers: set[Definition] = field(default_factory=set)  # the methods that its `__init__` called
    pending: Callable[[], None] | None = None  # its `__init__`, put off until an attribute is needed
    arguments: "Arguments | None" = None  # those of its `__init__`, while it is just as that would leave it
    parents: "list[tuple[Instance, int]]" = field(default_factory=list)  # the modules that hold it, and since when
    sites: dict[str, Site] = field(default_factory=dict)  # where some of its attributes were set


@dataclass(slots=True, eq=False)
class Move:
    """Where a module was last sent."""

    time: int  # 0: it is still where it was built
    device: Device


@dataclass(slots=True, eq=False)
class Reformat:
    """A module's weights were put channels-last."""

    step: Step


@dataclass(slots=True, eq=False)
class Owned:
    """A parameter or buffer, as its module stores it."""

    tensor: Tensor
    since: int
    is_buffer: bool = False  # a move replaces a buffer, but changes a parameter in place


@dataclass(slots=True, eq=False)
class LateImport:
    """An import within a function, not yet needed."""

    path: Path
    node: ir.Import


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


@dataclass(slots=True)
class Arguments:
    positional: list[Value]
    keywords: dict[str, Value] = field(default_factory=dict)
    is_open: bool = False  # a `*` or `**` of unknown content may supply more
    is_result_used: bool = True
    spread: Value = None  # what a `**` gives under names that we do not know

    def get(self, index: int, name: str, default: Value = None) -> Value:
        return self.positional[index] if 0 <= index < len(self.positional) else self.keywords.get(name, default)

    def after(self, *first: Value) -> "Arguments":
        return Arguments([*first, *self.positional], self.keywords, self.is_open, self.is_result_used, self.spread)

    def rest(self) -> "Arguments":
        return Arguments(self.positional[1:], self.keywords, self.is_open, self.is_result_used, self.spread)

    def values(self) -> Items:
        return (*self.positional, *self.keywords.values())
