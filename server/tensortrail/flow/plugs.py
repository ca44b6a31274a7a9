"""Where models of a library's classes and functions plug into the interpreter. `tensortrail.models` holds torch's."""

import re
from collections.abc import Callable, Sequence
from functools import cache

from tensortrail.flow.machine import Machine
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Arguments, ClassValue, External, Instance, Items
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import ABSENT, Value

Builtin = Callable[[Machine, Arguments, Site], Value]
BUILTINS: dict[str, Builtin] = {}
_FAMILIES: dict[re.Pattern[str], Builtin] = {}


def builtin(names: str) -> Callable[[Builtin], Builtin]:
    """Enters a handler for functions that need the interpreter. A name without a dot is one of Python's own."""

    def register(handler: Builtin) -> Builtin:
        BUILTINS.update({name if "." in name else f"builtins.{name}": handler for name in names.split()})
        return handler

    return register


def family(pattern: re.Pattern[str]) -> Callable[[Builtin], Builtin]:
    """Enters a handler for all the functions whose full names match."""
    return lambda handler: _FAMILIES.setdefault(pattern, handler)


@cache
def family_of(name: str) -> Builtin | None:
    return next((handler for pattern, handler in _FAMILIES.items() if pattern.fullmatch(name)), None)


class Model:
    """How the instances of some library classes, and of their subclasses, behave. By default as plain objects do."""

    def is_for(self, base: str) -> bool:
        return False

    def stands_in_for(self, kind: ClassValue) -> str | None:
        """The class to take a base for that we cannot read."""
        return None

    def provides(self, base: str, name: str) -> bool:
        return False

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        """For a method that it provides."""
        return Unknown()

    def create(self, m: Machine, instance: Instance) -> None:
        """Before `__init__`."""

    def finish(self, m: Machine, instance: Instance) -> None:
        """After it."""

    def unset_attribute(self, m: Machine, instance: Instance, name: str) -> Value:
        return ABSENT

    def stored(self, m: Machine, instance: Instance, name: str, value: Value, site: Site) -> Value:
        """What it keeps when `value` is assigned to an attribute; with no name, to an item."""
        return value

    def contents(self, m: Machine, instance: Instance) -> Value:
        """The list or dict that indexing it, or taking its length, goes to."""
        return ABSENT

    def with_contents(self, m: Machine, instance: Instance, contents: Value) -> Value:
        """A slice of it."""
        return contents

    def elements(self, m: Machine, instance: Instance) -> Items | None:
        """What iterating over it gives, if not its contents."""
        return None


MODELS: list[Model] = []
_PLAIN = Model()


@cache
def model_named(base: str) -> Model | None:
    return next((model for model in MODELS if model.is_for(base)), None)


def model_of(instance: Instance) -> Model:
    return (instance.base and model_named(instance.base)) or _PLAIN


def modelled_base(kind: ClassValue | External) -> str | None:
    bases: Sequence[ClassValue | External | None] = kind.ancestry if isinstance(kind, ClassValue) else [kind]
    for base in bases:
        if isinstance(base, External) and model_named(base.name):
            return base.name
    if isinstance(kind, ClassValue) and has_unseen_base(kind):
        return next(filter(None, (model.stands_in_for(kind) for model in MODELS)), None)
    return None


def has_unseen_base(kind: ClassValue) -> bool:
    return any(
        base is None
        or (isinstance(base, External) and not base.name.startswith("torch.") and not model_named(base.name))
        for base in kind.ancestry
    )
