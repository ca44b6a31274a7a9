import pytest

from tests.cli.harness import CALLER, FAULTY, HELPER, REPOSITORY, SOFTMAX, SUSPECT, VIEW


@pytest.fixture
def both(project):
    project.write({"faulty.py": FAULTY, "suspect.py": SUSPECT})
    return project


@pytest.mark.parametrize(
    ("table", "arguments", "rules"),
    [
        (f'select = ["{VIEW}"]', [], [VIEW]),
        (f'ignore = ["{VIEW}"]', [], [SOFTMAX]),
        (f'select = ["{VIEW}"]\nextend-select = ["{SOFTMAX}"]', [], [VIEW, SOFTMAX]),
        (f'select = ["ALL"]\nignore = ["{SOFTMAX}"]', [], [VIEW]),
        (f'ignore = ["{VIEW}"]', ["--select", VIEW], [VIEW]),
        (f'ignore = ["{VIEW}"]', ["--ignore", f"mixed-devices,{SOFTMAX}"], []),
        (f'select = ["{VIEW}"]', ["--extend-select", SOFTMAX], [VIEW, SOFTMAX]),
    ],
)
def test_settings_and_options_choose_the_rules(both, table, arguments, rules):
    both.configure(table)
    assert [found["rule"] for found in both.findings(*arguments)] == rules


def test_not_analysed_stays_until_it_is_ignored(project):
    project.write({"a.py": b"\xff"})
    assert project.places("--select", VIEW) == [("a.py", 1, "not-analysed")]
    assert project.places("--ignore", "not-analysed") == []


def test_severities_decide_what_fails(both):
    both.configure(f'severities = {{ {VIEW} = "warning", {SOFTMAX} = "error" }}')
    assert [found["severity"] for found in both.findings()] == ["warning", "error"]
    assert both.check("faulty.py", "--fail-on", "error").status == 0


def test_per_file_ignores_are_relative_to_the_settings(project):
    project.configure(f'per-file-ignores = {{ "old/**" = ["{VIEW}"], "test_*.py" = ["ALL"] }}')
    project.write({"old/deep/a.py": FAULTY, "old/b.py": SUSPECT, "new/test_c.py": FAULTY, "new/d.py": FAULTY})
    assert project.paths("..", cwd="old") == ["../new/d.py", "b.py"]


def test_an_excluded_file_is_silent_even_when_named_or_reached(project):
    project.configure('exclude = ["./vendor", "helper.py"]')
    project.write({"vendor/a.py": FAULTY, "src/vendor/b.py": FAULTY, "helper.py": HELPER, "caller.py": CALLER})
    assert project.paths() == ["src/vendor/b.py"]
    named = project.check("vendor/a.py")
    assert named.status == 0
    assert "excluded" in named.errors


def test_patterns_cover_what_lies_in_a_folder_and_may_be_taken_back_as_in_git(project):
    project.configure('exclude = ["gen/*", "!gen/ours.py", "v[[:digit:]]/"]\nper-file-ignores = { old = ["ALL"] }')
    names = ["gen/deep/a.py", "gen/ours.py", "src/old/deep/b.py", "v1/deep/c.py"]
    project.write(dict.fromkeys(names, FAULTY))
    assert project.paths() == project.paths(*names) == ["gen/ours.py"]


def test_a_nested_project_has_its_own_settings_or_inherits(project):
    project.configure(f'ignore = ["{VIEW}"]')
    project.write({"own/pyproject.toml": '[tool.tensortrail]\nexclude = ["b.py"]', "heir/pyproject.toml": "{{ broken"})
    project.write({"own/a.py": FAULTY, "own/b.py": FAULTY, "heir/a.py": FAULTY})
    assert project.paths() == ["own/a.py"]


@pytest.mark.parametrize(
    ("table", "message"),
    [
        ("per_file_ignores = {}", "unknown setting `per_file_ignores`; did you mean `per-file-ignores`?"),
        ('ignore = ["mixed-device"]', "unknown rule `mixed-device`; did you mean `mixed-devices`?"),
        ('per-file-ignores = { "a.py" = ["E501"] }', "unknown rule `E501`; choose from"),
        ('severities = { mixed-devices = "warn" }', "unknown severity `warn`; did you mean `warning`?"),
        ('select = "mixed-devices"', "`select` must be a list of strings"),
        ("severities = 3", "`severities` must be a table"),
        ("exclude = ['a\\']", "is not a valid file pattern"),
        ("select = [\n,", "line 3"),
    ],
)
def test_wrong_settings_exit_with_2_and_name_the_mistake(project, table, message):
    project.configure(table)
    result = project.check()
    assert result.status == 2
    assert "pyproject.toml: " in result.errors
    assert message in result.errors


def test_the_manuals_example_is_valid(both):
    manual = (REPOSITORY / "docs" / "settings.md").read_text("utf-8")
    both.write({"pyproject.toml": manual.split("```toml\n")[1].split("```")[0], "third_party/a.py": FAULTY})
    assert [(found["rule"], found["severity"]) for found in both.findings()] == [(VIEW, "error"), (SOFTMAX, "error")]


NESTED = {
    "a submodule": {".git": "gitdir: ../../.git/modules/lib"},
    "a project with its own table": {"pyproject.toml": "[tool.tensortrail]"},
    "a project with a broken table": {"pyproject.toml": '[tool.tensortrail]\nignore = ["gone"]'},
}


def nest(project, kind):
    files = NESTED[kind] | {"helper.py": HELPER, "a.py": FAULTY}
    project.write({f"vendor/lib/{name}": text for name, text in files.items()})
    project.write({"src/caller.py": CALLER.replace("helper", "vendor.lib.helper")})


@pytest.mark.parametrize("kind", NESTED)
def test_an_excluded_nested_project_is_silent_and_unfixed_when_called_or_named(project, kind):
    nest(project, kind)
    project.configure('exclude = ["vendor/"]')
    named = ["src", "vendor/lib", "vendor/lib/a.py"]
    assert project.paths() == project.paths("--fix", "--unsafe-fixes", *named) == []
    assert project.paths("../vendor/lib", ".", cwd="src") == project.paths("project/vendor/lib", cwd="..") == []
    assert project.check("--fix", "--stdin-filename", "vendor/lib/a.py", stdin=FAULTY.encode()).text == FAULTY
    assert (project.read("vendor/lib/a.py"), project.read("vendor/lib/helper.py")) == (FAULTY, HELPER)


def test_part_of_a_submodule_may_be_excluded_but_not_for_someone_who_works_in_it(project):
    nest(project, "a submodule")
    assert project.paths() == ["vendor/lib/a.py", "vendor/lib/helper.py"]
    project.configure('exclude = ["helper.py"]')
    assert project.paths() == ["vendor/lib/a.py"]
    project.configure('exclude = ["vendor"]')
    assert project.paths(cwd="vendor/lib") == ["a.py"]
