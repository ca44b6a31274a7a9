import os
import random
import subprocess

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


def test_a_gitignore_that_lists_what_to_keep_lets_subfolders_through(project):
    project.write({".gitignore": "*\n!*/\n!*.py\n", "a.py": FAULTY, "src/deep/b.py": FAULTY, "src/c.ipynb": "{"})
    assert project.paths() == ["a.py", "src/deep/b.py"]
    assert project.paths("src/deep") == ["src/deep/b.py"]


def test_a_worktree_and_a_separate_git_folder_have_their_info_exclude(project):
    project.git("init")
    project.git("commit", "--allow-empty", "--message", "Start")
    project.git("worktree", "add", "tree")
    project.git("init", "--separate-git-dir", project.root / ".git" / "apart", "apart")
    project.write({"apart/.git": "gitdir: ../.git/apart\n"})  # as a submodule has it
    project.write({".git/info/exclude": "/a.py", ".git/apart/info/exclude": "/b.py"})
    project.write({f"{folder}/{name}": FAULTY for folder in ("tree", "apart") for name in ("a.py", "b.py")})
    assert project.paths() == ["apart/a.py", "tree/b.py"]
    assert project.paths(cwd="tree") == ["b.py"]


FOLDERS = ["a", "b1", "a.py", "-", "a ", "[a]"]
FILES = ["a.py", "b.py", "B.py", "7.py", "a1.py", "é.py", "].py", "^.py", "-.py", "!a.py", "#a.py", "a b.py", "*.py"]
CLASSES = r"[ab] [!a] [^a] [a-c] [z-a] []a] [!]] [\]] [a-] [a\-c] [[:digit:]] [![:lower:]] [[:nope:]] [a [/] [é]"
# Not `a**/b`, where git lets the stars cross folders although its manual says that they do not.
STEMS = [*CLASSES.split(), "*", "*", "?", "??", "a*", "*1", "**", "***", r"\*", r"\!a", r"\#a", "#a", r"a\ b"]
PARTS = [*FOLDERS, *FILES, *STEMS, *(f"{stem}.py" for stem in STEMS), r"a\ ", r"\[a]", *["*", "**", "a", "*.py"] * 12]


def random_patterns(rng):
    return "".join(
        rng.choice(["", "", "!"])
        + rng.choice(["", "", "", "/"])
        + "/".join(rng.choices(PARTS, k=rng.choice([1, 1, 1, 2, 2, 3])))
        + rng.choice(["\n"] * 6 + ["/\n"] * 3 + [" \n", "/ \n", "\r\n", "\\\n", "\t\n", "//\n"])
        for _ in range(rng.randint(1, 6))
    )


@pytest.mark.skipif(os.name == "nt", reason="Windows refuses such names")
@pytest.mark.parametrize("seed", range(int(os.environ.get("TENSORTRAIL_FUZZ_SEEDS", 2))))
def test_the_search_agrees_with_git_on_random_patterns(project, seed):
    rng = random.Random(seed)
    project.git("init")
    project.write({".git/info/exclude": "B.py\n"})
    names = set()
    for tree in range(100):
        paths = ["/".join([str(tree), *rng.choices(FOLDERS, k=depth)]) for depth in (0, 1, 1, 2, 2, 3)]
        folders = {path.rsplit("/", up)[0] for path in paths for up in range(3)}
        names |= {f"{path}/{name}" for path in paths for name in rng.sample(FILES, 3)} - folders
        project.write({f"{path}/.gitignore": random_patterns(rng) for path in (paths[0], rng.choice(paths))})
    project.write(dict.fromkeys(names, b"\xff"))  # the quickest way to a finding

    asking = ["git", "-c", f"core.excludesFile={os.devnull}", "-c", "core.ignoreCase=false", "check-ignore", "--stdin"]
    answer = subprocess.run([*asking, "-z"], cwd=project.root, input="\0".join(names).encode(), capture_output=True)
    kept = names - set(answer.stdout.decode().split("\0"))
    assert len(names) / 4 < len(kept) < len(names)
    assert set(project.paths("--no-cache")) == kept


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
