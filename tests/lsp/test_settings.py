from tests.lsp.harness import CALLER, FAULTY, HELPER, SOUND, VIEW

EXCLUDING = '[tool.tensortrail]\nexclude = ["vendor"]\n'
MISSPELT = 'ignore = ["mixed-device"]\n'


def configure(editor, table):
    editor.write("pyproject.toml", table)
    editor.report_on_disk("pyproject.toml")


async def saved(editor, name):
    """The text after every action that an editor can be told to run on a save."""
    for kind in ("source.fixAll", "source.hardenViews"):
        for action in await editor.actions(name, "import", kind):
            editor.apply(action)
    return editor.text(name)


async def test_an_excluded_submodule_is_silent_and_unfixed_when_called_or_open(start):
    files = {"vendor/.git": "gitdir: ../.git/modules/vendor", "vendor/helper.py": HELPER, "vendor/a.py": FAULTY}
    editor = await start(files | {"main.py": CALLER.replace("helper", "vendor.helper")})
    editor.open("main.py")
    editor.open("vendor/a.py")
    for name in ("main.py", "vendor/helper.py", "vendor/a.py"):
        await editor.comes_to_show(name, VIEW)

    configure(editor, EXCLUDING)
    for name in ("main.py", "vendor/helper.py", "vendor/a.py"):
        await editor.comes_to_show(name)
    assert await saved(editor, "vendor/a.py") == FAULTY


async def test_the_last_good_table_outlasts_a_mistake_and_a_change_of_editor_settings(start):
    editor = await start({"pyproject.toml": EXCLUDING, "vendor/a.py": FAULTY, "b.py": FAULTY})
    await editor.scanned()
    configure(editor, EXCLUDING + MISSPELT)
    await editor.until(lambda: editor.client.messages)
    assert "keeps its earlier settings" in editor.client.messages[0].message

    editor.configure(scanWorkspace=False)
    await editor.comes_to_show("b.py")
    editor.open("vendor/a.py")
    editor.open("b.py")
    assert await editor.rules("vendor/a.py") == []
    assert [await saved(editor, name) for name in ("vendor/a.py", "b.py")] == [FAULTY, SOUND]


async def test_nothing_is_fixed_automatically_until_there_is_a_good_table(start):
    text = FAULTY + "\n\ndef flatten(images: torch.Tensor):\n    return images.view(-1).sum()\n"
    editor = await start({"pyproject.toml": EXCLUDING + MISSPELT, "vendor/a.py": text, "b.py": FAULTY})
    editor.open("vendor/a.py")
    editor.open("b.py")
    await editor.until(lambda: editor.client.messages)
    assert "fixes nothing automatically" in editor.client.messages[0].message
    assert [await saved(editor, name) for name in ("vendor/a.py", "b.py")] == [text, FAULTY]
    assert await editor.actions("b.py", "view", "quickfix")

    configure(editor, EXCLUDING)
    await editor.comes_to_show("vendor/a.py")
    assert [await saved(editor, name) for name in ("vendor/a.py", "b.py")] == [text, SOUND]
