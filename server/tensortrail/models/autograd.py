"""`torch.autograd.Function`, and the context that its methods get."""

from tensortrail.flow import calls, classes, sharing
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Arguments, ClassValue, External, Instance
from tensortrail.values.value import ABSENT, Value

_CONTEXT = "torch.autograd.function.FunctionCtx"


class FunctionModel(Model):
    def is_for(self, base: str) -> bool:
        return base.startswith("torch.autograd.") and base.endswith("Function")

    def provides(self, base: str, name: str) -> bool:
        return name == "apply"

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        function = receiver.kind if isinstance(receiver, Instance) else receiver
        if not isinstance(function, ClassValue):
            return calls.call_unknown(m, (name,), arguments)
        has_own_setup = classes.find_member(m, function, "setup_context") is not ABSENT
        given = arguments if has_own_setup else arguments.after(new_context(m))
        return calls.call(m, classes.find_member(m, function, "forward"), given, site)


class ContextModel(Model):
    def is_for(self, base: str) -> bool:
        return base == _CONTEXT

    def provides(self, base: str, name: str) -> bool:
        return name == "save_for_backward"

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        sharing.lose(m, arguments.values())
        if isinstance(receiver, Instance):
            m.state.write(receiver.attributes, "saved_tensors", tuple(arguments.positional))
        return None


MODELS.extend((FunctionModel(), ContextModel()))


def new_context(m: Machine) -> Instance:
    return classes.new_instance(m, External(_CONTEXT), Site(m.frame.definition, 0))


def is_function(kind: ClassValue) -> bool:
    return kind.derives_from("torch.autograd.")
