from tests.cli.harness import FAULTY, SUSPECT, VIEW


def function(name):
    return f"def {name}():\n    return torch.zeros(2, 3).t().view(6)\n"


def test_only_new_findings_fail(project):
    project.write({"a.py": FAULTY})
    assert project.check("--write-baseline", "known.json").status == 0
    assert project.check("--baseline", "known.json").status == 0
    project.write({"b.py": SUSPECT})
    assert project.paths("--baseline", "known.json") == ["b.py"]
    project.check("--baseline", "known.json", "--write-baseline", "known.json")
    assert project.paths("--baseline", "known.json") == []


def test_moving_renaming_and_formatting_revive_nothing(project):
    project.write({"src/a.py": "import torch\n" + function("old")})
    project.check("--write-baseline", "known.json")
    moved = "def renamed():\n    return torch.zeros(2,3).t().view(\n        6,  # all\n    )\n"
    project.write({"src/a.py": "import torch\n\n\n" + moved})
    assert project.paths("--baseline", "../known.json", cwd="src") == []


def test_a_copy_of_an_accepted_line_is_the_one_reported(project):
    project.write({"a.py": "import torch\n" + function("old")})
    project.check("--write-baseline", "known.json")
    project.write({"a.py": "import torch\n" + function("new") + function("old")})
    assert project.places("--baseline", "known.json") == [("a.py", 3, VIEW)]


def test_fix_leaves_accepted_findings_alone(project):
    project.write({"a.py": FAULTY})
    project.check("--write-baseline", "known.json")
    assert project.check("--fix", "--baseline", "known.json").status == 0
    assert project.read("a.py") == FAULTY


def test_a_missing_or_damaged_baseline_is_an_error(project):
    project.write({"other.json": "[]", "cut.json": '{"tensortrail-baseline": 1, "findings": [{"pa'})
    for name in ("gone.json", "other.json", "cut.json"):
        result = project.check("--baseline", name)
        assert result.status == 2
        assert name in result.errors
        assert "Traceback" not in result.errors


def test_writing_a_baseline_never_replaces_another_kind_of_file(project):
    project.write({"train.py": FAULTY})
    assert project.check("--write-baseline", "train.py").status == 2
    assert project.read("train.py") == FAULTY
