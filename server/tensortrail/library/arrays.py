"""NumPy, as far as its layouts reach tensors. An array is a tensor with the NUMPY bit."""

from dataclasses import replace

from tensortrail.library import combining, reordering, reshaping
from tensortrail.library.context import Context, Unmodelled
from tensortrail.library.devices import require_host
from tensortrail.library.elementwise import dense_like
from tensortrail.library.events import HostOnlyCall
from tensortrail.library.factories import data_shape
from tensortrail.library.host_takers import TAKERS, spoken
from tensortrail.library.log import Need
from tensortrail.library.readers import NUMPY_CONVERTERS
from tensortrail.library.table import Call, dims_of, is_tensor, op
from tensortrail.syntax.sites import Site
from tensortrail.values import layouts
from tensortrail.values.memory import Copy, Foreign
from tensortrail.values.objects import Arguments, External, Many
from tensortrail.values.places import HOST
from tensortrail.values.ranks import Run
from tensortrail.values.tensors import ASSUMED_LAYOUT, MAYBE_FOREIGN, NUMPY, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.unknown import Unknown, has_unclear_layout, number, unclear
from tensortrail.values.value import Value

_CONVERT_IF_NEEDED = frozenset(("asarray", "ascontiguousarray", "asfortranarray"))


def check_arguments(context: Context, site: Site, name: str, arguments: Arguments) -> tuple[Copy, ...]:
    """For one of the `TAKERS`. Gives what `.cpu()` would copy."""
    copies: list[Copy] = []
    short = name.removeprefix("numpy.")
    converts = short in NUMPY_CONVERTERS or short in _CONVERT_IF_NEEDED or name.startswith(("sklearn.", "matplotlib."))

    def check(position: int, value: Value, in_sequence: bool) -> None:
        if not isinstance(value, Tensor) or value.doubts & NUMPY:
            context.log.varied.add((site, position))
            if isinstance(value, Unknown) and value.device and not value.is_number:
                context.log.needs.update((Need.TENSORS, Need.DEVICES))
        elif not in_sequence or name.startswith(("numpy.", "matplotlib.")):
            event = HostOnlyCall(site, value, spoken(name), position, "", in_sequence, converts)
            copies.extend(require_host(context, event))

    def check_all(values: list[Value]) -> None:
        if not any(isinstance(value, Tensor) or context.state.items(value) for value in values):
            context.log.passed.add(site)
        for position, value in enumerate(values):
            items = context.state.items(value)
            for item in [value] if items is None else items:
                check(position, item.element if isinstance(item, Many) else item, items is not None)

    context.state.each_combination(arguments.positional[: TAKERS[name]], check_all)
    return () if short in NUMPY_CONVERTERS and "copy" not in arguments.keywords else tuple(copies)


def _array(call: Call, x: Tensor) -> Tensor:
    call.doubts, call.device = call.doubts & ~MAYBE_FOREIGN | NUMPY, HOST
    return x.with_axes(x.axes, NUMPY).on(call.device)


def _in_order(call: Call, x: Tensor, order: Value) -> Tensor:
    made = _copy_in_order(call, _array(call, x), order)
    if (call.name.startswith("numpy.as") and call.name != "numpy.astype") or "copy" in call.keywords:
        made.storages += x.storages  # these copy only if they must
    return made


def _copy_in_order(call: Call, x: Tensor, order: Value) -> Tensor:
    if order == "C":
        return call.fresh(x.shape)
    if order == "K":
        return (
            dense_like(call, x) if all(axis.gap != 0 for axis in x.axes) else call.fresh(x.shape, doubts=UNCLEAR_LAYOUT)
        )
    if order != "F" or x.rank is None:
        return call.fresh(x.shape, doubts=UNCLEAR_LAYOUT)
    return call.laid_out(layouts.in_order(x.shape, range(x.rank)[::-1]), None, "lays it out in Fortran order")


@op("numpy.zeros numpy.ones numpy.empty", "shape dtype order='C'", method=False)
@op("numpy.full", "shape *_ order='C'", method=False)
def filled(call: Call, shape: Value, dtype: Value, order: Value) -> Value:
    if call.keywords.get("dtype", dtype) in (External("builtins.object"), "object", "O"):
        return Unknown()  # it holds tensors as they are
    return _in_order(call, call.fresh(call.context.sizes([shape])), order)


@op("numpy.random.rand numpy.random.randn", "*size", method=False)
def random(call: Call, size: tuple[Value, ...]) -> Value:
    return filled(call, size, None, "C")


@op("numpy.arange numpy.fromfile numpy.frombuffer numpy.random.permutation", "first", method=False)
def vector(call: Call, first: Value) -> Value:
    if call.name.endswith("permutation") and not isinstance(first, int):
        return unclear()
    return filled(call, (number(),), None, "C")


@op("numpy.memmap", "filename dtype mode offset shape order='C'", method=False)
def mapped(call: Call, *given: Value) -> Value:
    *_, shape, order = given
    array = filled(call, (number(),) if shape is None else shape, None, order)
    return replace(array, storages=(Foreign(is_tensor=False),)) if isinstance(array, Tensor) else array


@op("numpy.array numpy.asarray", "input dtype *_ order='K'", method=False)
def array(call: Call, data: Value, dtype: Value, _: Value, order: Value) -> Value:
    if not is_tensor(data):
        shape = data_shape(call, data)
        is_hidden = bool(shape) and isinstance(shape[0], Run) and has_unclear_layout(data)
        return _array(call, call.fresh(shape, doubts=UNCLEAR_LAYOUT if is_hidden else ASSUMED_LAYOUT))
    x = _array(call, call.context.tensor(data))
    return x if call.name.endswith("asarray") and dtype is None and order == "K" else _in_order(call, x, order)


@op("numpy.astype", "input~ dtype order='K'")
def astype(call: Call, x: Tensor, _: Value, order: Value) -> Value:
    return _in_order(call, x, order)


@op("numpy.copy", "input~ order")
def copy(call: Call, x: Tensor, order: Value) -> Value:
    return _in_order(call, x, order or ("C" if call.form == "method" else "K"))


@op("numpy.ascontiguousarray numpy.asfortranarray", "input~", method=False)
def laid_out(call: Call, x: Tensor) -> Value:
    return _in_order(call, x, "F" if "fortran" in call.name else "C")


@op("numpy.transpose numpy.T", "input~ *axes")
def transpose(call: Call, x: Tensor, axes: tuple[Value, ...]) -> Value:
    x = _array(call, x)
    return reordering.permute(call, x, axes) if axes and axes != (None,) else reordering.reverse(call, x)


@op("numpy.swapaxes", "input~ axis1 axis2")
def swapaxes(call: Call, x: Tensor, first: Value, second: Value) -> Value:
    return reordering.transpose(call, _array(call, x), first, second)


@op("numpy.moveaxis", "input~ source destination", method=False)
def moveaxis(call: Call, x: Tensor, source: Value, destination: Value) -> Value:
    return reordering.movedim(call, _array(call, x), source, destination)


@op("numpy.expand_dims", "input~ dim", method=False)
def expand_dims(call: Call, x: Tensor, dim: Value) -> Value:
    return reshaping.unsqueeze(call, _array(call, x), dim)


@op("numpy.squeeze", "input~ *dim")
def squeeze(call: Call, x: Tensor, dim: tuple[Value, ...]) -> Value:
    return reshaping.squeeze(call, _array(call, x), dim)


@op("numpy.reshape", "input~ *size order='C'")
def reshape(call: Call, x: Tensor, size: tuple[Value, ...], order: Value) -> Value:
    x = _array(call, x)
    if order != "C" or any(isinstance(part, str) for part in dims_of(call, size)):
        raise Unmodelled
    return reshaping.reshape(call, x, size)


@op("numpy.stack numpy.concatenate", "arrays[] dim=0", method=False)
def join(call: Call, arrays: list[Tensor | Many], dim: Value) -> Value:
    """NumPy keeps the order that the parts share."""
    is_plain = all(isinstance(part, Tensor) and part.is_plain for part in (getattr(a, "element", a) for a in arrays))
    joined = (combining.stack if call.name.endswith("stack") else combining.cat)(call, arrays, dim)
    assert isinstance(joined, Tensor)
    return _array(call, call.fresh(joined.shape, doubts=ASSUMED_LAYOUT if is_plain else UNCLEAR_LAYOUT))
