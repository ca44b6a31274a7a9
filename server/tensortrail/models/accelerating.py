"""accelerate's `Accelerator`, which moves what it prepares."""

from tensortrail.flow import classes, exposure
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, Model, builtin
from tensortrail.library import placement
from tensortrail.library.devices import sent_to
from tensortrail.models.loading import LOADER
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Arguments, External, Instance, Many
from tensortrail.values.places import Device, Where
from tensortrail.values.unknown import Unknown, located
from tensortrail.values.value import Value

_ACCELERATOR = "accelerate.Accelerator"
_DEVICE = Device(Where.CHOSEN, _ACCELERATOR)  # all instances share one state


class AcceleratorModel(Model):
    def is_for(self, base: str) -> bool:
        return base == _ACCELERATOR

    def provides(self, base: str, name: str) -> bool:
        return name == "prepare"

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        if arguments.keywords or arguments.is_open or Many in map(type, arguments.positional):
            return exposure.unknown_call(m, arguments)
        device = sent_to(m.context, site, _DEVICE, "puts it on")
        prepared = tuple(_prepared(m, value, device) for value in arguments.positional)
        return prepared[0] if len(prepared) == 1 else prepared


MODELS.append(AcceleratorModel())


def _prepared(m: Machine, value: Value, device: Device) -> Value:
    if isinstance(value, Instance) and value.is_module:
        placement.move(m.context, value, device)
        return value
    if isinstance(value, Instance) and value.base == LOADER:
        return located(device)
    exposure.displace(m, value)
    return Unknown()


@builtin(_ACCELERATOR)
def _accelerator(m: Machine, arguments: Arguments, site: Site) -> Value:
    m.log.speaks_of_devices = True
    places = arguments.get(0, "device_placement", True) is True and arguments.keywords.get("cpu") is not True
    if not places:
        return Unknown()
    accelerator = classes.new_instance(m, External(_ACCELERATOR), site)
    accelerator.attributes["device"] = _DEVICE
    return accelerator
