"""Runs the engine on source text, and real PyTorch beside it."""

import re
import warnings
from pathlib import Path
from textwrap import dedent

from tensortrail.engine.runner import Record, Runner
from tensortrail.engine.store import ResultStore
from tensortrail.engine.units import units_of
from tensortrail.engine.workspace import Workspace
from tensortrail.flow.observer import Observer
from tensortrail.flow.program import Basis, Program
from tensortrail.project.environment import Environment
from tensortrail.project.imports import Project
from tensortrail.project.lookup import Lookup
from tensortrail.rules.catalogue import RULES

ROOT = Path("/project").resolve()
MAIN = ROOT / "main.py"
IMPORTS = "import einops\nimport numpy as np\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"
DEFAULT_RULES = frozenset(name for name, rule in RULES.items() if rule.default)
_MARK = re.compile(r"# (error|warning): ([\w-]+)")


def program(source):
    return IMPORTS + dedent(source).lstrip("\n")


def findings(text, rules=DEFAULT_RULES, **modules):
    """`modules` are the project's other files, by module name with `__` for the slash."""
    workspace = Workspace(ROOT, Environment())
    for name, source in modules.items():
        workspace.set_text(ROOT / f"{name.replace('__', '/', 1)}.py", program(source))
    workspace.set_text(MAIN, text)
    report = workspace.check(MAIN, rules)
    assert not report.faults, report.faults[0]
    return list(report.findings)


def check(source, rules=DEFAULT_RULES, **modules):
    """Asserts that just the lines marked `# error: RULE` or `# warning: RULE` are reported so."""
    texts = {"main": program(source)} | {name.rpartition("__")[2]: program(text) for name, text in modules.items()}
    expected = [
        (name, number, *mark)
        for name, text in texts.items()
        for number, line in enumerate(text.split("\n"), 1)
        for mark in _MARK.findall(line)
    ]
    found = findings(texts["main"], rules, **modules)
    assert sorted((f.span.path.stem, f.span.line, f.severity, f.rule) for f in found) == sorted(expected), found
    return found


def applied(text, fix):
    lines = text.split("\n")
    for edit in sorted(fix.edits, key=lambda edit: edit.span, reverse=True):
        span = edit.span
        head, tail = lines[span.line - 1][: span.column - 1], lines[span.end_line - 1][span.end_column - 1 :]
        lines[span.line - 1 : span.end_line] = [head + edit.text + tail]
    return "\n".join(lines)


def run_for_real(text):
    namespace = {"__name__": "__main__"}
    with warnings.catch_warnings(action="ignore"):
        exec(compile(text, "main.py", "exec"), namespace)
    return namespace


def inferred(text):
    """What the interpreter makes of the global `result`, and its context."""
    project = Project(ROOT, Environment())
    project.set_text(MAIN, text)
    module, found = project.read(MAIN), []

    class Capturing(Observer):
        def finish_run(self, context):
            found.append(run.globals_of(MAIN)["result"])

    run = Program(project, Lookup(project), ResultStore(project, reuse=True), lambda: False, Basis())
    runner = Runner(run, module, [*units_of(module)][-1], Record(), Capturing())
    runner.run()
    return found[0], runner.machine.context
