"""What devbench needs of a tool that drives an iPhone."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Protocol

from devbench.devices.commands import SECONDS, Commands
from devbench.devices.ios.app import App
from devbench.devices.protocol import Problem
from devbench.results.model import DeviceInfo
from devbench.results.stored import FORMAT, Stored

FIRST_WITH_DEVICECTL = 17
_SLOWEST_BYTES_A_SECOND = 1e6


class Installed(Stored):
    """Enough to find an app's process, even from a later job."""

    format: int = FORMAT
    bundle_id: str
    location: str = ""
    """The URL of its folder on the phone, where the tool tells."""


class Backend(Protocol):
    """One phone. Paths are relative to the data container of the app with that bundle id."""

    def check(self) -> None:
        """Raise `DeviceError` if the phone is seen to be out of reach or locked."""

    def install(self, app: App) -> Installed:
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

    def terminate(self, installed: Installed, pid: int | None) -> None:
        """It is no error if the app is not running."""


@dataclass(frozen=True)
class Seen:
    """A phone as one tool lists it."""

    info: DeviceInfo
    backend: Callable[[Commands], Backend]
    state: str = "ready"
    problem: Problem | None = None


def transfer_seconds(*paths: Path) -> float:
    """A deadline for sending these files and folders."""
    files = (file for path in paths for file in (path, *path.rglob("*")) if file.is_file())
    return 3 * SECONDS + sum(file.stat().st_size for file in files) / _SLOWEST_BYTES_A_SECOND
