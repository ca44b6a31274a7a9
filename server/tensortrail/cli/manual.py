"""Each rule's manual page, for `--explain` and for docs/rules."""

from inspect import cleandoc

from tensortrail.project.settings import UNUSED_SUPPRESSION
from tensortrail.rules.catalogue import RULES

_UNUSED_SUPPRESSION_DOC = """
A `# tensortrail: ignore` comment that suppresses nothing, or names no rule.

Such a comment would hide a later fault on its line. Select this rule for runs over the whole project: a suppression
that only a caller in another file needs looks unused when that caller is not checked.

## Example

```python
import torch

flat = torch.zeros(2, 3).view(6)  # tensortrail: ignore[noncontiguous-view]
```

## Use instead

```python
import torch

flat = torch.zeros(2, 3).view(6)
```
"""


def pages() -> dict[str, str]:
    """Markdown, by rule."""
    found = {name: _page(name, rule.doc, rule.default) for name, rule in RULES.items()}
    return found | {UNUSED_SUPPRESSION: _page(UNUSED_SUPPRESSION, _UNUSED_SUPPRESSION_DOC, default=False)}


def _page(name: str, doc: str, default: bool) -> str:
    summary, _, rest = cleandoc(doc).partition("\n\n")
    state = "On by default." if default else f"Off by default: turn it on with `--extend-select {name}`."
    return f"# {name}\n\n{summary}\n\n{state}\n\n{rest}".rstrip() + "\n"
