"""The operator table against PyTorch's own sample inputs, which vary dims, options and edge sizes."""

import pytest
import torch
from torch.testing._internal.common_methods_invocations import op_db

from tensortrail.library.dispatch import function_named
from tests.analysis.agreement import compare
from tests.analysis.operator_samples import CLAIM_NOTHING, SIZES_UNKNOWN
from tests.analysis.opinfo_samples import calls, label, script

INFOS = [
    info for info in op_db if function_named(f"torch.{info.name}") and torch.float32 in info.supported_dtypes("cpu")
]
KNOWN_ONLY_IN_PLACE = {"bernoulli", "fill"}


def is_listed_as_unknown(info):
    name = info.name.removeprefix("nn.functional.").removesuffix("_")
    return name in {*CLAIM_NOTHING, *SIZES_UNKNOWN, *KNOWN_ONLY_IN_PLACE}


def claims_that_hold(info):
    """How much we claim of the samples' results."""
    claims, wrong = set(), []
    for call in calls(info):
        try:
            claims.add(compare(script(call)))
        except AssertionError as error:
            wrong.append(f"{call}: {error}")
    assert not wrong, "\n".join(wrong)
    assert claims, "no sample could be written and run"
    return claims


@pytest.mark.parametrize("info", [info for info in INFOS if not is_listed_as_unknown(info)], ids=label)
def test_sizes_are_claimed_and_hold_on_pytorchs_samples(info):
    assert claims_that_hold(info) != {"nothing"}


@pytest.mark.parametrize("info", [info for info in INFOS if is_listed_as_unknown(info)], ids=label)
def test_an_operator_listed_as_unknown_claims_no_size_and_no_false_contiguity(info):
    assert claims_that_hold(info) == {"nothing"}
