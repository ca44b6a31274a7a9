"""The models and tokenizers that `transformers` loads by name."""

import re

from tensortrail.flow import calls, classes, exposure
from tensortrail.flow.machine import Machine
from tensortrail.flow.plugs import MODELS, builtin, family
from tensortrail.library import placement
from tensortrail.library.context import unknown_tensor
from tensortrail.library.devices import on_host
from tensortrail.library.table import OPS, apply
from tensortrail.models.modules import ModuleModel
from tensortrail.syntax.sites import Site
from tensortrail.values.objects import Arguments, Bound, External, Instance, Owned
from tensortrail.values.places import Reason
from tensortrail.values.tensors import ASSUMED_LAYOUT
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import Origin, Sign, Unknown, located
from tensortrail.values.value import ABSENT, Value

_MODEL = "transformers.PreTrainedModel"
_ENCODER = "tensortrail.Encoder"
_PLACE_THE_MODEL = ("device_map", "quantization_config", "load_in_4bit", "load_in_8bit", "tp_plan")
# These reach a layer as they are. Many models move the others, such as `labels`, themselves.
_MAIN_INPUTS = ("input_ids", "pixel_values", "input_values", "input_features")


class PretrainedModel(ModuleModel):
    def is_for(self, base: str) -> bool:
        return base == _MODEL

    def call_method(self, m: Machine, receiver: Value, base: str, name: str, arguments: Arguments, site: Site) -> Value:
        if name == "forward" and isinstance(receiver, Instance):
            return _forward(m, receiver, arguments, site)
        return super().call_method(m, receiver, base, name, arguments, site)

    def unset_attribute(self, m: Machine, instance: Instance, name: str) -> Value:
        if name == "device":
            return placement.device_of(m.context, instance)
        value = super().unset_attribute(m, instance, name)
        is_loaded = isinstance(instance.kind, External)
        return Unknown(Origin(within=instance)).named(name) if value is ABSENT and is_loaded else value


MODELS.append(PretrainedModel())


def _forward(m: Machine, model: Instance, arguments: Arguments, site: Site) -> Value:
    inputs = [*arguments.positional[:1], *filter(None, map(arguments.keywords.get, _MAIN_INPUTS)), arguments.spread]
    weight = Owned(unknown_tensor(placement.WITH_ITS_MODULE, ASSUMED_LAYOUT), 0)
    first_layer = Arguments([inputs[0] or Unknown(), placement.read(m.context, model, weight)])
    features = apply(m.context, site, OPS["embedding"], first_layer, "state")
    return located(exposure.movable_device(features), unclear_layout=True)


@family(re.compile(r"transformers\.(?!Flax|TF)\w*(Model|For[A-Z])\w*(?<!Config)\.(from_pretrained|from_config)"))
def _load_model(m: Machine, arguments: Arguments, site: Site) -> Value:
    model = classes.new_instance(m, External(_MODEL), site)
    if arguments.is_open or any(arguments.keywords.get(name) for name in _PLACE_THE_MODEL):
        exposure.displace(m, model)
    return model


@family(re.compile(r"transformers\.\w*(Tokenizer(Fast)?|Processor(Fast)?|FeatureExtractor)\.from_pretrained"))
def _load_encoder(m: Machine, arguments: Arguments, site: Site) -> Value:
    encoder = classes.new_instance(m, External(_ENCODER), site)
    encoder.attributes.update({name: Bound(External("tensortrail.encode"), (name,)) for name in ("__call__", "encode")})
    return encoder


@builtin("tensortrail.encode")
def _encode(m: Machine, arguments: Arguments, site: Site) -> Value:
    if arguments.keywords.get("return_tensors") != "pt" or "device" in arguments.keywords or arguments.is_open:
        return calls.call_unknown(m, ("encode",), arguments)
    encoded = located(on_host(m.context, site, "gives tensors on the CPU", StepKind.MODEL, Reason.LOADED))
    if arguments.positional[0] == "__call__":
        m.state.note(encoded, Sign.MOVES_IN_PLACE)
    return encoded
