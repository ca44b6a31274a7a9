"""`torch.distributions`: what a distribution gives is where its parameters are."""

import re

from tensortrail.flow import operators
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import builtin, family
from tensortrail.library.context import unknown_tensor
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import Arguments, Bound, External, Fields
from tensortrail.values.ranks import any_axes
from tensortrail.values.tensors import UNCLEAR_LAYOUT, UNSURE, Tensor
from tensortrail.values.unknown import unclear
from tensortrail.values.value import Value

_METHODS = ("sample", "rsample", "entropy", "log_prob")


def _kinds(names: str) -> re.Pattern[str]:
    return re.compile(rf"torch\.distributions\.(\w+\.)?({'|'.join(names.split())})")


@family(_kinds("Normal Uniform Laplace"))
def _of_two_parameters(m: Machine, arguments: Arguments, site: Site) -> Value:
    """A sample is like the sum of the parameters."""
    first, second, *_ = (*arguments.values(), None, None)
    if not (isinstance(first, Tensor) and isinstance(second, Tensor)):
        return unclear()
    return _distribution(operators.binary(m, "add", first, second, site), keeps_shape=True)


@family(_kinds("Bernoulli Dirichlet Exponential Poisson MultivariateNormal"))
def _of_one_parameter(m: Machine, arguments: Arguments, site: Site) -> Value:
    return m.state.each_choice([next(iter(arguments.values()), None)], lambda given: _distribution(given[0]))


@family(_kinds("Categorical OneHotCategorical"))
def _of_classes(m: Machine, arguments: Arguments, site: Site) -> Value:
    chances = arguments.get(0, "probs")
    if isinstance(chances, Tensor) and (chances.rank or 0) > 1:
        m.context.mark_scored(chances, site, "takes the classes on the last axis")
    return _of_one_parameter(m, arguments, site)


def _distribution(like: Value, keeps_shape: bool = False) -> Value:
    if not isinstance(like, Tensor):
        return unclear()
    placed = Bound(External("tensortrail.derive"), (like,))
    sample = Bound(External("tensortrail.sample"), (like,)) if keeps_shape else placed
    return Fields(_METHODS, (sample, sample, placed, placed))


@builtin("tensortrail.derive")
def _derive(m: Machine, arguments: Arguments, site: Site) -> Value:
    made = unknown_tensor(m.context.tensor(arguments.positional[0]).device, UNCLEAR_LAYOUT | UNSURE)
    made.storages = (object(),)
    return made


@builtin("tensortrail.sample")
def _sample(m: Machine, arguments: Arguments, site: Site) -> Value:
    like = m.context.tensor(arguments.positional[0])
    return like if len(arguments.values()) == 1 else Tensor(row_major([any_axes(True)]), 0, like.device, (object(),))
