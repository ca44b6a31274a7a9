"""The small language that the interpreter runs. A node's `id` is its ordinal within its definition."""

from collections.abc import Iterator
from dataclasses import dataclass, fields


@dataclass(slots=True, eq=False)
class Node:
    id: int


@dataclass(slots=True, eq=False)
class Literal(Node):
    value: object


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
    kind: str  # "raise", "break" or "continue"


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


@dataclass(slots=True, eq=False)
class Outer(Node):
    """`global` or `nonlocal`."""

    names: list[str]
    is_global: bool


@dataclass(slots=True, eq=False)
class Delete(Node):
    target: Node


def children(node: Node) -> Iterator[Node]:
    for field in fields(node):
        yield from _nodes_in(getattr(node, field.name))


def _nodes_in(part: object) -> Iterator[Node]:
    if isinstance(part, Node):
        yield part
    elif isinstance(part, (list, tuple)):
        for item in part:
            yield from _nodes_in(item)


def walk(node: Node) -> Iterator[Node]:
    pending = [node]
    while pending:
        yield (node := pending.pop())
        pending += children(node)


def blocks(node: Node) -> list[list[Node]]:
    """The runs of statements directly within a node."""
    if isinstance(node, Try):
        return [node.body, *(body for _, body in node.handlers), node.orelse, node.final]
    if isinstance(node, (If, Loop)):
        return [node.body, node.orelse]
    return [node.body] if isinstance(node, (With, Function, Class)) else []


def names_assigned(target: Node) -> list[str]:
    if isinstance(target, Display):
        return [name for item in target.items for name in names_assigned(item)]
    if isinstance(target, Starred):
        return names_assigned(target.value)
    return [target.name] if isinstance(target, Name) else []


def names_bound(node: Node) -> list[str]:
    """Those that this very node sets or deletes."""
    if isinstance(node, Import):
        return [node.name]
    targets: list[Node | None] = []
    if isinstance(node, Assign):
        targets += node.targets
    elif isinstance(node, With):
        targets += [target for _, target in node.items]
    elif isinstance(node, (AugmentedAssign, Walrus, Loop, Delete)):
        targets.append(node.target)
    return [name for target in targets if target for name in names_assigned(target)]
