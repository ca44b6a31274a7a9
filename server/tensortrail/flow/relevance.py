"""Decides which calls a run follows.

Every definition that can cause a finding gets a run of its own. So a call needs following only for what its
arguments may cause inside, or for a result that may be strided or on the host.
"""

import re
from functools import lru_cache

from tensortrail.flow import lifetimes
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.project.reach import HOST, SOFTMAX, STRIDES, VIEWS, own_traits
from tensortrail.values.objects import Arguments, Bound, ClassValue, External, FunctionValue, Instance
from tensortrail.values.places import Device, Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown

_DEEPEST_IDLE_CALL = 3
_MAKES_OBJECTS = re.compile(
    r"\b(?:nn|partial|lambda|device|cuda)\b|(?<!raise )\b[A-Z]\w*[a-z]\w*\(|_layer|\bself\.\w+\s*=[^=]"
)
_CHANGES_OBJECTS = re.compile(
    r"\bself\.\w+\s*=[^=]|\.(?:register_\w+|add_module|append|extend|insert|update|to|cuda|__init__)\(|setattr\("
)
_TELLING = (Where.HOST, Where.CARD, Where.SAVED)


def is_worth_following(m: Machine, function: FunctionValue, arguments: Arguments) -> tuple[bool, bool]:
    """Whether to follow the call, and whether it is idle: followed for its result alone."""
    definition = function.definition
    receiver = arguments.get(0, "") if function.owner else None
    given = [
        value for argument in arguments.values() for value in lifetimes.contents(m, argument) if value is not receiver
    ]
    tensors = [
        value for value in given if isinstance(value, Tensor) or (isinstance(value, Unknown) and _may_be_tensor(value))
    ]
    if any(_is_telling(m, value) for value in tensors) or definition.name == "__init__":
        return True, False
    m.skipped.add(definition)
    if not tensors:
        is_given_objects = any(
            isinstance(value, (Instance, FunctionValue, Bound, ClassValue, External, Device)) for value in given
        )
        if m.is_result_unused and not _CHANGES_OBJECTS.search(definition.code) and m.is_building:
            return False, True
        return is_given_objects or own_traits(definition) & ~STRIDES > 0 or _makes_objects(
            definition.code, definition.text
        ), False
    if isinstance(receiver, Instance) and _holds_surprises(m, receiver):
        return True, False
    if any(isinstance(value, (Instance, FunctionValue, Bound)) for value in given) and m.idle_depth < 2:
        return True, True
    if receiver is m.frame.receiver and receiver is not None and m.context.caller is None:
        return True, False  # it may have no run of its own
    if m.idle_depth >= _DEEPEST_IDLE_CALL:
        return False, True
    is_whole_object = isinstance(receiver, Instance) and "self." in definition.code
    wholes = (
        [base.definition for base in receiver.kind.ancestry if isinstance(base, ClassValue)][:2]
        if is_whole_object and isinstance(receiver, Instance) and isinstance(receiver.kind, ClassValue)
        else [definition]
    )
    wanted = HOST | SOFTMAX | (STRIDES if m.reaches_view else 0)
    if m.context.caller is None and own_traits(m.frame.definition) & (VIEWS | SOFTMAX):
        return True, True  # the shape of its result may matter
    if own_traits(definition) & VIEWS and any(value.supply for value in tensors):
        return True, True
    return any(m.traits(whole, 1) & wanted for whole in wholes), True


@lru_cache(maxsize=4096)
def _makes_objects(code: str, text: str) -> bool:
    return bool(_MAKES_OBJECTS.search(code.partition("\n")[2] or code)) or "cuda" in text or "torch." in code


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
