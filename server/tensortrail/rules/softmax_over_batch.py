"""A softmax whose `dim` is the batch axis.

Each sample's result then depends on the others in its batch. Nothing fails: the model just learns badly. It often
comes from silencing PyTorch's warning about a missing `dim` with `dim=0`.

`dim=0` is right for a vector or a stack of experts, so the axis counts as the batch only on evidence: a layer's
contract, a `DataLoader`, the letter `b` first in an einsum or einops pattern, a classification loss that follows, or a size
named `B`, `batch_size` or the like. A softmax is left alone when the code goes on to sum over that axis, as attention
pooling does, or when it normalises a row of similarities, as in a contrastive loss.

## Example

```python
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(16)
        self.out = nn.Linear(16, 4)

    def forward(self, features):
        return self.out(self.norm(features)).log_softmax(dim=0)
```

## Use instead

```python
from torch import nn


class Head(nn.Module):
    def __init__(self):
        super().__init__()
        self.norm = nn.BatchNorm1d(16)
        self.out = nn.Linear(16, 4)

    def forward(self, features):
        return self.out(self.norm(features)).log_softmax(dim=-1)
```

## Fixes

Another `dim` changes the results, so the editor offers the choices and `--fix` applies none.
"""

from collections.abc import Iterator
from dataclasses import replace

import libcst as cst

from tensortrail.findings import Edit, Finding
from tensortrail.library.events import Softmax
from tensortrail.rules.editing import argument
from tensortrail.rules.safety import Proposal
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import cited
from tensortrail.syntax.locating import locate
from tensortrail.values.trails import Step


def batch_evidence(event: Softmax) -> Step | None:
    """That the normalised axis is the batch, and by mistake."""
    if not event.axis or not event.tensor:
        return None
    axis, shape = event.axis, event.tensor.shape
    # Two batch axes make a table of pairs, a later sum makes the result a weighting, and so does normalising both ways.
    if shape.count(axis.size) > 1 or axis.is_summed_later or axis.has_other_softmax:
        return None
    is_one_a_sample = sum(extent != 1 for extent in shape) < 2  # which is normalised across them on purpose
    return (None if is_one_a_sample else axis.called_batch) or axis.scored_as_batch


def findings(scene: Scene) -> Iterator[Finding]:
    for group in scene.by_site(Softmax):
        event = next((event for event in group if event.dim is not None and batch_evidence(event)), None)
        if not event or not (evidence := batch_evidence(event)) or not scene.owns(event.site):
            continue
        located, node = locate(event.site)
        written = (
            argument(node, int(not (event.is_method or event.applied_at)), "dim")
            if isinstance(node, cst.Call)
            else None
        )
        fixes = []
        if isinstance(written, (cst.Integer, cst.UnaryOperation)):
            choices = {-1: "the last axis"} | ({1: "axis 1"} if event.dim == 0 and event.rank != 2 else {})
            fixes = [
                Proposal(f"Normalise over {words}: `dim={dim}`", (Edit(located.span(written), str(dim)),), guess=True)
                for dim, words in choices.items()
                if dim != event.dim and not (event.rank and dim + event.rank == event.dim)
            ]
        trail = [
            evidence,
            *([Step(event.applied_at, "applies it", event.caller)] if event.applied_at else []),
        ]
        message = f"`{event.name}` over dim {event.dim} normalises across the batch: {cited(trail[0], event.site.definition.path)}"
        trail = [replace(step, caller=event.caller) for step in trail]  # evidence is not a route
        finding = scene.finding(
            "softmax-over-batch", event, False, message, trail, "this mixes the samples", fixes, group
        )
        yield replace(finding, span=located.span(written)) if written else finding
