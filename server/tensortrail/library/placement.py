"""Where a module's parameters are. A move reaches the children that were registered by then."""

from tensortrail.library.context import Context
from tensortrail.library.devices import on_host
from tensortrail.values import layouts
from tensortrail.values.conditions import ALWAYS, Guard
from tensortrail.values.joining import join
from tensortrail.values.objects import Choice, Instance, Move, Owned, Reformat
from tensortrail.values.places import HOST, NOWHERE, PARTICULAR, Device, Reason, Where
from tensortrail.values.tensors import ASSUMED_LAYOUT, UNSURE, Tensor
from tensortrail.values.trails import Step, StepKind
from tensortrail.values.value import Value

MOVE = ("move",)
CHANNELS_LAST = ("channels last",)
WITH_ITS_MODULE = Device(Where.MODULE)  # for a parameter that was never anywhere else


def place_at_birth(context: Context, module: Instance) -> None:
    device = context.default_device or HOST
    if module.site and device is HOST:
        kind = StepKind.OTHER if module.is_lasting else StepKind.MODEL
        device = on_host(context, module.site, "is built on the CPU, and no move reaches it", kind, Reason.BUILT)
    module.attributes[MOVE] = Move(0, device)


def move(context: Context, module: Instance, device: Device) -> None:
    context.state.write(module.attributes, MOVE, Move(context.now(), device))


def register(context: Context, parent: Instance, child: Instance) -> None:
    if child.site is None:
        return  # the module under analysis is the root, wherever it is passed
    if child in _ancestors(parent):
        move(context, child, NOWHERE)  # modules that hold each other
    elif all(known is not parent for known, _ in child.parents):
        child.parents = [*child.parents[-1:], (parent, context.now())]


def note_altered(instance: Instance) -> None:
    """Neither it nor what holds it is any longer just as its `__init__` left it."""
    for altered in _ancestors(instance):
        altered.arguments = None


def _ancestors(module: Instance) -> list[Instance]:
    found = [module]
    for member in found:
        found += [parent for parent, _ in member.parents if parent not in found]
    return found


def _moves(context: Context, module: Instance, depth: int = 0) -> list[tuple[Guard, Move]]:
    stored = module.attributes.get(MOVE)
    options = context.state.feasible(stored) if isinstance(stored, Choice) else [(ALWAYS, stored)]
    moves = [(guard, m if isinstance(m, Move) else Move(0, NOWHERE)) for guard, m in options]
    if context.frozen_time is not None and any(move.time > context.frozen_time for _, move in moves):
        return [(ALWAYS, Move(0, NOWHERE))]  # a postponed `__init__` must not see what happened after it
    for parent, since in module.parents if depth < 12 else ():
        moves = [
            (guard | outer_guard, outer if outer.time >= max(since, own.time) or outer.time == own.time else own)
            for outer_guard, outer in _moves(context, parent, depth + 1)
            for guard, own in moves
            if not any((atom, not holds) in guard for atom, holds in outer_guard)
        ][:4]
    return moves


def devices(context: Context, module: Instance) -> list[Device]:
    """Where it may be now."""
    return [last.device for _, last in _moves(context, module)]


def device_of(context: Context, module: Instance) -> Value:
    """For modules that have a `device` attribute."""
    context.log.speaks_of_devices = True
    return join([(guard, last.device) for guard, last in _moves(context, module)])


def caught_up(context: Context, tensor: Tensor) -> Tensor:
    """A parameter moves in place, so a name for it that was taken before the move follows."""
    module = context.log.owners.get(tensor.storages[0])
    return tensor if module is None or is_on_host(context, module) else tensor.on(NOWHERE)


def is_on_host(context: Context, module: Instance) -> bool:
    return any(device.where is Where.HOST for device in devices(context, module))


def is_somewhere_particular(context: Context, module: Instance) -> bool:
    return any(device.where in PARTICULAR for device in devices(context, module))


def reformatted(module: Instance) -> Step | None:
    """The step that put its weights channels-last."""
    found = (member.attributes.get(CHANNELS_LAST) for member in _ancestors(module))
    return next((value.step for value in found if isinstance(value, Reformat)), None)


def read(context: Context, module: Instance, owned: Owned) -> Value:
    """The parameter or buffer, where it is now."""
    tensor = owned.tensor
    if len(tensor.axes) == 4 and (converted := reformatted(module)) and tensor.rank == 4 and tensor.is_plain:
        tensor = tensor.with_axes(layouts.channels_last(tensor.shape), ASSUMED_LAYOUT)
        tensor.trail = converted
    options = []
    for guard, last in _moves(context, module):
        never_moved = last.time == 0 and tensor.device.where is Where.HOST
        follows = last.time >= owned.since or never_moved or tensor.device is WITH_ITS_MODULE
        placed = tensor.on(last.device if follows else tensor.device)
        placed.doubts |= UNSURE
        placed.is_parameter = True  # assigned to another module, it is tied to this one
        if follows and last.device.where is Where.HOST and not owned.is_buffer:
            context.log.owners[placed.storages[0]] = module
        options.append((guard, placed))
    return join(options)
