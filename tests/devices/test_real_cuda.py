"""The device rules: tensortrail, the pretend GPU and, where there is one, real CUDA must agree with one table."""

import re

import pytest
import torch

from tests.analysis.harness import findings, program, run_for_real
from tests.analysis.operator_samples import NEED_A_CARD
from tests.devices.fake_cuda import BEYOND_PRETENCE, DeviceError
from tests.devices.running import run_on_cards
from tests.devices.verdicts import PRELUDE, VERDICTS

OTHER_VENDORS = {"xpu", "npu"}
SECOND_CARD = re.compile(r"cuda:1|cuda\(1\)")
# So that a mistake in the table does not pass for a refusal.
ABOUT_DEVICES = r"(?i)device|\bcpu\b|\bcuda\b"


def whole(line):
    return f"{program(PRELUDE)}{line}\n"


def test_the_table_covers_the_operators_that_need_cuda():
    assert {name for name in NEED_A_CARD if not any(f".{name}(" in line for line in VERDICTS)} == OTHER_VENDORS


@pytest.mark.parametrize("line", VERDICTS)
def test_exactly_the_refused_programs_are_reported(line):
    text = whole(line)
    expected = [(text.count("\n"), VERDICTS[line])] if VERDICTS[line] else []
    assert [(finding.span.line, finding.rule) for finding in findings(text)] == expected


@pytest.mark.parametrize("line", [line for line in VERDICTS if not BEYOND_PRETENCE.search(line)])
def test_the_pretend_gpu_gives_the_same_verdict(line):
    if VERDICTS[line]:
        with pytest.raises(DeviceError, match=VERDICTS[line]):
            run_on_cards(whole(line))
    else:
        run_on_cards(whole(line))


@pytest.mark.skipif(not torch.cuda.is_available(), reason="there is no CUDA device, or torch is a CPU build")
@pytest.mark.parametrize("line", VERDICTS)
def test_real_cuda_gives_the_same_verdict(line, request):
    if SECOND_CARD.search(line) and torch.cuda.device_count() < 2:
        pytest.skip("there is only one CUDA device")
    request.addfinalizer(lambda: torch.set_default_device(None))
    assert run_for_real(whole(""))["gpu"].is_cuda
    if VERDICTS[line]:
        with pytest.raises((RuntimeError, TypeError), match=ABOUT_DEVICES):
            run_for_real(whole(line))
    else:
        run_for_real(whole(line))
        torch.cuda.synchronize()
