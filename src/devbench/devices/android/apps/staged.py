"""One launch of an app or its tests, from waking the screen to collecting results and crashes.

Its resources stay in the payload's folder, which Android lets an app read. So they are unpacked
once, no uninstall touches them, and no launch has a gigabyte being written out behind it.
"""

import re
import time
from collections import defaultdict
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass, replace

from devbench import log
from devbench.devices import exits
from devbench.devices.android import cleanup, deadlines, faults
from devbench.devices.android.adb import Adb
from devbench.devices.android.apps.am import ColdStart, Instrumentation
from devbench.devices.android.apps.apk import read_apks
from devbench.devices.android.apps.installer import Installer, RefusedError
from devbench.devices.android.cache import LIST, SPARE, FileStat, parse_listing, read_disk
from devbench.devices.android.session import Session
from devbench.devices.android.shell import words
from devbench.devices.protocol import Command, DeviceError, Exit
from devbench.results.payload import LocalPayload

_SHARED_STORAGE = "/sdcard/Android"

_CRASH_LINE = re.compile(r"^\S+ \S+ +(\d+) +\d+ [A-Z] (AndroidRuntime|DEBUG) *: (.*)", re.MULTILINE)
_JAVA = re.compile(r"^Process: ([\w.]+)\S*, PID: \d+\n(.+)", re.MULTILINE)
_NATIVE = re.compile(r">>> ([\w.]+)\S* <<<\n(?:.*\n)*?(signal \d+ \(\w+\))")
_CAUSE = re.compile(r"^(?:Caused by|Abort message): (.+)", re.MULTILINE)


class StagedApp:
    def __init__(self, session: Session, installer: Installer, local: LocalPayload) -> None:
        self._session, self._adb, self._installer = session, session.adb, installer
        self._apks = read_apks(local)
        self._packages = [apk.package for apk in self._apks]
        self._folder = session.storage.add(local)

    @property
    def folder(self) -> str:
        return self._folder.path

    @property
    def resources(self) -> Mapping[str, str]:
        folder = self._folder
        return {name: f"{folder.path}/{path}" for name, path in folder.payload.resources.items()}

    def launch(self, command: Command) -> list[Exit]:
        log.hide_secrets(command.env)
        try:
            job = self._job(command)
            self._session.storage.use(self._folder)
            self._installer.provide(
                self._folder, self._apks, may_uninstall=command.app.may_uninstall
            )
        except RefusedError as error:
            return [Exit(None, failure=str(error))]
        _wake_screen(self._adb)
        launch = self._run(job, command)
        if launch.failure and isinstance(job, ColdStart) and _is_locked(self._adb):
            raise _locked(self._adb, transient=True)
        if read_disk(self._adb).free < SPARE:
            freed = self._session.storage.free_all()
            raise faults.full(self._adb.name, "the app ran out of space", transient=freed)
        app = self._apks[0]
        note = f"{app.name} is debuggable, so Android runs it slower than a release build."
        return [replace(launch, notes=(note,) if app.manifest.debuggable else ())]

    def _job(self, command: Command) -> ColdStart | Instrumentation:
        last = self._apks[-1]
        if last.manifest.tests and not command.app.activity:
            return Instrumentation(self._adb, last.package, last.manifest.tests, command)
        return ColdStart(self._adb, last.manifest, command)

    def _run(self, job: ColdStart | Instrumentation, command: Command) -> Exit:
        tests = isinstance(job, Instrumentation)
        results = ResultFiles(self._adb, job.package, command.files, tests=tests)
        began = self._session.now()
        launch = job.rehearse() if isinstance(job, ColdStart) else Exit(None)
        self._stop()
        results.discard()
        timed_from = self._session.now()
        if not launch.failure:
            launch = job.measure()
            self._stop()
        phone_log = self._session.logcat(began)
        crash = find_crash(phone_log, self._packages)
        # Where the app crashes under a test, that test fails, and the others keep their numbers.
        if crash and not tests:
            launch = replace(launch, failure=f"crashed: {crash.cause}", timed_out=False)
        clues = crash.lines if crash else _mentions(phone_log, self._packages)
        if launch.failure:
            return replace(launch, logcat=clues)
        files, failure = results.pull()
        logcat = self._session.logcat(timed_from) if command.logcat else clues
        return replace(launch, failure=failure, logcat=logcat, files={**files, **launch.files})

    def _stop(self) -> None:
        """Stop the apps. A phone that answers this was there all the while."""
        stops = " && ".join(f"am force-stop {package}" for package in self._packages)
        self._adb.checked_output("stop an app", cleanup.kill_script(self._adb) + stops)


class ResultFiles:
    """The result files of an app, in those of its folders that the shell can read."""

    def __init__(self, adb: Adb, package: str, patterns: Sequence[str], *, tests: bool) -> None:
        self._adb = adb
        self._media = f"{_SHARED_STORAGE}/media/{package}"
        self._wanted = {self._media: list(patterns)} if patterns else {}
        if tests:
            # androidx writes to the first from Android 10, and to the second before.
            for folder in (self._media, f"{_SHARED_STORAGE}/data/{package}/cache"):
                self._wanted.setdefault(folder, []).append("*benchmarkData.json")

    def discard(self) -> None:
        """Delete old results: Android may leave them for a while after an uninstall."""
        if paths := self._found():
            self._adb.checked_output("delete an old result", f"rm -f {words(*paths)}")

    def pull(self) -> tuple[dict[str, bytes], str | None]:
        """Return the files by name, and a failure if one is too big."""
        files = {}
        for path, file in self._found().items():
            name = path.removeprefix(f"{self._media}/")
            if file.size > exits.LIMIT:
                return {}, exits.too_big(name)
            files[name] = self._adb.checked_output(
                "read a result", f"cat {words(path)}", deadlines.FILES
            )
        return files, None

    def _found(self) -> dict[str, FileStat]:
        found = {}
        for folder, patterns in self._wanted.items():
            listed = parse_listing(
                self._adb.checked_output("list a folder", f"cd {folder} && {LIST}; true")
            )
            for name in exits.ResultPatterns(patterns).among(listed):
                if listed[name].is_file:
                    found[f"{folder}/{name}"] = listed[name]
        return found


@dataclass(frozen=True)
class Crash:
    cause: str
    lines: bytes


def find_crash(logcat: bytes, packages: Collection[str]) -> Crash | None:
    """Find the first crash of these packages in a log of the format `threadtime`.

    `am` does not tell of a crash, and may even say `ok`.
    """
    reports: dict[tuple[str, str], list[re.Match[str]]] = defaultdict(list)
    for line in _CRASH_LINE.finditer(logcat.decode(errors="replace")):
        reports[line[1], line[2]].append(line)
    for lines in reports.values():
        text = "\n".join(line[3] for line in lines)
        found = _JAVA.search(text) or _NATIVE.search(text)
        if found and found[1] in packages:
            root = [found[2], *_CAUSE.findall(text)][-1]
            return Crash(root[:300], "\n".join(line[0] for line in lines).encode())
    return None


def _mentions(logcat: bytes, packages: Collection[str]) -> bytes:
    """The lines that name any of them. The end of the whole log is mostly about other things."""
    names = [package.encode() for package in packages]
    return b"\n".join(line for line in logcat.splitlines() if any(n in line for n in names))


def _wake_screen(adb: Adb) -> None:
    """Turn the screen on and dismiss a lock that has no PIN, or no activity would draw."""
    deadline = time.monotonic() + deadlines.SETTLE
    while True:
        last_try = time.monotonic() > deadline
        adb.output("input keyevent KEYCODE_WAKEUP; wm dismiss-keyguard")
        if not _is_locked(adb):
            return
        if last_try:
            raise _locked(adb)
        adb.cancellation.pause(deadlines.SETTLE / 4)


def _is_locked(adb: Adb) -> bool:
    return bool(adb.output("dumpsys activity activities | grep mKeyguardShowing=true"))


def _locked(adb: Adb, *, transient: bool = False) -> DeviceError:
    return DeviceError(
        f"The screen of {adb.name} is locked, so that no app can draw.",
        'Set its screen lock to "None", and turn on "Stay awake" in its developer options.',
        transient=transient,
    )
