"""Starting an app or its tests through `am`, Android's activity manager."""

import re
import time
from collections.abc import Callable, Sequence
from contextlib import AbstractContextManager
from dataclasses import replace

from devbench.devices import exits
from devbench.devices.android.adb import Adb
from devbench.devices.android.apps.apk import LAUNCHER, MAIN, AppManifest, TestRunner
from devbench.devices.android.apps.crashes import find_crash
from devbench.devices.android.apps.installer import BadApkError
from devbench.devices.android.cleanup import TAG
from devbench.devices.android.session import Session
from devbench.devices.android.shell import words
from devbench.devices.commands import for_the_log
from devbench.devices.protocol import Command, DeviceError, Exit
from devbench.system.errors import DevbenchError

STARTS = 5
"""Timed in each launch. They cost about what its install did, and their median drops a stray."""
FIRST_RUN_SECONDS = 3.0
"""For the app's first-run work, and for what Android does in the wake of an install."""
UNCOMPILED_FIRST_RUN_SECONDS = 8.0
"""An app that is not compiled writes a runtime image 5 s after its fork, and later starts faster.

Stopped any sooner, only a build that is slow to draw would get one.
"""
LINGER_SECONDS = 1.0
"""After each later start: for a crash just after the first frame to show."""
START_SECONDS = 60.0
"""`am` can wait for ever for an app that died, so one start never gets the whole timeout."""
_LOG_POLL_SECONDS = 2.0

AroundProcess = Callable[[], AbstractContextManager[None]]
"""Is entered before each process of the app that is timed, and left when it has done its work."""

_DURATION = r"\+(?:(\d+)m(?!s))?(?:(\d+)s)?(\d+)ms"
_GAVE_UP = re.compile(rb"^Status: timeout$", re.MULTILINE)
_FIELD = re.compile(r"^(\w+): (.+)", re.MULTILINE)
_NOT_A_COLD_START = ("-n", "-D", "-R", "--user")

_ENDED = re.compile(rb"^INSTRUMENTATION_CODE: ", re.MULTILINE)
_A_TEST_FAILED = re.compile(rb"^INSTRUMENTATION_STATUS_CODE: -[12]\b", re.MULTILINE)
_NO_TESTS = re.compile(rb"^OK \(0 tests\)", re.MULTILINE)

_SYSTEM_DOWN = re.compile(
    r"^(?:cmd: (?:Can't find|Failure calling) service|INSTRUMENTATION_ABORTED: System has crashed"
    r"|android\.util\.AndroidException: Can't connect to activity manager)",
    re.MULTILINE,
)
_EXCEPTION = re.compile(r"^(?:[a-z]+\.)+(\w+Exception): (.+)", re.MULTILINE)


class ColdStart:
    """Cold starts of an app, timed by Android from the intent to the first frame."""

    def __init__(self, session: Session, app: AppManifest, command: Command) -> None:
        _check_intent(command.args)
        self.package = app.package
        self._session, self._adb, self._command = session, session.adb, command
        intent = [] if command.app.activity else ["-a", MAIN, "-c", LAUNCHER]
        component = f"{app.package}/{_activity(app, command.app.activity)}"
        self._args = ["start", "-S", "-W", *intent, "-n", component, *command.args]
        self._deadline = 0.0

    def rehearse(self, *, compiled: bool) -> Exit:
        """Start it once, untimed, so that the timed starts find its data, and its files cached."""
        self._deadline = time.monotonic() + self._command.timeout
        return self._start(FIRST_RUN_SECONDS if compiled else UNCOMPILED_FIRST_RUN_SECONDS)

    def measure(self, around: AroundProcess) -> Exit:
        printed = b""
        for _ in range(STARTS):
            with around():
                launch = self._start(LINGER_SECONDS)
            if launch.failure:
                return launch
            printed += launch.stdout
        return replace(launch, stdout=printed)

    def _start(self, linger: float) -> Exit:
        began, now = self._session.now(), time.monotonic()
        left = self._deadline - now
        seconds = min(left, START_SECONDS)
        launch = _run_am(self._adb, self._args, self._command, seconds)
        if not launch.failure and _GAVE_UP.search(launch.stdout):
            launch = self._await_frame(launch, began, now + seconds)
        if launch.timed_out and left > START_SECONDS:
            return replace(launch, failure=f"drew no frame in {START_SECONDS:g} s")
        if failure := launch.failure or _start_failure(self._adb, launch, self.package):
            return replace(launch, failure=failure)
        self._adb.cancellation.pause(linger)
        return launch

    def _await_frame(self, launch: Exit, began: str, deadline: float) -> Exit:
        """Go on where `am` gave up, after about 11 s. Android logs the time that it would print."""
        while True:
            phone_log = self._session.logcat(began)
            if times := displayed(phone_log.decode(errors="replace"), self.package):
                break
            if find_crash(phone_log, [self.package]):
                return launch
            if time.monotonic() > deadline:
                return exits.stopped(launch, "timeout", self._command.timeout)
            self._adb.cancellation.pause(_LOG_POLL_SECONDS)
        # From Android 10 there is a launch state, and no ThisTime.
        this_time = "" if b"LaunchState" in launch.stdout else f"\nThisTime: {times[0]}"
        timed = f"Status: ok{this_time}\nTotalTime: {times[1]}".encode()
        return replace(launch, stdout=_GAVE_UP.sub(timed, launch.stdout))


def displayed(phone_log: str, package: str) -> tuple[int, int] | None:
    """Find the milliseconds to a package's first frame: of its last activity, and in all."""
    line = re.search(rf": Displayed {re.escape(package)}/.*?: (\+.*)", phone_log)
    times = [
        (int(minutes or 0) * 60 + int(seconds or 0)) * 1000 + int(ms)
        for minutes, seconds, ms in re.findall(_DURATION, line[1] if line else "")
    ]
    return (times[0], times[-1]) if times else None


def _check_intent(args: Sequence[str]) -> None:
    for number, arg in enumerate(args):
        if arg in _NOT_A_COLD_START or (number == 0 and not arg.startswith("-")):
            raise DevbenchError(
                f"A cold start cannot take {arg!r} in `args`. Give options for its intent, such as "
                "`-e NAME VALUE` or `-d URI`, and name what it opens in `activity`."
            )


def _activity(app: AppManifest, wanted: str | None) -> str:
    """Find the activity to start. A short name is matched by its end, whatever its package."""
    if wanted is None:
        if app.launcher is None:
            raise BadApkError("has no launcher activity (name one in `activity`)")
        return app.launcher
    name = wanted.rpartition("/")[2]
    fitting = [each for each in app.activities if each.endswith(f".{name.removeprefix('.')}")]
    if name in app.activities:
        return name
    if len(fitting) == 1:
        return fitting[0]
    problem = "more than one activity" if fitting else "no activity"
    choices = ", ".join((fitting or app.activities)[:8]) or "none"
    raise BadApkError(f"has {problem} named {name} (it has {choices})")


def _start_failure(adb: Adb, launch: Exit, package: str) -> str | None:
    said = dict(_FIELD.findall((launch.stdout + launch.stderr).decode(errors="replace")))
    if "Status" not in said:
        reason = _complaint(adb, launch) or said.get("Error", "`am start` gave no reason")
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


class Instrumentation:
    """A run of an APK's tests. The readers name those that fail, from what it prints."""

    def __init__(
        self, adb: Adb, package: str, tests: TestRunner, command: Command, *, compiles: bool
    ) -> None:
        """`compiles` is whether Macrobenchmark may reset and compile the app by itself."""
        _check_test_args(command.args)
        self.package = tests.target
        self._adb, self._command = adb, command
        ours = [] if compiles else ["-e", "androidx.benchmark.compilation.enabled", "false"]
        self._args = ["instrument", "-w", "-r", *ours, *command.args, f"{package}/{tests.name}"]

    def measure(self, around: AroundProcess) -> Exit:
        """Run the tests. androidx warms up by itself."""
        with around():
            launch = _run_am(self._adb, self._args, self._command, self._command.timeout)
        if launch.failure:
            return launch
        if not _ENDED.search(launch.stdout):
            reason = _complaint(self._adb, launch) or "`am instrument` ended before they did"
            return replace(launch, failure=f"could not run its tests: {reason}")
        if _NO_TESTS.search(launch.stdout):
            return replace(launch, failure="ran no test (check the filters in `args`)")
        if self._command.files or self._command.logcat:
            # `results` may have left stdout out, and a test that fails must still be named.
            return replace(launch, files={"am instrument": launch.stdout})
        return launch


def a_test_failed(launch: Exit) -> bool:
    return bool(_A_TEST_FAILED.search(launch.stdout))


def _check_test_args(args: Sequence[str]) -> None:
    rest = list(args)
    while rest:
        option = rest.pop(0)
        if option == "-e" and len(rest) >= 2:
            if rest[0] == "additionalTestOutputDir":
                raise DevbenchError(
                    "additionalTestOutputDir would put the results where devbench does not look. "
                    "Remove it from `args`."
                )
            del rest[:2]
        elif not option.startswith("--no-"):
            raise DevbenchError(
                f"Tests cannot take {option!r} there in `args`. Write each argument as "
                "`-e NAME VALUE`, such as `-e class com.example.StartupBenchmark`."
            )


def _run_am(adb: Adb, args: Sequence[str], command: Command, seconds: float) -> Exit:
    """Run `am` for at most `seconds`. Its exit status says little of the app, and is left out."""
    line = words("am", *args)
    if command.echo:
        command.echo(f"adb -s {words(adb.address)} shell {words(line)}")
    stdout, stderr = exits.CapturedStream(command.echo), exits.CapturedStream(command.echo)
    deadline = time.monotonic() + seconds
    stop: exits.Stop | None = None
    label = for_the_log(["am", *args])
    # Tools that tests start, such as perfetto, are children of `am` and inherit its tag.
    with adb.shell(f"exec < /dev/null; {TAG} {line}", stdout.add, stderr.add, label) as shell:
        while shell.status is None and not stop:
            adb.receive([shell])
            if stdout.overflowed or stderr.overflowed:
                stop = "overflow"
            elif shell.status is None and time.monotonic() > deadline:
                stop = "timeout"
    launch = Exit(None, stdout=stdout.finish(), stderr=stderr.finish())
    return exits.stopped(launch, stop, command.timeout) if stop else launch


def _complaint(adb: Adb, launch: Exit) -> str | None:
    """Why `am` gave up. Raises if that was the phone's fault, or the config's."""
    said = b"\n".join([launch.stderr, launch.stdout[-4096:]]).decode(errors="replace")
    if _SYSTEM_DOWN.search(said):
        raise DeviceError(
            f"Android's own services crashed on {adb.name}.", "Restart it.", transient=True
        )
    found = _EXCEPTION.search(said)
    if found and found[1] in ("IllegalArgumentException", "NumberFormatException"):
        raise DevbenchError(
            f"`am` does not take these `args`: {found[2][:200]}. For an app they are options of "
            "`am start` or `am instrument`, such as `-e NAME VALUE`."
        )
    return found[2][:400] if found else None
