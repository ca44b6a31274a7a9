import re
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.uris import to_fs_path
from pytest_lsp import client_capabilities

from tensortrail.rules.catalogue import RULES
from tests.lsp.harness import FAULTY, SOUND, VIEW

SELECT_ALL = {"pyproject.toml": '[tool.tensortrail]\nselect = ["ALL"]\n'}


def first_example(rule):
    return re.search(r"## Example.*?```python\n(.*?)```", RULES[rule].doc, re.DOTALL)[1]


@pytest.mark.parametrize("rule", sorted(RULES.keys() - {"not-analysed"}))
async def test_each_rule_appears_and_clears_after_its_fix(start, rule):
    editor = await start(SELECT_ALL if not RULES[rule].default else {})
    editor.open("model.py", first_example(rule))
    diagnostics = await editor.diagnostics("model.py")
    assert {diagnostic.code for diagnostic in diagnostics} == {rule}
    assert Path(to_fs_path(diagnostics[0].code_description.href)).read_text().startswith(f"# {rule}\n")

    for _ in diagnostics:
        editor.apply((await editor.actions("model.py", editor.text("model.py"), "quickfix"))[0])
    assert await editor.rules("model.py") == []
    assert "ignore" not in editor.text("model.py")


async def test_a_diagnostic_stands_on_the_view_and_its_trail_on_the_cause(start):
    editor = await start()
    editor.open("model.py", FAULTY)
    [diagnostic] = await editor.diagnostics("model.py")
    assert (diagnostic.source, diagnostic.severity) == ("tensortrail", types.DiagnosticSeverity.Error)
    assert diagnostic.range == editor.range_of("model.py", "view")
    assert "line 3" in diagnostic.message
    assert (editor.uri("model.py"), 2) in [
        (step.location.uri, step.location.range.start.line) for step in diagnostic.related_information
    ]


@pytest.mark.parametrize(("encoding", "line_end"), [("utf-8", "\n"), ("utf-16", "\r\n"), ("utf-32", "\r")])
async def test_columns_are_right_after_wide_characters_and_false_line_ends(start, encoding, line_end):
    source = FAULTY.replace("flat =", '\f\n# \u2028\x85\x1c\nlabel, flat = "😀é漢",').replace("\n", line_end)
    editor = await start(encoding=encoding)
    editor.open("model.py", source)
    editor.replace("model.py", "漢", "漢🙂")
    [diagnostic] = await editor.diagnostics("model.py")
    assert diagnostic.range == editor.range_of("model.py", "view")
    assert (await editor.hover("model.py", "turned.view")).range.start == editor.range_of("model.py", "turned.").start

    editor.apply((await editor.actions("model.py", "view"))[0])
    assert editor.text("model.py") == source.replace("漢", "漢🙂").replace("view", "reshape")
    assert await editor.rules("model.py") == []


@pytest.mark.parametrize("profile", ["visual-studio-code", "neovim", "emacs"])
async def test_the_usual_editors_capabilities_are_enough(start, profile):
    editor = await start(capabilities=client_capabilities(profile), workspace_folders=None)
    editor.open("model.py", FAULTY)
    assert await editor.rules("model.py") == [VIEW]
    editor.apply((await editor.actions("model.py", "view"))[0])
    assert editor.text("model.py") == SOUND


async def test_findings_stay_while_another_line_of_their_function_is_half_typed(start):
    editor = await start()
    editor.open("model.py", "import torch\n\ndef f():\n    x = torch.zeros(2, 3).t()\n    pass\n    return x.view(6)\n")
    typed = "pass"
    for half_typed in ("y =", "y = x.", "y = x.sum(", 'y = x.to("cu'):
        editor.replace("model.py", typed, typed := half_typed)
        assert VIEW in await editor.rules("model.py"), half_typed


async def test_input_past_the_limits_is_not_analysed_and_the_server_lives(start):
    editor = await start()
    editor.open("sum.py", "import torch\nx = torch.zeros(2)" + " + 1" * 20_000)
    editor.open("nest.py", "import torch\nx = torch.zeros(2).view" + "(" * 5000 + "2" + ")" * 5000)
    assert await editor.rules("sum.py") == ["not-analysed"]  # parsing it would crash libcst
    assert await editor.rules("nest.py") == ["not-analysed"]
    editor.open("model.py", FAULTY)
    assert await editor.rules("model.py") == [VIEW]


async def test_an_untitled_buffer_is_checked_and_cleared_when_closed(start):
    editor = await start({"shapes.py": FAULTY.replace("flat = turned.view(6)\n", "")})
    editor.open("untitled:Untitled-1", "from shapes import turned\nturned.view(6)\n")
    assert await editor.rules("untitled:Untitled-1") == [VIEW]
    editor.close("untitled:Untitled-1")
    await editor.comes_to_show("untitled:Untitled-1")
