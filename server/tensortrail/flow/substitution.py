"""Puts a call's own sizes, devices and memory into the result that a summary describes."""

from collections.abc import Mapping, Sequence

from tensortrail.flow.gifts import Gift
from tensortrail.flow.summaries import WITH_THE_RECEIVER, Made, Outcome, Passed, Summary, Vague
from tensortrail.library import placement
from tensortrail.library.context import Context, Unmodelled
from tensortrail.library.inspection import extent_at
from tensortrail.values.layouts import row_major
from tensortrail.values.memory import Foreign, held
from tensortrail.values.objects import Instance
from tensortrail.values.places import NOWHERE, Device
from tensortrail.values.ranks import Extent, Run, amount, any_axes
from tensortrail.values.sizes import SIZE_TYPES, Size, factors, over, product, times
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, MAYBE_FOREIGN, UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.unknown import Origin, Unknown, as_number, number, one_or_more, put_off_in
from tensortrail.values.value import Value


class Substitution:
    """Raises `Unmodelled` where the arguments do not fit the summary."""

    def __init__(
        self,
        context: Context,
        summary: Summary,
        name: str,
        given: Mapping[str, Value],
        receiver: Value,
        settings: Mapping[str, Value],
        gifts: set[Gift],
    ) -> None:
        self._context, self._summary, self._name = context, summary, name
        self._given, self._receiver, self._settings = given, receiver, settings
        self._inputs: dict[str, Tensor] = {}
        self._sizes: dict[Unknown, Size] = {}
        self._doubts = 0
        self._put_off = put_off_in(held(tuple(given.values())))
        self._has_other_code = Gift.CODE in gifts  # than the defaults that the summarised run took
        self._is_unclear = self._has_other_code or Gift.STRIDES in gifts or Gift.UNCLEAR in gifts

    def result(self) -> Value:
        for parameter in self._summary.inputs.keys() & self._given.keys():
            if isinstance(value := self._given[parameter], (Tensor, Unknown)):
                self._take_input(parameter, value)
        self._context.log.memory.note_taker(tuple(self._given.values()), (self._name,))
        return self._value(self._summary.outcome)

    def _take_input(self, parameter: str, value: Tensor | Unknown) -> None:
        """The callee's contract holds for the caller's tensor too."""
        context, contract = self._context, self._summary.inputs[parameter]
        tensor = context.tensor(value)
        if contract.rank and tensor.rank != contract.rank[0]:
            tensor = context.with_rank(tensor, *contract.rank)
        self._inputs[parameter] = tensor
        self._doubts |= tensor.doubts & GUESSED_RANK
        self._sizes[contract.shape.run().total] = product(map(amount, tensor.shape))
        for index, symbol in contract.shape.sizes.items():
            size = context.size(extent_at(tensor.shape, index))
            if isinstance(symbol, Unknown):
                self._sizes[symbol] = size
            if index in contract.batch_axes and not isinstance(size, int):
                context.log.batch_axes.setdefault(size, contract.batch_axes[index])

    def _value(self, outcome: Outcome) -> Value:
        if isinstance(outcome, tuple):
            return tuple(map(self._value, outcome))
        if isinstance(outcome, Passed):
            if outcome.parameter not in self._given:
                raise Unmodelled
            return self._given[outcome.parameter]
        if isinstance(outcome, Made) and self._has_other_code:
            outcome = Vague(outcome.place)
        if isinstance(outcome, Vague):
            device = None if outcome.place is None else self._device(outcome.place)
            value = Unknown(
                Origin(device, outcome.is_unclear or self._is_unclear, None, (self._name,), None, self._put_off)
            )
            return as_number(value) if outcome.is_number else value
        return self._tensor(outcome) if outcome else None

    def _tensor(self, made: Made) -> Tensor:
        shape = [extent for size in made.shape for extent in self._extents(size)]
        if sum(isinstance(size, Run) for size in shape) > 1:
            shape = [any_axes(True)]
        doubts = made.doubts | self._doubts | UNSURE
        if self._is_unclear and doubts & ASSUMED_LAYOUT:
            doubts |= UNCLEAR_LAYOUT
        if self._inputs and not any(tensor.doubts & MAYBE_FOREIGN for tensor in self._inputs.values()):
            doubts &= ~MAYBE_FOREIGN
        shared = (
            () if made.is_fresh else (storage for tensor in self._inputs.values() for storage in tensor.storages[:1])
        )
        storages = (object(),) if made.is_fresh else (Foreign((self._name,), is_tensor=False), *shared)
        supplier = self._inputs.get(made.supplier or "")
        device = NOWHERE if made.place is None else self._device(made.place)
        return Tensor(
            row_major(shape), doubts, device, storages, made.dtype, None, supplier.supply if supplier else None
        )

    def _device(self, place: str) -> Device:
        if place == WITH_THE_RECEIVER and isinstance(self._receiver, Instance):
            devices = placement.devices(self._context, self._receiver)
            return devices[0] if len(devices) == 1 else NOWHERE
        found = (value.device for value in held(self._given.get(place)) if isinstance(value, (Tensor, Unknown)))
        return next(found, None) or NOWHERE

    def _extents(self, extent: Extent) -> Sequence[Extent]:
        if not isinstance(extent, Run):
            return [self._size(extent)]
        source = next((p for p, contract in self._summary.inputs.items() if contract.shape is extent.shape), None)
        if source not in self._inputs:
            return [any_axes(extent.shape.has_axes)]
        opened = self._context.exposed(self._inputs[source], [*range(extent.start), *range(-extent.end, 0)])[0]
        self._doubts |= opened.doubts & GUESSED_RANK
        return opened.shape[extent.start : len(opened.axes) - extent.end]

    def _size(self, size: Size) -> Size:
        numerator, denominator, powers = factors(size)
        result = over(numerator, denominator)
        for symbol, exponent in powers:
            if symbol not in self._sizes:
                self._sizes[symbol] = self._symbol(symbol)
            for _ in range(abs(exponent)):
                result = (times if exponent > 0 else over)(result, self._sizes[symbol])
        return result if isinstance(result, int) or factors(result)[2] else number()

    def _symbol(self, symbol: Unknown) -> Size:
        summary = self._summary
        actual = self._given.get(
            summary.parameters.get(symbol, ""), self._settings.get(summary.settings.get(symbol, ""))
        )
        if isinstance(actual, SIZE_TYPES) and not isinstance(actual, bool):
            return self._context.size(actual)
        return (one_or_more() if symbol.may_be_one else number()).named(symbol.name)
