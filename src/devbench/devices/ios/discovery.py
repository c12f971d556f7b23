"""Which iPhones are there, and which tool drives each."""

import shutil
from functools import partial

from devbench.devices.ios import devicectl, idb
from devbench.devices.ios.backend import Seen
from devbench.devices.ios.device import IPhone
from devbench.devices.protocol import Attached, DeviceError, IosTool

_INSTALL = {
    "devicectl": "Install Xcode 15 or later, and choose it with `sudo xcode-select --switch`.",
    "idb": "Install the fb-idb package, and idb-companion on the Mac that has the phone.",
}

_COOLDOWN_SECONDS = 2.0


def discover(tool: IosTool = "auto") -> list[Attached]:
    """By default devicectl drives the phones that it can, and idb the rest."""
    phones: dict[str, Seen] = {}
    errors = []
    for name in _INSTALL if tool == "auto" else [tool]:
        try:
            listed = _list_phones(name)
        except DeviceError as error:
            errors.append(error)
            continue
        if listed is None and tool != "auto":
            raise DeviceError(f"`ios-tool` is {name}, which this machine lacks.", _INSTALL[name])
        for seen in listed or []:
            earlier = phones.get(seen.info.id)
            if earlier is None or earlier.state in ("too old", "offline"):
                phones[seen.info.id] = seen
    if errors and not phones:
        raise errors[0]
    return [
        Attached(
            cooldown=_COOLDOWN_SECONDS,
            info=seen.info,
            address=udid,
            state=seen.state,
            connect=partial(IPhone, udid, seen.backend),
            problem=seen.problem,
        )
        for udid, seen in sorted(phones.items())
    ]


def _list_phones(tool: str) -> list[Seen] | None:
    if tool == "idb":
        return idb.list_phones() if shutil.which("idb") else None
    return devicectl.list_phones() if shutil.which("xcrun") else None
