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

UNSURE = {
    "the batch axis": "F.softmax(torch.rand(2, 3, 4))",
    "attention heads": "q = torch.rand(2, 3, 4, 5)\nF.softmax(q @ q.transpose(-1, -2))",
    "unknown rank": "def f(x):\n    return F.softmax(x)",
    "two ranks": "layer = nn.Softmax()\nlayer(torch.rand(3))\nlayer(torch.rand(2, 3))",
    "a convolution of unknown rank": "def f(x, w):\n    return F.softmax(F.conv2d(x, w))",
    "channels moved away": "F.softmax(nn.Conv2d(3, 3, 1)(torch.rand(2, 3, 3, 3)).permute(0, 2, 3, 1))",
    "an operand of any rank": "def f(bias):\n    return F.softmax(torch.rand(2, 3) + bias)",
    "a rank learnt afterwards": """
        def f(x):
            p = F.softmax(x)
            if x.dim() == 1:
                return p
            b, c = x.shape
    """,
    "a rank learnt in a loop": """
        def f(x, steps):
            for _ in steps:
                b, c = x.shape
            return F.softmax(x)
    """,
    "a rank learnt past a helper's return": """
        def note(x, is_quiet):
            if is_quiet:
                return
            b, c = x.shape
        def f(x, is_quiet):
            note(x, is_quiet)
            return F.softmax(x)
    """,
    "a rank that grows in a loop": """
        def f(steps):
            x = torch.rand(2, 3)
            for _ in steps:
                x = F.softmax(x)[None]
    """,
    "an annotation that is prose": """
        from typing import Annotated
        def f(x: Annotated[torch.Tensor, "attention scores"]):
            return F.softmax(x)
    """,
    "any number of unnamed axes": """
        from jaxtyping import Float
        def f(x: Float[torch.Tensor, "_*batch classes"]):
            return F.softmax(x)
    """,
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    check(PROGRAMS[name])


@pytest.mark.parametrize("made", ["torch.rand(5)", "torch.rand(2, 5)", "nn.Conv2d(3, 4, 1)(torch.rand(2, 3, 4, 5))"])
@pytest.mark.parametrize(
    "call", ["F.softmax(x)", "F.log_softmax((x), dim=None)", "nn.Softmin()(x)", "F.softmax(x, None)"]
)
def test_the_safe_fix_keeps_the_values(made, call):
    text = program(f"torch.manual_seed(0)\nx = {made}\nresult = {call}")
    [finding] = findings(text)
    [fix] = finding.fixes
    assert fix.safe is not call.startswith("nn.")  # other code may apply a layer too
    assert torch.equal(run_for_real(text)["result"], run_for_real(applied(text, fix))["result"])
    assert findings(applied(text, fix)) == []


@pytest.mark.parametrize(
    "name",
    UNSURE,
)
def test_otherwise_the_user_must_choose(name):
    [finding] = findings(program(UNSURE[name]))
    assert finding.fixes[0].edits[0].text.endswith("dim=1" if "convolution" in name else "dim=-1")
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
    assert [(fix.edits[0].text, fix.safe) for fix in finding.fixes] == [("dim=1", False)]
