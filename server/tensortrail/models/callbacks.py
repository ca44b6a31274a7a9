"""Functions of torch that wrap, or call back into, the user's objects."""

from tensortrail.flow import (
    calls,
)
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import builtin
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import (
    Arguments,
    Bound,
    External,
)
from tensortrail.values.unknown import Unknown, unclear
from tensortrail.values.value import Value


@builtin(
    "torch.compile torch.jit.script torch.nn.utils.weight_norm torch.nn.utils.spectral_norm "
    "torch.nn.utils.parametrizations.weight_norm torch.nn.utils.parametrizations.spectral_norm"
)
def _same(m: Machine, arguments: Arguments, site: Site) -> Value:
    return arguments.get(0, "", Unknown())


@builtin("torch.utils.checkpoint.checkpoint")
def _call_first(m: Machine, arguments: Arguments, site: Site) -> Value:
    keywords = {name: value for name, value in arguments.keywords.items() if name != "use_reentrant"}
    return calls.call(
        m, arguments.get(0, "function"), Arguments(arguments.positional[1:], keywords, arguments.is_open), site
    )


@builtin("torch.func.grad torch.func.grad_and_value")
def _differentiated(m: Machine, arguments: Arguments, site: Site) -> Value:
    return Bound(External("tensortrail.differentiate"), (arguments.get(0, "func"),))


@builtin("tensortrail.differentiate")
def _differentiate(m: Machine, arguments: Arguments, site: Site) -> Value:
    _call_first(m, arguments, site)
    return unclear()
