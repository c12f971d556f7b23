"""Which phone this is, from `getprop`."""

import re

from devbench.results.model import DeviceInfo

FIRST_SDK = 26
"""Android 8."""

_PROPERTY = re.compile(r"^\[([^]]+)\]: \[(.*)\]\r?$", re.MULTILINE)
_VIRTUAL_HARDWARE = ("goldfish", "ranchu", "cutf_cvm", "vbox86", "gce_x86", "redroid")
_SHARED_SERIAL = re.compile(r"|unknown|0123456789ABCDEF|EMULATOR.*", re.IGNORECASE)


def parse_properties(text: str) -> dict[str, str]:
    return dict(_PROPERTY.findall(text))


def describe(address: str, properties: dict[str, str]) -> DeviceInfo:
    serial = properties.get("ro.serialno") or properties.get("ro.boot.serialno", "")
    release = properties.get("ro.build.version.release")
    return DeviceInfo(
        id=address if _SHARED_SERIAL.fullmatch(serial) else serial,
        model=properties.get("ro.product.model", ""),
        kind="android",
        os=f"Android {release}" if release else None,
        abi=properties.get("ro.product.cpu.abi"),
        emulator=address.startswith("emulator-")
        or "1" in (properties.get("ro.kernel.qemu"), properties.get("ro.boot.qemu"))
        or properties.get("ro.hardware") in _VIRTUAL_HARDWARE,
    )


def abis(properties: dict[str, str]) -> list[str]:
    listed = properties.get("ro.product.cpu.abilist") or properties.get("ro.product.cpu.abi", "")
    return [abi for abi in listed.split(",") if abi]


def is_too_old(properties: dict[str, str]) -> bool:
    sdk = properties.get("ro.build.version.sdk", "")
    return sdk.isdecimal() and int(sdk) < FIRST_SDK


def is_booting(properties: dict[str, str]) -> bool:
    """Android sets `sys.boot_completed` last; a system with no zygote never does."""
    completed = properties.get("sys.boot_completed")
    return "ro.zygote" in properties if completed is None else completed != "1"
