"""The operator table. One row serves the method, `torch.`, `F.`, in-place and layer forms.

A signature lists the parameters as PyTorch names them, with defaults after `=` and `*` before one that takes
the remaining arguments. A mark after the name says how the argument is a tensor:

    !   a tensor, on the same device as the others
    ?   the same, or a number, or None
    []  a sequence of such tensors
    ~   a tensor that may be on any device
"""

import re
from ast import literal_eval
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import TypeVar

from tensortrail.library.context import Context, Unmodelled, unknown_tensor
from tensortrail.library.devices import agree, without_fallback
from tensortrail.library.events import Operand
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import Axes, is_contiguous, row_major
from tensortrail.values.memory import Foreign, copies_in
from tensortrail.values.objects import Arguments, Choice, ListValue, Many
from tensortrail.values.places import NOWHERE, Device
from tensortrail.values.ranks import Extent, Run
from tensortrail.values.sizes import Product, is_number
from tensortrail.values.tensors import GUESSED_RANK, LAYOUT_DOUBTS, MAYBE_FOREIGN, NUMPY, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, Value, unclear

Rule = Callable[..., Value]
R = TypeVar("R", bound=Rule)
SAME = "same"
_PARAMETER = re.compile(r"(\*?)(\w+)(!|\?|\[\]|~|)(?:=(\S+))?")
_ALIASES = {"dim": ("axis",), "keepdim": ("keepdims",), "input": ("self", "x", "a"), "size": ("shape",)}
_NESTED = (Choice, tuple, ListValue)
# NumPy, JAX and others have methods of these names too.
_SHARED_NAMES = frozenset(
    "view reshape transpose swapaxes squeeze flatten ravel repeat sum mean max min argmax argmin std var prod all any "
    "cumsum clip round sort argsort nonzero dot diagonal softmax log_softmax split getitem T mT abs exp log sqrt "
    "add sub mul truediv floordiv mod pow matmul neg invert and_ or_ xor eq ne lt le gt ge".split()
)


@dataclass(frozen=True)
class Parameter:
    name: str
    mark: str
    default: Value
    takes_rest: bool


def parse_signature(signature: str) -> tuple[Parameter, ...]:
    found = _PARAMETER.findall(signature)
    return tuple(
        Parameter(name, mark, literal_eval(default or "None"), bool(star)) for star, name, mark, default in found
    )


def bind(parameters: Sequence[Parameter], arguments: Arguments) -> list[Value]:
    positional, keywords = arguments.positional, arguments.keywords
    values: list[Value] = []
    for index, parameter in enumerate(parameters):
        if index < len(positional):
            if parameter.takes_rest:
                values.append(tuple(positional[index:]))
                positional = []
                continue
            value = positional[index]
            if type(value) is not Many and type(value) is not Run:
                values.append(value)
                continue
            positional, arguments = [], Arguments([], keywords, True)
        name = parameter.name
        if keywords and name not in keywords:
            name = next((alias for alias in _ALIASES.get(name, ()) if alias in keywords), name)
        if parameter.takes_rest:
            values.append((keywords[name],) if name in keywords else ())
        else:
            values.append(keywords[name] if name in keywords else Unknown() if arguments.is_open else parameter.default)
    return values


@dataclass
class Op:
    name: str
    signature: str
    rule: Rule
    is_method: bool
    scalars_travel: bool  # a 0-dim host tensor may join tensors elsewhere, as in TensorIterator

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return parse_signature(self.signature)

    @cached_property
    def names(self) -> tuple[str, ...]:
        return tuple(parameter.name for parameter in self.parameters)

    @cached_property
    def marked(self) -> list[tuple[int, str]]:
        return [(index, parameter.mark) for index, parameter in enumerate(self.parameters) if parameter.mark]


OPS: dict[str, Op] = {}


def op(names: str, signature: str, *, method: bool = True, scalars: bool = False) -> Callable[[R], R]:
    def register(rule: R) -> R:
        for name in names.split():
            assert name not in OPS, name
            OPS[name] = Op(name, signature, rule, method, scalars)
        return rule

    return register


class Call:
    """One application of an operator, with ways to make its result."""

    def __init__(self, context: Context, site: Site, name: str, form: str, in_place: bool = False) -> None:
        self.context, self.site, self.name, self.form, self.in_place = context, site, name, form, in_place
        self.layer_site: Site | None = None
        self.keywords: dict[str, Value] = {}
        self.device: Device = NOWHERE
        self.dtype: str | None = None
        self.operands: Sequence[Value] = ()
        self.doubts = 0  # those of the operands that any result inherits

    def fresh(self, sizes: Sequence[Extent], dtype: str | None = SAME, doubts: int = 0) -> Tensor:
        """A new contiguous tensor."""
        dtype = self.dtype if dtype is SAME else dtype
        if (made := self.device.trail) and made.site is self.site:
            made.makes_empty = 0 in sizes
        return Tensor(row_major(sizes), self.doubts | doubts, self.device, (object(),), dtype)

    def laid_out(
        self, axes: Axes, source: Tensor | None, effect: str, dtype: str | None = SAME, doubts: int = 0
    ) -> Tensor:
        """A new tensor whose layout follows `source`, or is this operator's own."""
        doubts |= self.doubts | (source.doubts & LAYOUT_DOUBTS if source else 0)
        made = Tensor(axes, doubts, self.device, (object(),), self.dtype if dtype is SAME else dtype)
        if not doubts & UNCLEAR_LAYOUT and not is_contiguous(axes):
            made.trail = self.context.step(source.trail if source else None, self.site, effect)
        made.supply = source.supply if source else None
        return made

    def alias(self, tensor: Tensor, axes: Axes, effect: str = "", doubts: int = 0) -> Tensor:
        """Another view of the same memory. With no `effect`, this step does not explain the layout."""
        doubts |= tensor.doubts & ~MAYBE_FOREIGN | self.doubts & MAYBE_FOREIGN
        trail = None
        if not doubts & UNCLEAR_LAYOUT and not is_contiguous(axes):
            trail = tensor.trail
            if effect or not trail:
                trail = self.context.step(trail, self.site, effect or "leaves it strided")
        return Tensor(axes, doubts, tensor.device, tensor.storages, tensor.dtype, trail, tensor.supply)

    def agree(self, tensors: Sequence[Tensor], scalars_travel: bool = False) -> None:
        """Checks devices where the signature could not tell which arguments are tensors."""
        operands = [Operand(tensor, position) for position, tensor in enumerate(tensors)]
        self.device = agree(self, operands, ("input", "other"), scalars_travel)

    def unknown(self, doubts: int = UNCLEAR_LAYOUT) -> Tensor:
        """A tensor of any shape, which may share an operand's memory."""
        made = unknown_tensor(self.device, self.doubts | doubts)
        if self.context.memory.copies:
            made.storages += tuple(copies_in(tuple(tuple(v) if type(v) is list else v for v in self.operands)))
        return made


def apply(
    context: Context,
    site: Site,
    row: Op,
    arguments: Arguments,
    form: str,
    in_place: bool = False,
    layer: Site | None = None,
) -> Value:
    """`form` is "method", "function" (`torch.`), "functional" (`F.`) or "layer"."""

    def run(values: list[Value]) -> Value:
        call = Call(context, site, row.name, form, in_place)
        call.layer_site, call.keywords = layer, arguments.keywords
        call.operands = values = _prepared(call, row, values)
        try:
            result = row.rule(call, *values)
        except Unmodelled:
            result = call.unknown()
            result.storages = values[0].storages if values and isinstance(values[0], Tensor) else result.storages
        if arguments.keywords and isinstance(result, Tensor) and not in_place:
            result = _with_options(
                result, {name: value for name, value in arguments.keywords.items() if name not in row.names}
            )
        if in_place and isinstance(target := values[0], Tensor):
            context.memory.write(target)
            if row.name not in RESHAPES_IN_PLACE:
                return target
        elif form in ("functional", "layer") and _may_work_in_place(row, arguments) and isinstance(result, Tensor):
            context.memory.write(values[0])
            result.storages += getattr(values[0], "storages", ())
        return result

    values = bind(row.parameters, arguments)
    if (out := arguments.keywords.get("out")) is not None:
        context.memory.write(out)
        return unclear()
    for value in values:
        if type(value) in _NESTED:
            if "device" in row.names:
                values = [_without_fallbacks(name, value) for name, value in zip(row.names, values, strict=True)]
            return context.state.each_combination(values, run)
    return run(values)


TAKE_INPLACE = frozenset(
    "relu relu6 elu selu celu leaky_relu silu mish hardtanh hardswish hardsigmoid threshold dropout dropout1d "
    "dropout2d dropout3d alpha_dropout".split()
)
# Batches, models and other objects have these methods too, so using one proves nothing.
_PROVE_NOTHING = frozenset("to cuda cpu xpu npu type float half double pin_memory detach clone getitem setitem".split())
RESHAPES_IN_PLACE = frozenset(("t", "transpose", "swapaxes", "swapdims", "squeeze", "unsqueeze", "resize", "resize_as"))


def _may_work_in_place(row: Op, arguments: Arguments) -> bool:
    """An activation or a dropout takes `inplace` last, after options that are numbers."""
    if row.name not in TAKE_INPLACE:
        return False
    given = [*arguments.positional[len(row.parameters) :][-1:], arguments.keywords.get("inplace", False)]
    return arguments.is_open or any(value is not False and type(value) not in (int, float) for value in given)


def _without_fallbacks(name: str, value: Value) -> Value:
    if name == "given" and type(value) is tuple:
        return tuple(map(without_fallback, value))
    return without_fallback(value) if name == "device" else value


def _with_options(result: Tensor, ignored: dict[str, Value]) -> Tensor:
    """Many operators take these, and few rows need to know."""
    if ignored.keys().isdisjoint(("dtype", "out_int32", "memory_format")):
        return result
    result = result.with_axes(result.axes, UNCLEAR_LAYOUT * ("memory_format" in ignored))
    result.dtype = None
    result.trail = None if "memory_format" in ignored else result.trail
    return result


def _prepared(call: Call, row: Op, values: list[Value]) -> list[Value]:
    """Makes tensors of the marked arguments, and checks that their devices agree."""
    context, values = call.context, list(values)
    operands: list[Operand] = []
    first: Tensor | None = None
    for index, mark in row.marked:
        value = values[index]
        if mark == "[]":
            values[index] = tensors = _tensor_list(context, value)
            found = [item if isinstance(item, Tensor) else item.element for item in tensors]
            operands += [
                Operand(tensor, index, None, at, tensor is not tensors[at], at in (0, len(found) - 1))
                for at, tensor in enumerate(found)
                if isinstance(tensor, Tensor)
            ]
            first = first or (operands[0].tensor if operands else None)
            for tensor in tensors:
                if isinstance(tensor, Tensor) and type(memory := tensor.storages[0]) is Foreign:
                    context.state.prove(memory)
        elif mark != "?" or is_tensor(value):
            values[index] = tensor = context.tensor(value)
            first = first or tensor
            if mark != "?" and type(memory := tensor.storages[0]) is Foreign and row.name not in _PROVE_NOTHING:
                context.state.prove(memory)
            if mark != "~":
                operands.append(Operand(tensor, index))
        else:
            context.varied.add((call.site, index))
            if isinstance(value, Unknown) and not value.is_number:
                operands.append(Operand(context.supposed(value), index, value))
    if first:
        call.device, call.dtype, call.doubts = first.device, first.dtype, first.doubts & (GUESSED_RANK | NUMPY)
        if first.doubts & MAYBE_FOREIGN and call.form == "method" and row.name in _SHARED_NAMES:
            call.doubts |= MAYBE_FOREIGN
    if len(operands) > 1:
        call.device = agree(call, operands, row.names, row.scalars_travel)
        for operand in operands:
            call.doubts &= operand.tensor.doubts | ~(MAYBE_FOREIGN | NUMPY) if not operand.if_tensor else ~0
            call.doubts |= operand.tensor.doubts & GUESSED_RANK
    elif row.scalars_travel:
        context.passed.add(call.site)
    return values


def is_tensor(value: Value) -> bool:
    if isinstance(value, Unknown):
        return not value.is_number and not value.is_polymorphic and (value.is_tensor or value.tensor is not None)
    return isinstance(value, Tensor) or (
        isinstance(value, Product) and not is_number(value) and any(is_tensor(s) for s, _ in value.powers)
    )


def _tensor_list(context: Context, value: Value) -> list[Tensor | Many]:
    items = context.state.items(value)
    if items is not None and len(items) == 1 and (inner := context.state.items(items[0])) is not None:
        items = inner
    if items is None:
        return [Many(context.tensor(value.like() if isinstance(value, Unknown) else None))]
    return [Many(context.tensor(i.element)) if isinstance(i, Many) else context.tensor(i) for i in items]


def members(tensors: Sequence[Tensor | Many]) -> list[Tensor]:
    found = [item.element if isinstance(item, Many) else item for item in tensors]
    return [tensor for tensor in found if isinstance(tensor, Tensor)]


def fixed(tensors: Sequence[Tensor | Many]) -> list[Tensor]:
    if not tensors or any(isinstance(item, Many) for item in tensors):
        raise Unmodelled
    return members(tensors)


def dims_of(call: Call, dims: Value) -> Sequence[Value]:
    """One dim, a sequence of them, or the arguments that hold either."""
    items = call.context.state.items(dims)
    if items is not None and len(items) == 1:
        return dims_of(call, items[0])
    return [dims] if items is None else items
