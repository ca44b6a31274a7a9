import shutil
import subprocess
import sys

from tests.cli.harness import FAULTY, FIXED, REPOSITORY, VIEW, notebook


def test_real_pre_commit_installs_the_hook_from_a_clone_and_it_checks_and_fixes(project):
    hooks = project.root.parent / "hooks"
    shutil.copytree(REPOSITORY / "server", hooks / "server", ignore=shutil.ignore_patterns("__pycache__"))
    for name in ("pyproject.toml", "README.md", ".pre-commit-hooks.yaml"):
        shutil.copy(REPOSITORY / name, hooks)
    for command in ("init", "add .", "commit -m hooks", "tag v1"):
        project.git(*command.split(), cwd=hooks)
    project.git("init")

    def pre_commit(arguments):
        hook = f"{{id: tensortrail, args: {arguments}}}"
        project.write({".pre-commit-config.yaml": f"repos: [{{repo: '{hooks}', rev: v1, hooks: [{hook}]}}]"})
        project.git("add", ".")
        environment = project.environment | {"PRE_COMMIT_HOME": str(project.cache / "pre-commit")}
        command = [sys.executable, "-m", "pre_commit", "run"]
        return subprocess.run(command, cwd=project.root, env=environment, capture_output=True, text=True)

    project.write({"a.py": FAULTY, "b.ipynb": notebook(FAULTY), "notes.md": FAULTY})
    refused = pre_commit([])
    assert (refused.returncode, refused.stdout.count(f"error[{VIEW}]")) == (1, 2), refused.stdout
    assert "files were modified by this hook" in pre_commit(["--fix"]).stdout
    assert project.read("a.py") == FIXED
    assert pre_commit([]).returncode == 0
