"""A tensor that is or may be on an accelerator reaches code that reads only host memory.

That is `.numpy()`; a function of NumPy, scikit-learn, SciPy, pandas or matplotlib that converts its argument; a NumPy
array, unless one number is wanted; or the lengths of `pack_padded_sequence`. All pass on a CPU and raise on a GPU.

The finding is an error when the tensor is certainly on a named accelerator, and a warning when it is wherever a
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

Call `.cpu()` first. It does nothing to a tensor on the CPU, and copies one on a GPU. So it is safe where the array is
[only read](../analysis.md#safe-fixes), and the callee is known to give no tensor back. It is not offered where the value
may be something other than a tensor.
"""

from collections.abc import Iterator

import libcst as cst

from tensortrail.findings import Edit, Finding
from tensortrail.library.events import HostOnlyCall
from tensortrail.rules import device_doubts, device_words, editing
from tensortrail.rules.safety import Proposal
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import quoted
from tensortrail.syntax.locating import Located, locate
from tensortrail.values.places import Where
from tensortrail.values.trails import steps


def findings(scene: Scene) -> Iterator[Finding]:
    for group in scene.by_site(HostOnlyCall):
        credible = (event for event in group if device_doubts.may_be_on_a_gpu(scene, event, event.tensor.device))
        if not (event := next((event for event in credible if not event.is_side_table), None)):
            continue
        device = event.tensor.device
        trail = steps(device.trail)
        if not scene.is_ours(event, trail) or not (scene.owns(event.site) or device.where is Where.CARD):
            continue
        what = "`.numpy()`" if event.what == "numpy" else event.what
        message = f"{what} needs a tensor on the CPU, but {_subject(scene, event)} {device_words.whereabouts(device)}"
        message += device_words.origin(device, scene.stands_at(event).definition.path)
        conditions = [
            all(other.converts for other in group),
            event.what == "numpy" or event.caller is None or None,  # other callers may pass lists or arrays
        ]
        proposal = Proposal("Move it to the CPU with `.cpu()`", _edits(event), conditions, copies=group)
        fixes = [proposal] if all(other.is_always_tensor for other in group) else []
        is_error = event.always and device.where is Where.CARD
        text = device_words.PACKED if event.keyword == "lengths" else f"can't convert ... {device_words.CONVERTED} ..."
        yield scene.finding("host-only-call", event, is_error, message, trail, f'PyTorch raises "{text}"', fixes, group)


def _subject(scene: Scene, event: HostOnlyCall) -> str:
    located, node = locate(event.site)
    value = _argument(event, located, node)
    if event.what == "numpy":
        value = node.func.value if isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute) else None
    return quoted(located.text(value)) if value and scene.owns(event.site) else "this one"


def _argument(event: HostOnlyCall, located: Located, node: cst.CSTNode) -> cst.BaseExpression | None:
    value: cst.CSTNode | None = None
    if isinstance(node, cst.Call):
        value = editing.argument(node, event.position, event.keyword)
    elif event.keyword == "value" and isinstance(statement := located.statement(node), cst.Assign):
        value = statement.value if [target.target for target in statement.targets] == [node] else None
    elif event.keyword == "index" and isinstance(node, cst.Subscript) and len(node.slice) == 1:
        value = getattr(node.slice[0].slice, "value", None)
    return value if isinstance(value, cst.BaseExpression) else None


def _edits(event: HostOnlyCall) -> tuple[Edit, ...]:
    located, node = locate(event.site)
    if event.what == "numpy":
        is_method = isinstance(node, cst.Call) and not node.args and editing.called_name(node) == "numpy"
        return (
            (editing.before(located, node.func.attr, "cpu()."),)
            if is_method and isinstance(node, cst.Call) and isinstance(node.func, cst.Attribute)
            else ()
        )
    if (value := _argument(event, located, node)) is None:
        return ()
    return (editing.with_method_on_each if event.in_sequence else editing.with_method)(
        located, value, "cpu()" if event.keyword == "lengths" else "detach().cpu()"
    )
