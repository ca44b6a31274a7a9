"""`noncontiguous-view` and `view-of-argument`."""

import pytest

from tests.analysis.harness import DEFAULT_RULES, applied, check, findings, program, run_for_real

PROGRAMS = {
    "a literal transpose is an error": "torch.zeros(2, 3).t().view(6)  # error: noncontiguous-view",
    "splitting a strided axis is legal": "torch.zeros(4, 3).t().view(3, 2, 2)",
    "one mistake gives one finding": """
        x = torch.zeros(2, 3, 4).transpose(0, 1).view(6, 4)  # error: noncontiguous-view
        x.view(24)
    """,
    "an argument is only taken as contiguous": """
        def f(x):
            b, t, c = x.shape
            return x.transpose(1, 2).view(b, -1)  # warning: noncontiguous-view
    """,
    "unknown sizes exceed one": """
        def f(x, heads):
            b, t, c = x.shape
            y = F.softmax(x.view(b, t, heads, -1).transpose(1, 2), dim=-1)
            return y.transpose(1, 2).view(b, t, c)  # warning: noncontiguous-view
    """,
    "unless the code shows a size of one": """
        def f(x, heads):
            b, _, c = x.shape
            y = F.softmax(x[:, :1].view(b, 1, heads, -1).transpose(1, 2), dim=-1)
            return y.transpose(1, 2).view(b, 1, c)
        def g(x):
            b, t, c = x.shape
            if t == 1:
                return x.transpose(1, 2).view(b, -1)
    """,
    "one branch makes a warning": """
        def f(flag):
            x = torch.zeros(2, 3)
            if flag:
                x = x.t()
            return x.view(6)  # warning: noncontiguous-view
    """,
    "two tests of one flag agree": """
        def f(flag, mode):
            x = torch.zeros(2, 3)
            if flag:
                x = x.t()
            y = x + 1 if mode == "add" else torch.zeros(3, 2).t()
            if flag:
                x = x.contiguous()
            return x.view(6), y.view(6) if mode == "add" and not flag else None
    """,
    "is_contiguous is honoured": """
        def f():
            x = torch.zeros(2, 3).t()
            a = x.view(6) if x.is_contiguous() else x.reshape(6)
            if not x.is_contiguous():
                x = x.contiguous()
            return a, x.unsqueeze(0).view(6)
    """,
    "an expected failure is silent": """
        import pytest
        def flat(x):
            return x.view(6)
        def f(self):
            x = torch.zeros(2, 3).t()
            try:
                flat(x)
            except RuntimeError:
                pass
            with pytest.raises(RuntimeError):
                x.view(6)
            self.assertRaises(RuntimeError, lambda: x.view(6))
    """,
    "containers keep layouts": """
        def f():
            parts = {"a": [torch.zeros(2, 3).t() for _ in range(5)], "b": (torch.zeros(2, 3),)}
            (plain,) = parts["b"]
            return plain.view(6), [part.view(6) for part in parts["a"]]  # error: noncontiguous-view
    """,
    "a later turn of a loop": """
        def f(steps):
            x = torch.zeros(3, 3)
            for _ in steps:
                x.view(9)  # warning: noncontiguous-view
                x = x.t()
    """,
    "inheritance and super": """
        class Base(nn.Module):
            def forward(self, x):
                return x.view(x.size(0), -1)  # warning: noncontiguous-view
        class Child(Base):
            def forward(self, x):
                return super().forward(x.permute(0, 2, 1))
    """,
    "channels last through a model": """
        net = nn.Sequential(nn.Conv2d(3, 4, 3), nn.ReLU()).to(memory_format=torch.channels_last)
        net(torch.rand(2, 3, 8, 8)).view(2, -1)  # warning: noncontiguous-view
    """,
    "callers that pass a strided tensor on purpose": """
        def merge(x):
            b, h, t, d = x.shape
            return x.transpose(1, 2).view(b, t, h * d)
        def f():
            return merge(torch.zeros(2, 5, 3, 4).transpose(1, 2))
    """,
    "jaxtyping gives the rank": """
        from jaxtyping import Float
        def f(x: Float[torch.Tensor, "batch time width"]):
            return x[:, 0].view(-1)  # warning: noncontiguous-view
    """,
    "a decorator that makes its arguments contiguous": """
        def guard(fn):
            return lambda *args: fn(*(arg.contiguous() for arg in args))
        @guard
        def flat(x):
            return x.view(-1)
        flat(torch.zeros(2, 3).t())
    """,
    "a property setter": """
        class Holder:
            @property
            def x(self):
                return self._x
            @x.setter
            def x(self, value):
                self._x = value.contiguous()
        holder = Holder()
        holder.x = torch.zeros(2, 3).t()
        holder.x.view(-1)
    """,
    "a size whose default is one": """
        def pool(x, queries=1):
            b, heads, d = x.shape
            return x.new_zeros(b, heads, queries, d).transpose(1, 2).view(b, queries, heads * d)
    """,
    "shifted logits": """
        def loss(logits):
            return logits[..., :-1, :].view(-1, logits.size(-1))  # warning: noncontiguous-view
    """,
    "a branch on the rank": """
        def f(flat):
            x = torch.zeros(2, 3, 4, 5)
            if flat:
                x = x.flatten(2).transpose(1, 2)
            return x.view(2, -1) if x.ndim == 4 else x
    """,
    "an array's view is not ours": "np.zeros((2, 3)).T.view(np.int64)",
    "a dtype is no shape": "torch.zeros(2, 3).t().view(torch.int32)",
    "a scalar loss has a scalar gradient": """
        class Loss(torch.autograd.Function):
            @staticmethod
            def forward(ctx, x):
                return x.sum()
            @staticmethod
            def backward(ctx, grad):
                return grad.view(-1)
    """,
    "a broken definition costs only its own line": """
        def broken(x):
            y = (x +  # warning: not-analysed
            return torch.zeros(2, 3).t().view(6)  # error: noncontiguous-view
        def whole():
            return torch.zeros(2, 3).t().view(6)  # error: noncontiguous-view
    """,
}
SPELLINGS = [
    "import torch as T\nT.zeros(2, 3).t().view(6)",
    "from torch import zeros, transpose as swap\nswap(zeros(2, 3), 0, 1).view(6)",
    "from torch import *\ntranspose(zeros(2, 3), 0, 1).view(6)",
    "def f():\n    import torch.nn.functional as G, torch\n    return G.relu(torch.ones(2, 3).T).view(6)",
]
FIXES = {
    "x.view(6)": ("x.reshape(6)", True),
    "x.view(size=(6,))": ("x.reshape(shape=(6,))", True),
    "x.view_as(torch.zeros(6))": ("x.reshape_as(torch.zeros(6))", True),
    "x.view(6).add_(1)": ("x.reshape(6).add_(1)", False),
    "x.view(6).data_ptr()": ("x.reshape(6).data_ptr()", False),
    "y = x.view(6); x[0] = 1": ("y = x.reshape(6); x[0] = 1", False),
    "y = x.view(6)[:2]; y += 1": ("y = x.reshape(6)[:2]; y += 1", False),
}


@pytest.mark.parametrize("name", PROGRAMS)
def test_program(name):
    check(PROGRAMS[name])


@pytest.mark.parametrize("text", SPELLINGS)
def test_any_import_spelling(text):
    assert [finding.rule for finding in findings(text)] == ["noncontiguous-view"]


def test_the_finding_stands_in_the_helper_and_its_trail_crosses_files():
    [finding] = check(
        "from pkg import flat\nflat(torch.zeros(2, 3).t())",
        pkg____init__="from .shapes import *",
        pkg__shapes="def flat(x):\n    return x.view(-1)  # warning: noncontiguous-view",
    )
    assert [step.span.path.name for step in finding.trail] == ["main.py", "main.py", "shapes.py"]
    assert (
        finding.message
        == "may fail to view `x` of shape (3, 2) as (-1,): `.t()` on line 7 of main.py reorders the axes"
    )
    assert finding.call.line == 7


@pytest.mark.parametrize("line", FIXES)
def test_reshape_is_safe_unless_memory_is_written_later(line):
    text = program(f"x = torch.zeros(2, 3).t()\n{line}")
    [finding] = findings(text)
    reshape, contiguous = finding.fixes
    assert (applied(text, reshape).splitlines()[-1], reshape.safe) == FIXES[line]
    assert not contiguous.safe
    for fix in finding.fixes:
        run_for_real(applied(text, fix))
        assert findings(applied(text, fix)) == []


def test_a_view_whose_argument_may_be_a_dtype_is_not_rewritten():
    [finding] = check(
        "def f(x, how):\n    return x.view(how)  # warning: noncontiguous-view\nf(torch.zeros(2, 3).t(), -1)"
    )
    assert [fix.title for fix in finding.fixes] == ["Call `.contiguous()` first"]


def test_view_of_argument_is_off_by_default_and_wants_merged_axes():
    source = """
        def merges(x):
            return x.view(x.size(0), -1)  # warning: view-of-argument
        def splits(x):
            b, t, c = x.shape
            return x.view(b, t, 2, c // 2)
        def copies(x):
            return x.contiguous().view(-1)
        def _private(x):
            return x.view(-1)
    """
    assert findings(program(source)) == []
    [finding] = check(source, DEFAULT_RULES | {"view-of-argument"})
    assert finding.fixes[0].safe
