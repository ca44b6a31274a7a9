"""The small language that the interpreter runs. A node's `id` is its ordinal within its definition."""

import typing
from dataclasses import dataclass
from types import EllipsisType


@dataclass(slots=True, eq=False)
class Node:
    id: int


@dataclass(slots=True, eq=False)
class Literal(Node):
    value: bool | int | float | str | EllipsisType | None


@dataclass(slots=True, eq=False)
class Name(Node):
    name: str


@dataclass(slots=True, eq=False)
class Attribute(Node):
    owner: Node
    name: str


@dataclass(slots=True, eq=False)
class Call(Node):
    callee: Node
    arguments: list[Node]
    keywords: list[tuple[str | None, Node]]  # no name: `**`


@dataclass(slots=True, eq=False)
class Starred(Node):
    value: Node


@dataclass(slots=True, eq=False)
class Subscript(Node):
    owner: Node
    index: Node


@dataclass(slots=True, eq=False)
class Slice(Node):
    parts: tuple[Node | None, Node | None, Node | None]


@dataclass(slots=True, eq=False)
class Binary(Node):
    operator: str  # as in the `operator` module, plus "in", "not in", "is" and "is not"
    left: Node
    right: Node


@dataclass(slots=True, eq=False)
class Unary(Node):
    operator: str
    operand: Node


@dataclass(slots=True, eq=False)
class Logical(Node):
    is_and: bool
    left: Node
    right: Node


@dataclass(slots=True, eq=False)
class Conditional(Node):
    test: Node
    body: Node
    orelse: Node


@dataclass(slots=True, eq=False)
class Display(Node):
    """A tuple, list or set written out."""

    mutable: bool
    items: list[Node]


@dataclass(slots=True, eq=False)
class DictDisplay(Node):
    items: list[tuple[Node | None, Node]]  # no key: `**`


@dataclass(slots=True, eq=False)
class Comprehension(Node):
    key: Node | None
    element: Node
    clauses: list[tuple[Node, Node, list[Node]]]  # target, iterable, conditions
    is_lazy: bool = False


@dataclass(slots=True, eq=False)
class Walrus(Node):
    target: Node
    value: Node


@dataclass(slots=True, eq=False)
class Formatted(Node):
    parts: list[Node]


@dataclass(slots=True, eq=False)
class Yield(Node):
    value: Node | None
    each: bool


@dataclass(slots=True, eq=False)
class Opaque(Node):
    """An expression whose value we do not model."""


@dataclass(slots=True, eq=False)
class Parameter(Node):
    name: str
    default: Node | None
    annotation: Node | None


@dataclass(slots=True, eq=False)
class Function(Node):
    """A `def` or a lambda, as an expression."""

    name: str
    positional: list[Parameter]
    keyword_only: list[Parameter]
    rest: Parameter | None
    rest_keywords: Parameter | None
    body: list[Node]
    decorators: list[Node]
    is_generator: bool

    @property
    def parameters(self) -> list[Parameter]:
        return [*self.positional, *self.keyword_only, *filter(None, (self.rest, self.rest_keywords))]


@dataclass(slots=True, eq=False)
class Class(Node):
    name: str
    bases: list[Node]
    body: list[Node]
    decorators: list[Node]


@dataclass(slots=True, eq=False)
class Assign(Node):
    targets: list[Node]
    value: Node


@dataclass(slots=True, eq=False)
class Declare(Node):
    """An annotated name, which in a class is a field."""

    name: str


@dataclass(slots=True, eq=False)
class AugmentedAssign(Node):
    operator: str
    target: Node
    value: Node


@dataclass(slots=True, eq=False)
class Evaluate(Node):
    value: Node


@dataclass(slots=True, eq=False)
class Return(Node):
    value: Node | None


@dataclass(slots=True, eq=False)
class Jump(Node):
    kind: typing.Literal["raise", "break", "continue"]


@dataclass(slots=True, eq=False)
class If(Node):
    test: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False)
class Loop(Node):
    target: Node | None  # none in a `while`, whose `source` is its test
    source: Node
    body: list[Node]
    orelse: list[Node]


@dataclass(slots=True, eq=False)
class With(Node):
    items: list[tuple[Node, Node | None]]
    body: list[Node]


@dataclass(slots=True, eq=False)
class Try(Node):
    body: list[Node]
    handlers: list[tuple[Node | None, list[Node]]]
    orelse: list[Node]
    final: list[Node]


@dataclass(slots=True, eq=False)
class Import(Node):
    """`member` is None for `import module`; `name` is "*" for a star import."""

    name: str
    module: str
    level: int
    member: str | None
    dotted: str = ""  # all of `import a.b`, which binds only `a`


@dataclass(slots=True, eq=False)
class Outer(Node):
    """`global` or `nonlocal`."""

    names: list[str]
    is_global: bool


@dataclass(slots=True, eq=False)
class Delete(Node):
    target: Node
