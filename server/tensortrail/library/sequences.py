"""Recurrent and attention layers, and packed sequences. The "layer." operators exist only as layers."""

from tensortrail.library.devices import agree, on_host, require_host
from tensortrail.library.events import HostOnlyCall, Operand
from tensortrail.library.table import Call, is_tensor, op
from tensortrail.values import layouts
from tensortrail.values.objects import Fields
from tensortrail.values.ranks import Extent
from tensortrail.values.sizes import times
from tensortrail.values.tensors import ASSUMED_LAYOUT, GUESSED_RANK, UNCLEAR_LAYOUT, Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Sign, Unknown, located, number
from tensortrail.values.value import Value

_PACKED = ("data", "batch_sizes", "sorted_indices", "unsorted_indices")
_TIME_MAJOR = "with `batch_first` gives a transposed view of time-major memory"


def _checked(call: Call, x: Value, state: Value, weight: Tensor) -> Tensor:
    """The input, once it is seen to be with the weights and the state."""
    context = call.context
    is_hidden = isinstance(x, Unknown) and not is_tensor(x)  # it may be a packed sequence
    tensor = (
        context.supposed(x)
        if is_hidden and isinstance(x, Unknown)
        else context.tensor(x.items[0] if isinstance(x, Fields) else x)
    )
    states = [part for part in context.state.items(state) or [state] if is_tensor(part)]
    operands = [Operand(tensor, 0), *(Operand(context.tensor(part), 1) for part in states), Operand(weight, 2)]
    call.form = "state"  # which may be a pair, and so is no operand to move
    call.device = agree(call, operands, ("input", "hx", "weight"))
    return tensor


def _sequence(call: Call, shape: list[Extent], batch_first: Value, doubts: int = 0) -> Tensor:
    if batch_first is False or len(shape) != 3:
        return call.fresh(shape, doubts=doubts & GUESSED_RANK)
    if batch_first is not True:
        return call.fresh(shape, doubts=UNCLEAR_LAYOUT)
    return call.laid_out(layouts.in_order(shape, [1, 0, 2]), None, _TIME_MAJOR, doubts=doubts)


def _with_batch(call: Call, x: Tensor, batch_first: Value) -> tuple[Tensor, list[Extent]]:
    if x.rank == 2:
        return x, []
    x = call.context.with_rank(x, 3, is_guess=x.rank is None)
    if not isinstance(batch_first, bool):
        return x, [number()]
    call.context.mark_batch(x.shape[not batch_first], call.site, f"takes the batch on axis {int(not batch_first)}")
    return x, [x.shape[not batch_first]]


@op("layer.rnn layer.lstm", "input hx weight~ hidden_size num_layers batch_first bidirectional proj_size", method=False)
def recurrent(call: Call, x: Value, state: Value, weight: Tensor, *options: Value) -> Value:
    hidden, layers, batch_first, bidirectional, projection = options
    context = call.context
    tensor = _checked(call, x, state, weight)
    directions = 1 + bidirectional if isinstance(bidirectional, bool) else number()
    width = context.size(projection or hidden)
    output: Value = x
    batch: list[Extent] = [number()]
    if not isinstance(x, Fields):
        tensor, batch = _with_batch(call, tensor, batch_first)
        output = _sequence(
            call, [*tensor.shape[:-1], times(width, directions)], batch_first, tensor.doubts & GUESSED_RANK
        )
    lead = [times(context.size(layers), directions), *batch]
    last = call.fresh([*lead, width])
    return output, (last, call.fresh([*lead, context.size(hidden)])) if call.name == "layer.lstm" else last


@op("layer.rnn_cell layer.lstm_cell", "input hx weight~ hidden_size", method=False)
def cell(call: Call, x: Value, state: Value, weight: Tensor, hidden: Value) -> Value:
    tensor = call.context.exposed(_checked(call, x, state, weight), [-1])[0]
    shape = [*tensor.shape[:-1], call.context.size(hidden)]
    doubts = ASSUMED_LAYOUT if state is None else UNCLEAR_LAYOUT
    return (
        (call.fresh(shape, doubts=doubts), call.fresh(shape, doubts=doubts))
        if "lstm" in call.name
        else call.fresh(shape, doubts=doubts)
    )


@op(
    "layer.attention",
    "query! key! value! key_padding_mask? need_weights attn_mask? *_ weight! batch_first",
    method=False,
)
def multihead_attention(call: Call, query: Tensor, *rest: Value) -> Value:
    """Its fast path, under `eval` and `no_grad`, gives a contiguous result."""
    query = _with_batch(call, query, rest[-1])[0]
    batch_first = None if call.context.log.has_evaluated and rest[-1] is True else rest[-1]
    return _sequence(call, list(query.shape), batch_first, ASSUMED_LAYOUT | query.doubts & GUESSED_RANK), located(
        call.device
    )


@op("layer.transformer", "src! second? third? *_ tgt_mask? src_mask? mask? weight!", method=False)
def transformer(call: Call, x: Tensor, *_: Value) -> Value:
    return call.fresh(x.shape, doubts=ASSUMED_LAYOUT if x.is_plain else UNCLEAR_LAYOUT)


@op("nn.utils.rnn.pack_padded_sequence", "input! lengths batch_first enforce_sorted=True", method=False)
def pack(call: Call, x: Tensor, lengths: Value, _: Value, is_sorted: Value) -> Value:
    if is_tensor(lengths):
        event = HostOnlyCall(call.site, call.context.tensor(lengths), "`pack_padded_sequence` as lengths", 1, "lengths")
        require_host(call.context, event, "RuntimeError")
    else:
        call.context.log.varied.add((call.site, 1))
    if isinstance(lengths, Unknown) and not is_tensor(lengths):
        call.context.state.note(lengths, Sign.DISPLACED)  # whoever passes them knows to keep them on the host
    order = None if is_sorted is True else Unknown()
    return Fields(_PACKED, (call.unknown(), Unknown(), order, order))


@op("nn.utils.rnn.pack_sequence", "sequences[] enforce_sorted=True", method=False)
def pack_list(call: Call, _: Value, is_sorted: Value) -> Value:
    return pack(call, call.unknown(), None, False, is_sorted)


@op("nn.utils.rnn.pad_packed_sequence", "sequence batch_first=False", method=False)
def unpack(call: Call, packed: Value, batch_first: Value) -> Value:
    """A sequence that was sorted on the way in is copied back into order."""
    is_sorted = isinstance(packed, Fields) and packed.names == _PACKED and packed.items[2] is None
    if isinstance(packed, Fields) and isinstance(data := packed.items[0], Tensor):
        call.device = data.device
    shape: list[Extent] = [number(), number(), number()]
    padded = _sequence(call, shape, batch_first if is_sorted or batch_first is False else None, GUESSED_RANK)
    call.device = on_host(call.context, call.site, "gives the lengths on the CPU", StepKind.LEGACY)
    return padded, call.fresh([number()], "int64")
