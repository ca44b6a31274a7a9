"""The unknown arguments with which a function starts a run of its own."""

from dataclasses import dataclass, field

from tensortrail import guesses
from tensortrail.flow import decorators, functions, parameters
from tensortrail.flow.machine import Activation, Machine
from tensortrail.syntax import ir
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import Arguments, FunctionValue, Instance, Items, Many
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.tensors import Supply, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Origin, Sign, Unknown, unclear
from tensortrail.values.value import Value

# PyTorch and Lightning call these with a batch that is where the module is.
_GIVEN_MOVED_BATCHES = frozenset(("forward", "training_step", "validation_step", "test_step", "predict_step"))


@dataclass(frozen=True, slots=True)
class Start:
    function: FunctionValue
    instance: Instance | None = None
    is_public: bool = True
    given: Items = ()  # its first arguments, if it has no instance


@dataclass(slots=True)
class Ending:
    result: Value = None
    parameters: dict[Unknown, str] = field(default_factory=dict)


def run_with_unknowns(m: Machine, start: Start) -> Ending:
    function, instance, ending = start.function, start.instance, Ending()
    node = functions.function_node(m, function)
    if node is None:
        return Ending(unclear())
    role = decorators.role(m, function)
    first = start.given
    if instance and role != "staticmethod":
        first = (instance.kind if role == "classmethod" else instance,)

    def bind(callee: Machine) -> None:
        arguments = _unknown_arguments(callee, start, node, first, ending.parameters)
        is_hidden = decorators.replaces_arguments(callee, function, node)
        parameters.bind(callee, node, functions.hidden(callee, arguments) if is_hidden else arguments)

    ending.result = functions.run_function(
        m, Activation(function, node, first[0] if first and instance else None), bind
    )
    return ending


def _unknown_arguments(
    m: Machine, start: Start, node: ir.Function, first: Items, made: dict[Unknown, str]
) -> Arguments:
    """Enters each unknown in `made`, with its parameter's name."""
    named = [*node.positional[len(first) :], *node.keyword_only]
    keywords = {parameter.name: _argument(m, start, node, parameter, parameter is named[0]) for parameter in named}
    made.update({value: name for name, value in keywords.items() if isinstance(value, Unknown)})
    rest = [Many(_argument(m, start, node, node.rest, False))] if node.rest and not start.given else []
    leading = [keywords.pop(parameter.name, None) for parameter in node.positional[len(first) :]]
    return Arguments([*first, *leading, *rest], keywords, is_open=True)


def _argument(m: Machine, start: Start, node: ir.Function, parameter: ir.Parameter, is_first: bool) -> Value:
    if node.name == "__init__":
        return parameters.unknown_for(m, parameter)
    is_input = node.name in _GIVEN_MOVED_BATCHES and start.instance is not None and start.instance.is_module
    site = Site(start.function.definition, parameter.id)
    names = node.name, start.function.owner.name if start.function.owner else ""
    supply = Supply(site, start.is_public and not any(map(guesses.is_private, names)), parameter=parameter.name)
    device = None
    if is_input or not _works_on_the_host(start.function, node):
        step = m.context.step(None, site, f"is an argument of `{node.name}`, and may be on a GPU", StepKind.ARGUMENT)
        device = Device(Where.INPUT if is_input else Where.ARGUMENT, supply, step)
    is_likely_tensor = is_input and is_first and parameter.annotation is None and node.name == "forward"
    return parameters.unknown_for(m, parameter, Origin(device, False, supply), is_likely_tensor)


def _works_on_the_host(function: FunctionValue, node: ir.Function) -> bool:
    """As datasets, samplers and collators do."""
    owner = function.owner
    return guesses.collates(node.name) or bool(
        owner and (owner.derives_from("torch.utils.data.") or guesses.collates(owner.name))
    )


def gradients_for(m: Machine, backward: FunctionValue, results: Value) -> list[Value]:
    node = functions.function_node(m, backward)
    shapes = m.state.items(results) or (results,)
    gradients: list[Value] = []
    for index, parameter in enumerate([*node.positional[1:], *filter(None, [node.rest])] if node else ()):
        supply = Supply(Site(backward.definition, parameter.id), is_gradient=True)
        gradient = Unknown(Origin(NOWHERE, False, supply)).named(parameter.name)
        m.state.note(gradient, Sign.DECLARED_TENSOR)
        if index < len(shapes) and isinstance(result := shapes[index], Tensor) and result.rank is not None:
            m.state.note(gradient, Sign.TENSOR, m.context.supposed(gradient).with_axes(row_major(result.shape)))
        gradients.append(Many(gradient) if node and parameter is node.rest else gradient)
    return gradients
