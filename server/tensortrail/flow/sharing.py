"""Notes where the interpreter loses sight of a tensor, since no fix may rest on what happens there."""

from collections.abc import Sequence

from tensortrail.flow.machine import Machine
from tensortrail.library.devices import note_host_use
from tensortrail.syntax import ir
from tensortrail.syntax.walking import nodes_in
from tensortrail.values.memory import copies_in, held
from tensortrail.values.tensors import Tensor
from tensortrail.values.value import Value


def lose(m: Machine, value: Value) -> None:
    m.log.memory.lose(value)
    for inner in held(value):
        if isinstance(inner, Tensor):
            note_host_use(m.context, inner.device)


def note_holder(m: Machine, name: str, value: Value) -> None:
    if copies := copies_in(value):
        m.program.holders.setdefault((id(m.frame.scope.variables), name), []).extend(copies)


def note_parameters(m: Machine) -> None:
    for name, value in m.scope.variables.items():
        note_holder(m, str(name), value)


def note_unseen_uses(m: Machine, body: Sequence[ir.Node]) -> None:
    """A variable that held a copy may be named in a closure, or in a branch that this run did not take."""
    frame = m.frame
    for node in nodes_in(body):
        if isinstance(node, ir.Name) and node not in frame.names_met:
            for copy in m.program.holders.get((id(frame.scope.variables), node.name), ()):
                copy.has_unseen_uses = True
