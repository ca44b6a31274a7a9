"""`view-of-argument` as a hint in open files."""

import json

import pytest
from lsprotocol import types

from tests.lsp.harness import FAULTY, LIBRARY, SOUND, VIEW

RULE = "view-of-argument"
HINT, WARNING = types.DiagnosticSeverity.Hint, types.DiagnosticSeverity.Warning
HARDENED = LIBRARY.replace(".view(", ".reshape(")
PASSES_ON = (
    "import torch\nfrom library import flatten\n\n\ndef embed(batch: torch.Tensor):\n    return flatten(batch)\n"
)


def project(table):
    return {"pyproject.toml": f"[tool.tensortrail]\n{table}\n", "library.py": LIBRARY}


def commented(comment):
    return LIBRARY.replace("-1)", f"-1)  # tensortrail: {comment}")


async def severities(editor, name):
    return [diagnostic.severity for diagnostic in await editor.diagnostics(name)]


async def test_a_hint_stands_on_the_view_and_has_the_rules_fixes(start):
    editor = await start()
    for name in ("fixed.py", "ignored.py"):
        editor.open(name, LIBRARY)
    [hint] = await editor.diagnostics("fixed.py")
    assert (hint.code, hint.severity, hint.range) == (RULE, HINT, editor.range_of("fixed.py", "view"))

    editor.apply((await editor.actions("fixed.py", "view", "quickfix"))[0])
    editor.apply((await editor.actions("ignored.py", "view", "quickfix"))[-1])
    assert [editor.text("fixed.py"), editor.text("ignored.py")] == [HARDENED, commented(f"ignore[{RULE}]")]
    assert [await editor.rules("fixed.py"), await editor.rules("ignored.py")] == [[], []]


@pytest.mark.parametrize(
    ("table", "shown"),
    [
        ('ignore = ["mixed-devices"]\nextend-select = ["unused-suppression"]', [HINT]),
        (f'severities = {{{RULE} = "error"}}', [HINT]),
        (f'per-file-ignores = {{"other.py" = ["{RULE}"]}}', [HINT]),
        (f'extend-select = ["{RULE}"]', [WARNING]),
        (f'select = ["{VIEW}"]\nextend-select = ["{RULE}"]', [WARNING]),
        (f'select = ["{VIEW}"]', []),
        (f'ignore = ["{RULE}"]', []),
        (f'select = ["ALL"]\nignore = ["{RULE}"]', []),
        (f'per-file-ignores = {{"library.py" = ["{RULE}"]}}', []),
    ],
)
async def test_the_settings_make_it_a_hint_a_warning_or_nothing(start, table, shown):
    editor = await start(project(table), settings={"scanWorkspace": False})
    editor.open("library.py")
    assert await severities(editor, "library.py") == shown


async def test_a_hint_follows_a_change_of_settings(start):
    editor = await start(project(f'ignore = ["{RULE}"]'))
    editor.open("library.py")
    assert await editor.rules("library.py") == []
    for table, shown in (("", [HINT]), (f'select = ["{RULE}"]', [WARNING]), ("", [HINT]), ("select = []", [])):
        editor.write("pyproject.toml", project(table)["pyproject.toml"])
        editor.report_on_disk("pyproject.toml")
        await editor.until(lambda shown=shown: [d.severity for d in editor.latest("library.py").diagnostics] == shown)
        assert await severities(editor, "library.py") == shown


@pytest.mark.parametrize(("table", "fixed"), [("", LIBRARY), (f'extend-select = ["{RULE}"]', HARDENED)])
async def test_fix_all_leaves_a_hint_but_not_a_warning(start, table, fixed):
    editor = await start(project(table))
    editor.open("library.py", FAULTY + LIBRARY)
    assert await editor.rules("library.py") == [VIEW, RULE]
    [action] = await editor.actions("library.py", "import", "source.fixAll")
    editor.apply(action)
    assert editor.text("library.py") == SOUND + fixed
    assert await editor.actions("library.py", "import", "source.fixAll") == []


async def test_a_hint_shows_only_while_its_own_file_is_open(start):
    editor = await start({"library.py": LIBRARY, "main.py": PASSES_ON})
    editor.open("main.py")
    await editor.scanned()
    assert await editor.rules("main.py") == []
    assert editor.latest("library.py") is None

    for _ in range(2):
        editor.open("library.py")
        await editor.comes_to_show("library.py", RULE)
        editor.close("library.py")
        await editor.comes_to_show("library.py")
    assert await editor.rules("main.py") == []


async def test_an_open_caller_adds_no_hint_to_an_open_file(start):
    private = LIBRARY.replace("flatten", "_flatten").replace(": torch.Tensor", "")
    files = {"library.py": private, "main.py": PASSES_ON.replace("flatten", "_flatten")}
    editor = await start(files)
    editor.open("library.py")
    editor.open("main.py")
    assert [await editor.rules(name) for name in files] == [[], []]
    assert await editor.actions("library.py", "view", "quickfix") == []

    editor.write("pyproject.toml", project(f'extend-select = ["{RULE}"]')["pyproject.toml"])
    editor.report_on_disk("pyproject.toml")
    await editor.comes_to_show("library.py", RULE)  # so the caller did have something to add


async def test_a_hint_gives_way_to_a_callers_fault(start):
    caller = "import torch\nfrom library import flatten\n\nflatten(torch.zeros(2, 3, 4).transpose(1, 2))\n"
    editor = await start({"library.py": LIBRARY, "main.py": caller})
    editor.open("library.py")
    editor.open("main.py")
    await editor.comes_to_show("library.py", VIEW)
    editor.replace("main.py", ".transpose(1, 2)", "")
    await editor.comes_to_show("library.py", RULE)


async def test_unused_suppressions_are_the_same_open_as_closed(start):
    files = {
        "named.py": commented(f"ignore[{RULE}]"),
        "whole.py": commented(f"ignore-file[{RULE}]"),
        "bare.py": commented("ignore"),
    }
    editor = await start(project('extend-select = ["unused-suppression"]') | files)
    await editor.scanned()
    assert {p.uri: [d.code for d in p.diagnostics] for p in editor.published} == {
        editor.uri("bare.py"): ["unused-suppression"]
    }
    for name in files:
        editor.open(name)
    assert [await editor.rules(name) for name in files] == [[], [], ["unused-suppression"]]


async def test_a_hint_stands_in_its_cell_until_the_notebook_closes(start):
    cells = {"cell:setup": "import torch", "cell:flatten": LIBRARY.partition("\n\n\n")[2]}
    saved = {"cells": [{"cell_type": "code", "source": text} for text in cells.values()]}
    editor = await start({"study.ipynb": json.dumps(saved)})
    await editor.scanned()
    editor.open_notebook("study.ipynb", cells)
    [hint] = await editor.diagnostics("cell:flatten")
    assert (hint.severity, hint.range) == (HINT, editor.range_of("cell:flatten", "view"))
    assert await editor.actions("cell:flatten", "view", "source.fixAll") == []
    editor.apply((await editor.actions("cell:flatten", "view", "quickfix"))[0])
    assert await editor.rules("cell:flatten") == []
    editor.replace("cell:flatten", "reshape", "view")
    assert await severities(editor, "cell:flatten") == [HINT]

    notebook = types.NotebookDocumentIdentifier(editor.uri("study.ipynb"))
    editor.client.notebook_document_did_close(
        types.DidCloseNotebookDocumentParams(notebook, [editor.identifier(cell) for cell in cells])
    )
    await editor.until(lambda: not editor.latest("cell:flatten").diagnostics)
    assert editor.latest("study.ipynb") is None
