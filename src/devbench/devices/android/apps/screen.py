"""An activity draws nothing while the screen is off or locked."""

import time

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.protocol import DeviceError


def wake(adb: Adb) -> None:
    """A lock screen that asks for no PIN is dismissed too."""
    deadline = time.monotonic() + deadlines.SETTLE
    while True:
        last_try = time.monotonic() > deadline
        adb.ask("input keyevent KEYCODE_WAKEUP; wm dismiss-keyguard")
        if not is_locked(adb):
            return
        if last_try:
            raise locked(adb)
        adb.pause(deadlines.SETTLE / 4)


def is_locked(adb: Adb) -> bool:
    return bool(adb.ask("dumpsys activity activities | grep mKeyguardShowing=true"))


def locked(adb: Adb, *, transient: bool = False) -> DeviceError:
    return DeviceError(
        f"The screen of {adb.name} is locked, so that no app can draw.",
        'Set its screen lock to "None", and turn on "Stay awake" in its developer options.',
        transient=transient,
    )
