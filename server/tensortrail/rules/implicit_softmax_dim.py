"""A `softmax`, `log_softmax` or `softmin` without `dim`.

The functions of `torch.nn.functional` and the layers then choose by rank: dim 0 for ranks 0, 1 and 3, and dim 1 for
all others. For a `(batch, time, classes)` tensor that normalises across the batch, and nothing fails. This is a
warning. `torch.softmax(x)` and `x.softmax()` raise `TypeError`, which is an error.

A layer is reported at its constructor, and the trail shows where it is applied.

## Example

```python
import torch
import torch.nn.functional as F

logits = torch.randn(8, 10)
chances = F.softmax(logits)
```

## Use instead

```python
import torch
import torch.nn.functional as F

logits = torch.randn(8, 10)
chances = F.softmax(logits, dim=1)
```

## Fixes

| Fix | Safe |
|---|---|
| Write the dim that PyTorch uses today | where that is the last axis or a convolution's channels, and the rank is sure at every use; never for a layer, which other code may apply too |
| Choose a dim | never applied by `--fix`, even with `--unsafe-fixes`; the editor lists the choices, the likely one first |
"""

from collections.abc import Iterator

import libcst as cst

from tensortrail.findings import Edit, Finding
from tensortrail.library.conclusions import implicit_dim
from tensortrail.library.events import Softmax
from tensortrail.rules.editing import called_name, is_none, with_keyword
from tensortrail.rules.safety import Proposal
from tensortrail.rules.scene import Scene
from tensortrail.rules.softmax_over_batch import batch_evidence
from tensortrail.rules.wording import shape_text
from tensortrail.syntax.locating import locate
from tensortrail.values.trails import Step

_CHOICES = {-1: "the last axis", 1: "axis 1, as now for ranks 2, 4 and up", 0: "axis 0, as now for ranks 1 and 3"}


def findings(scene: Scene) -> Iterator[Finding]:
    for group in scene.by_site(Softmax):
        events = [event for event in group if event.dim is None]
        if not events or not scene.owns(events[0].site):
            continue
        uses = [event for event in events if event.tensor] or events
        if not uses[0].tensor and len(group) > len(events):
            continue  # the layer's `dim` was set afterwards
        event = min(uses, key=lambda use: (use.rank != 3, use.rank is None))
        dims = {None if use.rank is None else implicit_dim(use.rank) for use in uses}
        today = dims.pop() if len(dims) == 1 and not event.needs_dim else None
        is_batch = any(use.rank == 3 or batch_evidence(use) for use in uses)
        trail = [Step(event.applied_at, "applies it", event.caller)] if event.applied_at else []
        fixes = _proposals(scene, event, uses, today)
        message = f"`{event.name}` has no `dim`, so {_outcome(event, today, is_batch)}"
        yield scene.finding(
            "implicit-softmax-dim",
            event,
            event.needs_dim and event.always,
            message,
            trail,
            "no `dim` is given here",
            fixes,
            events,
        )


def _proposals(scene: Scene, event: Softmax, uses: list[Softmax], today: int | None) -> list[Proposal]:
    is_layer = any(use.applied_at for use in uses)  # code that we do not see may apply it too
    if today is not None and all(map(_is_surely_meant, uses)):
        return [Proposal(f"Keep today's behaviour: `dim={today}`", _edits(scene, event, today), [not is_layer])]
    likely_first = sorted(_CHOICES, key=lambda dim: not (dim == 1 and event.has_channels))
    titles = {dim: _CHOICES[dim].partition(",")[0] if event.needs_dim else _CHOICES[dim] for dim in likely_first}
    return [
        Proposal(f"Normalise over {title}: `dim={dim}`", _edits(scene, event, dim), guess=True)
        for dim, title in titles.items()
    ]


def _is_surely_meant(use: Softmax) -> bool:
    """Writing down any other axis would bury a likely mistake, and PyTorch's warning with it."""
    return not batch_evidence(use) and (use.sure_rank in (1, 2) or (use.sure_rank in (4, 5) and use.has_channels))


def _outcome(event: Softmax, today: int | None, is_batch: bool) -> str:
    if event.needs_dim:
        return "it raises `TypeError`"
    if event.rank is None or event.tensor is None:
        return "PyTorch uses dim 0 for ranks 0, 1 and 3, and dim 1 otherwise"
    shape = shape_text(event.tensor.shape)
    choice = (
        f"PyTorch uses dim {implicit_dim(event.rank)} for {f'rank {event.rank}' if '?' in shape else f'shape {shape}'}"
    )
    if event.rank == 3 or batch_evidence(event):
        return f"{choice}, which {'is' if batch_evidence(event) else 'is usually'} the batch"
    return choice if today is not None and not is_batch else f"{choice}, and may use another for other ranks"


def _edits(scene: Scene, event: Softmax, dim: int) -> tuple[Edit, ...]:
    located, node = locate(event.site)
    if not isinstance(node, cst.Call) or any(argument.star for argument in node.args):
        return ()
    module, name = scene.module(event.site), called_name(node)
    if not name.lower().endswith(("softmax", "softmin")) and not (
        isinstance(node.func, cst.Name) and module and module.binding(name)
    ):
        return ()  # a callable that was passed in may be something else next time
    positional = [argument.value for argument in node.args if not argument.keyword]
    if positional and is_none(positional[-1]):
        return (Edit(located.span(positional[-1]), str(dim)),)
    takes_input = not (event.applied_at or event.tensor is None or event.is_method)
    return () if len(positional) > takes_input else with_keyword(located, node, "dim", str(dim))
