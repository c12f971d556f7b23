"""Launching an app or its tests.

Its resources stay in the payload's folder, which Android lets an app read. So they are unpacked
once, no uninstall touches them, and no launch has a gigabyte being written out behind it.
"""

from collections.abc import Mapping
from dataclasses import replace

from devbench.devices.android import faults, processes
from devbench.devices.android.apps import crashes, screen
from devbench.devices.android.apps.build import read_apks
from devbench.devices.android.apps.cold_start import ColdStart
from devbench.devices.android.apps.installer import Installer
from devbench.devices.android.apps.instrumentation import Instrumentation
from devbench.devices.android.apps.outputs import Outputs
from devbench.devices.android.apps.refusals import RefusedError
from devbench.devices.android.cache import SPARE
from devbench.devices.android.listing import read_disk
from devbench.devices.android.session import Session
from devbench.devices.protocol import Command, Exit
from devbench.results.payload import LocalPayload


class StagedApp:
    def __init__(self, session: Session, installer: Installer, local: LocalPayload) -> None:
        self._session, self._adb, self._installer = session, session.adb, installer
        self._apks = read_apks(local)
        self._packages = [apk.package for apk in self._apks]
        self._folder = session.storage.add(local)

    @property
    def resources(self) -> Mapping[str, str]:
        folder = self._folder
        return {name: f"{folder.path}/{path}" for name, path in folder.payload.resources.items()}

    def launch(self, command: Command) -> list[Exit]:
        try:
            job = self._job(command)
            self._session.storage.use(self._folder)
            self._installer.provide(
                self._folder, self._apks, may_uninstall=command.app.may_uninstall
            )
        except RefusedError as error:
            return [Exit(None, failure=str(error))]
        screen.wake(self._adb)
        launch = self._run(job, command)
        if launch.failure and isinstance(job, ColdStart) and screen.is_locked(self._adb):
            raise screen.locked(self._adb, transient=True)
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
        outputs = Outputs(self._adb, job.package, command.files, tests=tests)
        began = self._session.now()
        launch = job.rehearse() if isinstance(job, ColdStart) else Exit(None)
        self._stop()
        outputs.discard()
        timed_from = self._session.now()
        if not launch.failure:
            launch = job.measure()
            self._stop()
        log = self._session.logcat(began)
        crash = crashes.find_crash(log, self._packages)
        # Where the app crashes under a test, that test fails, and the others keep their numbers.
        if crash and not tests:
            launch = replace(launch, failure=f"crashed: {crash.cause}")
        clues = crash.lines if crash else crashes.mentions(log, self._packages)
        if launch.failure:
            return replace(launch, logcat=clues)
        files, failure = outputs.pull()
        logcat = self._session.logcat(timed_from) if command.logcat else clues
        return replace(launch, failure=failure, logcat=logcat, files={**files, **launch.files})

    def _stop(self) -> None:
        """Only a phone that answers this was there all the while: else a failure is its own."""
        stops = " && ".join(f"am force-stop {package}" for package in self._packages)
        self._adb.do("stop an app", processes.killing(self._adb) + stops)
