import pytest

from tests.lsp.harness import CALLER, FAULTY, HELPER, LIBRARY, SOUND, VIEW

WRITTEN_TO = "\nbase = torch.zeros(2, 3).t()\nalias = base.view(6)\nalias[0] = 1\nprint(base)\n"


async def test_quick_fixes_come_best_first_and_edit_one_word(start):
    editor = await start()
    editor.open("model.py", FAULTY)
    best, *others = await editor.actions("model.py", "flat", "quickfix")
    [edit] = best.edit.document_changes[0].edits
    assert (edit.range, edit.new_text) == (editor.range_of("model.py", "view"), "reshape")
    assert best.is_preferred and others and not any(action.is_preferred for action in others)
    assert await editor.actions("model.py", "import", "quickfix") == []


async def test_choices_of_meaning_are_offered_but_never_preferred_or_applied_wholesale(start):
    editor = await start()
    editor.open("model.py", "import torch.nn.functional as F\n\n\ndef weigh(scores):\n    return F.softmax(scores)\n")
    *choices, _ignore = await editor.actions("model.py", "softmax", "quickfix")
    assert len(choices) > 1 and not any(choice.is_preferred for choice in choices)
    assert await editor.actions("model.py", "softmax", "source.fixAll") == []


async def test_ignore_here_silences_one_finding(start):
    editor = await start()
    editor.open("model.py", FAULTY + "turned.view(-1)\n")
    editor.apply((await editor.actions("model.py", "view", "quickfix"))[-1])
    assert f"view(6)  # tensortrail: ignore[{VIEW}]\n" in editor.text("model.py")
    [left] = await editor.diagnostics("model.py")
    assert left.range.start.line == 4


async def test_fix_all_applies_only_safe_fixes(start):
    editor = await start()
    editor.open("model.py", FAULTY + WRITTEN_TO)
    assert await editor.rules("model.py") == [VIEW, VIEW]
    [action] = await editor.actions("model.py", "import", "source.fixAll")
    editor.apply(action)
    assert editor.text("model.py") == SOUND + WRITTEN_TO


async def test_fix_all_leaves_what_a_closed_caller_makes_unsafe(start):
    helper = "import torch\n\ndef flat(x):\n    return x.t().view(-1)\n"
    caller = "import torch\nfrom helper import flat\n\nflat(torch.zeros(2, 3))[0] = 1\n"
    editor = await start({"alone.py": helper.replace("flat", "row"), "helper.py": helper, "main.py": caller})
    for name in ("helper.py", "alone.py"):
        editor.open(name)
        for _ in ("before the scan has ended", "straight after an edit"):
            for action in await editor.actions(name, "import", "source.fixAll"):
                editor.apply(action)
            editor.replace(name, "\n", "\n\n")
    assert ".reshape(" in editor.text("alone.py")
    assert ".view(" in editor.text("helper.py")


@pytest.mark.parametrize(("table", "shown"), [("", ["view-of-argument"]), ('ignore = ["view-of-argument"]', [])])
async def test_hardening_is_always_on_offer_though_its_rule_is_a_hint_or_off(start, table, shown):
    editor = await start({"pyproject.toml": f"[tool.tensortrail]\n{table}\n"})
    editor.open("library.py", LIBRARY)
    assert await editor.rules("library.py") == shown
    [offered] = await editor.actions("library.py", "import")
    editor.apply(await editor.client.code_action_resolve_async(offered))
    assert editor.text("library.py") == LIBRARY.replace(".view(", ".reshape(")

    [with_nothing_left] = await editor.actions("library.py", "import", "source")
    assert not with_nothing_left.edit.document_changes


async def test_a_call_offers_the_fix_in_the_other_file_until_that_file_changes(start):
    editor = await start({"helper.py": HELPER})
    editor.open("main.py", CALLER)
    fix = (await editor.actions("main.py", "flatten(torch", "quickfix"))[0]
    assert fix.title.endswith("(in helper.py)")
    assert fix.edit.document_changes[0].text_document.uri == editor.uri("helper.py")

    editor.write("helper.py", "# moved down\n" + HELPER)  # and the editor does not say so
    for action in await editor.actions("main.py", "flatten(torch", "quickfix"):
        assert action.edit.document_changes[0].edits[0].range.start.line == 2
