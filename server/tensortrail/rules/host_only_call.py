"""A tensor that is or may be on an accelerator reaches code that reads only host memory.

That is `.numpy()`, a NumPy function or array, or the lengths of `pack_padded_sequence`. All pass on a CPU and raise on
a GPU. The finding is an error when the tensor is certainly on a named accelerator, and a warning when it is wherever a
device variable, a module or an argument of `forward` is.

## Example

```python
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
errors = torch.rand(4, device=device)
print(errors.numpy())
```

## Use instead

```python
import torch

device = "cuda" if torch.cuda.is_available() else "cpu"
errors = torch.rand(4, device=device)
print(errors.cpu().numpy())
```

## Fixes

Call `.cpu()` first. It does nothing to a tensor on the host, and copies one on a GPU. So it is safe where the array is
[only read](../analysis.md#safe-fixes), and the callee is known to give no tensor back. It is not offered where the value
may be something other than a tensor.
"""

from collections.abc import Iterator

import libcst as cst

from tensortrail.findings import Edit, Finding
from tensortrail.library.events import HostOnlyCall
from tensortrail.rules import device_doubts, editing
from tensortrail.rules.device_words import origin, whereabouts
from tensortrail.rules.safety import Proposal
from tensortrail.rules.scene import Scene
from tensortrail.syntax.locating import locate
from tensortrail.values.places import Where
from tensortrail.values.trails import steps


def findings(scene: Scene) -> Iterator[Finding]:
    for group in scene.by_site(HostOnlyCall):
        credible = (event for event in group if device_doubts.may_be_on_a_gpu(scene, event, event.tensor.device))
        if not (event := next(credible, None)):
            continue
        device = event.tensor.device
        trail = steps(device.trail)
        if not scene.is_ours(event, trail) or not (scene.owns(event.site) or device.where is Where.CARD):
            continue
        what = "`.numpy()`" if event.what == "numpy" else event.what
        message = f"a tensor {whereabouts(device)} reaches {what}, which needs it on the host"
        message += origin(device, scene.stands_at(event).definition.path)
        conditions = [
            all(other.converts for other in group),
            event.what == "numpy" or event.caller is None or None,  # other callers may pass lists or arrays
        ]
        proposal = Proposal("Move it to the host with `.cpu()`", _edits(event), conditions, copies=group)
        fixes = [proposal] if all(other.is_always_tensor for other in group) else []
        is_error = event.always and device.where is Where.CARD
        yield scene.finding("host-only-call", event, is_error, message, trail, "this reads host memory", fixes, group)


def _edits(event: HostOnlyCall) -> tuple[Edit, ...]:
    located, node = locate(event.site)
    value: cst.CSTNode | None = None
    if event.what == "numpy":
        is_method = isinstance(node, cst.Call) and not node.args and editing.called_name(node) == "numpy"
        return (
            (editing.before(located, node.func.attr, "cpu()."),)
            if is_method and isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)
            else ()
        )
    if isinstance(node, cst.Call):
        value = editing.argument(node, event.position, event.keyword)
    elif event.keyword == "value" and isinstance(statement := located.statement(node), cst.Assign):
        value = statement.value if [target.target for target in statement.targets] == [node] else None
    elif event.keyword == "index" and isinstance(node, cst.Subscript) and len(node.slice) == 1:
        value = getattr(node.slice[0].slice, "value", None)
    if not isinstance(value, cst.BaseExpression):
        return ()
    return (editing.with_method_on_each if event.in_sequence else editing.with_method)(
        located, value, "cpu()" if event.keyword == "lengths" else "detach().cpu()"
    )
