"""`torch.optim.Optimizer`, for the subclasses that go through their parameter groups."""

from tensortrail.flow import sharing
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import held
from tensortrail.values.objects import OTHERS, Arguments, DictValue, Instance, Many
from tensortrail.values.tensors import Tensor
from tensortrail.values.unknown import Unknown
from tensortrail.values.value import Value


class OptimiserModel(Model):
    def is_for(self, base: str) -> bool:
        return base.startswith("torch.optim.") and base.rpartition(".")[2][:1].isupper()

    def provides(self, base: str, name: str) -> bool:
        return name == "__init__"

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        parameters = arguments.get(0, "params")
        sharing.lose(m, parameters)
        if isinstance(receiver, Instance) and all(isinstance(value, Tensor) for value in held(parameters)):
            group = m.state.new_store()
            group.update({"params": parameters, OTHERS: Unknown()})
            receiver.attributes["param_groups"] = (Many(DictValue(group)),)
        return None


MODELS.append(OptimiserModel())
