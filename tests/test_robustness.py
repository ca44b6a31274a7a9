"""Broken, edited and outsized Python gives no fault and no hang.

For a longer search: TENSORTRAIL_FUZZ_SEEDS=500 .ci/test tests/test_robustness.py -k truncated
"""

import ast
import os
import random
import re
from concurrent.futures import Future
from pathlib import Path

import pytest

import tensortrail
from tensortrail.engine.workspace import Workspace
from tensortrail.library.table import OPS
from tensortrail.project.deep_stack import start_deep_thread
from tensortrail.project.environment import Environment
from tensortrail.rules.catalogue import RULES
from tensortrail.syntax.definitions import split_definitions
from tests.analysis.harness import MAIN, ROOT
from tests.measure.marked import CASES, unmarked

SEEDS = int(os.environ.get("TENSORTRAIL_FUZZ_SEEDS", 12))
PROGRAMS_PER_SEED = 25
PATIENCE_SECONDS = 300  # only a hang waits this long
ALL_RULES = frozenset(RULES)
OWN_FILES = sorted(Path(tensortrail.__file__).parent.rglob("*.py"))
OWN_SOURCES = [file.read_text(encoding="utf-8") for file in OWN_FILES]
CASE_SOURCES = [unmarked(file.read_text(encoding="utf-8")) for file in sorted(CASES.rglob("*.py"))]


def finished(work):
    """The result of `work`, run on as deep a stack as the product gives the engine."""
    outcome = Future()

    def run():
        try:
            outcome.set_result(work())
        except BaseException as error:
            outcome.set_exception(error)

    start_deep_thread(run)
    return outcome.result(PATIENCE_SECONDS)


# Edits

_TOKEN = re.compile(r"\w+(?:\.\d+)?|\S")
_OPERATOR_NAMES = sorted({name.rpartition(".")[2] for name in OPS})
_ODD_NUMBERS = ["0", "1", "-1", "-2", "2", "3", "7", "-9", "10**30", "0.5", "1e999", "None", "True", "()", "[]", "''"]


def replaced(text, pattern, make, rng):
    matches = list(re.finditer(pattern, text))
    if not matches:
        return text
    match = rng.choice(matches)
    return text[: match.start()] + make(match[0]) + text[match.end() :]


def swapped(text, pattern, rng):
    matches = list(re.finditer(pattern, text))
    if len(matches) < 2:
        return text
    index = rng.randrange(len(matches) - 1)
    a, b = matches[index], rng.choice(matches[index + 1 : index + 9])
    return text[: a.start()] + b[0] + text[a.end() : b.start()] + a[0] + text[b.end() :]


EDITS = [
    lambda text, rng: text[: rng.randrange(len(text) + 1)],
    lambda text, rng: replaced(text, _TOKEN, lambda token: "", rng),
    lambda text, rng: replaced(text, _TOKEN, lambda token: f"{token} {token}", rng),
    lambda text, rng: swapped(text, _TOKEN, rng),
    lambda text, rng: replaced(text, r".+\n", lambda line: "", rng),
    lambda text, rng: replaced(text, r".+\n", lambda line: line * 2, rng),
    lambda text, rng: swapped(text, r".+\n", rng),
    # These keep the syntax, mostly, and so reach the interpreter.
    *3
    * [
        lambda text, rng: replaced(text, r"\b\d+(?:\.\d+)?\b", lambda number: rng.choice(_ODD_NUMBERS), rng),
        lambda text, rng: replaced(text, r"(?<=\.)\w+(?=\()", lambda name: rng.choice(_OPERATOR_NAMES), rng),
        lambda text, rng: swapped(text, r"(?<=[(, ])\w+(?=[,)])", rng),
    ],
]


def versions(rng):
    """One program, after each of a few edits."""
    text = rng.choice(CASE_SOURCES if rng.random() < 0.85 else OWN_SOURCES)
    for _ in range(rng.randint(1, 4)):
        text = rng.choice(EDITS)(text, rng)
        yield text


def use_as_an_editor_does(workspace, text, rng):
    workspace.set_text(MAIN, text)
    report = workspace.check(MAIN, ALL_RULES)
    assert not report.faults, report.faults[0]
    lines = text.split("\n")
    assert all(1 <= finding.span.line <= finding.span.end_line <= len(lines) for finding in report.findings)
    fresh = Workspace(ROOT, Environment())
    fresh.set_text(MAIN, text)
    assert report.findings == fresh.check(MAIN, ALL_RULES).findings, "the result depends on earlier versions"
    workspace.hints(MAIN)
    for number in rng.choices(range(len(lines)), k=3):
        workspace.hover(MAIN, number + 1, rng.randint(1, len(lines[number]) + 1))


@pytest.mark.parametrize("seed", range(SEEDS))
def test_truncated_and_edited_python_gives_no_fault(seed):
    for number in range(PROGRAMS_PER_SEED):
        rng = random.Random(f"{seed} {number}")
        workspace = Workspace(ROOT, Environment(), interactive=True)
        for text in versions(rng):
            try:
                finished(lambda: use_as_an_editor_does(workspace, text, rng))  # noqa: B023
            except Exception as error:
                error.add_note(f"The program:\n{text}")
                raise


# Successive versions of a file that the longer search has found.
ONCE_FAULTY = {
    "a repeated parameter": ["def flat(x, x):\n    return x.t().view(-1)\n"],
    "a class that loses its body": ["class A:\n    def f(self):\n    def g(self): pass\n", "class A:\n"],
    "a class that gains its body": ["class A:\n", "class A:\n    def f(self):\n    def g(self): pass\n"],
    "a huge range": ["import torch\ntorch.arange(10**30)[::2].view(-1, 2).t().view(-1)\n"],
}


@pytest.mark.parametrize("name", ONCE_FAULTY)
def test_an_edit_that_once_gave_a_fault_gives_none(name):
    workspace = Workspace(ROOT, Environment(), interactive=True)
    for text in ONCE_FAULTY[name]:
        use_as_an_editor_does(workspace, text, random.Random(0))


# The definition splitter

AWKWARD = {
    "nested f-strings": 'a = f"{f\'{1:{2}}\'} }} {{ (" \nb = f"""{\n1\n}\nc = ("""\nd = f\'{"#"}\'\n',
    "backslashes": "a = 1 + \\\n2\nb = 'x\\\nc = ('\nd = r'\\''\ne = '\\\\'\n# no continuation \\\nf = 1\n",
    "code in strings": 'a = """\ndef f(:\nclass B:\n"""\nb = \'\'\'"""\n@c\'\'\'\nd = "" ""\ne = """\\""" ("""\n',
    "decorators": "@a\n# why\n\n@b(\n1,\n)\nasync def f(): pass\n@ c\nclass D:\n  @e\n  def g(): pass\n  h = 1\n",
    "brackets at the margin": "a = [\nb,\n(c\n),\nd\n@ e,\n]\nf = (g if h\nelse i)\nj = 1\n",
    "a product like a decorator": "a = (\nb\n@c\n)\nd = 1\n",
    "clauses": "if a:\n  b\nelif c:\n  d\n# so\nelse:\n  e\ntry:\n  f\nexcept* G:\n  h\nfinally:\n  i\nj\n",
    "names like keywords": "else_ = 1\nelifs = 2\nexcept2 = 3\ndefine = (\nimported,\nclasses)\nmatch = 5\n",
    "class headers": "class A(\n  B, key=lambda: 1,\n):  # c: d\n  '''e:\nf'''\n  class G: pass\n  h: int\ni = 1\n",
    "tabs and form feeds": "class A:\n\tb = 1\n\n\tdef c(self):\n\t\tpass\n\f\nd = 1\n\fe = 2\né = 'ü'",
    "quotes in comments": "a = 1  # it's (\nb = '#'  # \"\"\"\nc = {  # }\n1: 2}\nd = 3\n",
}
# Syntax that this Python's `ast` may not know, with the lines on which its statements start.
NEWEST = {
    "an f-string's own quotes": ('a = f"{b["("]}"\nc = f"{f"{f"{1}"}"}"\nd = 1\n', [1, 2, 3]),
    "lines and comments in a field": ('a = f"{\nb  # "(\n}"\nc = 1\n', [1, 4]),
    "type parameters": ("type A[T] = list[T]\nclass B[T: int]:\n    def c[U](self): pass\nd = t'{1}'\n", [1, 2, 3, 4]),
}


def starts_by_splitter(definitions):
    return [line for definition in definitions for line in (definition.line, *starts_by_splitter(definition.members))]


def starts_by_ast(statements):
    """A statement after `;` or on its class's line starts no line."""
    starts = []
    for statement in statements:
        first = (getattr(statement, "decorator_list", None) or [statement])[0]
        starts.append(first.lineno)
        if isinstance(statement, ast.ClassDef):
            starts += starts_by_ast(statement.body)
    return sorted(set(starts))


def assert_splits_as_python_does(text):
    assert starts_by_splitter(split_definitions(MAIN, text)) == starts_by_ast(ast.parse(text).body), text


@pytest.mark.parametrize("name", AWKWARD)
def test_the_splitter_agrees_with_ast_on_awkward_text(name):
    assert_splits_as_python_does(AWKWARD[name])


def test_the_splitter_agrees_with_ast_on_our_own_sources():
    for text in OWN_SOURCES + CASE_SOURCES:
        assert_splits_as_python_does(text)


@pytest.mark.parametrize("name", NEWEST)
def test_the_splitter_knows_the_newest_syntax(name):
    text, starts = NEWEST[name]
    assert starts_by_splitter(split_definitions(MAIN, text)) == starts


# Programs that could take for ever


def repeated(template, count):
    return "".join(template.format(n=n, indent="    " * (n + 1)) for n in range(count))


def nested_loops(header, depth):
    return repeated(f"{{indent}}{header}\n{{indent}}    x = x.transpose(0, 1) + {{n}}\n", depth)


# Each is the body of `work(x, k)`, after which a fault must still be found.
LABORIOUS = {
    "recursion": "    x = work(x.t(), k + 1)\n",
    "branching recursion": "    if k:\n        x = work(x.t(), k - 1) + work(x[1:], k - 2) + work(x.cuda(), k - 3)\n",
    "mutual recursion": "    def a(y): return b(y.t()) if k else y\n    def b(y): return a(y[None])\n    x = a(x)\n",
    "a list that holds itself": "    held = [x]\n    held.append(held)\n    while k:\n        held = [held, held]\n",
    "a thousand successive branches": repeated("    if k[{n}]:\n        x = x.t()\n", 1000),
    "a thousand branches that move": repeated(
        "    if k[{n}]:\n        x = x.cuda()\n    else:\n        y{n} = x\n", 1000
    ),
    "an elif of a thousand branches": "    if k is None:\n        pass\n"
    + repeated("    elif k == {n}:\n        x = x.t()[{n}:]\n", 1000),
    "nested loops of unknown length": nested_loops("for i{n} in k:", 19),
    "nested loops of known length": nested_loops("for i{n} in range(3):", 19),
    "nested while loops": nested_loops("while k[{n}]:", 19),
    "nested comprehensions": "    x = " + "[" * 19 + "x.t()" + " for _ in range(3)]" * 19 + "\n",
    "a table of 50,000 lines": "    table = [\n" + repeated("        ({n}, 'row {n}', {n}.5),\n", 50_000) + "    ]\n",
}
FAULT = "torch.zeros(2, 3).t().view(6)"


def reported(files):
    def check():
        workspace = Workspace(ROOT, Environment())
        for name, text in files.items():
            workspace.set_text(ROOT / name, text)
        return workspace.check(MAIN, ALL_RULES - {"view-of-argument"})

    report = finished(check)
    assert not report.faults, report.faults[0]
    return [(finding.rule, finding.span.line) for finding in report.findings]


@pytest.mark.parametrize("name", LABORIOUS)
def test_a_laborious_function_is_analysed_to_its_end(name):
    text = f"import torch\ndef work(x, k):\n{LABORIOUS[name]}    return {FAULT}\n"
    driver = "work(torch.ones(4, 4), unknown)\n"
    assert ("noncontiguous-view", text.count("\n")) in reported({"main.py": text + driver})


def test_a_fault_is_found_through_an_import_cycle():
    files = {
        "main.py": "from first import *\nfrom first import lost, turned\nlost(Child()), turned().view(6)\n",
        "first.py": "from main import *\nfrom second import Parent, lost, turned\nclass Child(Parent): pass\n",
        "second.py": "import torch\nfrom first import *\nfrom first import Child, lost\nclass Parent(Child): pass\n"
        "def turned():\n    return torch.zeros(2, 3).t()\n",
    }
    assert reported(files) == [("noncontiguous-view", 3)]
