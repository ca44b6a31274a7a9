"""Random chains of operations that end in a view. PyTorch says whether it raises."""

import random

import pytest
import torch

from tests.analysis.harness import IMPORTS, findings, run_for_real

CHAINS = 600


def step(rng, x):
    a, b = rng.sample(range(x.ndim), 2)
    before = ":, " * a
    choices = [
        f"x.transpose({a}, {b})",
        f"x.transpose({a - x.ndim}, {b})",
        f"x.permute({rng.sample(range(x.ndim), x.ndim)})",
        f"x.movedim({a}, {b})",
        "x.clone()",
        "x + 1",
        "(x > 0).float()",
        "x.contiguous()",
        "torch.zeros_like(x)",
        "x.double().float()",
        f"x.softmax({a})",
        f"torch.cat([x, x], {a})",
        f"x * x.sum({a}, keepdim=True)",
        f"x.mean({a}, keepdim=True) + x",
        f"x.mean({a}, keepdim=True).expand_as(x)",
        "x @ x.transpose(-1, -2)",
        "x.detach()",
    ]
    if x.shape[a] > 3:
        choices += [f"x[{before}1:]", f"x[{before}:-1]", f"x[{before}:2]", f"x.narrow({a}, 1, 2)"]
    if x.shape[a] > 3 and x.shape[a] % 2 == 0:
        choices += [f"x[{before}::2]", f"x.chunk(2, {a})[1]", f"x.unflatten({a}, (2, -1))"]
    if x.ndim > 2:
        choices += [
            f"x[{before}0]",
            f"x.unbind({a})[0]",
            f"x.sum({a})",
            f"x.flatten({min(a, x.ndim - 2)}, {min(a, x.ndim - 2) + 1})",
        ]
    if x.ndim < 5:
        choices += [f"x.unsqueeze({a})", f"torch.stack([x, x], {a})"]
    if x.ndim == 4:
        choices += ["F.max_pool2d(x, 1)", "x.contiguous(memory_format=torch.channels_last)"]
    return rng.choice(choices)


def target(rng, rank):
    cuts = sorted(rng.sample(range(1, rank), rng.randrange(rank)))
    sizes = [" * ".join(f"x.size({i})" for i in range(a, b)) for a, b in zip([0, *cuts], [*cuts, rank], strict=True)]
    if rng.random() < 0.5:
        sizes[rng.randrange(len(sizes))] = "-1"
    return ", ".join(sizes)


def chain(rng, is_symbolic):
    """The program, and whether its view raises."""
    sizes = rng.sample([4, 6, 10, 14, 22], rng.randint(2, 4))
    names = "pqrs"[: len(sizes)] if is_symbolic else ""
    lines = [f"x = torch.rand({', '.join(names or map(str, sizes))})"]
    scope = run_for_real(IMPORTS) | {"x": torch.rand(sizes)}
    for _ in range(rng.randint(1, 5)):
        lines.append(f"x = {step(rng, scope['x'])}")
        exec(lines[-1], scope)
    lines.append(f"x.view({target(rng, scope['x'].ndim)})")
    text = IMPORTS + f"def chain({', '.join(names)}):\n" + "".join(f"    {line}\n" for line in lines)
    try:
        exec(lines[-1], scope)
    except RuntimeError as error:
        assert "view size is not compatible" in str(error)
        return text, True
    return text, False


@pytest.mark.parametrize("is_symbolic", [False, True], ids=["literal sizes", "symbolic sizes"])
def test_reports_views_that_raise_and_no_others(is_symbolic):
    rng = random.Random(1)
    outcomes = [
        (text, raises, bool(findings(text))) for text, raises in (chain(rng, is_symbolic) for _ in range(CHAINS))
    ]
    assert [text.removeprefix(IMPORTS) for text, raises, is_reported in outcomes if is_reported and not raises] == []
    missed = [text.removeprefix(IMPORTS) for text, raises, is_reported in outcomes if raises and not is_reported]
    raising = sum(raises for _, raises, _ in outcomes)
    assert raising > CHAINS / 5
    assert len(missed) <= 0.02 * raising, "\n".join(missed)
