"""A phone that is leased and prepared: what every kind of payload is staged on."""

import time
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import astuple

from devbench.devices.android import deadlines, faults, hardware, steady_state
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.cleanup import (
    Changes,
    kill_leftovers,
    recorded_apps,
    remove_apps,
    residents,
)
from devbench.devices.android.counters import Counters
from devbench.devices.android.lease import Lease
from devbench.devices.android.meters import Meters
from devbench.devices.android.profiler import SimpleperfRecorder
from devbench.devices.android.shell import words
from devbench.devices.android.storage import Storage
from devbench.devices.protocol import (
    DeviceError,
    LostInLaunchError,
    Preparation,
)

_RETRY_SECONDS = 0.3
_REMOVE_EMPTY_HOME = (
    f'cd {HOME} && rmdir cache; [ "$(echo {HOME}/*)" = {HOME}/lease ] && rm -r {HOME}'
)


class Session:
    """One run's hold on a phone."""

    def __init__(self, adb: Adb, preparation: Preparation) -> None:
        self.adb = adb
        self.notes: list[str] = []
        """For the report. More are added if the phone reboots, or a teardown fails."""
        self.properties: dict[str, str] = {}
        self.residents: list[int] = []
        """The shell user's processes that were there before any launch."""
        self.changes = Changes(adb)
        self.storage = Storage(adb)
        self.counters = Counters(adb, self.changes)
        self.profiler = SimpleperfRecorder(adb, self.changes)
        self.cores: dict[int, hardware.Core] = {}
        self.meters = Meters(adb, self.cores)
        self.packages: set[str] = set()
        """The apps that this session installs, and so the only ones that it removes."""
        self.is_a_visit = False
        """A visit leaves the cache untrimmed, and deletes devbench's folder if it is empty."""
        self._preparation = preparation
        self._lease: Lease | None = None
        self._has_rebooted = False
        self._lost_in_launch = False

    def open(self) -> None:
        self._take_lease(self._preparation.lease_seconds)
        self._prepare()

    def reopen(self) -> None:
        """Wait for a lost phone, and prepare it afresh: another job may have had it in between."""
        boot_id = self.adb.boot_id
        self._release()
        self._wait_for_return()
        by_itself, self._lost_in_launch = not self._lost_in_launch, False
        if self.adb.boot_id != boot_id:
            if by_itself and self._has_rebooted:
                raise DeviceError(*astuple(faults.rebooted(self.adb.name).problem))
            self._has_rebooted |= by_itself
            self._note("It rebooted during the run.")
        self._prepare()

    @contextmanager
    def running_program(self) -> Iterator[None]:
        """Mark the calls during which the program runs, up to the first answer after its end."""
        try:
            yield
        except faults.LostError as error:
            self._lost_in_launch = True
            raise LostInLaunchError(error.problem) from None

    def close(self) -> None:
        """Put the phone back and release it. What cannot be undone now is left to the next run."""
        try:
            if self._lease and self._lease.error:
                self._release()
                self._take_lease(0)
            if self._lease:
                self._put_back()
                if self.is_a_visit:
                    self.adb.output(_REMOVE_EMPTY_HOME)
                else:
                    self.storage.trim()
        finally:
            self._release()

    def restore(self) -> None:
        """Put the phone back for a run that has just been killed, whose apps go too."""
        self._take_lease(0)
        try:
            self.packages = recorded_apps(self.adb)
        finally:
            self.close()

    @property
    def abis(self) -> list[str]:
        return hardware.abis(self.properties)

    @property
    def sdk(self) -> int:
        return hardware.sdk(self.properties)

    def exists(self, path: str) -> bool:
        return bool(self.adb.output(f"[ -e {words(path)} ] && echo yes"))

    def now(self) -> str:
        """Return the time by the phone's clock, as logcat takes it."""
        return self.adb.output("echo ${EPOCHREALTIME%???}").strip()

    def logcat(self, since: str) -> bytes:
        """Return the phone's log since then. It is never cleared: it is not devbench's own."""
        return self.adb.run_in_new_shell(
            f"logcat -d -v threadtime -T {since}", deadlines.COMMAND
        ).stdout

    def _take_lease(self, seconds: float) -> None:
        lease = Lease(self.adb)
        try:
            lease.take(seconds, self._preparation.on_wait)
        except BaseException:
            lease.release()
            raise
        self._lease = lease

    def _release(self) -> None:
        if self._lease:
            self._lease.release()
        self._lease = None
        self.adb.hang_up()

    def _wait_for_return(self) -> None:
        deadline = time.monotonic() + deadlines.RETURN
        while True:
            try:
                self._take_lease(self._preparation.lease_seconds)
            except DeviceError as error:
                if not error.transient or time.monotonic() > deadline:
                    error.transient = False
                    raise
                self.adb.server.start_if_absent()
                self.adb.cancellation.pause(_RETRY_SECONDS)
            else:
                return

    def _prepare(self) -> None:
        self._wait_for_boot()
        self._put_back()
        self.counters = Counters(self.adb, self.changes)
        self.profiler = SimpleperfRecorder(self.adb, self.changes)
        if hardware.identify(self.adb.address, self.properties).emulator:
            self._note("It is an emulator: its numbers are not a phone's.")
        self._note(*steady_state.hold(self.adb, self.changes, self.properties))
        self._note(*self.changes.apply(self._preparation))
        self.cores = hardware.read_cores(self.adb)
        self.meters = Meters(self.adb, self.cores)
        self.residents = residents(self.adb)

    def _wait_for_boot(self) -> None:
        deadline = time.monotonic() + deadlines.BOOT
        while True:
            self.properties = hardware.parse_properties(self.adb.output("getprop"))
            if not hardware.is_booting(self.properties):
                return
            if time.monotonic() > deadline:
                raise faults.still_booting(self.adb.name)
            self.adb.cancellation.pause(_RETRY_SECONDS)

    def _put_back(self) -> None:
        kill_leftovers(self.adb)
        remove_apps(self.adb, self.packages)
        self._note(*self.changes.undo())
        self.storage.reset()

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]
