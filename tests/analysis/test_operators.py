"""Every entry of the operator table, against real PyTorch."""

import pytest

from tensortrail.library.layers import LAYERS
from tensortrail.library.table import OPS
from tests.analysis.agreement import LAYOUTS, compare, strided
from tests.analysis.harness import IMPORTS
from tests.analysis.operator_samples import CLAIM_NOTHING, HELPERS, NEED_A_CARD, SAMPLES, SIZES_UNKNOWN


def script(use, layout):
    made = {name: strided(shape, layout) for name, shape in (("x", (2, 4, 6, 8)), ("v", (4, 6, 8)), ("m", (4, 6)))}
    made |= {
        "y": "torch.rand(2, 4, 6, 8)",
        "ids": "torch.randint(2, (2, 4, 6, 8))",
        "mask": "ids > 0",
        "row": "torch.arange(2)",
    }
    return IMPORTS + HELPERS + "".join(f"{name} = {source}\n" for name, source in made.items()) + f"result = {use}\n"


def test_every_entry_has_a_sample():
    assert set(OPS) == set(SAMPLES) | set(CLAIM_NOTHING) | NEED_A_CARD


def test_every_layer_names_an_entry():
    assert {layer.op for layer in LAYERS.values()} <= set(OPS)


@pytest.mark.parametrize("name", SAMPLES | CLAIM_NOTHING)
def test_sizes_and_strides_agree(name, monkeypatch):
    rule, calls = OPS[name].rule, []
    monkeypatch.setattr(OPS[name], "rule", lambda *arguments: calls.append(name) or rule(*arguments))
    claims, wrong = set(), []
    for use in (SAMPLES | CLAIM_NOTHING)[name]:
        for layout in LAYOUTS:
            try:
                claims.add(compare(script(use, layout)))
            except AssertionError as error:
                wrong.append(f"{use}, {layout}: {str(error).splitlines()[0]}")
    assert not wrong, "\n".join(wrong)
    assert calls, "no sample reaches this entry"
    assert (claims == {"nothing"}) == (name in CLAIM_NOTHING or name in SIZES_UNKNOWN)
