"""`implicit-softmax-dim` and `softmax-over-batch`."""

import pytest
import torch

from tests.analysis.harness import applied, check, findings, program, run_for_real

PROGRAMS = {
    "the method and torch. forms raise": """
        def f(x: torch.Tensor):
            return x.softmax()  # error: implicit-softmax-dim
        def g(x):
            return torch.log_softmax(x)  # error: implicit-softmax-dim
    """,
    "another library's softmax is not ours": "import jax\ndef f(x):\n    return x.softmax(), jax.nn.softmax(x)",
    "a dim may hide in keywords": "def f(x, **options):\n    return F.softmax(x, **options)",
    "a layer that is never applied": "layer = nn.Softmin()  # warning: implicit-softmax-dim",
    "a size named as the batch": """
        def f(x):
            batch_size, classes = x.shape
            return F.softmax(x, dim=0)  # warning: softmax-over-batch
    """,
    "a loss that follows": """
        def f(x, y):
            return F.nll_loss(F.log_softmax(x, dim=0), y)  # warning: softmax-over-batch
    """,
    "no evidence": "def f(x):\n    return F.softmax(x, dim=0)",
    "a stack of experts": """
        def f(a, b):
            B, C = a.shape
            return torch.stack([a, b]).softmax(0)
    """,
    "attention pooling over the batch": """
        def f(scores, features):
            B, C = scores.shape
            return (scores.softmax(0) * features).sum(0)
    """,
    "a table of pairs": """
        def f(a):
            B, C = a.shape
            return (a @ a.t()).softmax(0)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    check(PROGRAMS[name])


@pytest.mark.parametrize("shape", [(5,), (2, 5), (2, 3, 4, 5)])
@pytest.mark.parametrize(
    "call", ["F.softmax(x)", "F.log_softmax((x), dim=None)", "nn.Softmin()(x)", "F.softmax(x, None)"]
)
def test_the_safe_fix_keeps_the_values(shape, call):
    text = program(f"torch.manual_seed(0)\nx = torch.rand({shape})\nresult = {call}")
    [finding] = findings(text)
    [fix] = finding.fixes
    assert fix.safe
    assert torch.equal(run_for_real(text)["result"], run_for_real(applied(text, fix))["result"])
    assert findings(applied(text, fix)) == []


@pytest.mark.parametrize(
    "source",
    [
        "F.softmax(torch.rand(2, 3, 4))",
        "def f(x):\n    return F.softmax(x)",
        "layer = nn.Softmax()\nlayer(torch.rand(3))\nlayer(torch.rand(2, 3))",
    ],
    ids=["the batch axis", "unknown rank", "two ranks"],
)
def test_otherwise_the_user_must_choose(source):
    [finding] = findings(program(source))
    assert len(finding.fixes) == 3
    assert all(fix.guess and not fix.safe for fix in finding.fixes)


def test_a_layer_stands_at_its_constructor_and_shows_its_use():
    [finding] = check("""
        class Net(nn.Module):
            def __init__(self):
                super().__init__()
                self.out = nn.Softmax()  # warning: implicit-softmax-dim
            def forward(self, x):
                return self.out(x.view(-1, 10))
    """)
    assert finding.trail[0].span.line == finding.span.line + 2
    assert [(fix.edits[0].text, fix.safe) for fix in finding.fixes] == [("dim=1", True)]
