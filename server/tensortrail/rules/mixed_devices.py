"""One operation gets tensors that are on different devices.

Such code passes every test on a CPU and fails on the GPU. The usual causes are a factory without `device=`, a tensor
attribute that is no buffer, layers in a plain list, a `.to()` whose result is dropped, a model moved without its batch
or the reverse, and data from `torch.load` or `pickle.load`. The trail leads from the cause to the failure, and one
cause gives one finding.

The finding is an error when both devices are certain. It is a warning when the other tensor is wherever a device
variable, a module or an argument of `forward` is. In a plain function, an argument counts only if the code shows that
it may be on an accelerator, by reading its device or copying its dtype.

What PyTorch accepts is not reported: 0-dim host tensors in elementwise operations, host indices, `copy_`, slice
assignment, and code under a default device.

## Example

```python
import torch
from torch import nn


class Padded(nn.Module):
    def forward(self, rows):
        padding = torch.zeros(rows.size(0), 1)
        return torch.cat([rows, padding], dim=1)
```

## Use instead

```python
import torch
from torch import nn


class Padded(nn.Module):
    def forward(self, rows):
        padding = torch.zeros(rows.size(0), 1, device=rows.device)
        return torch.cat([rows, padding], dim=1)
```

## Fixes

| Fix | Safe |
|---|---|
| Add `device=` to the factory | if every run that passes it goes on to the failure, the device can be named there, and no other line may need the tensor on the host; never for a random factory, whose stream would change |
| Add `.to(...)` after a random or legacy factory, such as `torch.FloatTensor` | on the same terms, unless the tensor is pinned or shares an array's memory |
| Register the attribute as a buffer, with `persistent=False` to keep the checkpoint's keys | no: a buffer follows `.half()` |
| Use `nn.ModuleList` or `nn.ModuleDict` | no: checkpoints and optimisers gain parameters |
| Assign the result of `.to()` | on the same terms, if the name is the function's own, the dtype stays, and the tensor is only read |
| Add `map_location=`, or move the model | no: more than this tensor moves |
| Move the operand, or each element of the list | where both operands are surely tensors, and the moved one is only read |
"""

from collections.abc import Iterator

from tensortrail.findings import Finding
from tensortrail.library.events import DevicesMixed, SeenOnHost
from tensortrail.rules import device_fixes
from tensortrail.rules.device_words import origin, whereabouts
from tensortrail.rules.scene import Scene
from tensortrail.syntax.sites import Site
from tensortrail.values.places import Where
from tensortrail.values.trails import steps


def findings(scene: Scene) -> Iterator[Finding]:
    causes = set()
    on_host = {event.site for event in scene.events if isinstance(event, SeenOnHost)}
    groups = sorted(scene.by_site(DevicesMixed), key=lambda group: (not group[0].always, group[0].caller is not None))
    events = [event for group in groups for event in group]
    for event in events:
        stray, other = event.stray.tensor.device, event.other.tensor.device
        trail = steps(stray.trail)
        cause = _cause(event)
        is_ours = scene.is_ours(event, trail) or (
            other.where is Where.CARD and scene.is_ours(event, steps(other.trail))
        )
        if cause in causes or not is_ours or (other.where is Where.ARGUMENT and event.site in on_host):
            continue
        causes.add(cause)
        path = scene.stands_at(event).definition.path
        message = f"a tensor {whereabouts(stray)} meets one {whereabouts(other)}{origin(stray, path)}"
        is_certain = (
            other.where is Where.CARD
            and stray.where is not Where.SAVED
            and not (stray.where is Where.CARD and "cuda" in (stray.key, other.key))  # the current card may be any
            and not any(s.kind in ("loader", "loaded", "model", "layer") for s in trail)
        )
        ending = f"it meets a tensor {whereabouts(other)}{origin(other, event.site.definition.path)}"
        peers = [peer for peer in events if _cause(peer) == cause]
        fixes = [*device_fixes.at_cause(scene, event, peers), device_fixes.at_operation(scene, event)]
        yield scene.finding("mixed-devices", event, event.always and is_certain, message, trail, ending, fixes, peers)


def _cause(event: DevicesMixed) -> Site:
    trail = steps(event.stray.tensor.device.trail)
    return trail[0].site if trail else event.site
