"""Gymnasium's environments, whose observations are arrays."""

from tensortrail.flow import classes
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model, builtin
from tensortrail.library.context import unknown_tensor
from tensortrail.syntax.sites import Site
from tensortrail.values.layouts import row_major
from tensortrail.values.objects import Arguments, External
from tensortrail.values.places import HOST
from tensortrail.values.ranks import any_axes
from tensortrail.values.tensors import NUMPY, UNCLEAR_LAYOUT, UNSURE
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value

_ENVIRONMENT = "tensortrail.Environment"  # not `gymnasium.Env`, whose subclasses may give anything
_RESULTS = {"reset": 2, "step": 5}  # the observation comes first


class EnvironmentModel(Model):
    def is_for(self, base: str) -> bool:
        return base == _ENVIRONMENT

    def provides(self, base: str, name: str) -> bool:
        return name in _RESULTS

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        m.log.memory.lose(arguments.values())
        observation = unknown_tensor(HOST, NUMPY | UNCLEAR_LAYOUT | UNSURE).with_axes(row_major([any_axes(True)]))
        return (observation, *(Unknown() for _ in range(_RESULTS[name] - 1)))


MODELS.append(EnvironmentModel())


@builtin("gymnasium.make")
def _make(m: Machine, arguments: Arguments, site: Site) -> Value:
    """Simulators that run on a GPU, and give tensors, are configured by further arguments."""
    if arguments.is_open or arguments.keywords.keys() - {"id", "render_mode", "max_episode_steps"}:
        return Unknown()
    return classes.new_instance(m, External(_ENVIRONMENT), site)
