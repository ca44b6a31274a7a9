"""A `view` or `view_as` that the tensor's strides forbid.

`view` never copies. After a transpose, a permute, a slice or an `expand`, the elements that it would merge into
one axis may not lie in a row, and PyTorch raises "view size is not compatible with input tensor's size and stride".
Many operations in between, such as `clone`, `+` or a convolution, keep the order that they are given. A view of a
strided tensor that PyTorch allows is not reported.

The finding is an error when the line raises whenever it is reached. It is a warning when that takes a particular
branch or caller, or rests on an argument being contiguous. The gradient that a custom `backward` receives may have
any layout, so merging its axes is a warning too.

## Example

```python
import torch

scores = torch.randn(8, 10)
ranked = scores.topk(5, dim=1).indices.t()
hits = (ranked == 3).view(-1)
```

## Use instead

```python
import torch

scores = torch.randn(8, 10)
ranked = scores.topk(5, dim=1).indices.t()
hits = (ranked == 3).reshape(-1)
```

## Fixes

| Fix | Safe |
|---|---|
| Use `reshape`, which copies only where `view` would raise | where the result is [only read](../analysis.md#safe-fixes) |
| Call `.contiguous()` first | no: it also copies where the view worked |
"""

from collections.abc import Iterator

from tensortrail.findings import Finding
from tensortrail.library.events import SuppliedView, View, ViewAccepted
from tensortrail.rules import view_fixes
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import cited
from tensortrail.values.trails import Step, callers, steps


def _trail(event: View) -> list[Step]:
    if not isinstance(event, SuppliedView):
        return steps(event.tensor.trail)
    supply = event.tensor.supply
    return (
        [Step(supply.site, "is a gradient, which may have any layout", None)] if supply and supply.is_gradient else []
    )


def _is_explained_away(events: list[View], accepted: list[ViewAccepted]) -> bool:
    if any(other.caller for other in accepted) and all(event.tensor.supply for event in events):
        return True  # taking a parameter as contiguous was wrong: its callers pass one so strided that the view works
    # The function's own run found the view to work, and a caller's run only knew less of the sizes.
    return any(other.caller is None for other in accepted) and all(
        event.caller in callers(_trail(event)[0].caller)
        and not all(isinstance(size, int) for size in event.tensor.shape)
        for event in events
    )


def findings(scene: Scene) -> Iterator[Finding]:
    accepted = {group[0].site: group for group in scene.by_site(ViewAccepted)}
    for group in scene.by_site(View):
        events = [event for event in group if _trail(event) and scene.is_ours(event, _trail(event))]
        if events and not _is_explained_away(events, accepted.get(events[0].site, [])):
            event, trail = events[0], _trail(events[0])
            is_error = event.always and not isinstance(event, SuppliedView)
            cause = cited(trail[0], scene.stands_at(event).definition.path)
            message = f"{'cannot' if is_error else 'may fail to'} view {view_fixes.subject(event)}: {cause}"
            ending = "`view` needs the axes that it merges to be contiguous"
            yield scene.finding(
                "noncontiguous-view", event, is_error, message, trail, ending, view_fixes.fixes(group), group
            )
