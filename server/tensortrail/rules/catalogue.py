"""The rules. Each lives in the module named after it, whose docstring is its manual page."""

from dataclasses import dataclass
from importlib import import_module
from types import ModuleType


@dataclass(frozen=True)
class Rule:
    name: str
    default: bool = True

    @property
    def module(self) -> ModuleType:
        return import_module(f"tensortrail.rules.{self.name.replace('-', '_')}")

    @property
    def doc(self) -> str:
        return (self.module.__doc__ or "").strip()


RULES = {
    rule.name: rule
    for rule in (
        Rule("noncontiguous-view"),
        Rule("view-of-argument", default=False),
        Rule("implicit-softmax-dim"),
        Rule("softmax-over-batch"),
        Rule("mixed-devices"),
        Rule("host-only-call"),
        Rule("not-analysed"),
    )
}
