import ast
import json

import pytest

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
