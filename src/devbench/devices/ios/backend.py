"""What devbench needs of a tool that drives an iPhone, and what the tools' errors mean."""

import re
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from devbench.devices.commands import SECONDS, Commands
from devbench.devices.ios.app import App, BadAppError
from devbench.devices.protocol import DeviceError, Problem
from devbench.results.model import DeviceInfo
from devbench.results.stored import FORMAT, Stored

FIRST_WITH_DEVICECTL = 17
_SLOWEST_BYTES_A_SECOND = 1e6

_STATES = {
    "locked": (
        "is locked",
        "Unlock it, and set Settings > Display & Brightness > Auto-Lock to Never.",
    ),
    "unpaired": (
        "is not paired with this Mac",
        "Unlock it, run `xcrun devicectl manage pair --device {udid}`, and tap Trust.",
    ),
    "no developer mode": (
        "is not in Developer Mode",
        "Turn that on under Settings > Privacy & Security > Developer Mode.",
    ),
    "offline": (
        "cannot be reached",
        "Check its cable and, if it is driven by idb, that its companion is running.",
    ),
    "too old": (
        "runs an iOS before 17, which devicectl cannot drive",
        "Install idb (idb-companion and fb-idb), and leave `ios-tool` at auto.",
    ),
    "too new": (
        "runs iOS {version}, for which idb has no developer disk image",
        "Older idb cannot launch apps from iOS 17 on. Set `ios-tool: devicectl`, on the Mac that "
        "the phone is plugged into, with Xcode 15 or later.",
    ),
    "no disk image": (
        "has no developer disk image that suits it",
        "Update Xcode, and open its Devices window once with the phone unlocked.",
    ),
    "full": (
        "has no room",
        "Delete the benchmark's app from it, and with it the resources of earlier runs.",
    ),
    "other team": (
        "has an app with this bundle id that another team signed",
        "Delete that app from it, and sign base and head with one team.",
    ),
    "untrusted": (
        "does not trust the app's developer",
        "Trust it under Settings > General > VPN & Device Management.",
    ),
}
_SYMPTOMS = {
    "locked": r"device is (passcode )?locked|DeviceLocked|could not be, unlocked|PasswordProtected",
    "no developer mode": r"Developer Mode (is )?(disabled|not enabled)",
    "unpaired": r"not paired|must be paired|InvalidHostID",
    "too new": r"is not suitable for (?P<version>(1[7-9]|[2-9]\d)[\d.]*\d)",
    "no disk image": r"is not suitable for|image could not be mounted|find the DeveloperDiskImage",
    "full": r"no space left|not enough (disk )?(space|storage)|insufficient storage",
    "other team": r"MismatchedApplicationIdentifier|does not match installed application",
    "untrusted": r"not been explicitly trusted",
    "offline": r"unable to locate a device|specified device was not found|connect to companion"
    r"|Cannot spawn companion|not connected|connection (was )?(lost|invalidated|interrupted)",
}
_REFUSED = re.compile(
    r"signature|provisioning profile|ApplicationVerificationFailed|integrity could not be verified"
    r"|not a valid bundle|DeviceOSVersionTooLow|IncorrectArchitecture",
    re.IGNORECASE,
)


class Installation(Stored):
    """An installed app: enough to find its process, even from a later job."""

    format: int = FORMAT
    bundle_id: str
    location: str = ""
    """The URL of its folder on the phone, where the tool tells."""


class Backend(Protocol):
    """One phone. Paths are relative to the data container of the app with that bundle id."""

    def check(self) -> None:
        """Raise `DeviceError` if the phone is seen to be out of reach or locked."""

    def location(self, bundle_id: str) -> str | None:
        """Where that app is installed: empty if the tool does not tell, and None if it is not."""

    def install(self, app: App) -> Installation:
        """Replace the app, keeping its container. This ends the app if it is running."""

    def names(self, bundle_id: str, folder: str) -> list[str]:
        """What lies directly in a folder; nothing if there is no such folder."""

    def push(self, bundle_id: str, sources: Sequence[Path], folder: str) -> None:
        """Copy files and folders into `folder`, under their own names."""

    def pull(self, bundle_id: str, path: str, folder: Path) -> Path | None:
        """Copy a file into an empty local folder. None if there is no such file."""

    def start(
        self,
        bundle_id: str,
        args: Sequence[str],
        env: Mapping[str, str],
        echo: Callable[[str], None] | None,
    ) -> int | None:
        """Return the process's id, where the tool tells."""

    def has_ended(self, app: App, pid: int | None) -> bool:
        """False where that cannot be known."""

    def terminate(self, installed: Installation, pid: int | None) -> None:
        """It is no error if the app is not running."""


@dataclass(frozen=True)
class ListedPhone:
    """A phone as one tool lists it."""

    info: DeviceInfo
    backend: Callable[[Commands], Backend]
    state: str = "ready"
    problem: Problem | None = None
    wireless: bool = False


def transfer_seconds(*paths: Path) -> float:
    """A deadline for sending these files and folders."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return 3 * SECONDS + sum(file.stat().st_size for file in files) / _SLOWEST_BYTES_A_SECOND


def in_state(state: str, udid: str, said: str = "") -> DeviceError:
    found = re.search(_SYMPTOMS["too new"], said)
    version = found["version"] if found else ""
    cause, remedy = (text.format(udid=udid, version=version) for text in _STATES[state])
    return DeviceError(f"The iPhone {udid} {cause}.", remedy, transient=state == "offline")


def state_of(said: str) -> str | None:
    found = (state for state, symptom in _SYMPTOMS.items() if re.search(f"(?i){symptom}", said))
    return next(found, None)


def explain(said: str, udid: str, doing: str) -> DeviceError | BadAppError:
    """Turn a tool's error into ours. Only an app that is itself refused is the author's fault."""
    if state := state_of(said):
        return in_state(state, udid, said)
    if doing == "install" and _REFUSED.search(said):
        return BadAppError(f"was refused by the iPhone: {gist(said)}")
    return DeviceError(
        f"`{doing}` failed on the iPhone {udid}: {gist(said)}.",
        "Unlock it, and unplug it and plug it in again.",
        transient=True,
    )


def gist(said: str) -> str:
    """Shorten a tool's error. idb can print a traceback, of which only the end tells anything."""
    if "Traceback (most recent call last)" in said:
        said = said.strip().splitlines()[-1]
    return " ".join(said.split())[:500].rstrip(".") or "no reason was given"
