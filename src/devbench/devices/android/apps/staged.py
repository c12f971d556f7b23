"""One launch of an app or its tests, from installing it to collecting results and crashes.

Its resources stay in the payload's folder, which Android lets an app read. So they are unpacked
once, no uninstall touches them, and no launch has a gigabyte being written out behind it.
"""

from collections.abc import Iterator, Mapping, Sequence
from contextlib import contextmanager
from dataclasses import replace

from devbench.devices import exits
from devbench.devices.android import cleanup, deadlines, faults, screen
from devbench.devices.android.adb import Adb
from devbench.devices.android.apps.am import ColdStart, Instrumentation, a_test_failed
from devbench.devices.android.apps.apk import read_apks
from devbench.devices.android.apps.compiling import Compilation, compile_app
from devbench.devices.android.apps.crashes import find_crash, mentions
from devbench.devices.android.apps.installer import BadApkError, Installer
from devbench.devices.android.cache import LIST, FileStat, parse_listing, read_disk
from devbench.devices.android.profiler import MOST_HERTZ
from devbench.devices.android.session import Session
from devbench.devices.android.shell import words
from devbench.devices.protocol import Command, DeviceError, Exit
from devbench.profiles.recording import ProfilerError
from devbench.results.payload import LocalPayload
from devbench.system.choices import CompileMode

_SHARED_STORAGE = "/sdcard/Android"
_MACROBENCHMARK_REINSTALLS_BEFORE = 34
"""The API level from which it can reset an app's compilation without that."""
_BOOTS_AT_EACH_START_FROM = 35
"""The API level from which an app that was stopped is sent `BOOT_COMPLETED` when it starts."""


class StagedApp:
    def __init__(self, session: Session, installer: Installer, local: LocalPayload) -> None:
        self._session, self._adb, self._installer = session, session.adb, installer
        self._apks = read_apks(local)
        self._packages = [apk.package for apk in self._apks]
        self._folder = session.storage.add(local)
        self._build = installer.add(self._folder, self._apks)
        self._recordings = 0

    @property
    def folder(self) -> str:
        return self._folder.path

    @property
    def resources(self) -> Mapping[str, str]:
        folder = self._folder
        return {name: f"{folder.path}/{path}" for name, path in folder.payload.resources.items()}

    def launch(self, command: Command) -> list[Exit]:
        mode = command.app.compile or ("speed" if len(self._apks) == 1 else "none")
        try:
            job = self._job(command, mode)
            if command.profile and job.package != self._packages[0]:
                raise ProfilerError(
                    "a Macrobenchmark starts its app many times, and simpleperf follows only one.",
                    'To get the traces that it takes itself, set `keep: ["**/*.perfetto-trace"]`.',
                )
            self._installer.provide(self._build, may_uninstall=command.app.may_uninstall)
            compilation = self._compile(mode)
        except BadApkError as error:
            return [Exit(None, failure=str(error), logcat=error.logcat)]
        before = screen.wake(self._adb)
        if fault := before.fault(self._adb.name):
            raise fault
        launch = self._run(job, command, compilation)
        if launch.failure or a_test_failed(launch):
            self._blame_the_phone(job, before)
        if read_disk(self._adb).free < exits.SPARE:
            freed = self._session.storage.free_all()
            raise faults.full(self._adb.name, "the app ran out of space", transient=freed)
        return [replace(launch, notes=(*launch.notes, *self._notes(job), *compilation.notes))]

    def _notes(self, job: ColdStart | Instrumentation) -> Iterator[str]:
        app = self._apks[0]
        if app.manifest.debuggable:
            yield f"{app.name} is debuggable, so Android runs it slower than a release build."
        hears_boots = "android.permission.RECEIVE_BOOT_COMPLETED" in app.manifest.permissions
        if (
            hears_boots
            and isinstance(job, ColdStart)
            and self._session.sdk >= _BOOTS_AT_EACH_START_FROM
        ):
            yield f"Android sends {app.name} BOOT_COMPLETED at each start, on both sides alike."

    def _job(self, command: Command, mode: CompileMode) -> ColdStart | Instrumentation:
        last = self._apks[-1]
        if not last.manifest.tests or command.app.activity:
            return ColdStart(self._session, last.manifest, command)
        compiles = mode == "none" or len(self._apks) == 1
        tests = last.manifest.tests
        return Instrumentation(self._adb, last.package, tests, command, compiles=compiles)

    def _compile(self, mode: CompileMode) -> Compilation:
        began = self._session.now()
        try:
            return compile_app(self._adb, self._apks[0], mode)
        except DeviceError:
            # Installing a Baseline Profile starts the app.
            if crash := find_crash(self._session.logcat(began), self._packages):
                raise BadApkError(f"crashed: {crash.cause}", crash.lines) from None
            raise

    def _blame_the_phone(self, job: ColdStart | Instrumentation, before: screen.Screen) -> None:
        """Raise if a failure may be the phone's doing, and not the build's."""
        phone = self._adb.name
        if fault := screen.look(self._adb).fault(phone, transient=True):
            raise fault
        if isinstance(job, Instrumentation) and before.refuses_input:
            cause = f"Tests failed on {phone}, which does not let them tap or press keys."
            raise DeviceError(cause, screen.ALLOW_THE_SHELL)

    def _run(
        self, job: ColdStart | Instrumentation, command: Command, compilation: Compilation
    ) -> Exit:
        tests = isinstance(job, Instrumentation)
        results = AppResultFiles(self._adb, job.package, command.files, tests=tests)
        began = self._session.now()
        launch = Exit(None)
        if isinstance(job, ColdStart):
            with self._session.running_program():
                launch = job.rehearse(compiled=compilation.is_ahead_of_time)
                self._stop()
        results.discard()
        if len(self._apks) > 1 and self._session.sdk < _MACROBENCHMARK_REINSTALLS_BEFORE:
            self._installer.keep_granting(self._apks[0])
        timed_from = self._session.now()
        if not launch.failure:
            launch = self._measure(job, command)
        phone_log = self._session.logcat(began)
        crash = find_crash(phone_log, self._packages)
        # Where the app crashes under a test, that test fails, and the others keep their numbers.
        if crash and not tests:
            launch = replace(launch, failure=f"crashed: {crash.cause}", timed_out=False)
        clues = crash.lines if crash else mentions(phone_log, self._packages)
        if launch.failure:
            return replace(launch, logcat=clues)
        files, failure = results.pull()
        logcat = self._session.logcat(timed_from) if command.logcat else clues
        if command.profile and not failure:
            recording = self._session.profiler.read(*range(self._recordings))
            launch = replace(launch, recording=recording)
        return replace(launch, failure=failure, logcat=logcat, files={**files, **launch.files})

    def _measure(self, job: ColdStart | Instrumentation, command: Command) -> Exit:
        meters, hertz, self._recordings = self._session.meters, command.profile, 0
        if hertz and isinstance(job, ColdStart):
            hertz = MOST_HERTZ  # The rate that is asked for suits a whole launch, install and all.
        with meters.around(self.folder, command) as metering:
            metering.add(meters.snapshot())
            with self._session.running_program():
                launch = job.measure(lambda: self._sampling(hertz))
                metering.add(meters.snapshot())
                self._stop()
        return meters.read(metering, launch)

    @contextmanager
    def _sampling(self, hertz: int | None) -> Iterator[None]:
        """simpleperf attaches to one process, so that of the last start must be gone."""
        if not hertz:
            yield
            return
        self._stop()
        session, number = self._session, self._recordings
        with session.profiler.watching(self._packages[0], hertz, number, session.sdk):
            yield
        self._recordings += 1

    def _stop(self) -> None:
        """Stop the apps. A phone that answers this was there all the while."""
        stops = " && ".join(f"am force-stop {package}" for package in self._packages)
        self._adb.checked_output("stop an app", cleanup.kill_script(self._adb) + stops)


class AppResultFiles:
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
