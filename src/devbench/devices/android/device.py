"""Android's `Device`, and finding the phones that the adb server lists."""

import hashlib
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, suppress
from dataclasses import replace
from pathlib import Path

from devbench.devices.android import deadlines, faults, hardware
from devbench.devices.android.adb import PRINT_BOOT_ID, Adb
from devbench.devices.android.apps import Installer, StagedApp
from devbench.devices.android.binary import StagedBinary
from devbench.devices.android.meters import Meters
from devbench.devices.android.pinning import Pin
from devbench.devices.android.server import Server
from devbench.devices.android.session import Session
from devbench.devices.protocol import (
    Attached,
    BusyError,
    DeviceError,
    Preparation,
    Staged,
)
from devbench.results.model import Condition, DeviceInfo
from devbench.results.payload import LocalPayload
from devbench.system.cache import cache_dir
from devbench.system.choices import Cpus
from devbench.system.errors import DevbenchError


class Phone:
    def __init__(self, adb: Adb) -> None:
        self.adb = adb
        self._session: Session | None = None
        self._installer: Installer | None = None

    @property
    def current(self) -> Session:
        assert self._session, "outside a session"
        return self._session

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self.adb.cancellation.check()
        session = self._session = Session(self.adb, preparation)
        self._installer = Installer(session)
        try:
            session.open()
            yield session.notes
        except KeyboardInterrupt:
            self.cancel()
            raise
        finally:
            self._session = None
            with self.adb.cancellation.tidying():
                session.close()

    def stage(self, payload: LocalPayload) -> Staged:
        self.adb.cancellation.check()
        assert self._installer
        program = payload.payload.program
        if payload.payload.kind == "command":
            raise DevbenchError(
                f"{program} is a command of this machine, which cannot run on {self.adb.name}. "
                "Give the path of a program built for Android, or use `devices: host`."
            )
        if payload.payload.kind == "apk":
            return StagedApp(self.current, self._installer, payload)
        if payload.payload.kind == "app":
            raise DevbenchError(
                f"{program} is an app for an iPhone, which cannot run on {self.adb.name}. "
                "Give a program built for Android, or choose another device with `devices`."
            )
        return StagedBinary(self.current, payload)

    def count_cores(self, cpus: Cpus | None) -> int:
        cores = self.current.cores
        return len(Pin.to(cpus, cores, self.adb.name).cores or cores) or 1

    def condition(self) -> Condition:
        return (self._session.meters if self._session else Meters(self.adb, {})).condition()

    def recover(self) -> None:
        self.adb.cancellation.check()
        self.current.reopen()

    def cancel(self) -> None:
        self.adb.cancellation.cancel()

    def restore(self) -> None:
        with suppress(BusyError):
            Session(self.adb, Preparation()).restore()


def attached_phones() -> list[Attached]:
    server = Server.from_environment()
    server.start_if_absent()
    states = _settled_states(server)
    with ThreadPoolExecutor(max_workers=16) as pool:
        found = list(pool.map(lambda listed: _probe(server, *listed), states.items()))
    return _each_once(found)


def _settled_states(server: Server) -> dict[str, str]:
    deadline = time.monotonic() + deadlines.SETTLE
    while True:
        states = server.states()
        if {"connecting", "authorizing"}.isdisjoint(states.values()) or time.monotonic() > deadline:
            return states
        time.sleep(deadlines.POLL)


def _probe(server: Server, address: str, state: str) -> tuple[Attached, str | None]:
    """Ask a phone who it is. Also return the id of its current boot, if it answered."""
    info = _recall(server, address)
    adb = Adb(server, address, info.label)
    boot_id, error = None, None
    if state != faults.READY:
        error = faults.not_ready(adb.name, state)
    else:
        try:
            said = adb.run_in_new_shell(f"{PRINT_BOOT_ID}; getprop", deadlines.ANSWER)
            if said.status is None:
                raise adb.fault(timed_out=True)
        except DeviceError as fault:
            state, error = "unresponsive", fault
        else:
            boot_id, _, printed = said.stdout.decode(errors="replace").partition("\n")
            properties = hardware.parse_properties(printed)
            info, state = hardware.identify(address, properties), "ready"
            _remember(server, address, info)
            if hardware.is_too_old(properties):
                state, error = "unsupported", faults.too_old(info.label, info.os)
    attached = Attached(
        info=info,
        address=address,
        state=state,
        connect=lambda: Phone(Adb(server, address, info.label)),
        problem=error.problem if error else None,
        can_profile=True,
    )
    return attached, boot_id


def _each_once(found: list[tuple[Attached, str | None]]) -> list[Attached]:
    """Merge a phone that is on both USB and Wi-Fi, and part two that share a serial."""

    def preference(entry: tuple[Attached, str | None]) -> tuple[bool, bool, str]:
        phone, _ = entry
        return phone.problem is not None, phone.address != phone.info.id, phone.address

    boots: dict[str, str | None] = {}
    phones = []
    for phone, boot_id in sorted(found, key=preference):
        if phone.info.id not in boots:
            boots[phone.info.id] = boot_id
            phones.append(phone)
        elif boot_id not in (None, boots[phone.info.id]):
            phones.append(replace(phone, info=phone.info.model_copy(update={"id": phone.address})))
    return sorted(phones, key=lambda phone: phone.info.id)


def _recall(server: Server, address: str) -> DeviceInfo:
    """Return what a phone told last time: a suite means its model even if it is not ready."""
    with suppress(OSError, ValueError):
        return DeviceInfo.model_validate_json(_record(server, address).read_bytes())
    return hardware.identify(address, {})


def _remember(server: Server, address: str, info: DeviceInfo) -> None:
    record = _record(server, address)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(info.model_dump_json(), encoding="utf-8")


def _record(server: Server, address: str) -> Path:
    key = hashlib.sha256(f"{server.name} {address}".encode()).hexdigest()[:16]
    return cache_dir() / "phones" / f"{key}.json"
