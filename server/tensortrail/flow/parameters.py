"""Gives a function's parameters their values: from a call, or as unknowns."""

from tensortrail.flow.machine import Machine
from tensortrail.library.products import BATCH_LETTERS
from tensortrail.syntax import ir
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import OTHERS, Arguments, Bound, ClassValue, DictValue, External, FunctionValue, Many
from tensortrail.values.ranks import Extent, Run, any_axes
from tensortrail.values.unknown import Unknown, Value, number

_NUMBERS = frozenset(("int", "float", "bool"))


def bind(m: Machine, node: ir.Function, arguments: Arguments) -> None:
    variables = m.frame.scope.variables
    positional, keywords = arguments.positional, dict(arguments.keywords)
    spread: Many | Run | None = None
    for index, parameter in enumerate(node.positional):
        if index < len(positional) and not spread:
            value = positional[index]
            if not isinstance(value, (Many, Run)):
                variables[parameter.name] = value
                continue
            spread, positional = value, positional[index:]
        if spread and parameter.name not in keywords:
            element = spread.element if isinstance(spread, Many) else number()
            variables[parameter.name] = element.like() if isinstance(element, Unknown) else element
    for parameter in (*node.positional, *node.keyword_only):
        name = parameter.name
        if name in keywords:
            variables[name] = keywords.pop(name)
        elif name not in variables:
            is_given = arguments.is_open or parameter.default is None
            variables[name] = (
                unknown_for(m, parameter) if is_given or not parameter.default else m.evaluate(parameter.default)
            )
        if parameter.annotation and isinstance(value := variables[name], Unknown):
            annotate(m, value, parameter.annotation)
        m.observe(parameter, variables[name])
    if node.rest:
        variables[node.rest.name] = tuple(positional if spread else positional[len(node.positional) :])
    if node.rest_keywords:
        store = m.state.new_store()
        store.update(keywords)
        if arguments.is_open:
            store[OTHERS] = Unknown()
        variables[node.rest_keywords.name] = DictValue(store)


def unknown_for(m: Machine, parameter: ir.Parameter) -> Value:
    """A default that is a layer or a function stands for its kind; any other is only one of many values."""
    default = parameter.default
    if isinstance(default, (ir.Name, ir.Attribute, ir.Call)) and _may_name_a_layer(default):
        value = m.evaluate(default)
        if isinstance(value, (ClassValue, FunctionValue, Bound)) or (
            isinstance(value, External) and ".nn." in value.name
        ):
            return value
    unknown = Unknown(parameter.name)
    unknown.is_number = isinstance(default, ir.Literal) and type(default.value) in (bool, float)
    unknown.may_be_one = isinstance(default, ir.Literal) and default.value == 1
    unknown.is_optional = isinstance(default, ir.Literal) and default.value is None
    return unknown


def _may_name_a_layer(node: ir.Node) -> bool:
    return not isinstance(node, ir.Call) or getattr(node.callee, "name", "") == "partial"


def annotate(m: Machine, value: Unknown, annotation: ir.Node) -> None:
    alternatives = _union_members(annotation)
    members = [node for node in alternatives if not (isinstance(node, ir.Literal) and node.value is None)]
    value.is_optional |= len(members) < len(alternatives)
    if len(members) > 1:
        value.is_polymorphic = True
    elif isinstance(only := members[0] if members else None, ir.Name) and only.name in _NUMBERS:
        value.is_number = True
    elif only and _holds_numbers(only):
        value.device = None
    elif isinstance(only, ir.Subscript) and isinstance(only.index, ir.Display) and len(only.index.items) > 1:
        array, axes = only.index.items[:2]
        generic = m.evaluate(only.owner)
        source = generic.name if isinstance(generic, External) else ""
        if source in ("typing.Annotated", "typing_extensions.Annotated"):
            annotate(m, value, array)
        elif source.startswith("jaxtyping.") and isinstance(axes, ir.Literal) and _names_tensor(m, array):
            value.is_tensor = True
            _apply_jaxtyping(m, value, axes)
    elif only and _names_tensor(m, only):
        value.is_tensor = True


def _holds_numbers(node: ir.Node) -> bool:
    if isinstance(node, ir.Subscript):
        items = node.index.items if isinstance(node.index, ir.Display) else [node.index]
        return all(getattr(item, "name", "") in _NUMBERS or getattr(item, "value", None) is ... for item in items)
    return getattr(node, "name", "") == "Size"


def _union_members(node: ir.Node) -> list[ir.Node]:
    if isinstance(node, ir.Binary):
        return _union_members(node.left) + _union_members(node.right)
    if isinstance(node, ir.Subscript) and getattr(node.owner, "name", "") in ("Optional", "Union"):
        items = node.index.items if isinstance(node.index, ir.Display) else [node.index]
        nothing = [ir.Literal(node.id, None)] * (getattr(node.owner, "name", "") == "Optional")
        return [*(member for item in items for member in _union_members(item)), *nothing]
    return [node]


def _names_tensor(m: Machine, node: ir.Node) -> bool:
    if isinstance(node, ir.Literal):
        return node.value == "torch.Tensor"
    if not getattr(node, "name", "").endswith("Tensor"):
        return False
    named = m.evaluate(node)
    return isinstance(named, External) and named.name.startswith("torch.")


def _apply_jaxtyping(m: Machine, value: Unknown, axes: ir.Literal) -> None:
    """`Float[Tensor, "batch *rest 3"]`. One name means one size throughout a call."""
    shape: list[Extent] = []
    for word in str(axes.value).split():
        name = word.rpartition("=")[2]
        modifiers = name[: len(name) - len(name.lstrip("#*_?"))]  # in any order
        if name == "..." or "*" in modifiers:
            shape.append(any_axes())
        elif name.isdecimal():
            shape.append(int(name))
        else:
            is_named = name.isidentifier() and not modifiers
            size = m.context.sums.number(m.frame, name) if is_named else number()
            size.name, size.may_be_one = name if is_named else "", "#" in modifiers
            shape.append(size)
            if name in BATCH_LETTERS:
                m.context.mark_batch(size, m.site(axes), f"calls this axis `{name}`")
    if value.tensor is None and sum(isinstance(size, Run) for size in shape) < 2:
        value.tensor = m.context.supposed(value).with_axes(row_major(shape))
