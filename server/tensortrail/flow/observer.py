"""Remembers the tensor behind each expression of a run's own code, for hover and hints."""

from tensortrail.library.context import Context
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Choice, options_of
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value

Seen = dict[Site, list[Tensor | None]]
"""Each thing that an expression was seen to be; None if not a tensor."""


class Observer:
    def __init__(self) -> None:
        self.tensors: Seen = {}
        self._noted: list[tuple[Site, Value]] = []

    def note(self, site: Site, value: Value) -> None:
        if isinstance(value, (Tensor, Unknown, Choice)):
            self._noted.append((site, value))

    def finish_run(self, context: Context) -> None:
        """While what the run learned still holds."""
        for site, value in self._noted:
            options = (option for _, option in options_of(value) if option is not None)
            self.tensors.setdefault(site, []).extend(_as_tensor(context, option) for option in options)
        self.discard_run()

    def discard_run(self) -> None:
        self._noted = []


def _as_tensor(context: Context, value: Value) -> Tensor | None:
    is_tensor = isinstance(value, Tensor) or (isinstance(value, Unknown) and (value.is_tensor or value.tensor))
    return context.tensor(value) if is_tensor else None
