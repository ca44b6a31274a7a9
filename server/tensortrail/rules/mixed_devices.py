"""One operation gets tensors that are on different devices.

Such code passes every test on a CPU and fails on the GPU. The usual causes are a factory without `device=`, a tensor
attribute that is no buffer, layers in a plain list, a `.to()` whose result is dropped, a model moved without its batch
or the reverse, and data from `torch.load` or `pickle.load`. The trail leads from the cause to the failure, and one
cause gives one finding.

The finding is an error when both devices are certain. It is a warning when the other tensor is wherever a device
variable, a module or an argument of `forward` is. In a plain function, an argument counts only if the code shows that
it may be on an accelerator, by reading its device or copying its dtype.

What PyTorch accepts is not reported: 0-dim CPU tensors in elementwise operations (but not in `clamp`), CPU indices, `copy_`, slice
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
| Add `device=` to the factory | if every run that passes it goes on to the failure, the device can be named there, and no other line may need the tensor on the CPU; never for a random factory, whose stream would change |
| Add `.to(...)` after a random or legacy factory, such as `torch.FloatTensor` | on the same terms, unless the tensor is pinned or shares an array's memory |
| Register the attribute as a buffer, with `persistent=False` to keep the checkpoint's keys | no: a buffer follows `.half()` |
| Use `nn.ModuleList` or `nn.ModuleDict` | no: checkpoints and optimisers gain parameters |
| Assign the result of `.to()` | on the same terms, if the name is the function's own, the dtype stays, and the tensor is only read |
| Add `map_location=`, or move the model | no: more than this tensor moves |
| Move the operand, or each element of the list | where both operands are surely tensors, and the moved one is only read |
"""

from collections.abc import Iterator
from dataclasses import replace

from tensortrail.findings import Finding
from tensortrail.library.events import DevicesMixed, SeenOnHost
from tensortrail.rules import device_doubts, device_fixes, device_words
from tensortrail.rules.safety import DEFAULT_DEVICE_IS_SET
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import excerpt
from tensortrail.syntax.sites import Site
from tensortrail.values.places import Device, Reason, Where
from tensortrail.values.tensors import Supply
from tensortrail.values.trails import steps


def findings(scene: Scene) -> Iterator[Finding]:
    on_host = {event.site for event in scene.events if isinstance(event, SeenOnHost)}
    groups = sorted(scene.by_site(DevicesMixed), key=lambda group: (not group[0].always, group[0].caller is not None))
    by_cause: dict[Site, list[DevicesMixed]] = {}
    for event in (event for group in groups for event in group):
        by_cause.setdefault(_cause(event), []).append(event)
    for peers in by_cause.values():
        if first := next((peer for peer in peers if _is_credible(scene, peer, on_host)), None):
            yield _finding(scene, first, peers)


def _is_credible(scene: Scene, event: DevicesMixed, on_host: set[Site]) -> bool:
    stray, other = event.stray.tensor.device, event.other.tensor.device
    is_ours = scene.is_ours(event, steps(stray.trail)) or (
        other.where is Where.CARD and scene.is_ours(event, steps(other.trail))
    )
    return (
        is_ours
        and event.are_tensors
        and not event.is_moved_in_place
        and not (_is_as_its_callers_say(event) and event.site in on_host)
        and device_doubts.may_be_on_a_gpu(scene, event, other)
        and not (device_doubts.follows_the_default(stray) and device_doubts.may_have_another_default(scene))
        and not (stray.where is Where.CARD and device_doubts.may_have_another_card(scene, stray, other))
    )


def _is_as_its_callers_say(event: DevicesMixed) -> bool:
    """Only a public module has to work on whatever device its user picks."""
    device = event.other.tensor.device
    is_private = isinstance(device.key, Supply) and not device.key.is_public and event.caller is None
    return device.where is Where.ARGUMENT or is_private


def _finding(scene: Scene, event: DevicesMixed, peers: list[DevicesMixed]) -> Finding:
    stray, other = event.stray.tensor.device, event.other.tensor.device
    message = device_words.clash(scene, event)
    ending = f'PyTorch raises "{device_words.error_text(event)}"'
    if origin := device_words.origin(other, event.site.definition.path):
        ending += f" where it meets the other tensor{origin}"
    fixes = [*device_fixes.at_cause(scene, event, peers), device_fixes.at_operation(scene, event)]
    unless = (DEFAULT_DEVICE_IS_SET,) if device_doubts.follows_the_default(stray) else ()
    is_error = event.always and _is_certain(stray, other)
    finding = scene.finding("mixed-devices", event, is_error, message, steps(stray.trail), ending, fixes, peers, unless)
    return replace(finding, cause=excerpt(_cause(event))[0])


def _is_certain(stray: Device, other: Device) -> bool:
    return (
        other.where is Where.CARD
        and stray.where is not Where.SAVED
        and not (stray.where is Where.CARD and "cuda" in (stray.key, other.key))  # the current card may be any
        and not stray.reason & (Reason.BATCHED | Reason.LOADED | Reason.BUILT)
    )


def _cause(event: DevicesMixed) -> Site:
    return event.stray.tensor.device.cause or event.site
