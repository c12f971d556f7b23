"""Having the screen on and unlocked, without which no activity draws."""

import re
from dataclasses import dataclass

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.protocol import DeviceError

ALLOW_THE_SHELL = (
    'In its developer options, turn on "USB debugging (Security settings)" (Xiaomi) or '
    '"Disable permission monitoring" (OPPO, OnePlus, realme), and restart it.'
)
LOOK = (
    "dumpsys power | grep -i 'wakefulness[a-z()]*='; "
    "dumpsys activity activities | grep mKeyguardShowing="
)
WAKE = "input keyevent KEYCODE_WAKEUP 2>&1; wm dismiss-keyguard"

_STAY_AWAKE = 'turn on "Stay awake" in its developer options'
_WAKEFULNESS = re.compile(r"^\s*(?:mWakefulness|getWakefulnessLocked\(\))=([A-Z]\w+)", re.M)
_TRIES = 5


@dataclass(frozen=True)
class Screen:
    """A screen's state. What the phone does not tell is taken to be well."""

    is_off: bool
    is_locked: bool
    refuses_input: bool
    """The phone's maker denies the shell its key presses, and tests their taps."""

    @classmethod
    def parse(cls, said: str) -> "Screen":
        """Read what `LOOK` printed, after `WAKE` or by itself."""
        wakefulness = _WAKEFULNESS.search(said)
        return cls(
            is_off=wakefulness is not None and wakefulness[1] != "Awake",
            is_locked="mKeyguardShowing=true" in said,
            refuses_input="INJECT_EVENTS" in said,
        )

    def fault(self, phone: str, *, transient: bool = False) -> DeviceError | None:
        """Return why no app can draw, if none can."""
        if self.is_off and self.refuses_input:
            state, remedy = "off and adb may not turn it on", ALLOW_THE_SHELL
        elif self.is_off:
            state, remedy = "off", f"Open its cover, turn the screen on, and {_STAY_AWAKE}."
        elif self.is_locked:
            state, remedy = "locked", f'Set its screen lock to "None", and {_STAY_AWAKE}.'
        else:
            return None
        cause = f"The screen of {phone} is {state}, so that no app can draw."
        return DeviceError(cause, remedy, transient=transient)


def look(adb: Adb) -> Screen:
    return Screen.parse(adb.output(LOOK))


def wake(adb: Adb) -> Screen:
    """Turn the screen on and dismiss a lock that has no PIN. Return how it is in the end."""
    for tries_left in reversed(range(_TRIES)):
        screen = Screen.parse(adb.output(f"{WAKE}; {LOOK}"))
        if not (tries_left and screen.fault(adb.name)):
            break
        adb.cancellation.pause(deadlines.SETTLE / 4)
    return screen
