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
