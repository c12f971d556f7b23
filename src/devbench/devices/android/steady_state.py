"""Keeping a phone in one state for a whole run: its screen on, and nothing compiled behind it.

A screen that times out changes how the governor treats the cores, and lets the phone go idle. An
idle phone on a charger is when Android does its chores.
"""

import re
from collections.abc import Mapping
from contextlib import suppress

from devbench.devices.android import hardware, screen
from devbench.devices.android.adb import Adb
from devbench.devices.android.cleanup import Changes
from devbench.devices.protocol import DeviceError

_STAY_AWAKE = "global stay_on_while_plugged_in"
_ON_ANY_CHARGER = 7
_SETTING = re.compile(r"^stays awake: (\d+|null)$", re.MULTILINE)
PRINT_SETTING = f"echo stays awake: $(settings get {_STAY_AWAKE})"
_COMPILING = "cmd package bg-dexopt-job"
_COMPILING_CAN_PAUSE_FROM = 34
"""Before this API level the command has no such option, and would start the job."""

_MAY_SLEEP = (
    'Its screen may go off during the run, which adds noise. Turn on "Stay awake" in its '
    "developer options."
)


def hold(adb: Adb, changes: Changes, properties: Mapping[str, str]) -> list[str]:
    """Change what is not so already, and return notes for the report. No lock is dismissed."""
    said = adb.output(f"{PRINT_SETTING}; {screen.LOOK}")
    steps: list[tuple[str, str]] = []
    if screen.Screen.parse(said).is_off:
        steps.append(("input keyevent KEYCODE_WAKEUP", "input keyevent KEYCODE_SLEEP"))
    if before := lets_it_sleep(said):
        undo = f"delete {_STAY_AWAKE}" if before == "null" else f"put {_STAY_AWAKE} {before}"
        keep_on = f"settings put {_STAY_AWAKE} {_ON_ANY_CHARGER}; {PRINT_SETTING}"
        steps.append((keep_on, f"settings {undo}"))
    if hardware.sdk(properties) >= _COMPILING_CAN_PAUSE_FROM:
        steps.append((f"{_COMPILING} --disable", f"{_COMPILING} --enable"))
    if steps:
        doing, undoing = zip(*steps, strict=True)
        # A phone that is too full for the journal is left as it is.
        with suppress(DeviceError):
            changes.will_undo("; ".join([*reversed(undoing), "true"]))
            said = adb.output("; ".join(doing))
    return [_MAY_SLEEP] if lets_it_sleep(said) else []


def lets_it_sleep(said: str) -> str | None:
    """Return the setting, if it does not keep the screen on for every kind of charger."""
    found = _SETTING.search(said)
    if not found or (found[1] != "null" and int(found[1]) & _ON_ANY_CHARGER == _ON_ANY_CHARGER):
        return None
    return found[1]
