"""A device message leads with what to change, and names both tensors."""

from pathlib import Path

import pytest
import torch

from tensortrail.rules import device_words
from tests.analysis.harness import findings, program

DEVICE = 'device = "cuda" if torch.cuda.is_available() else "cpu"\n'
MODULE = """class Net(nn.Module):
    def __init__(self):
        super().__init__()
        self.part = {}
    def forward(self, x):
        return {}
"""
MESSAGES = {
    MODULE.format("[nn.Linear(2, 2)]", "self.part[0](x)"): (
        "`self.part` on line 9 is a plain list, so its layers stay on the CPU and are not trained; use `nn.ModuleList`"
    ),
    MODULE.format("torch.ones(2)", "x * self.part"): (
        "`self.part` on line 9 is a plain attribute, which `.to()` does not move, so it stays on the CPU, "
        "but `x` may be on a GPU"
    ),
    DEVICE + "net = nn.Linear(2, 2)\nx = torch.ones(2).to(device)\nnet(x)": (
        "`net` on line 7 was never moved from the CPU, but `x` is on `device`"
    ),
    DEVICE + "net = nn.Linear(2, 2).to(device)\nx = torch.ones(2)\nnet(x)": (
        "`torch.ones(2)` on line 8 has no `device=`, so `x` is on the CPU, but `net` is on `device`"
    ),
    DEVICE
    + "model = nn.Linear(2, 2).to(device)\nfor xb, yb in torch.utils.data.DataLoader(data):\n"
    + "    F.cross_entropy(model(xb.to(device)), yb)": (
        "`yb` is still on the CPU, but `model(xb.to(device))` is on `device`"
    ),
    "x = torch.ones(2).cuda()\nx.numpy()": (
        "`.numpy()` needs a tensor on the CPU, but `x` is on `cuda`: `.cuda()` on line 6 moves it to `cuda`"
    ),
}


@pytest.mark.parametrize("source", MESSAGES)
def test_message(source):
    [finding] = findings(program(source))
    assert finding.message == MESSAGES[source]
    assert finding.trail[-1].message.startswith("PyTorch raises")


def test_no_fix_is_offered_twice():
    [finding] = findings(program("def f(n):\n    x = torch.ones(n).cuda()\n    return x + torch.FloatTensor([1, 2])"))
    assert len({fix.edits for fix in finding.fixes}) == len(finding.fixes) > 0


def test_the_quoted_errors_are_pytorchs_own():
    libraries = (Path(torch.__file__).parent / "lib").glob("*torch_[cp][py]*")
    texts = {getattr(device_words, name) for name in "MIXED INDEXED CONVOLVED RECURRENT CONVERTED PACKED".split()}
    for library in map(Path.read_bytes, libraries):
        texts = {text for text in texts if text.encode() not in library}
    assert texts == set()
