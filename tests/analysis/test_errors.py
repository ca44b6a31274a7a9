"""An error needs the fault on every path, and nothing unknown on the way."""

import pytest

from tests.analysis.harness import check, findings, program, run_for_real

TURNED = "torch.zeros(2, 3).t()"
WORKING = {
    "a decorator that copies the argument": f"""
        def dense(function):
            return lambda x: function(x.contiguous())
        @dense
        def flat(x):
            return x.view(-1)
        flat({TURNED})
    """,
    "a decorator that copies the result": f"""
        def dense(function):
            return lambda: function().contiguous()
        @dense
        def make():
            return {TURNED}
        make().view(-1)
    """,
    "a hook that copies the result": """
        class Turn(nn.Module):
            def forward(self, x):
                return x.t()
        turn = Turn()
        turn.register_forward_hook(lambda module, given, result: result.contiguous())
        turn(torch.zeros(2, 3)).view(-1)
    """,
    "a global that a call replaces": f"""
        table = {TURNED}
        def pack():
            global table
            table = table.contiguous()
        pack()
        table.view(-1)
    """,
    "a global that is strided only later": f"""
        table = torch.zeros(2, 3)
        def flat():
            return table.view(-1)
        flat()
        table = {TURNED}
    """,
    "a class that is defined twice": """
        class Net:
            def make(self):
                return torch.zeros(2, 3)
        Net().make().view(-1)
        class Net:
            def make(self):
                return torch.zeros(2, 3).t()
    """,
    "a list that an unknown call changes": f"""
        import operator
        parts = [{TURNED}]
        getattr(operator, "set" + "item")(parts, 0, torch.zeros(6))
        parts[0].view(-1)
    """,
}


@pytest.mark.parametrize("name", WORKING)
def test_a_program_that_runs_gets_no_finding(name):
    run_for_real(program(WORKING[name]))
    assert findings(program(WORKING[name])) == []


def test_one_failing_alternative_is_a_warning():
    check("""
        def flat(turn):
            x = torch.zeros(2, 3)
            if turn:
                x = x.t()
            return x.view(-1)  # warning: noncontiguous-view
    """)


def test_a_failure_that_a_caller_catches_is_a_warning():
    check(f"""
        def flat():
            return {TURNED}.view(-1)  # warning: noncontiguous-view
        try:
            flat()
        except RuntimeError:
            pass
    """)


def test_a_cause_that_a_subclass_could_replace_is_a_warning():
    check(f"""
        class Base:
            def make(self):
                return {TURNED}
            def flat(self):
                return self.make().view(-1)  # warning: noncontiguous-view
    """)


def test_a_cause_is_found_through_another_file():
    source = """
        from maker import make
        def relay():
            return make()
        relay().view(6)  # error: noncontiguous-view
    """
    check(source, maker=f"def make():\n    return {TURNED}\n")


def test_a_default_device_that_an_import_sets_counts():
    source = "import setup\ntorch.cat([torch.zeros(2), torch.zeros(2, device='cuda')]){}\n"
    check(source.format(""), setup="torch.set_default_device('cuda')\n")
    check(source.format("  # error: mixed-devices"), setup="torch.manual_seed(0)\n")


def test_a_fault_after_many_calls_of_a_model_is_found():
    layers = "".join(f"        x = torch.relu(x + {number})\n" for number in range(200))
    model = f"class Net(nn.Module):\n    def forward(self, x):\n{layers}        return x\n"
    calls = "x = net(x)\n" * 40
    check(f"{model}net, x = Net(), torch.zeros(2, 3)\n{calls}x.t().view(-1)  # error: noncontiguous-view\n")


def test_an_import_for_type_checkers_sets_no_default_device():
    source = """
        from typing import TYPE_CHECKING
        if TYPE_CHECKING:
            import setup
        torch.cat([torch.zeros(2), torch.zeros(2, device="cuda")])  # error: mixed-devices
    """
    check(source, setup="torch.set_default_device('cuda')\n")


def test_an_unknown_decorator_may_copy_an_argument_but_leaves_it_on_a_gpu():
    check("""
        from kernels import from_hub
        @from_hub
        def masked(x):
            return x.view(-1).masked_fill(torch.ones(6, dtype=torch.bool), 0)  # warning: mixed-devices
        class Net(nn.Module):
            def forward(self, x):
                return masked(x.reshape(2, 3).t())
    """)


def test_a_decorator_that_fills_in_options_leaves_the_inputs_where_they_are():
    check("""
        def with_defaults(function):
            def wrapper(self, *args):
                args = list(args)
                args[self.position] = self.config.default
                return function(self, *args)
            return wrapper
        class Net(nn.Module):
            @with_defaults
            def forward(self, x, option):
                return x + torch.arange(x.shape[1])  # warning: mixed-devices
    """)
