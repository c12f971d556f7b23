"""Telling a copy of an app that devbench installed from one that is the phone's owner's.

A mark in the app's container says where devbench's last install lies. iOS gives each install a new
folder, so a copy that was installed over ours keeps the mark but no longer fits it.
"""

from devbench.devices.ios.app import App
from devbench.devices.ios.backend import Installation
from devbench.devices.ios.container import RESOURCES, Container
from devbench.devices.protocol import DeviceError

_MARK = f"{RESOURCES}/installed"
_ANYWHERE = ""
"""What the mark says while a session installs again and again, since it may be killed."""


class Claim:
    """One session's installs of one bundle id."""

    def __init__(self, udid: str, container: Container) -> None:
        self._udid, self._backend, self.container = udid, container.backend, container
        self._is_ours = False
        self._marked: str | None = None

    def install(self, app: App, *, may_replace: bool) -> Installation:
        """Install it, unless that would replace somebody else's copy without leave."""
        if not self._is_ours:
            self._check(may_replace=may_replace)
        installed = self._backend.install(app)
        self._is_ours = True
        self._mark(_ANYWHERE)
        return installed

    def settle(self) -> None:
        """Mark the copy that the session leaves."""
        if self._is_ours and (location := self._location()) is not None:
            self._mark(location)

    def _check(self, *, may_replace: bool) -> None:
        location = self._location()
        if location is None:
            self._is_ours = True
        elif self._fits_mark(location):
            self._is_ours = True
            self._mark(_ANYWHERE)
        elif not may_replace:
            raise DeviceError(
                f"The iPhone {self._udid} has a copy of {self.container.bundle_id} that devbench "
                "did not install, and measuring would replace it.",
                "Give the benchmark's app a bundle id of its own, delete that copy, or set "
                "`may-uninstall: true` for the benchmark.",
            )

    def _fits_mark(self, location: str) -> bool:
        try:
            mark = self.container.read(_MARK)
        except DeviceError as error:
            if not error.transient:
                raise
            self._backend.check()
            return False  # The container of an app from the App Store cannot be read.
        return mark is not None and (not location or mark.strip() in (b"", location.encode()))

    def _location(self) -> str | None:
        return self._backend.location(self.container.bundle_id)

    def _mark(self, location: str) -> None:
        if location != self._marked:
            self.container.write([_MARK], f"{location}\n".encode())
            self._marked = location
