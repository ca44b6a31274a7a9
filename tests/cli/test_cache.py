import json
import os
import pickle
import sys

import pytest

from tensortrail.project.cache import MAX_CACHE_BYTES, MAX_CACHE_FILES
from tests.cli.harness import CALLER, CLEAN, FAULTY, HELPER, MAKER, SUSPECT, USER, VIEW, notebook
from tests.cli.rearrangements import PLAIN_MAKER, REARRANGEMENTS, USER_FILE

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only there does XDG_CACHE_HOME surely move the cache")

TELLING = "def hook(path, report):\n    print(path.name, file=sys.stderr, flush=True)\n    return report"


def analysed(project, *arguments):
    return project.check("--output-format", "json", *arguments, hook=TELLING).errors.split()


def cache_files(project):
    return [path for path in project.cache.rglob("*") if path.is_file()]


def test_cached_uncached_parallel_serial_and_incremental_runs_agree(project):
    project.write({"helper.py": HELPER, "a.py": CALLER, "z.py": CALLER, "maker.py": PLAIN_MAKER, "user.py": USER})
    project.write({"b.py": SUSPECT, "c.ipynb": notebook(FAULTY), "d.py": b"\xff"})
    for users_findings in (0, 1):
        expected = project.findings("--no-cache", "--jobs", 1)
        assert [found["path"] for found in expected] == ["b.py", "c.ipynb", "d.py", "helper.py", "user.py"][
            : 4 + users_findings
        ]
        assert project.findings("--no-cache", "--jobs", 3) == expected
        assert project.findings("--jobs", 2) == expected
        assert project.findings() == expected
        project.write({"maker.py": MAKER})


def test_only_files_that_read_a_changed_file_are_analysed_again(project):
    project.write({"maker.py": PLAIN_MAKER, "user.py": USER, "other.py": FAULTY})
    assert analysed(project) == ["maker.py", "other.py", "user.py"]
    os.utime(project.root / "other.py", (0, 0))
    assert analysed(project) == []
    before = (project.root / "maker.py").stat()
    project.write({"maker.py": MAKER})
    os.utime(project.root / "maker.py", ns=(before.st_atime_ns, before.st_mtime_ns))  # same size and time
    assert analysed(project, "maker.py") == ["maker.py"]
    assert analysed(project) == ["user.py"]


def test_a_module_that_appears_or_goes_is_noticed(project):
    project.write({"user.py": USER})
    assert project.paths("user.py") == []
    project.write({"maker.py": MAKER})
    assert project.paths("user.py") == ["user.py"]
    (project.root / "maker.py").unlink()
    assert project.paths("user.py") == []


def test_a_folder_that_becomes_a_package_is_noticed(project):
    project.write({"folder/user.py": USER.replace("from maker", "from .")})
    assert project.paths("folder/user.py") == []
    project.write({"folder/__init__.py": MAKER})
    assert project.paths("folder/user.py") == ["folder/user.py"]


@pytest.mark.parametrize("name", REARRANGEMENTS)
def test_a_change_to_what_an_import_finds_is_noticed(project, name):
    files, switch = REARRANGEMENTS[name]
    project.write(files)
    for is_faulty in (False, True, False):
        switch(project.root, is_faulty)
        assert project.paths(USER_FILE) == [USER_FILE] * is_faulty
    assert analysed(project, USER_FILE) == []


def test_a_link_that_is_retargeted_during_a_run_is_noticed_by_the_next(project):
    project.write({"user.py": USER, "../old.py": PLAIN_MAKER, "../new.py": MAKER})
    (project.root / "maker.py").symlink_to("../old.py")
    hook = """
    def hook(path, report):
        os.remove("maker.py")
        os.symlink("../new.py", "maker.py")
        return report
    """
    assert project.paths("user.py", hook=hook) == []
    assert project.paths("user.py") == ["user.py"]


def test_a_file_that_changes_during_a_run_is_not_cached_under_its_new_text(project):
    project.write({"a.py": FAULTY})
    project.check(hook=f"def hook(path, report):\n    path.write_text({CLEAN!r})\n    return report")
    assert project.paths() == []


def test_a_fully_cached_run_loads_no_analyser(project):
    project.write({"a.py": FAULTY})
    project.check()
    result = project.check(env={"PYTHONPROFILEIMPORTTIME": "1"})
    assert VIEW in result.text
    imported = {line.rpartition("|")[2].strip() for line in result.errors.splitlines()}
    assert "tensortrail.project.cache" in imported
    assert imported.isdisjoint({"libcst", "jedi", "pygls", "tensortrail.engine.workspace"})


def test_no_cache_writes_nothing_and_an_unusable_cache_folder_is_no_error(project):
    project.write({"a.py": FAULTY})
    assert project.paths("--no-cache") == ["a.py"]
    assert not project.cache.exists()
    project.cache.write_text("a file in the way")
    assert project.paths() == ["a.py"]


def test_a_damaged_or_foreign_cache_is_rebuilt_and_runs_nothing(project):
    class Trap:
        def __reduce__(self):
            return os.mkdir, (str(project.root / "ran"),)

    project.write({"a.py": FAULTY})
    assert project.paths("--ignore", VIEW) == []
    [foreign] = cache_files(project)
    expected = project.findings()
    [file] = set(cache_files(project)) - {foreign}
    good = file.read_bytes()
    for bad in (good[:-9], good.replace(b'"error"', b'"warning"'), foreign.read_bytes(), pickle.dumps(Trap())):
        file.write_bytes(bad)
        assert project.findings() == expected
    assert analysed(project) == []
    assert not (project.root / "ran").exists()


def test_runs_at_the_same_time_agree(project):
    project.write({f"m{number}.py": FAULTY for number in range(10)})
    runs = [project.start("--check", "--output-format", "json") for _ in range(3)]
    outputs = [json.loads(run.communicate()[0]) for run in runs]
    assert outputs == [project.findings("--no-cache")] * 3
    assert (analysed(project), len(cache_files(project))) == ([], 1)


@pytest.mark.parametrize(("count", "size"), [(MAX_CACHE_FILES + 5, 1), (3, MAX_CACHE_BYTES // 2)])
def test_the_cache_is_bounded_and_keeps_what_was_used_last(project, count, size):
    folder = project.cache / "tensortrail" / "findings"
    folder.mkdir(parents=True)
    for number in range(count):
        (folder / str(number)).touch()
        os.truncate(folder / str(number), size)
    project.write({"a.py": FAULTY})
    project.check()
    assert len(cache_files(project)) <= MAX_CACHE_FILES
    assert sum(file.stat().st_size for file in cache_files(project)) <= MAX_CACHE_BYTES
    assert analysed(project) == []
