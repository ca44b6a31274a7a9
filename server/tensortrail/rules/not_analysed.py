"""Code that could not be analysed, and why.

The cause is a syntax error, a file that cannot be read, nesting past a limit, or a fault in tensortrail. The rest of
the file and of the run goes on. Within a definition, only the statements that do not parse are left out.

## Example

```python
def report(loss):
    print "loss:", loss
```

## Use instead

```python
def report(loss):
    print("loss:", loss)
```
"""

from collections.abc import Iterator
from pathlib import Path
from typing import TYPE_CHECKING

from tensortrail.findings import Finding, Span

if TYPE_CHECKING:
    from tensortrail.rules.scene import Scene


def findings(scene: "Scene") -> Iterator[Finding]:
    for definition, problem in scene.problems():
        text = definition.text.split("\n")[problem.line]
        yield not_analysed(scene.path, problem.reason, definition.line + problem.line, text)


def not_analysed(path: Path, reason: str, line: int = 1, text: str = "") -> Finding:
    span = (
        Span(path, line, len(text) - len(text.lstrip()) + 1, line, min(len(text.rstrip()), 200) + 1)
        if text.strip() and len(text) - len(text.lstrip()) < 200
        else Span(path, line, 1, line, 1)
    )
    return Finding("not-analysed", "warning", span, reason, (line, line))
