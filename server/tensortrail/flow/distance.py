"""Calls far below a start. A fault that lies wholly down there is for a nearer start to find.

So such a call is followed only if something that can cause a fault travels the whole way, down or up.
"""

from collections.abc import Collection, Iterator

from tensortrail.flow import classes, exposure, reuse
from tensortrail.flow.gifts import Gift, gifts_in
from tensortrail.flow.machine import Activation, Machine
from tensortrail.flow.summaries import Summary
from tensortrail.library import placement
from tensortrail.library.log import Need
from tensortrail.syntax import ir
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, ClassValue, FunctionValue, Instance, options_of
from tensortrail.values.places import Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.value import ABSENT, Value

_NEAR = 1  # how far below the start a call is followed for any gain
_LARGEST_THIN = 40  # nodes; a function this small only passes things on, and adds no distance


def activation(m: Machine, function: FunctionValue, node: ir.Function, arguments: Arguments) -> Activation:
    receiver = arguments.get(0, "") if function.owner else None
    outer = m.active[-1] if m.active else Activation(function, node, None)
    if _needs_every_detail(m):
        return Activation(function, node, receiver)
    objects = [value for value in held(arguments.values()) if isinstance(value, Instance)]
    inside = (gift for instance in objects for gift in _gifts_within(m, instance, instance is receiver))
    gifts = frozenset((*gifts_in(arguments.values()), *inside))
    carried = gifts if outer.carried is None else gifts & outer.carried
    return Activation(function, node, receiver, outer.distance + (not _is_thin(m, function)), carried)


def _gifts_within(m: Machine, instance: Instance, is_receiver: bool) -> Iterator[Gift]:
    """No summary says what a callee needs of an object's contents, so they count as a place does."""
    places = {device.where for device in placement.devices(m.context, instance)} if instance.is_module else set()
    if Where.HOST in places:
        yield Gift.PLACE if is_receiver else Gift.UNMOVED
    if places & {Where.CARD, Where.CHOSEN}:
        yield Gift.PLACE
    kept = (option for value in instance.attributes.values() for _, option in options_of(value))
    causes = (Where.CARD,) if instance.is_lasting else (Where.CARD, Where.HOST)  # its own starts see the rest
    if any(isinstance(value, Tensor) and (value.is_strided or value.device.where in causes) for value in kept):
        yield Gift.PLACE


def _is_thin(m: Machine, function: FunctionValue) -> bool:
    return function.scope is not None or m.program.consult(function.definition).size <= _LARGEST_THIN


def from_afar(m: Machine, call: Activation, arguments: Arguments) -> Value:
    """ABSENT if the call has to be followed."""
    if call.distance <= _NEAR or _is_thin(m, call.function) or _needs_every_detail(m):
        return ABSENT
    summary = _summary(m, call)
    if summary is None or Gift.COPY in gifts_in(arguments.values()) or _is_reached(summary, call.carried or ()):
        return ABSENT
    if arguments.is_result_used and _may_reach_the_start(m, summary):
        return ABSENT
    if Need.RECEIVER in summary.needs and isinstance(call.receiver, Instance):
        m.log.needs.add(Need.OBJECTS if call.receiver.site else Need.RECEIVER)
        exposure.lose_track(m, call.receiver, of_flags=True)
    return reuse.roughly(m, summary, call, arguments)


def _needs_every_detail(m: Machine) -> bool:
    """A script is run only once, and a module's layers matter to every later call."""
    return m.program.main is not None or m.is_building or any(call.node.name == "__init__" for call in m.active)


def _summary(m: Machine, call: Activation) -> Summary | None:
    function, receiver = call.function, call.receiver
    if function.scope or call.node.is_generator:
        return None
    if not function.owner:
        return m.program.summaries.of(function.definition, m.program.basis)
    if not isinstance(receiver, Instance) or not isinstance(kind := receiver.kind, ClassValue):
        return None
    name = function.definition.name
    is_settled = (receiver.is_lasting or receiver.is_module) and name != "__init__" and kind.definition.members
    if not is_settled or function.definition is not getattr(classes.find_member(m, kind, name), "definition", None):
        return None
    return m.program.summaries.of_method(kind.definition, name, m.program.basis)


def _is_reached(summary: Summary, carried: Collection[Gift]) -> bool:
    """Whether what has come down from the start could make it fail."""
    needs = summary.needs
    return (
        Need.EVERYTHING in needs
        or Need.FAULTS in needs
        or Gift.PLACE in carried
        or (Gift.UNMOVED in carried and Need.MOVES in needs)
        or (Gift.STRIDES in carried and Need.LAYOUTS in needs)
        or (Gift.SUPPLY in carried and Need.SUPPLIERS in needs)
        or (Gift.TENSOR in carried and Need.DEVICES in needs)
    )


def _may_reach_the_start(m: Machine, summary: Summary) -> bool:
    """Whether it gives what can cause a fault, and so does each call on the way back."""
    on_the_way = (_summary(m, call) for call in m.active if call.distance and not _is_thin(m, call.function))
    return summary.may_give_a_cause and all(other is None or other.may_give_a_cause for other in on_the_way)
