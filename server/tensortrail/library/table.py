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
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from typing import TypeVar

from tensortrail.library import placement
from tensortrail.library.context import Context, Unmodelled, unknown_tensor
from tensortrail.library.devices import agree, without_fallback
from tensortrail.library.events import Operand
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import Axes, is_contiguous, row_major
from tensortrail.values.memory import Foreign, copies_in, with_own_memory
from tensortrail.values.objects import Arguments, Choice, ListValue, Many
from tensortrail.values.places import NOWHERE, Device, Reason
from tensortrail.values.ranks import Extent, Run
from tensortrail.values.sizes import Product, is_number
from tensortrail.values.tensors import GUESSED_RANK, LAYOUT_DOUBTS, MAYBE_FOREIGN, NUMPY, UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.unknown import Sign, Unknown, unclear
from tensortrail.values.value import Value

Rule = Callable[..., Value]
R = TypeVar("R", bound=Rule)
SAME = "same"
_PARAMETER = re.compile(r"(\*?)(\w+)(!|\?|\[\]|~|)(?:=(\S+))?")
_ALIASES = {"dim": ("axis",), "keepdim": ("keepdims",), "input": ("self", "x", "a"), "size": ("shape",)}
_INHERITED = GUESSED_RANK | UNSURE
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
        self.operands: Sequence[Value | list[Tensor | Many]] = ()
        self.doubts = 0  # those of the operands that any result inherits

    def fresh(self, sizes: Sequence[Extent], dtype: str | None = SAME, doubts: int = 0) -> Tensor:
        """A new contiguous tensor."""
        dtype = self.dtype if dtype is SAME else dtype
        device = self.device
        if device.cause is self.site and 0 in sizes:
            device = replace(device, reason=device.reason | Reason.EMPTY)
        return Tensor(row_major(sizes), self.doubts | doubts, device, (object(),), dtype)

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
        doubts |= tensor.doubts & ~MAYBE_FOREIGN | self.doubts & (MAYBE_FOREIGN | UNSURE)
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
        if self.context.log.memory.copies:
            made.storages += tuple(copies_in(tuple(tuple(v) if isinstance(v, list) else v for v in self.operands)))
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
        call.operands = operands = _prepared(call, row, values)
        try:
            result = row.rule(call, *operands)
        except Unmodelled:
            result = _unmodelled(call)
        if arguments.keywords and isinstance(result, Tensor) and not in_place:
            result = _with_options(result, arguments.keywords.keys() - row.names)
        if in_place and isinstance(target := operands[0], Tensor):
            return _written(call, target, result)
        may_write = row.name in TAKE_INPLACE and form in ("functional", "layer") and _may_work_in_place(row, arguments)
        if may_write and isinstance(result, Tensor) and isinstance(target := operands[0], Tensor):
            context.log.memory.write(target)
            result.storages += target.storages
        return result

    context.log.sketch.note_operation()
    values = bind(row.parameters, arguments)
    if (out := arguments.keywords.get("out")) is not None:
        context.log.memory.write(out)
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
    given = [*arguments.positional[len(row.parameters) :][-1:], arguments.keywords.get("inplace", False)]
    return arguments.is_open or any(value is not False and type(value) not in (int, float) for value in given)


def _without_fallbacks(name: str, value: Value) -> Value:
    if name == "given" and type(value) is tuple:
        return tuple(map(without_fallback, value))
    return without_fallback(value) if name == "device" else value


def _with_options(result: Tensor, ignored: set[str]) -> Tensor:
    """Many operators take these, and few rows need to know."""
    if ignored.isdisjoint(("dtype", "out_int32", "memory_format")):
        return result
    result = result.with_axes(result.axes, UNCLEAR_LAYOUT * ("memory_format" in ignored))
    result.dtype = None
    result.trail = None if "memory_format" in ignored else result.trail
    return result


def _prepared(call: Call, row: Op, given: list[Value]) -> list[Value | list[Tensor | Many]]:
    """Makes tensors of the marked arguments, and checks that their devices agree."""
    context = call.context
    values: list[Value | list[Tensor | Many]] = list(given)
    operands: list[Operand] = []
    first: Tensor | None = None
    for index, mark in row.marked:
        value = given[index]
        if row.name not in _PROVE_NOTHING:
            context.log.note_computed_with(value)
        if mark == "[]":
            values[index] = tensors = _tensor_list(context, value)
            operands += _list_operands(context, tensors, index)
            first = first or (operands[0].tensor if operands else None)
        elif mark != "?" or is_tensor(value):
            tensor = context.tensor(value)
            values[index] = tensor = placement.caught_up(context, tensor) if tensor.is_parameter else tensor
            first = first or tensor
            if mark != "?" and row.name not in _PROVE_NOTHING:
                _prove_tensor(context, tensor)
            if mark != "~":
                operands.append(Operand(tensor, index))
        else:
            context.log.varied.add((call.site, index))
            if isinstance(value, Product) and not is_number(value):
                value = Unknown()  # such as `-x`, which may be a tensor anywhere
            if isinstance(value, Unknown) and not value.is_number:
                operands.append(Operand(context.supposed(value), index, value))
    _inherit(call, row, first, operands)
    return values


def _list_operands(context: Context, tensors: list[Tensor | Many], position: int) -> Iterator[Operand]:
    for at, (given, tensor) in enumerate(zip(tensors, members(tensors), strict=True)):
        if given is tensor:
            _prove_tensor(context, tensor)
        yield Operand(tensor, position, None, at, given is not tensor, at in (0, len(tensors) - 1))


def _prove_tensor(context: Context, tensor: Tensor) -> None:
    memory = tensor.storages[0]
    if type(memory) is Foreign and not memory.is_tensor:
        context.state.prove(memory)


def _inherit(call: Call, row: Op, first: Tensor | None, operands: list[Operand]) -> None:
    """Settles the device, the dtype and the doubts that any result starts from."""
    if first:
        call.device, call.dtype, call.doubts = first.device, first.dtype, first.doubts & (_INHERITED | NUMPY)
        if first.doubts & MAYBE_FOREIGN and call.form == "method" and row.name in _SHARED_NAMES:
            call.doubts |= MAYBE_FOREIGN
    if len(operands) > 1:
        call.device = agree(call, operands, row.names, row.scalars_travel)
        for operand in operands:
            call.doubts &= operand.tensor.doubts | ~(MAYBE_FOREIGN | NUMPY) if not operand.if_tensor else ~0
            call.doubts |= operand.tensor.doubts & _INHERITED
    elif row.scalars_travel:
        call.context.log.passed.add(call.site)


def _unmodelled(call: Call) -> Tensor:
    result = call.unknown()
    if call.operands and isinstance(first := call.operands[0], Tensor):
        result.storages = first.storages
    if not call.in_place:
        call.context.log.note_unread(tuple(value for value in call.operands if not isinstance(value, list)))
    return result


def _written(call: Call, target: Tensor, result: Value) -> Value:
    call.context.log.memory.write(target)
    if call.name not in RESHAPES_IN_PLACE:
        return target
    call.context.log.memory.outdate(target)
    return with_own_memory(result)


def is_tensor(value: Value) -> bool:
    if isinstance(value, Unknown):
        signs = value.evidence
        is_used_so = Sign.TENSOR in signs or Sign.DECLARED_TENSOR in signs
        return is_used_so and Sign.NUMBER not in signs and Sign.POLYMORPHIC not in signs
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
