"""What was skipped, or lies with another file, counts against a fix."""

import pytest

from tests.cli.harness import FAULTY, FIXED, Scratch

FLAT = "def flat(x):\n    return x.t().view(-1)\n"
HALF_TYPED = {
    "a write": "def f(x):\n    flat = x.t().view(-1)\n    flat[0] = 1 +\n",
    "a statement that has nothing to do with it": "def f(x):\n    n = (1 +\n    return x.t().view(-1).sum()\n",
    "a line at the margin": "def f(x):\n    flat = x.t().view(-1)\nif\n    flat[0] = 1\n",
    "a helper": "def g(v):\n    v[0] = 1 +\ndef f(x):\n    g(x.t().view(-1))\n",
    "a caller": FLAT + "def f(x):\n    flat(x)[0] = 1 +\n",
}
CALLERS = {
    "writes to the result": ("def f(owner, x):\n    owner.flat(x)[0] = 1\n", False),
    "keeps the result": ("def f(owner, x):\n    owner.kept = owner.flat(x)\n", False),
    "writes to the argument": ("def f(owner, x):\n    v = owner.flat(x)\n    x.zero_()\n    return v\n", False),
    "catches the failure": ("try:\n    lib.flat(torch.ones(2, 3))\nexcept RuntimeError:\n    pass\n", False),
    "only reads": ("def f(owner, x):\n    print(owner.flat(x).sum())\n", True),
}


@pytest.fixture
def project(tmp_path):
    return Scratch(tmp_path)


@pytest.mark.parametrize("name", HALF_TYPED)
def test_nothing_is_fixed_where_a_statement_was_skipped(project, name):
    project.write({"a.py": "import torch\n" + HALF_TYPED[name]})
    assert "noncontiguous-view" in {rule for _, _, rule in project.places("--fix")}
    assert project.read("a.py") == "import torch\n" + HALF_TYPED[name]


def test_a_skipped_statement_in_another_function_stands_in_no_way(project):
    broken = "def other():\n    print 'hello'\n"
    project.write({"a.py": FAULTY + broken})
    project.check("--fix")
    assert project.read("a.py") == FIXED + broken


@pytest.mark.parametrize("name", CALLERS)
def test_a_caller_in_another_file_has_its_say_with_and_without_the_cache(project, name):
    source, is_safe = CALLERS[name]
    project.write({"lib.py": "import torch\n" + FLAT, "user.py": "import lib, torch\n" + source})
    for _ in range(2):
        [finding] = project.findings()
        assert finding["fixes"][0]["safe"] is is_safe
