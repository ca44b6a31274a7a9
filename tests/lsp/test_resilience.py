import asyncio
import subprocess
import sys
from pathlib import Path

import pytest
from lsprotocol import types
from pygls.exceptions import JsonRpcRequestCancelled

from tests.lsp.harness import FAULTY, LIBRARY, PATIENCE_SECONDS, VIEW

TROUBLED = [str(Path(__file__).with_name("troubled_server.py"))]


async def exit_status(editor):
    return await asyncio.wait_for(editor.client._server.wait(), PATIENCE_SECONDS)


async def test_an_edit_cancels_the_running_check_and_requests_can_be_cancelled_meanwhile(start):
    editor = await start(command=TROUBLED)
    editor.open("model.py", "# stall\n" + FAULTY)
    await editor.until((editor.root / "model.stalled").exists)
    hover = types.HoverParams(editor.identifier("model.py"), editor.range_of("model.py", "turned").start)
    send = editor.client.protocol.send_request
    cancelled, overtaken = (asyncio.wrap_future(send(types.TEXT_DOCUMENT_HOVER, hover, msg_id=name)) for name in "ab")
    editor.client.cancel_request(types.CancelParams("a"))
    with pytest.raises(JsonRpcRequestCancelled):
        await asyncio.wait_for(cancelled, PATIENCE_SECONDS)

    editor.replace("model.py", "# stall\n", "")
    assert await editor.rules("model.py") == [VIEW]
    assert await overtaken is None
    assert [params.version for params in editor.published] == [2]


async def test_a_burst_of_edits_never_shows_a_result_under_another_version(start):
    editor = await start()
    editor.open("model.py", FAULTY)
    for count in range(200):
        editor.replace("model.py", "flat", "\nflat")
        await asyncio.sleep(0.001 * (count % 7))
    assert await editor.rules("model.py") == [VIEW]
    assert all(params.diagnostics[0].range.start.line == params.version + 2 for params in editor.published)
    versions = [params.version for params in editor.published]
    assert versions == sorted(set(versions))


async def test_a_scan_that_never_ends_delays_neither_typing_nor_the_shutdown(start):
    editor = await start({"slow.py": "# stall\n"}, command=TROUBLED)
    await editor.until((editor.root / "slow.stalled").exists)
    editor.open("model.py", FAULTY)
    assert await editor.rules("model.py") == [VIEW]


async def test_a_file_opened_while_the_scan_checks_it_still_gets_its_hints(start):
    editor = await start({"library.py": "# hold\n" + LIBRARY}, command=TROUBLED)
    in_scan, in_foreground = editor.root / "library.closed", editor.root / "library.open"
    await editor.until(in_scan.exists)
    editor.open("library.py")
    await editor.until(in_foreground.exists)
    in_scan.unlink()
    reports = editor.client.progress_reports
    await editor.until(lambda: any(report.kind == "report" for steps in reports.values() for report in steps))
    in_foreground.unlink()
    assert await editor.rules("library.py") == ["view-of-argument"]


async def test_our_own_faults_are_logged_and_cost_only_their_file(start):
    editor = await start({"a.py": "# crash\n", "b.py": "# fail\n", "c.py": FAULTY}, command=TROUBLED)
    editor.open("open.py", "# fail\n" + FAULTY)
    await editor.comes_to_show("c.py", VIEW)
    for name in ("open.py", "a.py", "b.py"):
        await editor.comes_to_show(name, "not-analysed")
    editor.replace("open.py", "# fail", "")
    assert await editor.rules("open.py") == [VIEW]

    log = "\n".join(entry.message for entry in editor.client.log_messages)
    assert "asked to fail" in log and "the background process ended" in log
    editor.client.log_messages.clear()


async def test_it_exits_when_its_input_closes_even_in_the_middle_of_a_check(start):
    editor = await start(command=TROUBLED)
    editor.open("model.py", "# stall\n")
    await editor.until((editor.root / "model.stalled").exists)
    editor.client._server.stdin.close()
    assert await exit_status(editor) == 1


@pytest.mark.skipif(sys.platform == "win32", reason="there it relies on its input closing")
async def test_it_exits_when_the_editors_process_does(start):
    with subprocess.Popen([sys.executable, "-c", "import sys; sys.stdin.read()"], stdin=subprocess.PIPE) as process:
        editor = await start(process_id=process.pid)
        editor.open("model.py", FAULTY)
        assert await editor.rules("model.py") == [VIEW]
    assert await exit_status(editor) == 1
