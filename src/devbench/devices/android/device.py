"""Android's `Device`."""

from collections.abc import Iterator
from contextlib import contextmanager, suppress

from devbench.devices.android.adb import Adb
from devbench.devices.android.apps import Installer, StagedApp
from devbench.devices.android.binary import StagedBinary
from devbench.devices.android.condition import read_condition
from devbench.devices.android.session import Session
from devbench.devices.lease import BusyError
from devbench.devices.protocol import CancelledError, DeviceError, Preparation, Staged
from devbench.errors import DevbenchError
from devbench.results.model import Condition
from devbench.results.payload import LocalPayload


class Phone:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb
        self._session: Session | None = None
        self._installer: Installer | None = None

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._adb.check()
        session = self._session = Session(self._adb, preparation)
        self._installer = Installer(session)
        try:
            session.open()
            yield session.notes
        except KeyboardInterrupt:
            self.cancel()
            raise
        finally:
            self._session = None
            # A phone that is gone must not hide why the run ended, nor spoil what it measured.
            with self._adb.tidying(), suppress(DeviceError, CancelledError):
                session.close()

    def stage(self, payload: LocalPayload) -> Staged:
        self._adb.check()
        assert self._session, "outside a session"
        assert self._installer
        program = payload.payload.program
        if payload.payload.kind == "command":
            raise DevbenchError(
                f"{program} is a command of this machine, which cannot run on {self._adb.name}. "
                "Give the path of a program built for Android, or use `devices: host`."
            )
        if payload.payload.kind == "apk":
            return StagedApp(self._session, self._installer, payload)
        if payload.payload.kind == "app":
            raise DevbenchError(
                f"{program} is an app for an iPhone, which cannot run on {self._adb.name}. "
                "Give a program built for Android, or choose another device with `devices`."
            )
        return StagedBinary(self._session, payload)

    def condition(self) -> Condition:
        return read_condition(self._adb)

    def recover(self) -> None:
        self._adb.check()
        assert self._session, "outside a session"
        assert self._installer
        self._installer.forget()
        self._session.reopen()

    def cancel(self) -> None:
        self._adb.cancel()

    def restore(self) -> None:
        with suppress(BusyError):
            Session(self._adb, Preparation()).restore()
