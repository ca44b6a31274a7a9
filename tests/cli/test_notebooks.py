import ast
import json
import re

import pytest

from tensortrail.cli.arguments import OUTPUT_FORMATS
from tensortrail.project.notebooks import Notebook
from tests.cli.harness import FAULTY, VIEW, notebook

CELLS = (
    "# Title\nx.view(6) is not code",
    "%matplotlib inline\n!pip install it's \\\n  torch\nimport torch",
    "%%bash\nfor f in *; do echo $f; done",
    "%%time\nturned = torch.zeros(2, 3).t()\n",
    "torch.zeros?\n%time print('😀\\t\"', turned.view(6))",
)


def test_findings_stand_in_their_cell_and_values_flow_across_cells(project):
    project.write({"a.ipynb": notebook(*CELLS), "r.ipynb": notebook("x <- 1 %in% y", language="R")})
    [found] = project.findings()
    column = CELLS[4].split("\n")[1].index("view") + 1
    assert (found["cell"], found["line"], found["column"], found["rule"]) == (5, 2, column, VIEW)
    assert (found["trail"][0]["cell"], found["trail"][0]["line"]) == (4, 2)
    assert "line 2 of cell 4" in found["message"]
    assert f"a.ipynb:cell 5:2:{column}\n  |\n2 | %time print(" in project.check().text


def test_fix_changes_no_other_byte_of_a_notebook(project):
    joined = json.loads(notebook(*CELLS))
    for cell in joined["cells"]:
        cell.update(source="".join(cell["source"]), outputs=[{"source": ["turned.view(7)"]}])
    saved = {
        "escaped.ipynb": notebook(*CELLS),
        "unescaped.ipynb": notebook(*CELLS, ensure_ascii=False) + "\n",
        "windows.ipynb": "\ufeff" + notebook(*(c.replace("\n", "\r\n") for c in CELLS)).replace("\n", "\r\n"),
        "compact.ipynb": json.dumps(joined, separators=(",", ":")),
    }
    project.write(saved)
    assert project.check("--fix").status == 0
    for name, text in saved.items():
        assert project.read(name) == text.replace("turned.view(6)", "turned.reshape(6)"), name


def test_a_cell_may_be_indented_as_a_whole(project):
    project.write(
        {"A.IPYNB": notebook("  import torch", "def f():\n    pass", "\n  x = torch.zeros(2, 3).t()\n  x.view(6)")}
    )
    assert [(found["cell"], found["line"], found["column"], found["rule"]) for found in project.findings()] == [
        (3, 3, 5, VIEW)
    ]
    assert "3 |   x.view(6)\n" in project.check().text
    assert project.check("--fix").status == 0
    assert '"  x.reshape(6)"' in project.read("A.IPYNB")


def test_a_notebook_can_come_through_standard_input(project):
    [found] = project.findings("--stdin-filename", "new.ipynb", stdin=notebook("", FAULTY).encode())
    assert (found["cell"], found["line"]) == (2, 4)


@pytest.mark.parametrize(
    "cell",
    [
        "for f in files:\n    !rm {f}\n    %cd ..",
        "files = !ls (\na, b = %timeit -o f()",
        "pip install -U torch\ncd ../data\nls -l",
        "??torch.cat\ntorch.*max*?",
        "%time for i in range(3): f(i)",
        "\n%%writefile a.txt\nit's (",
        "!echo '''\n!echo",
    ],
)
def test_magics_become_python_with_as_many_lines(cell):
    text = Notebook([cell, "x = 1"]).text
    assert ast.parse(text).body[-1].lineno == cell.count("\n") + 2


@pytest.mark.parametrize(
    "cell",
    ["x = (1\n% 2\n!= 3)", "x = 1 \\\n% 2", "s = '''\n%d\n!\n'''", "ls = 1\ncd (1)\ncat if a else b\nx != 1 # ?"],
)
def test_python_that_looks_like_a_magic_is_kept(cell):
    assert Notebook([cell]).text == cell + "\n"


def test_a_cell_in_another_language_is_no_fault(project):
    content = json.loads(
        notebook(
            "SELECT * FROM runs\nWHERE loss < 1",
            "#@title Setup\n%%bash\nfor f in *; do echo $f; done",
            "%%capture\n%%sh\necho it's",
            "%md\nThe *loss* isn't falling",
            "%sql SELECT *\nFROM runs",
            f"%sql SELECT 1\n{FAULTY}",
        )
    )
    content["cells"][0]["metadata"] = {"vscode": {"languageId": "sql"}}
    project.write({"a.ipynb": json.dumps(content)})
    assert [(found["cell"], found["rule"]) for found in project.findings()] == [(6, VIEW)]


def test_an_automagic_is_no_fault_in_a_cell_of_one_line(project):
    commands = ["matplotlib inline", "run train.py --lr 1", "cd /", "ls *.py\n", 'cat "a b"', "env A=1", "timeit f(1)"]
    faults = ["config = (", "python train.py", "x = 1\nrun train.py"]
    project.write({"a.ipynb": notebook(*commands), "b.ipynb": notebook(*faults)})
    assert [(found["path"], found["cell"]) for found in project.findings()] == [("b.ipynb", n) for n in (1, 2, 3)]


PROMPTED = {
    "python": ">>> import torch\n>>> turned = torch.zeros(\n... 2, 3).t()\n>>>\n>>> !ls\n>>> print(turned.view(6))",
    "with output": "import torch\n>>> turned = torch.zeros(2, 3).t()\n>>> print(turned.view(6))\ntensor([0., 0.])",
    "blocks": "  >>> from torch import ones\n  >>> @decorated\n  ... def f():\n  ...     ...\n  ...\n"
    "  >>> if len(ones(2, 3).t().view(6)):\n  ...     pass\n  ... else:  # no\n  ...     pass",
    "ipython": "In [9]: import torch\n\nIn [10]: def turn():\n    ...:     return torch.zeros(2, 3).t()\n    ...:\n"
    "In [11]: %time print(turn().view(6))",
    "global": ">>> import torch\n>>> turned = torch.zeros(2, 3).t()\n>>> def f():\n...     print(turned.view(6))\nf()",
}


def test_code_after_a_prompt_or_the_automagic_time_is_checked_and_fixed_in_place(project):
    saved = {f"{name}.ipynb": notebook(cell) for name, cell in PROMPTED.items()}
    saved["time.ipynb"] = notebook("import torch", "time print(torch.zeros(2, 3).t().view(6))")
    project.write(saved)
    assert [(found["path"], found["rule"]) for found in project.findings()] == [(name, VIEW) for name in sorted(saved)]
    assert project.check("--fix", "--unsafe-fixes").status == 0
    assert {name: project.read(name) for name in saved} == {
        name: text.replace(".view(", ".reshape(") for name, text in saved.items()
    }


def test_a_prompt_in_a_string_is_kept():
    cell = 'def f():\n    """\n    >>> f()\n    """\n    ...'
    assert Notebook([cell]).text == cell + "\n"


@pytest.mark.parametrize("line", ["Epoch 1: loss 0.3", "Epoch 1 [==> it's", "  File 'a.py', line 3", "done) 50%"])
def test_a_pasted_log_gives_one_warning_a_cell_and_later_cells_are_checked(project, line):
    log = f"{line}\n" * 30
    project.write({"a.ipynb": notebook(log, FAULTY, log + 'cut """ off', f'{FAULTY}"""Done."""')})
    found = [(found["cell"], found["rule"]) for found in project.findings()]
    assert found == [(1, "not-analysed"), (2, VIEW), (3, "not-analysed"), (4, VIEW)]


MIXING = {
    "alone": ["import torch\ngpu = torch.ones(3).cuda()", "gpu + torch.ones(3)"],
    "through a helper": ["import torch\ngpu = torch.ones(3).cuda()", "from helper import shift\nshift(gpu)"],
}


@pytest.mark.parametrize("name", MIXING)
def test_every_format_cites_cells_in_messages_and_trails(project, name):
    helper = "import torch\ndef shift(x):\n    return x + torch.ones(3)\n"
    project.write({"a.ipynb": notebook("\n" * 774, *MIXING[name]), "helper.py": helper})
    outputs = {name: project.check("--output-format", name).text for name in OUTPUT_FORMATS}
    assert [name for name, text in outputs.items() if re.search(r"\b77\d\b", text)] == []
    for with_trails in ("full", "json", "sarif", "github"):
        assert "on line 2 of cell 2" in outputs[with_trails]
