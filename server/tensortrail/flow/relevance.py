"""Decides which calls a run follows.

Every definition that can cause a finding gets a run of its own. So a call needs following only for what its
arguments may cause inside, or for a result that may be strided or on the host.
"""

import re
from enum import Enum, auto
from functools import lru_cache

from tensortrail.flow import lifetimes
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.project.reach import HOST, SOFTMAX, STRIDES, VIEWS, own_traits
from tensortrail.syntax.definitions import Definition
from tensortrail.values.objects import Arguments, Bound, ClassValue, External, FunctionValue, Instance
from tensortrail.values.places import Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value

_DEEPEST_IDLE_CALL = 3
_SHORT = 20  # lines
_BUILDS = re.compile(
    r"\bnn\.[A-Z]\w*\(|\btorch\.\w+\(|\bpartial\(|(?:return|[=(\[,])\s*(?:[A-Z]\w*[a-z]\w*|\w*(?:layer|conv|block|model|norm|net|cls)\w*)\("
)
_CHANGES_OBJECTS = re.compile(
    r"\bself\.\w+\s*=[^=]|\.(?:register_\w+|add_module|append|extend|insert|update|to|cuda|__init__)\(|setattr\("
)
_TELLING = (Where.HOST, Where.CARD, Where.SAVED)


class Worth(Enum):
    NOTHING = auto()
    RESULT = auto()  # it cannot fail for its arguments, but what it gives may matter
    ALL = auto()


def worth(m: Machine, function: FunctionValue, arguments: Arguments) -> Worth:
    definition = function.definition
    if function.scope or definition.name == "__init__":
        return Worth.ALL
    receiver = arguments.get(0, "") if function.owner else None
    given = [
        value for argument in arguments.values() for value in lifetimes.contents(m, argument) if value is not receiver
    ]
    tensors = [
        value for value in given if isinstance(value, Tensor) or (isinstance(value, Unknown) and _may_be_tensor(value))
    ]
    if any(_is_telling(m, value) for value in tensors):
        return Worth.ALL
    m.skipped.add(definition)
    is_given_code = any(isinstance(value, (Instance, FunctionValue, Bound, ClassValue, External)) for value in given)
    if m.is_building and not tensors:
        return _worth_while_building(m, definition, is_given_code)
    is_own_method = receiver is not None and receiver is m.frame.receiver
    if (is_own_method and m.context.caller is None) or (
        isinstance(receiver, Instance) and _holds_surprises(m, receiver)
    ):
        return Worth.ALL
    if m.idle_depth >= _DEEPEST_IDLE_CALL:
        return Worth.NOTHING
    if not tensors:
        is_wanted = is_given_code or own_traits(definition) or _builds(definition.code) or _tells_of_devices(definition)
    else:
        is_wanted = is_given_code or _result_may_matter(m, definition, receiver, tensors)
    return Worth.RESULT if is_wanted else Worth.NOTHING


def _worth_while_building(m: Machine, definition: Definition, is_given_code: bool) -> Worth:
    if m.is_result_unused:
        changes = _CHANGES_OBJECTS.search(definition.code) and (
            is_given_code or _builds(definition.code) or _is_short(definition)
        )
        return Worth.ALL if changes else Worth.NOTHING
    is_wanted = (
        is_given_code or own_traits(definition) & HOST or _builds(definition.code) or _tells_of_devices(definition)
    )
    return Worth.ALL if is_wanted else Worth.NOTHING


def _result_may_matter(m: Machine, definition: Definition, receiver: Value, tensors: list[Tensor | Unknown]) -> bool:
    if m.context.caller is None and own_traits(m.frame.definition) & (VIEWS | SOFTMAX):
        return True  # if only for its shape
    if own_traits(definition) & VIEWS and any(value.supply and value.supply.is_public for value in tensors):
        return True
    wholes = [definition]
    if (
        isinstance(receiver, Instance)
        and isinstance(receiver.kind, ClassValue)
        and "self" in definition.code.partition("\n")[2]
    ):
        wholes = [base.definition for base in receiver.kind.ancestry if isinstance(base, ClassValue)][:2]
    return any(m.traits(whole, 1) & (HOST | SOFTMAX | STRIDES * m.reaches_view) for whole in wholes)


def _is_short(definition: Definition) -> bool:
    return definition.code.count("\n") < _SHORT


def _tells_of_devices(definition: Definition) -> bool:
    return _is_short(definition) and (
        "device" in definition.name.lower() or '"cuda' in definition.text or "'cuda" in definition.text
    )


@lru_cache(maxsize=4096)
def _builds(code: str) -> bool:
    """Whether it may make a layer, a tensor or an object that holds them."""
    return bool(_BUILDS.search(code, code.find(":\n") + 1))


def _may_be_tensor(value: Unknown) -> bool:
    return not value.is_number and bool(value.device or value.tensor or value.is_tensor or value.unclear_layout)


def _is_telling(m: Machine, value: Tensor | Unknown) -> bool:
    """Whether the callee could fail on it where it would not on an unknown argument."""
    if value.device and value.device.where in _TELLING:
        return True
    return m.reaches_view and bool(
        (isinstance(value, Tensor) and value.trail) or (value.supply and value.supply.is_gradient)
    )


def _holds_surprises(m: Machine, instance: Instance) -> bool:
    """Whether it may do what its class alone does not show: no move reaches it, or it was built round other modules."""
    return instance.site is not None and (
        instance.is_wrapper or not instance.is_module or placement.is_on_host(m.context, instance)
    )
