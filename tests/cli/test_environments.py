import json
import os
import py_compile
import subprocess
import sys
from importlib.metadata import distribution, requires
from pathlib import Path

import pytest
from packaging.requirements import Requirement

from tensortrail.own_imports import DEPENDENCIES
from tests.cli.harness import FAULTY, MAKER, REPOSITORY, USER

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


def test_an_exact_editable_of_hatch_is_followed(project):
    checkout = project.root.parent / "checkout"
    hook = "from editables.redirector import RedirectingFinder as F\nF.install()"
    for name, file in (("package", "lib/__init__.py"), ("single", "one.py")):
        project.write({f"../checkout/{file}": MAKER, f"use_{name}.py": USER.replace("maker", name)})
        hook += f"\nF.map_module({name!r}, {str(checkout / file)!r})"
    project.write({"use_unmapped.py": USER.replace("maker", "one")})
    environment(project, ".venv", {"_editable_impl_a.pth": "import _editable_impl_a", "_editable_impl_a.py": hook})
    assert project.paths() == ["use_package.py", "use_single.py"]


def test_a_project_in_a_monorepo_takes_the_nearest_environment_in_the_repository(project):
    project.write({"packages/a/pyproject.toml": "", "packages/a/user.py": USER, ".git/HEAD": ""})
    environment(project, "../.venv", {"maker.py": MAKER})
    assert project.paths() == []
    environment(project, ".venv", {"maker.py": MAKER})
    assert project.paths() == ["packages/a/user.py"]
    environment(project, "packages/a/.venv", {"other.py": ""})
    assert project.paths() == []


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
    assert project.paths("--jobs", 2, "--python", ".venv/bin/python", hook=on_platform(platform)) == ["a.py"]
    assert not marker.exists()


def on_platform(platform):
    hook = f"""
    import types, tensortrail.cli.workers as workers
    workers.sys = types.SimpleNamespace(platform={platform!r}, intern=sys.intern)
    def hook(path, report): raise AssertionError("a spawned worker does not inherit this")
    """
    return hook if platform != sys.platform else None


def trapped_sources(project):
    """Gives the file that shows whether one was run."""
    marker = project.root / "ran"
    shadows = "argparse json libcst jedi parso multiprocessing pickle signal yaml org msvcrt colorama pathspec".split()
    project.write({f"src/{name}.py": f"open({str(marker)!r}, 'w')\n" for name in shadows})
    project.write({"../elsewhere/maker.py": MAKER, "a.py": USER, "b.py": "import sys\nsys.path.append('src')\n" + USER})
    return marker, [project.root / "src", project.root.parent / "elsewhere"]


def check_with(project, command, python_path):
    run = subprocess.run(
        [*command, "--check", "--jobs", "2", "--output-format", "json"],
        cwd=project.root,
        env=project.environment | {"PYTHONPATH": os.pathsep.join(map(str, python_path))},
        capture_output=True,
    )
    assert not run.stderr
    return [finding["path"] for finding in json.loads(run.stdout)]


_SPAWNING = """
import sys
from tensortrail.own_imports import keep_checked_code_out_of_imports
keep_checked_code_out_of_imports()
import types, tensortrail.__main__, tensortrail.cli.workers as workers
workers.sys = types.SimpleNamespace(platform="darwin", intern=sys.intern)
tensortrail.__main__.main()
"""
_COMMANDS = {
    "script": [Path(sys.executable).with_name("tensortrail")],
    "module": [sys.executable, "-m", "tensortrail"],
    "spawned_workers": [sys.executable, "-c", _SPAWNING],
}


@pytest.mark.parametrize("command", _COMMANDS)
def test_the_python_path_is_read_and_never_imported(project, command):
    marker, folders = trapped_sources(project)
    assert check_with(project, _COMMANDS[command], folders) == ["a.py", "b.py"]
    assert not marker.exists()


def test_tensortrail_and_its_dependencies_may_themselves_lie_on_the_python_path(project):
    marker, folders = trapped_sources(project)
    folders += [REPOSITORY / "server", distribution("libcst").locate_file("")]
    assert check_with(project, [sys.executable, "-S", "-m", "tensortrail"], folders) == ["a.py", "b.py"]
    assert not marker.exists()


def test_isolated_mode_keeps_the_python_path_from_python_itself(project):
    marker, folders = trapped_sources(project)
    project.write({f"src/{name}.py": project.read("src/json.py") for name in ("sitecustomize", "re", "types")})
    assert check_with(project, [sys.executable, "-I", "-m", "tensortrail"], folders) == ["a.py", "b.py"]
    assert not marker.exists()


def test_the_list_of_dependencies_is_whole():
    def needs(name):
        direct = [need for need in map(Requirement, requires(name) or ()) if not need.marker or need.marker.evaluate()]
        return {need.name.lower().replace("-", "_") for need in direct}.union(*(needs(need.name) for need in direct))

    assert needs("tensortrail") <= DEPENDENCIES
