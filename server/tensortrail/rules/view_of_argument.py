"""A public function merges axes of a tensor that its caller supplies.

The view works for contiguous inputs, and raises for the caller who passes a cropped, permuted or channels-last one.
That is no fault until such a caller exists, so `--check` leaves the rule off unless it is selected. Editors show it
in open files as a hint, which fix-all never fixes. To harden a library, run
`tensortrail --check --select view-of-argument --fix`; editors offer the same for one file as a source action.

## Example

```python
import torch


def flatten_images(images: torch.Tensor) -> torch.Tensor:
    return images.view(images.size(0), -1)
```

## Use instead

```python
import torch


def flatten_images(images: torch.Tensor) -> torch.Tensor:
    return images.reshape(images.size(0), -1)
```

## Fixes

Those of `noncontiguous-view`.
"""

from collections.abc import Iterator

from tensortrail.findings import Finding
from tensortrail.library.events import SuppliedView, View
from tensortrail.rules import view_fixes
from tensortrail.rules.scene import Scene
from tensortrail.rules.wording import cited
from tensortrail.values.trails import Step


def findings(scene: Scene) -> Iterator[Finding]:
    for group in scene.by_site(View):
        event, supply = group[0], group[0].tensor.supply
        is_only_supplied = all(
            isinstance(e, SuppliedView) and e.tensor.supply and not e.tensor.supply.is_gradient for e in group
        )
        if supply and is_only_supplied and scene.owns(event.site):
            cause = Step(supply.site, "comes from the caller, in any layout", None)
            message = f"a strided argument would fail to view {view_fixes.subject(event)}: {cited(cause, event.site.definition.path)}"
            yield scene.finding(
                "view-of-argument",
                event,
                False,
                message,
                [cause],
                "this view merges axes",
                view_fixes.fixes(group),
                group,
            )
