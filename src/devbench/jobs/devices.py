"""Looking after devices outside a run."""

import contextlib
from concurrent.futures import ThreadPoolExecutor

from devbench.devices.protocol import Attached, DeviceError, Problem
from devbench.devices.selection import KINDS, PHONES, Inventory
from devbench.results.model import DeviceKind


def list_devices() -> tuple[list[Attached], list[Problem]]:
    """What is attached, and why any kind of device could not be looked for."""
    inventory = Inventory()
    attached = [one for kind in KINDS for one in inventory.attached(kind)]
    return attached, list(inventory.problems.values())


def restore_devices(kinds: tuple[DeviceKind, ...] = PHONES) -> None:
    """Undo what a killed run left on any phone. One that is out of reach waits for its next run."""
    inventory = Inventory()
    ready = [one for kind in kinds for one in inventory.attached(kind) if not one.problem]
    with ThreadPoolExecutor() as pool:
        list(pool.map(_restore, ready))


def _restore(attached: Attached) -> None:
    with contextlib.suppress(DeviceError):
        attached.connect().restore()
