import json
import shutil
import subprocess
import sys

from lsprotocol import types

from tests.lsp.harness import CALLER, FAULTY, HELPER, MAKER, SOUND, USER, VIEW


async def test_an_unsaved_helper_updates_the_open_and_closed_files_that_use_it(start):
    editor = await start({"maker.py": MAKER, "open.py": USER, "closed.py": USER})
    editor.open("open.py")
    editor.open("maker.py")
    for name in ("open.py", "closed.py"):
        await editor.comes_to_show(name, VIEW)
    editor.replace("maker.py", ".t()", "")
    for name in ("open.py", "closed.py"):
        await editor.comes_to_show(name)
    editor.close("maker.py")  # without saving
    for name in ("open.py", "closed.py"):
        await editor.comes_to_show(name, VIEW)


async def test_a_callers_fault_is_shown_in_the_helper_and_echoed_at_the_call(start):
    editor = await start({"helper.py": HELPER}, settings={"scanWorkspace": False})
    editor.open("main.py", CALLER)
    [fault] = await editor.comes_to_show("helper.py", VIEW)
    [echo] = await editor.diagnostics("main.py")
    assert (fault.range.start.line, echo.range.start.line) == (1, 4)
    assert echo.severity == types.DiagnosticSeverity.Information
    assert "line 2 of helper.py" in echo.message
    assert echo.related_information[-1].location == types.Location(editor.uri("helper.py"), fault.range)

    editor.replace("main.py", ".t()", "")
    await editor.comes_to_show("helper.py")
    assert await editor.rules("main.py") == []


async def test_a_closed_callers_fault_follows_edits_of_the_helper(start):
    editor = await start({"helper.py": HELPER, "main.py": CALLER})
    editor.open("helper.py")
    await editor.comes_to_show("helper.py", VIEW)
    editor.replace("helper.py", "def", "\n\ndef")
    [fault] = await editor.comes_to_show("helper.py", VIEW)
    assert fault.range == editor.range_of("helper.py", "view")
    assert {d.range.start.line for p in editor.published if p.version == 2 for d in p.diagnostics} == {3}

    editor.apply((await editor.actions("helper.py", "view"))[0])
    assert await editor.actions("helper.py", "reshape", "quickfix") == []
    assert await editor.rules("helper.py") == []


async def test_the_scan_gives_the_findings_of_the_command_with_or_without_the_cache(start):
    settings = (
        'exclude = ["old"]\nextend-select = ["unused-suppression"]\nseverities = {noncontiguous-view = "warning"}'
    )
    files = {
        "pyproject.toml": f"[tool.tensortrail]\n{settings}\n",
        ".gitignore": "generated.py\n",
        "helper.py": HELPER,
        "main.py": CALLER,
        "package/model.py": FAULTY,
        "silenced.py": FAULTY.replace("(6)", "(6)  # tensortrail: ignore"),
        "stale.py": SOUND.replace("(6)", "(6)  # tensortrail: ignore"),
        "generated.py": FAULTY,
        "old/model.py": FAULTY,
        "json.py": "raise SystemExit('the server imported the project')\n",
    }

    async def scan(editor):
        await editor.scanned()
        return sorted(
            (uri, d.range.start.line + 1, d.range.start.character + 1, d.code, d.severity.name.lower(), d.message)
            for uri in {params.uri for params in editor.published}
            for d in editor.latest(uri).diagnostics
        )

    editor = await start(files)
    first = await scan(editor)
    command = [sys.executable, "-P", "-m", "tensortrail", "--check", "--no-cache", "--output-format", "json"]
    reported = json.loads(subprocess.run(command, cwd=editor.root, capture_output=True).stdout)
    assert [finding["path"] for finding in reported] == ["helper.py", "package/model.py", "stale.py"]
    fields = ("line", "column", "rule", "severity", "message")
    assert first == [(editor.uri(finding["path"]), *(finding[field] for field in fields)) for finding in reported]
    assert await scan(await start(files)) == first


async def test_files_and_folders_may_be_created_renamed_and_deleted(start):
    editor = await start()
    editor.open("main.py", USER.replace("maker", "tools.maker"))
    assert await editor.rules("main.py") == []

    editor.write("tools/maker.py", MAKER)
    editor.write("tools/first.py", FAULTY)
    editor.report_on_disk("tools")
    await editor.comes_to_show("main.py", VIEW)
    await editor.comes_to_show("tools/first.py", VIEW)

    (editor.root / "tools/first.py").rename(editor.root / "tools/second.py")
    editor.report_on_disk("tools/first.py", "tools/second.py")
    await editor.comes_to_show("tools/second.py", VIEW)
    await editor.comes_to_show("tools/first.py")

    shutil.rmtree(editor.root / "tools")
    editor.report_on_disk("tools")
    await editor.comes_to_show("main.py")
    await editor.comes_to_show("tools/second.py")


async def test_changes_on_disk_are_noticed_for_an_editor_that_watches_nothing(start):
    editor = await start({"maker.py": MAKER, "main.py": USER}, capabilities=types.ClientCapabilities())
    await editor.comes_to_show("main.py", VIEW)
    editor.write("maker.py", MAKER.replace(".t()", ""))
    await editor.comes_to_show("main.py")


async def test_project_settings_apply_without_a_restart_and_a_mistake_is_named(start):
    editor = await start({"closed.py": FAULTY})
    editor.open("open.py", FAULTY)
    await editor.comes_to_show("closed.py", VIEW)
    for rule, shown in ((VIEW, []), ("mixed-devices", [VIEW]), ("noncontigous-view", [VIEW])):
        editor.write("pyproject.toml", f'[tool.tensortrail]\nignore = ["{rule}"]\n')
        editor.report_on_disk("pyproject.toml")
        await editor.comes_to_show("open.py", *shown)
        await editor.comes_to_show("closed.py", *shown)
    await editor.until(lambda: editor.client.messages)
    [message] = editor.client.messages
    assert f"did you mean `{VIEW}`" in message.message


async def test_editor_settings_choose_the_environment_and_stop_the_scan(start, tmp_path):
    packages = tmp_path / "environment/lib/python3.8/site-packages"
    packages.mkdir(parents=True)
    (packages / "maker.py").write_text(MAKER + FAULTY)
    editor = await start({"closed.py": FAULTY})
    editor.open("main.py", USER)
    await editor.comes_to_show("closed.py", VIEW)
    assert await editor.rules("main.py") == []

    editor.configure(python="../environment", scanWorkspace=False)
    await editor.comes_to_show("main.py", VIEW)
    await editor.comes_to_show("closed.py")
    editor.open((packages / "maker.py").as_uri(), MAKER + FAULTY)
    assert await editor.rules((packages / "maker.py").as_uri()) == []  # not the user's code


async def test_folders_come_and_go_each_with_its_own_settings(start):
    editor = await start({"model.py": FAULTY})
    editor.write("../other/model.py", FAULTY)
    editor.write("../other/pyproject.toml", f'[tool.tensortrail]\nseverities = {{{VIEW} = "warning"}}\n')
    first, other = (types.WorkspaceFolder((editor.root / name).resolve().as_uri(), name) for name in ("", "../other"))

    def change_folders(added, removed):
        event = types.WorkspaceFoldersChangeEvent(added, removed)
        editor.client.workspace_did_change_workspace_folders(types.DidChangeWorkspaceFoldersParams(event))

    change_folders([other], [])
    [error], [warning] = [await editor.comes_to_show(f"{folder.uri}/model.py", VIEW) for folder in (first, other)]
    assert (error.severity, warning.severity) == (types.DiagnosticSeverity.Error, types.DiagnosticSeverity.Warning)
    change_folders([], [first])
    await editor.comes_to_show("model.py")
    assert editor.latest(f"{other.uri}/model.py").diagnostics


async def test_a_linked_workspace_keeps_the_editors_spelling(start, tmp_path):
    (tmp_path / "real").mkdir()
    (tmp_path / "link").symlink_to("real")
    editor = await start({"helper.py": HELPER, "main.py": CALLER}, root=tmp_path / "link")
    editor.open("main.py")
    await editor.scanned()
    await editor.comes_to_show("helper.py", VIEW)
    assert {params.uri for params in editor.published} == {editor.uri("helper.py"), editor.uri("main.py")}
