import os
import py_compile
import sys

import pytest

from tests.cli.harness import FAULTY, MAKER, USER

PACKAGES = "lib/python3.9/site-packages"


def environment(project, folder, files):
    project.write({f"{folder}/pyvenv.cfg": "", f"{folder}/bin/python": ""})
    project.write({f"{folder}/{PACKAGES}/{name}": text for name, text in files.items()})
    return str((project.root / folder).resolve())


def test_python_comes_before_the_active_environment_and_that_before_the_projects(project):
    project.write({"user.py": USER})
    environment(project, ".venv", {"maker.py": MAKER})
    empty = environment(project, "../empty", {"other.py": ""})
    assert project.paths() == ["user.py"]
    assert project.paths(env={"VIRTUAL_ENV": empty}) == []
    assert project.paths(env={"CONDA_PREFIX": empty, "CONDA_DEFAULT_ENV": "base"}) == ["user.py"]
    assert project.paths("--python", ".venv/bin/python", env={"VIRTUAL_ENV": empty}) == ["user.py"]
    assert project.paths("--python", empty) == []


def test_installed_namespace_and_editable_packages_are_followed(project):
    outside = project.root.parent
    finder = "MAPPING: dict[str, str] = " + repr({"mapped": str(outside / "checkout" / "mapped")})
    installed = {"package/__init__.py": "from .maker import make", "package/maker.py": MAKER, "spread/a.py": MAKER}
    environment(project, ".venv", installed | {"e.pth": f"{outside / 'src'}\n", "__editable___m_1_finder.py": finder})
    project.write({"../src/linked.py": MAKER, "../src/spread/b.py": MAKER, "../checkout/mapped/__init__.py": MAKER})
    modules = ["linked", "mapped", "package", "spread.a", "spread.b"]
    project.write({f"use_{module}.py": USER.replace("maker", module) for module in modules})
    assert project.paths() == [f"use_{module}.py" for module in modules]


def test_an_editable_package_may_lie_in_a_folder_of_another_name(project):
    finder = "MAPPING = " + repr({"maker": str(project.root.parent / "lib")})
    environment(project, ".venv", {"__editable___maker_1_finder.py": finder})
    project.write({"../lib/__init__.py": MAKER, "user.py": USER})
    assert project.paths() == ["user.py"]


def test_a_failure_inside_the_projects_environment_stands_in_the_project(project):
    environment(project, ".venv", {"helper.py": "def flatten(x):\n    return x.view(-1)\n"})
    project.write({"a.py": "import torch\nfrom helper import flatten\nflatten(torch.zeros(2, 3).t())\n"})
    assert project.paths() == ["a.py"]


def test_installing_a_package_is_noticed_by_the_cache(project):
    project.write({"user.py": USER})
    environment(project, ".venv", {"other.py": ""})
    assert project.paths() == []
    environment(project, ".venv", {"maker.py": MAKER})
    assert project.paths() == ["user.py"]


@pytest.mark.skipif(os.name == "nt", reason="the trapped interpreter is a shell script")
@pytest.mark.parametrize("platform", [sys.platform, "darwin"], ids=["native", "spawned_workers"])
def test_nothing_in_a_checked_repository_is_run(project, platform):
    marker = project.root / "ran"
    trap = f"import os; os.mkdir({str(marker)!r})\n"
    shadows = ["argparse", "json", "libcst", "jedi", "parso", "multiprocessing", "pickle", "signal", "torch", "gi"]
    project.write({f"{name}.py": trap for name in (*shadows, "sitecustomize", "conftest", "setup")})
    environment(project, ".venv", {"a.pth": trap, "__editable___a_finder.py": trap, "trapped/__init__.py": trap})
    py_compile.compile(project.root / "setup.py", project.root / ".venv" / PACKAGES / "compiled/__init__.pyc")
    project.write({".venv/bin/python": f"#!/bin/sh\nmkdir '{marker}'\n", ".jedi/project.json": "[1, {}]"})
    (project.root / ".venv/bin/python").chmod(0o755)
    project.write(
        {"a.py": FAULTY + "import gi, trapped, compiled\nprint(trapped.f(turned), compiled.f(turned), gi.f())"}
    )
    hook = None
    if platform != sys.platform:
        hook = f"""
        import types, tensortrail.cli.workers as workers
        workers.sys = types.SimpleNamespace(platform={platform!r}, intern=sys.intern)
        def hook(path, report): raise AssertionError("a spawned worker does not inherit this")
        """
    assert project.paths("--jobs", 2, "--python", ".venv/bin/python", hook=hook) == ["a.py"]
    assert not marker.exists()
