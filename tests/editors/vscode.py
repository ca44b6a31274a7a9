"""VS Code, as code-server in Chromium, with the built extension."""

import json
import os
import re
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from urllib.parse import urlencode

from playwright.sync_api import Locator, Page, sync_playwright
from playwright.sync_api import TimeoutError as PlaywrightTimeout

from tests.editors.rigs import PATIENCE_SECONDS, REPOSITORY, environment, program, require, rig, running

_QUIET_CHROMIUM = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-quic",
    "--disable-sync",
    "--no-first-run",
]
_SETTINGS = {
    "chat.disableAIFeatures": True,
    "editor.minimap.enabled": False,
    "extensions.ignoreRecommendations": True,
    "files.autoSave": "afterDelay",
    "files.autoSaveDelay": 100,
    "git.enabled": False,
    "security.workspace.trust.startupPrompt": "never",
    "workbench.secondarySideBar.defaultVisibility": "hidden",
    "workbench.startupEditor": "none",
}
_ATTEMPT_MS = 10_000


def build_vsix(folder: Path) -> Path:
    rig("code-server"), program("chromium")
    client = REPOSITORY / "vscode-client"
    require((client / "node_modules").is_dir(), "vscode-client/node_modules")
    target = subprocess.check_output([program("node"), "-p", "`${process.platform}-${process.arch}`"], text=True)
    command = [program("npm"), "run", "package", "--", target.strip(), folder / "tensortrail.vsix"]
    subprocess.run(command, cwd=client, env=os.environ | {"PYTHON": sys.executable}, check=True)
    return folder / "tensortrail.vsix"


class Window:
    """Keys and the mouse can come too early on a busy machine, so each gesture is repeated until it takes."""

    def __init__(self, page: Page, data: Path) -> None:
        self.page = page
        self._data = data

    def log(self) -> str:
        return "".join(file.read_text() for file in sorted(self._data.glob("logs/**/tensortrail.log")))

    def until(self, condition: Callable[[], object]) -> None:
        deadline = time.monotonic() + PATIENCE_SECONDS
        while not condition():
            assert time.monotonic() < deadline, "timed out"
            self.page.wait_for_timeout(100)

    def squiggles(self) -> Locator:
        return self.page.locator(".squiggly-error, .squiggly-warning")

    def hover(self, line: str, word: str, expected: str) -> str:
        def attempt() -> None:
            self.page.mouse.move(0, 0)
            self.page.mouse.move(*self._point(line, word), steps=3)

        return self._repeat(attempt, self.page.locator(".monaco-hover:visible", has_text=expected)).inner_text()

    def quick_fix(self, line: str, word: str, title: str) -> None:
        def attempt() -> None:
            self.page.mouse.click(*self._point(line, word))
            self.page.keyboard.press("Control+Period")

        self._repeat(attempt, self.page.locator(".action-widget .monaco-list-row.focused", has_text=title))
        self.page.keyboard.press("Enter")

    def choose(self, text: str, shown: str) -> None:
        """From Quick Open: a file's name, or `>` and a command."""

        def attempt() -> None:
            self.page.keyboard.press("F1")
            self.page.locator(".quick-input-box input").fill(text, timeout=_ATTEMPT_MS)

        self._repeat(attempt, self.page.locator(".quick-input-list .monaco-list-row.focused", has_text=shown))
        self.page.keyboard.press("Enter")

    def _repeat(self, gesture: Callable[[], None], effect: Locator) -> Locator:
        def takes() -> bool:
            try:
                self.page.keyboard.press("Escape")
                gesture()
                effect.first.wait_for(timeout=_ATTEMPT_MS)
            except PlaywrightTimeout:
                return False
            return True

        self.until(takes)
        return effect.first

    def _point(self, line: str, word: str) -> tuple[float, float]:
        """The middle of the first letter of `word`, in the line that holds `line`."""
        locate = """([line, word]) => {
            const plain = (node) => node.textContent.replaceAll("\\u00a0", " ");
            const row = [...document.querySelectorAll(".view-line")].find((row) => plain(row).includes(line));
            const walker = row && document.createTreeWalker(row, NodeFilter.SHOW_TEXT);
            for (let node; (node = walker?.nextNode()); ) {
                const at = plain(node).indexOf(word);
                if (at < 0) continue;
                const range = new Range();
                range.setStart(node, at);
                range.setEnd(node, at + 1);
                const box = range.getBoundingClientRect();
                return box.width ? [box.x + box.width / 2, box.y + box.height / 2] : null;
            }
        }"""
        return self.page.wait_for_function(locate, arg=[line, word], timeout=_ATTEMPT_MS).json_value()


@contextmanager
def vscode(
    scratch: Path,
    file: Path,
    extensions: list[Path],
    *,
    trusted: bool = True,
    settings: dict | None = None,
    search_path: tuple[Path, ...] = (),
    **page_options: object,
) -> Iterator[Window]:
    """A window on `file` and its folder."""
    installed, data = rig("code-server"), scratch / "data"
    (data / "User").mkdir(parents=True)
    (data / "User/settings.json").write_text(json.dumps(_SETTINGS | (settings or {})))
    # Its own Node, and not its launcher, which does not quote arguments.
    command = [installed / "bin/node", installed / "share/code-server/out/node/entry.js"]
    command += ["--user-data-dir", data, "--extensions-dir", scratch / "extensions"]
    variables = environment(scratch / "home", *search_path, installed / "bin") | {"EXTENSIONS_GALLERY": "{}"}
    variables["VSCODE_CLI"] = "1"  # or it would take PATH from a login shell
    installs = [f"--install-extension={extension}" for extension in extensions]
    subprocess.run([*command, *installs], env=variables, check=True, timeout=PATIENCE_SECONDS)

    command += ["--bind-addr=127.0.0.1:0", "--auth=none", "--disable-telemetry", "--disable-update-check"]
    command += ["--disable-proxy", *(["--disable-workspace-trust"] if trusted else [])]
    log = scratch / "code-server.log"
    with running(command, log, env=variables, cwd=scratch), sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=program("chromium"), args=_QUIET_CHROMIUM, timeout=1000 * PATIENCE_SECONDS
        )
        window = Window(browser.new_page(**page_options), data)
        window.page.set_default_timeout(1000 * PATIENCE_SECONDS)
        try:
            window.until(lambda: "listening on http://" in log.read_text())
            address = re.search(r"listening on http://([\d.:]+)", log.read_text())[1]
            payload = [["openFile", file.as_uri().replace("file://", f"vscode-remote://{address}")]]
            window.page.goto(f"http://{address}/?{urlencode({'folder': file.parent, 'payload': json.dumps(payload)})}")
            yield window
        except BaseException:
            window.page.screenshot(path=scratch / "failure.png")
            print(f"The window is pictured in {scratch / 'failure.png'}. The extension's log:\n{window.log()}")
            raise
        finally:
            browser.close()
