"""Loss functions."""

from tensortrail.library.elementwise import broadcast
from tensortrail.library.table import Call, op
from tensortrail.values.ranks import any_axes
from tensortrail.values.tensors import UNCLEAR_LAYOUT, Tensor
from tensortrail.values.value import Value

_TOTALS = ("mean", "sum", "batchmean")


@op("cross_entropy nll_loss", "input! target! weight? *_ reduction='mean'", method=False)
def classification(
    call: Call, scores: Tensor, _: Tensor, __: Value, rest: tuple[Value, ...], reduction: Value
) -> Value:
    if scores.axes and scores.rank != 1:
        reason = "takes the batch on axis 0"
        call.context.mark_batch(scores.shape[0], call.site, reason)
        call.context.mark_scored(scores, call.site, reason)
    if reduction in _TOTALS and len(rest) < 4:
        return call.fresh([])
    if scores.rank is None or reduction != "none":
        return call.fresh([any_axes(reduction == "none")])
    return call.fresh([*scores.shape[:1], *scores.shape[2:]] if scores.rank > 1 else [])


@op("binary_cross_entropy", "input! target! weight? *_ reduction='mean'", method=False)
@op(
    "binary_cross_entropy_with_logits",
    "input! target! weight? *_ reduction='mean' pos_weight?",
    method=False,
    scalars=True,
)
def weighted(
    call: Call, x: Tensor, target: Tensor, _: Value, rest: tuple[Value, ...], reduction: Value, __: Value = None
) -> Value:
    return regression(call, x, target, rest, reduction)


@op("huber_loss", "input! target! *_ reduction='mean'", method=False)
@op(
    "mse_loss l1_loss smooth_l1_loss kl_div",
    "input! target! *_ reduction='mean'",
    method=False,
    scalars=True,
)
def regression(call: Call, x: Tensor, target: Tensor, rest: tuple[Value, ...], reduction: Value) -> Value:
    if reduction in _TOTALS and not rest:
        return call.fresh([])
    if reduction != "none":
        return call.unknown()
    return call.fresh(broadcast(call, [x, target])[0], doubts=0 if x.is_plain and target.is_plain else UNCLEAR_LAYOUT)
