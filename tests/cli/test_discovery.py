import os

import pytest

from tests.cli.harness import FAULTY, VIEW


def test_gitignore_is_honoured_at_every_level(project):
    project.git("init")
    project.write({".gitignore": "build/\n*_old.py\nbad\\\n", "src/.gitignore": "/local.py\r\n!kept_old.py\r\n"})
    project.write({".git/info/exclude": "mine.py"})
    skipped = ["build/a.py", "src/build/a.py", "src/a_old.py", "src/local.py", "src/mine.py"]
    found = ["src/deep/local.py", "src/kept_old.py"]
    project.write(dict.fromkeys(skipped + found, FAULTY))
    assert project.paths() == project.paths("src") == found


def test_named_paths_are_checked_even_if_git_ignores_them(project):
    project.write({".gitignore": "build/\nscript", "build/a.py": FAULTY, "script": FAULTY})
    assert project.paths("build", "script") == ["build/a.py", "script"]


def test_environments_are_skipped_whatever_their_name(project):
    project.write({"gpu/pyvenv.cfg": "", "conda/conda-meta/history": ""})
    skipped = ["gpu/bin/a.py", "conda/lib/a.py", "x/site-packages/a.py", ".ipynb_checkpoints/a.py", "notes.txt"]
    project.write(dict.fromkeys([*skipped, "env/cartpole.py"], FAULTY))
    assert project.paths() == ["env/cartpole.py"]


@pytest.mark.skipif(os.name == "nt", reason="needs symbolic links and pipes")
def test_links_loops_and_pipes_do_no_harm(project):
    project.write({"src/a.py": FAULTY})
    links = {"src/up": "..", "twin.py": "src/a.py", "loop.py": "loop.py", ".#a.py": "user@host.1", "dir.py": "src"}
    for name, target in links.items():
        (project.root / name).symlink_to(target)
    os.mkfifo(project.root / "pipe.py")
    assert project.places() == [("loop.py", 1, "not-analysed"), ("pipe.py", 1, "not-analysed"), ("src/a.py", 4, VIEW)]


@pytest.mark.skipif(os.name == "nt" or os.geteuid() == 0, reason="permissions do not bind this user")
def test_a_forbidden_file_or_folder_is_reported(project):
    project.write({"a.py": FAULTY, "secret/b.py": FAULTY})
    for name in ("a.py", "secret"):
        (project.root / name).chmod(0)
    findings = project.findings()
    (project.root / "secret").chmod(0o700)
    assert [found["path"] for found in findings if "Permission denied" in found["message"]] == ["a.py", "secret"]
