"""What the shape of the code alone proves: that one place always leads to another, or that a name is set there."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise

from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.parsing import lowered
from tensortrail.syntax.sites import Site
from tensortrail.syntax.walking import blocks, children, names_assigned, names_bound, own_nodes


@dataclass(frozen=True, slots=True)
class Outline:
    """A file's top-level statements, as one block."""

    definitions: Sequence[Definition]

    def always_leads(self, start: Site, end: Site) -> bool:
        """Whether each run that passes `start` goes on to `end`, unless a call raises."""
        first, second = _route(start), _route(end)
        if not first or not second:
            return False
        shared = sum(a is b for a, b in zip(first, second, strict=False))
        if shared == len(second):  # it is one of the operands
            return not any(isinstance(node, ir.Function) for node in first[shared:])
        block = _block_holding(first[shared - 1], first[shared]) if 0 < shared < len(first) else self._top_level()
        if shared == len(first) or first[shared] not in block or second[shared] not in block:
            return False
        passed = block[block.index(first[shared]) : block.index(second[shared]) + 1]
        exits = (node for statement in passed for node in own_nodes(statement) if isinstance(node, _EXITS))
        return (
            bool(passed)
            and not any(isinstance(node, (ir.Loop, ir.Try, ir.Comprehension, ir.Function)) for node in first[shared:])
            and all(map(_always_runs, second[shared:], second[shared + 1 :]))
            and all(node in second for node in exits)
        )

    def is_bound(self, name: str, site: Site) -> bool:
        """Whether the name is set on every way here, and not by a loop or a `try` that may have stopped short."""
        route = _route(site)
        for outer, inner in reversed(list(pairwise(route))):
            verdict = _bound_within(name, outer, inner)
            if verdict is not None:
                return verdict
        block = self._top_level()
        is_later = any(isinstance(node, ir.Function) for node in route)
        return bool(_bound_by(name, block if is_later or route[0] not in block else block[: block.index(route[0])]))

    def is_own_variable(self, name: str, site: Site) -> bool:
        """Whether assigning to the name there would set the variable that it means now."""
        scopes = [node for node in _route(site) if isinstance(node, (ir.Function, ir.Class))]
        if not scopes:
            return site.definition in self.definitions
        inner = scopes[-1]
        declared = (node for statement in inner.body for node in own_nodes(statement) if isinstance(node, ir.Outer))
        return (
            any(parameter.name == name for parameter in getattr(inner, "parameters", ()))
            or any(_may_bind(name, statement) for statement in inner.body)
            or any(name in node.names for node in declared)
        )

    def _top_level(self) -> list[ir.Node]:
        return [node for d in self.definitions if d.kind == "statement" for node in lowered(d).body]


_EXITS = (ir.Return, ir.Jump, ir.Yield)


def _route(site: Site) -> list[ir.Node]:
    """The nodes from a statement of the definition down to the site."""

    def search(node: ir.Node) -> list[ir.Node]:
        if node.id == site.node:
            return [node]
        return next(([node, *found] for child in children(node) if (found := search(child))), [])

    return next(filter(None, map(search, lowered(site.definition).body)), [])


def _block_holding(outer: ir.Node, inner: ir.Node) -> list[ir.Node]:
    return next((block for block in blocks(outer) if inner in block), [])


def _always_runs(outer: ir.Node, inner: ir.Node) -> bool:
    if isinstance(outer, (ir.If, ir.Conditional)):
        return inner is outer.test
    if isinstance(outer, ir.Logical):
        return inner is outer.left
    if isinstance(outer, ir.Loop):
        return inner is outer.source
    return not isinstance(outer, (ir.Try, ir.Comprehension, ir.Function))


def _bound_within(name: str, outer: ir.Node, inner: ir.Node) -> bool | None:
    """None if it is as it was before `outer`."""
    block = _block_holding(outer, inner)
    verdict = _bound_by(name, block[: block.index(inner)]) if block else None
    if verdict is not None:
        return verdict
    if isinstance(outer, ir.Comprehension):
        targets = (target for target, _, _ in outer.clauses)
        return False if any(name in names_assigned(target) for target in targets) else None
    if isinstance(outer, ir.Function) and any(parameter.name == name for parameter in outer.parameters):
        return True
    if isinstance(outer, ir.Loop) and outer.target and inner in outer.body and name in names_assigned(outer.target):
        return True
    if isinstance(outer, (ir.Function, ir.Loop, ir.Try)):
        return False if any(_may_bind(name, child) for child in children(outer)) else None
    return None


def _bound_by(name: str, block: Sequence[ir.Node]) -> bool | None:
    for statement in reversed(block):
        if isinstance(statement, ir.If):
            arms = [_bound_by(name, arm) for arm in (statement.body, statement.orelse) if not _leaves(arm)]
            if False in arms or all(arms):
                return False not in arms
        elif isinstance(statement, ir.With) and (verdict := _bound_by(name, statement.body)) is not None:
            return verdict
        elif _may_bind(name, statement):
            return isinstance(statement, (ir.Assign, ir.AugmentedAssign, ir.Import))
    return None


def _leaves(block: Sequence[ir.Node]) -> bool:
    return bool(block) and isinstance(block[-1], (ir.Return, ir.Jump))


def _may_bind(name: str, node: ir.Node) -> bool:
    return any(name in names_bound(inner) for inner in own_nodes(node))
