"""Small projects, run before and after `--fix`. cases/README.md gives the method."""

import re
import tempfile
from collections import Counter
from pathlib import Path

from tests.measure.marked import CASES
from tests.measure.projects import check_projects, write_projects

PROGRAMS = CASES / "programs"
_FAILINGS = ("harmed", "hidden", "false error", "warned", "missed")
_IMPORTS = "import numpy as np\nimport torch\nimport torch.nn.functional as F\nfrom torch import nn\n"


def read(file):
    """Each project's texts by path, under its name."""
    found = re.findall(r"(?ms)^#### (\S+)\n(.*?)(?=^#### |\Z)", Path(file).read_text(encoding="utf-8"))
    return {name: _texts(body) for name, body in found}


def _texts(body):
    main, *others = re.split(r"(?m)^## (\S+)\n", body)
    texts = ({"main.py": main} if main.strip() else {}) | dict(zip(others[::2], others[1::2], strict=True))
    return {path: _IMPORTS + text for path, text in texts.items()}


def judge(projects):
    """The verdicts that hold of each project."""
    with tempfile.TemporaryDirectory() as scratch:
        root = Path(scratch).resolve()
        write_projects(root, projects)
        found = check_projects(root, projects)
        before = {name: _outputs(root / name, texts) for name, texts in projects.items()}
        left = check_projects(root, projects, "--fix")
        return {
            name: _of_findings(texts, found[name], before[name])
            | _of_fixes(root / name, texts, left[name], before[name])
            for name, texts in projects.items()
        }


def _outputs(folder, texts):
    """What the script prints without a card and with, or None where it raises."""
    from tests.devices.scripts import run_script  # the other measures need no torch

    script = folder / next(path for path in texts if Path(path).name == "main.py")
    runs = (run_script(script, folder, cards) for cards in (0, 2))
    return [None if run.error else run.printed for run in runs]


def _of_findings(texts, found, outputs):
    works = None not in outputs
    lines = ((path, *line) for path, text in texts.items() for line in enumerate(text.split("\n"), 1))
    marked = {(path, number) for path, number, line in lines if "# expect" in line}
    # A doubtful softmax runs, so running does not speak against its warning.
    warnings = [finding for finding in found if finding.severity == "warning" and "softmax" not in finding.rule]
    return _holding(
        {
            "ran": works,
            "false error": works and any(finding.severity == "error" for finding in found),
            "warned": works and warnings,
            "missed": marked.difference(*(finding.route for finding in found)),
        }
    )


def _of_fixes(folder, texts, left, before):
    if all((folder / path).read_text(encoding="utf-8") == text for path, text in texts.items()):
        return set()
    after = _outputs(folder, texts)
    return _holding(
        {
            "harmed": any(old not in (None, new) for old, new in zip(before, after, strict=True)),
            "hidden": not left and None in after,
            "mended": None in before and None not in after,
        }
    )


def _holding(verdicts):
    return {verdict for verdict, holds in verdicts.items() if holds}


def score(files, verbose):
    judged = [item for file in files for item in judge(read(file)).items()]
    for name, verdicts in judged if verbose else ():
        for verdict in sorted(verdicts.intersection(_FAILINGS)):
            print(verdict, name, sep="\t")
    counts = Counter(verdict for _, verdicts in judged for verdict in verdicts)
    figures = ", ".join(f"{verdict} {counts[verdict]}" for verdict in ("ran", *_FAILINGS, "mended"))
    print(f"programs: of {len(judged)}, {figures}")
