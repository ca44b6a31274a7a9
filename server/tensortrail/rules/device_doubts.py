"""What speaks against a device fault that a run saw. Both device rules ask here."""

from tensortrail.library.dispatch import SET_DEFAULT_DEVICE
from tensortrail.library.events import OnDevices
from tensortrail.rules.scene import Scene
from tensortrail.values.places import Device, Reason, Where

_ASSUMED = (Where.INPUT, Where.MODULE, Where.ARGUMENT)


def may_be_on_a_gpu(scene: Scene, event: OnDevices, device: Device) -> bool:
    """`device` is that of the tensor which the run took to be on one."""
    if event.is_excusable and event.has_skipped_move:
        return False
    if device.where is Where.ARGUMENT and not event.is_portable:
        return False
    # A script that never speaks of devices shows where the code that it runs lives: on the host.
    is_run_on_host = not scene.speaks_of_devices and event.site.definition in scene.run_by_script
    return not (is_run_on_host and device.where in _ASSUMED)


def follows_the_default(device: Device) -> bool:
    is_unplaced = bool(device.reason & (Reason.DEFAULT | Reason.BUILT)) and not device.reason & Reason.BOUND
    return device.where is Where.HOST and is_unplaced


def may_have_another_default(scene: Scene) -> bool:
    return scene.mentions(SET_DEFAULT_DEVICE) or scene.imports_mention(SET_DEFAULT_DEVICE)


def may_have_another_card(scene: Scene, *devices: Device) -> bool:
    """A card without an index is the current one, which the code can change."""
    is_current_meant = any(":" not in str(device.key) for device in devices)
    return is_current_meant and (scene.mentions({"set_device"}) or scene.imports_mention({"set_device"}))
