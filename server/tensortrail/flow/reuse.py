"""Answers a call from its callee's summary, where the arguments add nothing that the summarised run lacked.

A sketch goes further, and puts off every call that could only tell more of a layout, a size or an object. If the sketch
then comes to a point where that could matter, the start is run again, and follows the calls that came before.
"""

from collections.abc import Mapping

from tensortrail.flow import classes, exposure, functions, sharing
from tensortrail.flow.gifts import Gift, gifts_in
from tensortrail.flow.machine import Activation, Machine
from tensortrail.flow.substitution import Substitution
from tensortrail.flow.summaries import Summary, Vague
from tensortrail.library import placement
from tensortrail.library.context import Unmodelled
from tensortrail.library.devices import note_host_use
from tensortrail.library.log import Need
from tensortrail.syntax import ir
from tensortrail.syntax.definitions import Definition
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import held
from tensortrail.values.objects import Arguments, ClassValue, FunctionValue, Instance, Many
from tensortrail.values.ranks import Run
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Origin, PutOff, Unknown
from tensortrail.values.value import ABSENT, Value

_CHEAP = 30  # statements
_ALWAYS_FOLLOWED = frozenset((Gift.PLACE, Gift.COPY))
_ABOUT_TENSORS = frozenset((Need.LAYOUTS, Need.TENSORS, Need.FAULTS, Need.EVERYTHING, Need.RECEIVER))
# A call is followed if its arguments give one of these, and the summarised run had one of those needs.
_ANSWERS = {
    Gift.ARGUMENT: {Need.FAULTS},
    Gift.TENSOR: {Need.TENSORS, Need.FAULTS},
    Gift.STRIDES: {Need.LAYOUTS},
    Gift.SUPPLY: {Need.SUPPLIERS},
    Gift.CODE: {Need.CODE},
    Gift.OBJECT: {Need.CODE, Need.TENSORS, Need.LAYOUTS},
}


def from_summary(m: Machine, function: FunctionValue, node: ir.Function, arguments: Arguments, site: Site) -> Value:
    """ABSENT if the call has to be followed."""
    receiver = arguments.get(0, "") if function.owner else None
    given = arguments.rest() if function.owner else arguments
    owner = None if node.is_generator else _summarised(m, function, receiver)
    if owner is None or not _ALWAYS_FOLLOWED.isdisjoint(gifts := gifts_in(given.values())):
        return ABSENT
    if Gift.OBJECT in gifts and (Gift.TENSOR in gifts or not _may_lend(m, given.values())):
        return ABSENT
    summary = m.program.summaries.of(owner, m.program.basis)
    if summary is None or _is_answered(m, summary, gifts) or _gives_unread(m, summary, node, arguments):
        return ABSENT
    if Gift.CODE in gifts and (m.is_building or Gift.TENSOR in gifts) and not is_inert(m, given.values()):
        return ABSENT
    if isinstance(receiver, Instance) and receiver.arguments and Gift.CODE in gifts_in(receiver.arguments.values()):
        gifts.add(Gift.CODE)
    result = _result(m, summary, gifts, node, arguments, receiver, site)
    if result is not ABSENT:
        _take_effects(m, summary, given, gifts)
    return result


def roughly(m: Machine, summary: Summary, call: Activation, arguments: Arguments) -> Value:
    """Its result and effects, with whatever the arguments could add to them left unknown."""
    given = arguments.rest() if call.function.owner else arguments
    gifts = gifts_in(given.values())
    result: Value = ABSENT
    if summary.has_outcome and not call.function.owner and gifts.isdisjoint((Gift.PLACE, Gift.OBJECT)):
        result = _substituted(m, summary, call.node, arguments, None, gifts)
    if result is ABSENT:
        device = exposure.unknown_result(m, given, is_layer=_stays_in_place(summary, call)).origin.device
        m.log.memory.note_taker(given.values(), (call.node.name,))
        result = Unknown(Origin(device, unclear_layout=True, via=(call.node.name,)))
    for value in held(given.values()) if Gift.PLACE in gifts else ():
        if isinstance(value, (Tensor, Unknown)) and value.device:
            note_host_use(m.context, value.device)
    _take_effects(m, summary, given, gifts - {Gift.PUT_OFF, Gift.UNCLEAR})
    return result


def _stays_in_place(summary: Summary, call: Activation) -> bool:
    """Whether its result is taken to be where its input is."""
    outcomes = summary.outcome if isinstance(summary.outcome, tuple) else (summary.outcome,)
    return call.node.name == "forward" or all(getattr(outcome, "place", None) is not None for outcome in outcomes)


def _may_lend(m: Machine, values: Value) -> bool:
    """Not the layers of a finished module, which are lent to be called."""
    is_lasting = any(isinstance(value, Instance) and value.is_lasting for value in held(values))
    return m.log.sketch.may_lend_objects and not m.is_building and not is_lasting


def _summarised(m: Machine, function: FunctionValue, receiver: Value) -> Definition | None:
    """The function; or the class, for the `forward` of a module that is just as its `__init__` leaves it."""
    if function.scope or function.definition.path == m.program.main:
        return None  # it reads variables that this run has set
    if not function.owner:
        return function.definition
    if not isinstance(receiver, Instance) or not isinstance(kind := receiver.kind, ClassValue):
        return None
    is_plain = (
        function.definition.name == "forward"
        and receiver.arguments
        and receiver.is_module
        and kind.definition.members
        and kind.definition.path != m.program.main
        and function is classes.find_member(m, kind, "forward")
        and not placement.is_somewhere_particular(m.context, receiver)
        and not placement.reformatted(receiver)
        and is_inert(m, receiver.arguments.values())
    )
    return kind.definition if is_plain else None


def is_inert(m: Machine, value: Value, depth: int = 0) -> bool:
    """Whether no code that it holds can fail for the tensors it is given, or give one a particular device."""
    for inner in held(value):
        if isinstance(inner, Instance) and isinstance(inner.kind, ClassValue):
            is_so = bool(inner.arguments) and is_inert(m, (inner.kind, *_values(inner.arguments)), depth + 1)
        elif isinstance(inner, Instance):
            is_so = depth < 4 and is_inert(m, tuple(inner.attributes.values()), depth + 1)
        elif isinstance(inner, (ClassValue, FunctionValue)):
            is_so = _is_inert_code(m, inner)
        elif isinstance(inner, Unknown) and inner.origin.put_off is PutOff.EXACTING:
            is_so = False
        else:
            is_so = Gift.PLACE not in gifts_in((inner,))
        if not is_so:
            return False
    return True


def _values(arguments: Arguments | None) -> tuple[Value, ...]:
    return arguments.values() if arguments else ()


def _is_inert_code(m: Machine, code: ClassValue | FunctionValue) -> bool:
    if isinstance(code, FunctionValue):
        is_top_level = not (code.scope or code.owner)
    elif any(isinstance(base, ClassValue) and "forward" in base.members for base in code.ancestry):
        is_top_level = bool(code.definition.members)
    else:
        return code.derives_from("torch.nn.")
    summary = m.program.summaries.of(code.definition, m.program.basis) if is_top_level else None
    if summary is None or summary.holds is PutOff.EXACTING:
        return False
    return summary.may_be_put_off and summary.needs.isdisjoint(_ABOUT_TENSORS)


def _is_answered(m: Machine, summary: Summary, gifts: set[Gift]) -> bool:
    """Whether following the call could show a fault, or an effect, that the summary does not."""
    needs, context = summary.needs, m.context
    if Need.EVERYTHING in needs or Need.RECEIVER in needs or (m.log.has_open_softmax and Gift.TENSOR in gifts):
        return True
    if Need.FAULTS in needs and (m.program.main or context.expected or context.is_caught):
        return True
    return any(not needs.isdisjoint(_ANSWERS.get(gift, ())) for gift in gifts)


def _gives_unread(m: Machine, summary: Summary, node: ir.Function, arguments: Arguments) -> bool:
    """Whether the call gives a value for an axis or an option that the summarised run could not read."""
    if not summary.unread_parameters:
        return False
    given = _matched(node, arguments) or {}
    values = tuple(given.get(name) for name in summary.unread_parameters)
    m.log.note_unread(values)
    return not all(isinstance(value, Unknown) for value in values)


def _result(
    m: Machine, summary: Summary, gifts: set[Gift], node: ir.Function, arguments: Arguments, receiver: Value, site: Site
) -> Value:
    may_change_arguments = Gift.OBJECT in gifts or (Gift.CONTAINER in gifts and Need.OBJECTS in summary.needs)
    if not may_change_arguments and not arguments.is_result_used:
        return Unknown()
    if may_change_arguments or not summary.has_outcome or _may_tell_more(summary, gifts):
        if not (m.log.sketch.allows(site) and summary.may_be_put_off) or (
            may_change_arguments and Gift.TENSOR in gifts
        ):
            return ABSENT
        if summary.holds is PutOff.EXACTING and m.is_building:
            return ABSENT
        m.log.sketch.put_off(site, m.is_building, may_change_arguments)
        m.log.has_put_off_a_cause |= summary.may_give_a_cause and not m.is_building
        if not summary.has_outcome:
            holds = PutOff.EXACTING if gifts & {Gift.CODE, Gift.OBJECT} and not m.is_building else summary.holds
            return Unknown(Origin(via=(node.name,), put_off=holds))
    return _substituted(m, summary, node, arguments, receiver, gifts)


def _may_tell_more(summary: Summary, gifts: set[Gift]) -> bool:
    """Whether following the call could give a more exact result."""
    outcomes = summary.outcome if isinstance(summary.outcome, tuple) else (summary.outcome,)
    if summary.outcome is None:
        return False
    if summary.is_sketchy or Gift.STRIDES in gifts or Gift.CODE in gifts:
        return True
    vague = [outcome for outcome in outcomes if isinstance(outcome, Vague)]
    return any(outcome.is_unclear for outcome in vague) or (bool(vague) and summary.cost < _CHEAP)


def _substituted(
    m: Machine, summary: Summary, node: ir.Function, arguments: Arguments, receiver: Value, gifts: set[Gift]
) -> Value:
    given = _matched(node, arguments)
    settings: Mapping[str, Value] | None = {}
    if isinstance(receiver, Instance) and receiver.arguments:
        init = classes.member_of(m, receiver, "__init__")
        init_node = functions.function_node(m, init) if isinstance(init, FunctionValue) else None
        settings = _matched(init_node, receiver.arguments.after(receiver)) if init_node else {}
    if given is None or settings is None:
        return ABSENT
    try:
        return Substitution(m.context, summary, node.name, given, receiver, settings, gifts).result()
    except Unmodelled:
        return ABSENT


def _matched(node: ir.Function, arguments: Arguments) -> dict[str, Value] | None:
    if any(isinstance(value, (Many, Run)) for value in arguments.positional):
        return None
    names = (parameter.name for parameter in node.positional)
    return dict(zip(names, arguments.positional, strict=False)) | arguments.keywords


def _take_effects(m: Machine, summary: Summary, arguments: Arguments, gifts: set[Gift]) -> None:
    log, needs, given = m.log, summary.needs - {Need.RECEIVER}, arguments.values()
    is_own = any(
        getattr(value.origin if isinstance(value, Unknown) else value, "supply", None) for value in held(given)
    )
    log.needs |= needs if is_own else needs - {Need.LAYOUTS, Need.SUPPLIERS, Need.TENSORS, Need.DEVICES}
    calls_the_unbuilt = Gift.PUT_OFF in gifts and (
        not needs.isdisjoint(_ANSWERS[Gift.OBJECT]) or (Need.CALLEES in needs and Gift.TENSOR in gifts)
    )
    if (calls_the_unbuilt and not m.is_building) or (Gift.UNCLEAR in gifts and Need.LAYOUTS in needs):
        log.sketch.question()
    if summary.keeps_memory:
        sharing.lose(m, given)
    if summary.writes_memory:
        log.memory.write(given)
        log.memory.write_anywhere()
    for value in given if Need.OBJECTS in needs or Gift.OBJECT in gifts else ():
        exposure.expose(m, value)
