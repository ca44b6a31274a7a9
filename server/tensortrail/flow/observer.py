"""A machine that remembers the tensor behind each expression, for hover and hints."""

from collections.abc import Callable

from tensortrail.flow.machine import Machine
from tensortrail.project.imports import Project
from tensortrail.project.reach import Reach
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Choice
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value


class Observer(Machine):
    def __init__(self, project: Project, reach: Reach, cancelled: Callable[[], bool]) -> None:
        super().__init__(project, reach, cancelled)
        self.tensors: dict[Site, list[Tensor | None]] = {}  # each thing that it was seen to be; None if not a tensor
        self._seen: list[tuple[Site, Value]] = []

    def evaluate(self, node: ir.Node) -> Value:
        value = super().evaluate(node)
        self.observe(node, value)
        return value

    def observe(self, node: ir.Node, value: Value) -> None:
        if self.context.caller is None and isinstance(value, (Tensor, Unknown, Choice)) and not self.context.is_muted:
            self._seen.append((self.site(node), value))

    def finish_run(self) -> None:
        for site, value in self._seen:
            options = [option for _, option in value.options] if isinstance(value, Choice) else [value]
            self.tensors.setdefault(site, []).extend(
                self._as_tensor(option) for option in options if option is not None
            )
        self._seen = []

    def _as_tensor(self, value: Value) -> Tensor | None:
        is_tensor = isinstance(value, Tensor) or (isinstance(value, Unknown) and (value.is_tensor or value.tensor))
        return self.context.tensor(value) if is_tensor else None
