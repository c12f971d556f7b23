"""Cold starts, timed by Android from the intent to the first frame."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace

from devbench.devices.android.adb import Adb
from devbench.devices.android.apps import am
from devbench.devices.android.apps.manifest import LAUNCHER, MAIN, Manifest
from devbench.devices.android.apps.refusals import RefusedError
from devbench.devices.protocol import Command, Exit
from devbench.errors import DevbenchError

STARTS = 5
"""Timed in each launch. They cost about what its install did, and their median drops a stray."""
FIRST_RUN_SECONDS = 3.0
"""For the app's first-run work, and for what Android does in the wake of an install."""
LINGER_SECONDS = 1.0
"""After each later start: for a crash just after the first frame to show."""
START_SECONDS = 60.0
"""`am` can wait for ever for an app that died, so one start never gets the whole timeout."""

_FIELD = re.compile(r"^(\w+): (.+)", re.MULTILINE)
_NOT_A_COLD_START = ("-n", "-D", "-R", "--user")


class ColdStart:
    def __init__(self, adb: Adb, app: Manifest, command: Command) -> None:
        _check(command.args)
        self.package = app.package
        self._adb, self._command = adb, command
        intent = [] if command.app.activity else ["-a", MAIN, "-c", LAUNCHER]
        component = f"{app.package}/{_activity(app, command.app.activity)}"
        self._args = ["start", "-S", "-W", *intent, "-n", component, *command.args]
        self._deadline = 0.0

    def rehearse(self) -> Exit:
        """One start that is not timed, whether or not an install came before.

        So the timed ones always find the same data, and the app's files in the page cache.
        """
        self._deadline = time.monotonic() + self._command.timeout
        return self._start(FIRST_RUN_SECONDS)

    def measure(self) -> Exit:
        printed = b""
        for _ in range(STARTS):
            launch = self._start(LINGER_SECONDS)
            if launch.failure:
                return launch
            printed += launch.stdout
        return replace(launch, stdout=printed)

    def _start(self, linger: float) -> Exit:
        left = self._deadline - time.monotonic()
        launch = am.run(self._adb, self._args, self._command, min(left, START_SECONDS))
        if launch.failure and left > START_SECONDS:
            return replace(launch, failure=f"drew no frame in {START_SECONDS:g} s")
        if failure := launch.failure or _failure(self._adb, launch, self.package):
            return replace(launch, failure=failure)
        self._adb.pause(linger)
        return launch


def _check(args: Sequence[str]) -> None:
    for number, arg in enumerate(args):
        if arg in _NOT_A_COLD_START or (number == 0 and not arg.startswith("-")):
            raise DevbenchError(
                f"A cold start cannot take {arg!r} in `args`. Give options for its intent, such as "
                "`-e NAME VALUE` or `-d URI`, and name what it opens in `activity`."
            )


def _activity(app: Manifest, wanted: str | None) -> str:
    """A short name is matched by its end: the package need not be the classes' own."""
    if wanted is None:
        if app.launcher is None:
            raise RefusedError("has no launcher activity (name one in `activity`)")
        return app.launcher
    name = wanted.rpartition("/")[2]
    fitting = [each for each in app.activities if each.endswith(f".{name.removeprefix('.')}")]
    if name in app.activities:
        return name
    if len(fitting) == 1:
        return fitting[0]
    problem = "more than one activity" if fitting else "no activity"
    choices = ", ".join((fitting or app.activities)[:8]) or "none"
    raise RefusedError(f"has {problem} named {name} (it has {choices})")


def _failure(adb: Adb, launch: Exit, package: str) -> str | None:
    said = dict(_FIELD.findall((launch.stdout + launch.stderr).decode(errors="replace")))
    if "Status" not in said:
        reason = am.complaint(adb, launch) or said.get("Error", "`am start` gave no reason")
        return f"could not be started: {reason.rstrip('.')}"
    if said["Status"] != "ok":
        return "drew no frame before Android stopped waiting"
    if not (front := said.get("Activity", f"{package}/")).startswith(f"{package}/"):
        return f"gave way to another app's {front} (name one that stays in `activity`)"
    if not said.get("TotalTime", "").strip("0"):
        return "was not timed by Android" + (f" ({said['Warning']})" if "Warning" in said else "")
    if (state := said.get("LaunchState")) in ("WARM", "HOT", "RELAUNCH"):
        return f"did not start cold but {state}: something restarts it when it is stopped"
    return None
