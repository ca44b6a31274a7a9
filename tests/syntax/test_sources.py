"""The real command on valid Python. These need no torch, so that `.ci/other-pythons` can run them."""

import shutil

import pytest

from tests.cli.harness import FAULTY, REPOSITORY, SOFTMAX, VIEW, Scratch

VALID = {
    "docstrings": '"""A "module"."""\nclass A:\n    \'\'\'It\'s\nlong\n\'\'\'\n    def f(self):\n        """"""\n',
    "escapes": 'a = """\\""" ("""\nb = "\\\\"\nc = \'\\\n(\'\n',
    "f-strings of 3.12": 'a = f"{b["("]}"\nc = f"""{\nb  # "(\n}"""\n',
    "type parameters of 3.12": "type A[T] = list[T]\nclass B[T: int]:\n    def c[U](self): pass\n",
    "t-strings and except of 3.14": "a = t'{1}'\ntry:\n    pass\nexcept A, B:\n    pass\n",
}


@pytest.fixture
def project(tmp_path):
    return Scratch(tmp_path)


def test_a_fault_is_found_after_valid_syntax_of_any_version(project):
    project.write({f"{name}.py": text + FAULTY for name, text in VALID.items()})
    assert project.places() == sorted((f"{name}.py", text.count("\n") + 4, VIEW) for name, text in VALID.items())


def test_a_broken_statement_between_long_strings_is_the_only_one_left_out(project):
    project.write({"a.py": f'"""a"""\ndef f():\n    """b"""\n    print "c"\n    return """d"""\n{FAULTY}'})
    assert project.places() == [("a.py", 4, "not-analysed"), ("a.py", 9, VIEW)]


def test_our_own_sources_are_read_whole(project):
    shutil.copytree(REPOSITORY / "server", project.root / "server")
    assert project.places("--select", "not-analysed") == []


def test_the_example_has_its_three_faults(project):
    shutil.copy(REPOSITORY / "docs" / "example.py", project.root)
    assert [found["rule"] for found in project.findings()] == [VIEW, "mixed-devices", SOFTMAX]
