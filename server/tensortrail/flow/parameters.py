"""Gives a function's parameters their values: from a call, or as unknowns."""

from tensortrail.flow.annotations import annotate
from tensortrail.flow.machine import Machine
from tensortrail.syntax import ir
from tensortrail.values.objects import OTHERS, Arguments, Bound, ClassValue, DictValue, External, FunctionValue, Many
from tensortrail.values.ranks import Run
from tensortrail.values.unknown import ANYWHERE, Alternatives, LikelyTensor, Origin, Sign, Unknown, as_number, number
from tensortrail.values.value import Value


def bind(m: Machine, node: ir.Function, arguments: Arguments) -> None:
    variables, keywords = m.scope.variables, dict(arguments.keywords)
    rest = _bind_positional(m, node, arguments)
    for parameter in (*node.positional, *node.keyword_only):
        name = parameter.name
        if name in keywords:
            variables[name] = keywords.pop(name)
        elif name not in variables:
            is_omitted = parameter.default and not arguments.is_open
            variables[name] = (
                m.evaluate(parameter.default) if parameter.default and is_omitted else unknown_for(m, parameter)
            )
        if parameter.annotation and isinstance(value := variables[name], Unknown):
            annotate(m, value, parameter.annotation)
        m.observe(parameter, variables[name])
    if node.rest:
        variables[node.rest.name] = tuple(rest)
    if node.rest_keywords:
        store = m.state.new_store()
        store.update(keywords)
        if arguments.is_open:
            store[OTHERS] = Unknown()
        variables[node.rest_keywords.name] = DictValue(store)


def _bind_positional(m: Machine, node: ir.Function, arguments: Arguments) -> list[Value]:
    """Gives those left over."""
    variables, positional = m.scope.variables, arguments.positional
    for index, (parameter, value) in enumerate(zip(node.positional, positional, strict=False)):
        if isinstance(value, (Many, Run)):
            element = value.element if isinstance(value, Many) else number()
            for later in node.positional[index:]:
                if later.name not in arguments.keywords:
                    variables[later.name] = element.like() if isinstance(element, Unknown) else element
            return positional[index:]
        variables[parameter.name] = value
    return positional[len(node.positional) :]


def unknown_for(
    m: Machine, parameter: ir.Parameter, origin: Origin = ANYWHERE, is_likely_tensor: bool = False
) -> Value:
    """A default that is a layer or a function stands for its kind; any other is only one of many values."""
    default = parameter.default
    if isinstance(default, (ir.Name, ir.Attribute, ir.Call)) and _may_name_a_layer(default):
        value = m.evaluate(default)
        if isinstance(value, (ClassValue, FunctionValue, Bound)) or (
            isinstance(value, External) and ".nn." in value.name
        ):
            m.context.rest_on_settings()
            return value
    constant = default.value if isinstance(default, ir.Literal) else ...
    unknown = (
        Alternatives(origin, may_be_one=True)
        if constant == 1
        else (LikelyTensor if is_likely_tensor else Unknown)(origin)
    )
    if constant is None:
        unknown.evidence[Sign.OPTIONAL] = True
    return as_number(unknown, parameter.name) if type(constant) in (bool, float) else unknown.named(parameter.name)


def _may_name_a_layer(node: ir.Node) -> bool:
    return not isinstance(node, ir.Call) or getattr(node.callee, "name", "") == "partial"
