"""A cause and its failure are joined however many large calls lie between them."""

import pytest

from tests.analysis.harness import check

WORK = "".join(f"    total = sum(n * {factor} for n in range(3))\n" for factor in range(6))
DEPTH = 6


def functions(name, last):
    """`name0` calls `name1`, and so on."""
    bodies = [*(f"return {name}{level + 1}(x)" for level in range(DEPTH)), last]
    return "".join(f"def {name}{level}(x):\n{WORK}    {body}\n" for level, body in enumerate(bodies))


def methods(name, last):
    lines = functions(name, last).replace("(x):", "(self, x):").replace(f"return {name}", f"return self.{name}")
    return "".join(f"    {line}\n" for line in lines.splitlines())


# What the lowest function on the way up gives, and what the lowest on the way down does with it.
FAULTS = {
    "a view": ("return torch.zeros(2, 3).t()", "return x.view(6)  # warning: noncontiguous-view"),
    "a mix": ("return torch.zeros(2)", "return x + torch.ones(2).cuda()  # warning: mixed-devices"),
    "a conversion": ("return torch.zeros(2).cuda()", "return x.numpy()  # warning: host-only-call"),
}


@pytest.mark.parametrize("fault", FAULTS)
def test_through_functions(fault):
    cause, failure = FAULTS[fault]
    check(functions("make", cause) + functions("use", failure) + "def both():\n    return use0(make0(None))\n")


@pytest.mark.parametrize("fault", FAULTS)
def test_through_methods(fault):
    cause, failure = FAULTS[fault]
    both = "    def both(self):\n        return self.use0(self.make0(None))\n"
    check("class Holder:\n" + methods("make", cause) + methods("use", failure) + both)


def test_an_input_of_forward_may_be_on_a_gpu_far_below():
    chain = functions("use", "return torch.cat([x, torch.zeros(2)])  # warning: mixed-devices")
    check(chain + "class Net(nn.Module):\n    def forward(self, x):\n        return use0(x)\n")


def test_what_a_far_call_could_copy_is_unknown():
    check(functions("pack", "return x.contiguous()") + "def flat():\n    pack0(torch.zeros(2, 3).t()).view(6)\n")


def test_a_far_method_that_brings_its_result_to_the_host_is_not_taken_for_a_layer():
    last = "return x.detach().cpu().tolist()"
    check("class Net:\n" + methods("score", last) + "    def best(self, n):\n        self.score0(n).numpy()\n")
    source = "class Net(nn.Module):\n" + methods("score", last)
    check(source + "    def forward(self, x):\n        return np.argmin(self.score0(x) * torch.ones(2))\n")
