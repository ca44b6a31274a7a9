"""Where a module's parameters are. A move reaches the children that were registered by then."""

from dataclasses import dataclass

from tensortrail.library.context import Context
from tensortrail.values import layouts
from tensortrail.values.conditions import ALWAYS, Guard
from tensortrail.values.joining import join
from tensortrail.values.objects import Choice, Instance
from tensortrail.values.places import NOWHERE, Device, Where
from tensortrail.values.tensors import ASSUMED_LAYOUT, Tensor
from tensortrail.values.trails import Step
from tensortrail.values.unknown import Value

MOVE = ("move",)
CHANNELS_LAST = ("channels last",)
WITH_ITS_MODULE = Device(Where.MODULE)  # for a parameter that was never anywhere else
_PARENTS = ("parents",)


@dataclass(slots=True, eq=False)
class Move:
    time: int  # 0: it is still where it was built
    device: Device


@dataclass(slots=True, eq=False)
class Owned:
    """A parameter or buffer, as its module stores it."""

    tensor: Tensor
    since: int


def place_at_birth(context: Context, module: Instance) -> None:
    kind = "layer" if module.is_lasting else "model"
    trail = module.site and context.step(None, module.site, "is built on the host, and no move reaches it", kind)
    module.attributes[MOVE] = Move(0, context.default_device or Device(Where.HOST, None, trail))


def move(context: Context, module: Instance, device: Device) -> None:
    context.state.write(module.attributes, MOVE, Move(context.now(), device))


def register(context: Context, parent: Instance, child: Instance) -> None:
    if child.site is None:
        return  # the module under analysis is the root, wherever it is passed
    if child in _ancestors(parent):
        move(context, child, NOWHERE)  # modules that hold each other
    elif all(known is not parent for known, _ in parents(child)):
        child.attributes[_PARENTS] = [*parents(child)[-1:], (parent, context.now())]


def parents(module: Instance) -> list[tuple[Instance, int]]:
    found = module.attributes.get(_PARENTS)
    return found if isinstance(found, list) else []


def _ancestors(module: Instance) -> list[Instance]:
    found = [module]
    for member in found:
        found += [parent for parent, _ in parents(member) if parent not in found]
    return found


def _moves(context: Context, module: Instance, depth: int = 0) -> list[tuple[Guard, Move]]:
    stored = module.attributes.get(MOVE)
    options = context.state.feasible(stored) if isinstance(stored, Choice) else [(ALWAYS, stored)]
    moves = [(guard, m if isinstance(m, Move) else Move(0, NOWHERE)) for guard, m in options]
    if context.frozen_time is not None and any(move.time > context.frozen_time for _, move in moves):
        return [(ALWAYS, Move(0, NOWHERE))]  # a postponed `__init__` must not see what happened after it
    for parent, since in parents(module) if depth < 12 else ():
        moves = [
            (guard | outer_guard, outer if outer.time >= max(since, own.time) or outer.time == own.time else own)
            for outer_guard, outer in _moves(context, parent, depth + 1)
            for guard, own in moves
            if not any((atom, not holds) in guard for atom, holds in outer_guard)
        ][:4]
    return moves


def is_on_host(context: Context, module: Instance) -> bool:
    return any(last.device.where is Where.HOST for _, last in _moves(context, module))


def read(context: Context, module: Instance, owned: Owned) -> Value:
    """The parameter or buffer, where it is now."""
    tensor = owned.tensor
    if tensor.rank == 4 and tensor.is_plain:
        converted = next(
            (m.attributes[CHANNELS_LAST] for m in _ancestors(module) if CHANNELS_LAST in m.attributes), None
        )
        if isinstance(converted, Step):
            tensor = tensor.with_axes(layouts.channels_last(tensor.shape), ASSUMED_LAYOUT)
            tensor.trail = converted
    options = []
    for guard, last in _moves(context, module):
        never_moved = last.time == 0 and tensor.device.where is Where.HOST
        follows = last.time >= owned.since or never_moved or tensor.device is WITH_ITS_MODULE
        placed = tensor.on(last.device if follows else tensor.device)
        placed.is_parameter = True  # assigned to another module, it is tied to this one
        options.append((guard, placed))
    return join(options)
