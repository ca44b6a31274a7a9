"""What a module does with the values that are assigned to it: which of them will move with it."""

from tensortrail.flow import exposure
from tensortrail.flow.machine import Machine
from tensortrail.library import placement
from tensortrail.syntax.sites import Site
from tensortrail.values.memory import held
from tensortrail.values.objects import Choice, DictValue, Instance, ListValue, Many, Move, Owned, options_of
from tensortrail.values.places import Reason, Where
from tensortrail.values.tensors import Tensor
from tensortrail.values.trails import StepKind
from tensortrail.values.unknown import PutOff, Unknown
from tensortrail.values.value import Value

BUFFER = "buffer"  # with a name, the key that marks an attribute as registered
_PLAIN_HOLDERS = (ListValue, DictValue, tuple)


def adopt(m: Machine, parent: Instance, value: Value, is_buffer: bool = False) -> Value:
    """Registers what is assigned to a module, and gives what the module stores."""
    if isinstance(value, Choice):
        return Choice(tuple((guard, adopt(m, parent, option, is_buffer)) for guard, option in value.options))
    if isinstance(value, Instance) and value.is_module:
        placement.register(m.context, parent, value)
    elif isinstance(value, Tensor) and (value.is_parameter or is_buffer):
        return Owned(value, m.context.now(), is_buffer)
    elif isinstance(value, Unknown) and value.origin.put_off in (PutOff.DATA, PutOff.OBJECT) and not is_buffer:
        m.program.registered.add(value)
    elif isinstance(value, Unknown) and is_buffer:
        return Owned(m.context.supposed(value), m.context.now())
    return value


def adopt_all(m: Machine, parent: Instance, value: Value) -> None:
    for child in held(value):
        adopt(m, parent, child)


def as_child(value: Value) -> Value:
    """An element of a `Sequential` or a `ModuleList` is a layer, whatever call gave it."""
    if isinstance(value, Many):
        return Many(as_child(value.element))
    if isinstance(value, Choice):
        return Choice(tuple((guard, as_child(option)) for guard, option in value.options))
    is_put_off = isinstance(value, Unknown) and value.origin.put_off is PutOff.OBJECT
    return Unknown(value.origin._replace(put_off=PutOff.LAYER)) if is_put_off and isinstance(value, Unknown) else value


def assigned(m: Machine, module: Instance, name: str, value: Value, site: Site) -> Value:
    was_owned = any(isinstance(option, Owned) for _, option in options_of(module.attributes.get(name)))
    is_buffer = was_owned or (BUFFER, name) in module.attributes
    stored = adopt(m, module, value, is_buffer)
    if isinstance(stored, _PLAIN_HOLDERS):
        module.sites[name] = site
    method = m.frame.function.node.name if m.frame.function and m.frame.function.node else None
    if method == "__init__":
        return _as_plain_attribute(m, stored, site)
    if module.is_lasting and method not in (None, "forward") and not m.is_building:
        for layer in held(stored):
            exposure.displace(m, layer)  # whoever changes a model's layers is expected to move it afterwards
    return stored


def _as_plain_attribute(m: Machine, value: Value, site: Site) -> Value:
    if isinstance(value, Choice):
        return Choice(tuple((guard, _as_plain_attribute(m, option, site)) for guard, option in value.options))
    if not isinstance(value, Tensor) or value.device.where is not Where.HOST:
        return value
    effect = "is a plain attribute, which `.to()` does not move"
    return value.on(
        value.device.via(m.context.step(value.device.trail, site, effect, StepKind.ATTRIBUTE), Reason.ATTRIBUTE)
    )


def note_unregistered(m: Machine, module: Instance) -> None:
    """Explains, in the trail of each layer that only a plain list or dict holds, why no move will reach it."""
    for name, site in module.sites.items():
        holder = module.attributes.get(name)
        for child in held(holder) if isinstance(holder, _PLAIN_HOLDERS) else ():
            birth = child.attributes.get(placement.MOVE) if isinstance(child, Instance) else None
            if isinstance(birth, Move) and not birth.time and birth.device.reason & Reason.BUILT:
                word, kind = (
                    ("dict", StepKind.PLAIN_DICT) if isinstance(holder, DictValue) else ("list", StepKind.PLAIN_LIST)
                )
                effect = f"keeps layers in a plain {word}, which `.to()` does not follow"
                step = m.context.step(None, site, effect, kind if _holds_only_layers(m, holder) else StepKind.OTHER)
                birth.device = birth.device.since(step, Reason.BUILT)


def _holds_only_layers(m: Machine, holder: Value) -> bool:
    if isinstance(holder, DictValue):
        items = [value if isinstance(key, str) else None for key, value in holder.store.items()]
    else:
        items = [item.element if isinstance(item, Many) else item for item in m.state.items(holder) or ()]
    return all(isinstance(option, Instance) and option.is_module for item in items for _, option in options_of(item))
