"""Makes docs/images/vscode.png with the test rig: python -m tests.editors.screenshot"""

import tempfile
from pathlib import Path

from tests.editors.rigs import REPOSITORY
from tests.editors.vscode import build_vsix, vscode

ATTENTION = """\
import torch
from torch import nn


class Attention(nn.Module):
    def __init__(self, width, heads):
        super().__init__()
        self.heads = heads
        self.qkv = nn.Linear(width, 3 * width)
        self.out = nn.Linear(width, width)

    def forward(self, x):
        B, T, C = x.shape
        qkv = self.qkv(x).view(B, T, 3, self.heads, C // self.heads)
        q, k, v = qkv.permute(2, 0, 3, 1, 4)
        weights = torch.softmax(q @ k.mT / C**0.5, dim=-1)
        mixed = (weights @ v).transpose(1, 2)
        return self.out(mixed.view(B, T, C))
"""
SETTINGS = {
    "breadcrumbs.enabled": False,
    "editor.hover.above": False,
    "editor.occurrencesHighlight": "off",
    "editor.stickyScroll.enabled": False,
    "window.commandCenter": False,
    "workbench.activityBar.location": "hidden",
    "workbench.colorTheme": "Dark Modern",
}


def main():
    with tempfile.TemporaryDirectory() as folder:
        scratch = Path(folder)
        model = scratch / "gpt" / "attention.py"
        model.parent.mkdir()
        model.write_text(ATTENTION)
        size = {"viewport": {"width": 1200, "height": 860}, "device_scale_factor": 1.5}
        with vscode(scratch, model, [build_vsix(scratch)], settings=SETTINGS, **size) as window:
            window.squiggles().first.wait_for()
            window.choose(">View: Close Primary Side Bar", "Primary Side Bar")
            window.choose(">Problems: Focus on Problems View", "Problems")
            problems = window.page.locator(".markers-panel .monaco-list-row")
            problems.filter(has_text="cannot view").wait_for()
            window.hover("mixed.view", "mixed", "not contiguous")
            last = problems.last.bounding_box()
            used = {"x": 0, "y": 0, "width": size["viewport"]["width"], "height": last["y"] + 2 * last["height"]}
            window.page.screenshot(path=REPOSITORY / "docs" / "images" / "vscode.png", clip=used)


if __name__ == "__main__":
    main()
