"""The phones that the adb server lists."""

import hashlib
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

from devbench.devices.android import deadlines, faults, identity
from devbench.devices.android.adb import PRINT_BOOT_ID, Adb
from devbench.devices.android.device import Phone
from devbench.devices.android.server import Server
from devbench.devices.protocol import Attached, DeviceError
from devbench.results.cache import cache_dir
from devbench.results.model import DeviceInfo


def attached_phones() -> list[Attached]:
    server = Server.from_environment()
    server.start_if_absent()
    states = _settled_states(server)
    with ThreadPoolExecutor(max_workers=16) as pool:
        found = list(pool.map(lambda listed: _meet(server, *listed), states.items()))
    return _each_once(found)


def _settled_states(server: Server) -> dict[str, str]:
    deadline = time.monotonic() + deadlines.SETTLE
    while True:
        states = server.states()
        if {"connecting", "authorizing"}.isdisjoint(states.values()) or time.monotonic() > deadline:
            return states
        time.sleep(deadlines.POLL)


def _meet(server: Server, address: str, state: str) -> tuple[Attached, str | None]:
    """The phone, and the id of its current boot if it could be asked."""
    info = _recall(server, address)
    adb = Adb(server, address, info.label)
    boot_id, error = None, None
    if state != faults.READY:
        error = faults.not_ready(adb.name, state)
    else:
        try:
            said = adb.run(f"{PRINT_BOOT_ID}; getprop", deadlines.ANSWER)
            if said.status is None:
                raise adb.fault(timed_out=True)
        except DeviceError as fault:
            state, error = "unresponsive", fault
        else:
            boot_id, _, printed = said.stdout.decode(errors="replace").partition("\n")
            properties = identity.parse_properties(printed)
            info, state = identity.describe(address, properties), "ready"
            _remember(server, address, info)
            if identity.is_too_old(properties):
                state, error = "unsupported", faults.too_old(info.label, info.os)
    attached = Attached(
        info=info,
        address=address,
        state=state,
        connect=lambda: Phone(Adb(server, address, info.label)),
        problem=error.problem if error else None,
    )
    return attached, boot_id


def _each_once(found: list[tuple[Attached, str | None]]) -> list[Attached]:
    """A phone on both USB and Wi-Fi is one phone; two phones that share a serial are two."""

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
    """A phone that is not ready tells nothing, but a suite that names its model still means it."""
    with suppress(OSError, ValueError):
        return DeviceInfo.model_validate_json(_record(server, address).read_bytes())
    return identity.describe(address, {})


def _remember(server: Server, address: str, info: DeviceInfo) -> None:
    record = _record(server, address)
    with suppress(OSError):
        record.parent.mkdir(parents=True, exist_ok=True)
        record.write_text(info.model_dump_json(), encoding="utf-8")


def _record(server: Server, address: str) -> Path:
    key = hashlib.sha256(f"{server.name} {address}".encode()).hexdigest()[:16]
    return cache_dir() / "phones" / f"{key}.json"
