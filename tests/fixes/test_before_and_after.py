"""Generated projects, run before and after the real `--fix`, on the host and on a pretend GPU.

For a longer search: TENSORTRAIL_FUZZ_SEEDS=30 .ci/test tests/fixes
"""

import os
import random
import sys
from unittest.mock import patch

import pytest

from tests.cli.harness import Scratch
from tests.devices.running import run_on_cards
from tests.fixes import generating
from tests.fixes.generating import HEADER, STRIDED, VIEWABLE

SEEDS = int(os.environ.get("TENSORTRAIL_FUZZ_SEEDS", 2))
PROJECTS_PER_SEED = 60


def outcome(folder, project, library, script, cards):
    """What it computes and where that lies, or None if it raises."""
    (folder / f"{project.name}_lib.py").write_text(library)
    with patch.object(sys, "path", [str(folder), *sys.path]), patch.object(sys, "dont_write_bytecode", True):
        sys.path_importer_cache.pop(str(folder), None)
        try:
            namespace = run_on_cards(script, cards)
        except Exception:
            return None
        finally:
            sys.modules.pop(f"{project.name}_lib", None)
    return namespace["result"], namespace.get("place")


def faults_of_fix(scratch, folder, project, left):
    before = HEADER + project.library, HEADER + project.script
    after = tuple(scratch.read(f"{project.name}/{project.name}{end}.py") for end in ("_lib", ""))
    if after == before:
        if project.is_plain:
            yield "was not mended"
        return
    meant = before[0].replace("F.softmax(x)", "F.softmax(x, -1)"), before[1].replace(STRIDED, VIEWABLE)
    intended = outcome(folder, project, *meant, 0)
    for cards in (0, 1):
        old, new = (outcome(folder, project, *texts, cards) for texts in (before, after))
        if old and old != new:
            yield f"was harmed with {cards} cards"
        elif intended and (new[0] != intended[0] if new else not left):
            yield f"hides its fault with {cards} cards"


@pytest.mark.parametrize("seed", range(SEEDS))
@pytest.mark.parametrize("generate", [generating.sharing, generating.mixing, generating.normalising])
def test_a_safe_fix_harms_nothing_and_hides_nothing(tmp_path, generate, seed):
    rng, scratch = random.Random(seed), Scratch(tmp_path)
    projects = [generate(rng, f"case{number}") for number in range(PROJECTS_PER_SEED)]
    for project in projects:
        name = project.name
        scratch.write({f"{name}/{name}_lib.py": HEADER + project.library, f"{name}/{name}.py": HEADER + project.script})
    left = {path.partition("/")[0] for path in scratch.paths("--fix", "--no-cache")}
    wrong = [
        f"{project.name} {fault}:\n{project.library}{project.script}"
        for project in projects
        for fault in faults_of_fix(scratch, tmp_path, project, project.name in left)
    ]
    assert not wrong, "\n".join(wrong)
    assert any(project.is_plain for project in projects)
