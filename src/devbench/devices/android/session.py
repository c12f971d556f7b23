"""A phone that is leased and prepared: what every kind of payload is staged on."""

import time
from functools import cached_property
from typing import Literal

from devbench.devices.android import cpus, deadlines, faults, identity
from devbench.devices.android.adb import Adb
from devbench.devices.android.changes import Changes
from devbench.devices.android.counters import Counters
from devbench.devices.android.lease import Lease
from devbench.devices.android.processes import kill_leftovers, residents
from devbench.devices.android.shell import words
from devbench.devices.android.storage import Storage
from devbench.devices.protocol import DeviceError, Preparation
from devbench.errors import DevbenchError

_RETRY_SECONDS = 0.3


class Session:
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
        self._preparation = preparation
        self._lease: Lease | None = None
        self._has_rebooted = False

    def open(self) -> None:
        self._take_lease(self._preparation.lease_seconds)
        self._prepare()

    def reopen(self) -> None:
        """Another job may have had the phone in between, so nothing on it is taken on trust."""
        boot_id = self.adb.boot_id
        self._release()
        self._wait_for_return()
        if self.adb.boot_id != boot_id:
            if self._has_rebooted:
                raise faults.rebooted(self.adb.name, transient=False)
            self._has_rebooted = True
            self._note("It rebooted during the run.")
        self._prepare()

    def close(self) -> None:
        """What cannot be put back now is put back by the next run."""
        try:
            if self._lease and self.adb.lease_lost.is_set():
                self._release()
                self._take_lease(0)
            if self._lease:
                self._put_back()
        finally:
            self._release()

    def restore(self) -> None:
        self._take_lease(0)
        self.close()

    @property
    def abis(self) -> list[str]:
        return identity.abis(self.properties)

    def exists(self, path: str) -> bool:
        return bool(self.adb.ask(f"[ -e {words(path)} ] && echo yes"))

    def now(self) -> str:
        """By the phone's clock, as logcat takes it."""
        return self.adb.ask("echo ${EPOCHREALTIME%???}").strip()

    def logcat(self, since: str) -> bytes:
        """The log is not cleared first: it is not devbench's own."""
        return self.adb.run(f"logcat -d -v threadtime -T {since}", deadlines.COMMAND).stdout

    def pinning(self, wanted: Literal["big"] | tuple[int, ...] | None) -> tuple[str, list[str]]:
        """A script that pins its own shell to these cores, and notes for the report."""
        if wanted is None:
            return "", []
        cores = cpus.big_cores(self._cores) if wanted == "big" else list(wanted)
        if not cores:
            return "", ["The phone does not tell big cores from little: none were pinned."]
        if self._cores and not self._cores.keys() >= set(cores):
            raise DevbenchError(
                f"`cpus` names core {max(set(cores) - self._cores.keys())}, which {self.adb.name} "
                f"lacks. Choose from {min(self._cores)} to {max(self._cores)}, or use `big`."
            )
        mask = sum(1 << core for core in set(cores))
        pin = f"taskset -p {mask:x} $BASHPID > /dev/null"
        # Android takes cores offline, and keeps some for the app in front.
        said = self.adb.ask(f"{pin} && taskset -p $BASHPID").split()
        granted = int(said[-1], 16) if said else 0
        if granted == mask:
            return pin, []
        refused = ", ".join(str(core) for core in cores if not granted >> core & 1)
        outcome = "pinned to the others" if granted else "not pinned"
        return pin * bool(granted), [f"The phone refused cores {refused}: {outcome}."]

    @cached_property
    def _cores(self) -> dict[int, cpus.Core]:
        return cpus.read_cores(self.adb)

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
                self.adb.pause(_RETRY_SECONDS)
            else:
                return

    def _prepare(self) -> None:
        self._wait_for_boot()
        self._put_back()
        self.counters = Counters(self.adb, self.changes)
        if identity.describe(self.adb.address, self.properties).emulator:
            self._note("It is an emulator: its numbers are not a phone's.")
        self._note(*self.changes.apply(self._preparation))
        self.residents = residents(self.adb)

    def _wait_for_boot(self) -> None:
        deadline = time.monotonic() + deadlines.BOOT
        while True:
            self.properties = identity.parse_properties(self.adb.ask("getprop"))
            if not identity.is_booting(self.properties):
                return
            if time.monotonic() > deadline:
                raise faults.still_booting(self.adb.name)
            self.adb.pause(_RETRY_SECONDS)

    def _put_back(self) -> None:
        kill_leftovers(self.adb)
        self._note(*self.changes.undo())
        self.storage.reset()

    def _note(self, *notes: str) -> None:
        self.notes += [note for note in notes if note not in self.notes]
