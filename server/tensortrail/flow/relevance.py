"""Decides which calls a run follows.

Every definition that can cause a finding gets a run of its own. So a call needs following only for what its
arguments may cause inside, or for a result that may be strided or on the host.
"""

import re
from enum import Enum, auto

from tensortrail.flow import lifetimes
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.project.traits import OPEN_HOST, OPEN_VIEWS, SOFTMAX, STRIDES, VIEWS, own_traits
from tensortrail.syntax.definitions import Definition, per_definition
from tensortrail.values.objects import Arguments, Bound, ClassValue, External, FunctionValue, Instance
from tensortrail.values.places import Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown, Value

_DEEPEST_IDLE_CALL = 2
_SHORT = 20  # lines
_BUILDS = re.compile(
    r"\bnn\.[A-Z]\w*\(|\btorch\.\w+\(|\bpartial\(|(?:return|[=(\[,])\s*(?:[A-Z]\w*[a-z]\w*|\w*(?:layer|conv|block|model|norm|net|cls)\w*)\("
)
_CHANGES_OBJECTS = re.compile(
    r"\bself\.\w+\s*=[^=]|\.(?:register_\w+|add_module|append|extend|insert|update|to|cuda|__init__)\(|setattr\("
)
_USES_SELF = re.compile(r"\bself[.\[(]|\bin self\b|\bsuper\(")
_TELLING = (Where.HOST, Where.CARD, Where.SAVED)


class Worth(Enum):
    NOTHING = auto()
    RESULT = auto()  # it cannot fail for its arguments, but what it gives may matter
    ALL = auto()


def worth(m: Machine, function: FunctionValue, arguments: Arguments) -> Worth:
    definition = function.definition
    if function.scope or definition.name == "__init__" or definition.path == m.main:
        return Worth.ALL
    m.skipped.add(definition)
    is_init_helper = m.is_building and m.context.caller is None and function.owner is not None
    if is_init_helper and own_traits(definition) & (VIEWS | SOFTMAX | OPEN_HOST):
        return Worth.ALL  # it has no run of its own
    receiver = arguments.get(0, "") if function.owner else None
    given = [
        value for argument in arguments.values() for value in lifetimes.contents(m, argument) if value is not receiver
    ]
    tensors = [
        value for value in given if isinstance(value, Tensor) or (isinstance(value, Unknown) and _may_be_tensor(value))
    ]
    is_given_code = any(isinstance(value, (Instance, FunctionValue, Bound, ClassValue, External)) for value in given)
    is_telling = any(_is_telling(m, value) for value in tensors)
    if m.is_result_unused and not _may_have_effects(m, definition, receiver, is_given_code, is_telling, tensors):
        return Worth.NOTHING
    if is_telling:
        return Worth.ALL
    if m.is_building and not tensors:
        is_wanted = m.is_result_unused or is_given_code or _gives_something(definition)
        return Worth.ALL if is_wanted else Worth.NOTHING
    is_own_method = receiver is not None and receiver is m.frame.receiver and m.context.caller is None
    if (
        (is_own_method and (tensors or m.is_result_unused))
        or _holds_surprises(m, receiver)
        or (m.main and is_given_code)
    ):
        return Worth.ALL
    if m.idle_depth >= _DEEPEST_IDLE_CALL:
        return Worth.NOTHING
    if tensors:
        is_wanted = m.is_result_unused or is_given_code or _result_may_matter(m, definition, receiver, tensors)
    else:
        is_wanted = m.is_result_unused or _gives_something(definition) or (is_given_code and _is_short(definition))
    return Worth.RESULT if is_wanted else Worth.NOTHING


def _may_have_effects(
    m: Machine,
    definition: Definition,
    receiver: Value,
    is_given_code: bool,
    is_telling: bool,
    tensors: list[Tensor | Unknown],
) -> bool:
    """For a call whose result is dropped: whether it could fail on its arguments, or change what we follow."""
    if m.main or (is_telling and (receiver or is_given_code or len(tensors) > 1 or m.traits(definition, 1) & ~STRIDES)):
        return True
    if not _CHANGES_OBJECTS.search(definition.code):
        return False
    return bool(tensors) or _builds(definition) or ((m.is_building or is_given_code) and _is_short(definition))


@per_definition
def _gives_something(definition: Definition) -> bool:
    return bool(own_traits(definition) & OPEN_HOST) or _builds(definition) or _tells_of_devices(definition)


def _result_may_matter(m: Machine, definition: Definition, receiver: Value, tensors: list[Tensor | Unknown]) -> bool:
    if m.context.caller is None and own_traits(m.frame.definition) & (VIEWS | SOFTMAX):
        return True  # if only for its shape
    if own_traits(definition) & OPEN_VIEWS and any(value.supply and value.supply.is_public for value in tensors):
        return True
    wholes = [definition]
    if isinstance(receiver, Instance) and isinstance(receiver.kind, ClassValue) and _USES_SELF.search(definition.code):
        wholes = [base.definition for base in receiver.kind.ancestry if isinstance(base, ClassValue)][:2]
    return any(m.traits(whole, 1) & (OPEN_HOST | SOFTMAX | STRIDES * m.reaches_view) for whole in wholes)


def _is_short(definition: Definition) -> bool:
    return definition.code.count("\n") < _SHORT


def _tells_of_devices(definition: Definition) -> bool:
    return _is_short(definition) and (
        "device" in definition.name.lower() or '"cuda' in definition.text or "'cuda" in definition.text
    )


@per_definition
def _builds(definition: Definition) -> bool:
    """Whether it may make a layer, a tensor or an object that holds them."""
    return bool(_BUILDS.search(definition.code, definition.code.find(":\n") + 1))


def _may_be_tensor(value: Unknown) -> bool:
    return not value.is_number and bool(value.device or value.tensor or value.is_tensor or value.unclear_layout)


def _is_telling(m: Machine, value: Tensor | Unknown) -> bool:
    """Whether the callee could fail on it where it would not on an unknown argument."""
    if value.device and value.device.where in _TELLING:
        return True
    return m.reaches_view and bool(
        (isinstance(value, Tensor) and value.trail) or (value.supply and value.supply.is_gradient)
    )


def _holds_surprises(m: Machine, receiver: Value) -> bool:
    """Whether it may do what its class alone does not show: no move reaches it, or it was built round other objects."""
    if not isinstance(receiver, Instance) or receiver.site is None:
        return False
    return receiver.is_wrapper or (
        placement.is_on_host(m.context, receiver) and not m.is_building if receiver.is_module else bool(m.main)
    )
