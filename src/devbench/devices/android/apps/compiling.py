"""Compiling an installed app ahead of time, and reading back what Android made of that."""

import re
from dataclasses import dataclass

from devbench.devices.android import deadlines
from devbench.devices.android.adb import Adb
from devbench.devices.android.apps.apk import Apk
from devbench.devices.android.apps.installer import BadApkError
from devbench.devices.protocol import DeviceError
from devbench.system.choices import CompileMode

_STATUS = re.compile(r"^Dexopt state:.*?\[status=([\w-]+)\]", re.MULTILINE | re.DOTALL)
_AHEAD_OF_TIME = ("space", "speed", "everything")
"""How the names of ART's compiler filters begin, where they make machine code."""

_RECEIVER = "androidx.profileinstaller.ProfileInstallReceiver"
_INSTALL_PROFILE = "androidx.profileinstaller.action.INSTALL_PROFILE"
_RESULT = re.compile(r"Broadcast completed: result=(\d+)")
_INSTALLED = (1, 2)
_LIBRARYS_FAULTS = {
    3: "it does not know this Android",
    5: "it cannot write this Android's format",
    8: "it cannot read the profile",
    9: "baseline.profm is missing",
}
"""By the result codes of androidx's `ProfileInstaller`."""


@dataclass(frozen=True)
class Compilation:
    is_ahead_of_time: bool
    notes: tuple[str, ...] = ()


def compile_app(adb: Adb, apk: Apk, mode: CompileMode) -> Compilation:
    """Compile a package that has just been installed. Raises `BadApkError` for a bad profile."""
    if mode == "none":
        return Compilation(is_ahead_of_time=False)
    wanted = "speed"
    if mode == "baseline-profile":
        if not apk.has_baseline_profile:
            # As from a store. So adding a profile is an improvement, and losing it a regression.
            note = f"{apk.name} has no Baseline Profile, so it was not compiled."
            return Compilation(is_ahead_of_time=False, notes=(note,))
        _install_profile(adb, apk)
        wanted = "speed-profile"
    compiling = f"cmd package compile -f -m {wanted} {apk.package}"
    said = adb.run_in_new_shell(compiling, deadlines.FILES).said
    if "Success" not in said and "PERFORMED" not in said:
        raise DeviceError(
            f"{adb.name} could not compile {apk.name}: {said[-200:] or 'it gave no answer'}.",
            "Free some of its storage and restart it, or set `compile: none`.",
            transient=True,
        )
    state = parse_state(adb.output(f"dumpsys package {apk.package}"))
    if state == wanted or apk.manifest.debuggable:
        return Compilation(is_ahead_of_time=state == wanted)
    note = f"Android compiled {apk.name} as `{state or 'unknown'}`, not `{wanted}`."
    return Compilation((state or "").startswith(_AHEAD_OF_TIME), (note,))


def parse_state(dumped: str) -> str | None:
    """Return the compiler filter of a package's base APK, from `dumpsys package PACKAGE`."""
    found = _STATUS.search(dumped)
    return found[1] if found else None


def _install_profile(adb: Adb, apk: Apk) -> None:
    """Have the app hand its profile to Android: `pm install` does not look inside an APK."""
    problem = "could not install its Baseline Profile"
    if _RECEIVER not in apk.manifest.receivers:
        raise BadApkError(f"{problem} (add androidx.profileinstaller to its dependencies)")
    said = adb.run_in_new_shell(
        f"am broadcast -a {_INSTALL_PROFILE} {apk.package}/{_RECEIVER}\n"
        f"am force-stop {apk.package}",
        deadlines.COMMAND,
    ).said
    result = int(found[1]) if (found := _RESULT.search(said)) else 0
    if reason := _LIBRARYS_FAULTS.get(result):
        raise BadApkError(f"{problem}: {reason} (upgrade androidx.profileinstaller and AGP)")
    if result not in _INSTALLED:
        raise DeviceError(
            f"On {adb.name}, {apk.name} {problem} (result {result}).",
            'If the phone keeps apps from starting for a broadcast, as Xiaomi\'s "Autostart" '
            "does, turn that restriction off; or set `compile: speed`.",
        )
