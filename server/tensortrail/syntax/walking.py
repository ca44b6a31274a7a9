"""Goes through the IR."""

from collections.abc import Iterable, Iterator

from tensortrail.syntax import ir


def nodes_in(nodes: Iterable[ir.Node]) -> Iterator[ir.Node]:
    """These nodes and all within them, each before its parts."""
    pending: list[object] = [list(nodes)]
    while pending:
        item = pending.pop()
        if isinstance(item, ir.Node):
            yield item
            pending += [getattr(item, name) for name in reversed(item.__dataclass_fields__)]
        elif isinstance(item, (list, tuple)):
            pending += reversed(item)


def children(node: ir.Node) -> Iterator[ir.Node]:
    pending: list[object] = [getattr(node, name) for name in node.__dataclass_fields__]
    for item in pending:
        if isinstance(item, ir.Node):
            yield item
        elif isinstance(item, (list, tuple)):
            pending += item


def own_nodes(node: ir.Node) -> Iterator[ir.Node]:
    """The node and all within it, but not the insides of functions and classes."""
    pending = [node]
    for node in pending:
        yield node
        if not isinstance(node, (ir.Function, ir.Class)):
            pending += children(node)


def statements_in(block: Iterable[ir.Node]) -> Iterator[ir.Node]:
    """Those of one scope, however deeply nested, in order."""
    for statement in block:
        yield statement
        for inner in blocks(statement):
            yield from statements_in(inner)


def blocks(node: ir.Node) -> list[list[ir.Node]]:
    """The runs of statements directly within a node."""
    if isinstance(node, ir.Try):
        return [node.body, *(body for _, body in node.handlers), node.orelse, node.final]
    if isinstance(node, (ir.If, ir.Loop)):
        return [node.body, node.orelse]
    return [node.body] if isinstance(node, (ir.With, ir.Function, ir.Class)) else []


def names_assigned(target: ir.Node) -> list[str]:
    if isinstance(target, ir.Display):
        return [name for item in target.items for name in names_assigned(item)]
    if isinstance(target, ir.Starred):
        return names_assigned(target.value)
    return [target.name] if isinstance(target, ir.Name) else []


def names_bound(node: ir.Node) -> list[str]:
    """Those that this very node sets or deletes."""
    if isinstance(node, ir.Import):
        return [node.name]
    targets: list[ir.Node | None] = []
    if isinstance(node, ir.Assign):
        targets += node.targets
    elif isinstance(node, ir.With):
        targets += [target for _, target in node.items]
    elif isinstance(node, (ir.AugmentedAssign, ir.Walrus, ir.Loop, ir.Delete)):
        targets.append(node.target)
    return [name for target in targets if target for name in names_assigned(target)]
