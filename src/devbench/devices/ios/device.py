"""An iPhone's `Device`. Base and head share a bundle id, so only one is installed at a time."""

import hashlib
import json
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from devbench.devices import folders
from devbench.devices.commands import Commands
from devbench.devices.ios.app import App, BadAppError, unpack
from devbench.devices.ios.backend import Backend, Installed
from devbench.devices.ios.container import Container, resource_path
from devbench.devices.ios.launching import Launcher
from devbench.devices.lease import BusyError, lease
from devbench.devices.protocol import Command, DeviceError, Exit, Preparation, Staged
from devbench.errors import DevbenchError
from devbench.results import stored
from devbench.results.cache import cache_dir
from devbench.results.model import Condition
from devbench.results.payload import LocalPayload, Payload

RECOVERY_SECONDS = 60.0


@dataclass
class _Session:
    """What is known of the phone. Another job may change it, so none of it outlives the lease."""

    folder: Path
    apps: dict[str, App] = field(default_factory=dict)
    """By the hash of their files."""
    installed: dict[str, tuple[App, Installed]] = field(default_factory=dict)
    containers: dict[str, Container] = field(default_factory=dict)
    """By bundle id, as is `installed`."""


@dataclass(frozen=True)
class _StagedApp:
    resources: Mapping[str, str]
    launch: Callable[[Command], list[Exit]]


class IPhone:
    def __init__(self, udid: str, backend: Callable[[Commands], Backend]) -> None:
        self._udid = udid
        self._commands = Commands()
        self._backend = backend(self._commands)
        self._session: _Session | None = None
        name = hashlib.sha256(udid.encode()).hexdigest()[:16]
        self._running = cache_dir() / "iphones" / f"{name}.json"
        """Names the app for as long as it may be running, in case this job is killed."""

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._commands.check()
        notes = []
        if preparation.setup or preparation.teardown:
            notes.append("An iPhone has no shell, so `setup` and `teardown` were not run on it.")
        with (
            lease(
                self._udid, preparation.lease_seconds, preparation.on_wait, self._commands.cancelled
            ),
            folders.session_folder() as folder,
        ):
            self._stop_app()
            self._session = _Session(folder)
            try:
                yield notes
            finally:
                self._session = None
                self._stop_app()

    def stage(self, payload: LocalPayload) -> Staged:
        """The phone is not touched yet: which build it needs is known only at each launch."""
        self._commands.check()
        described = payload.payload
        if described.kind != "app":
            raise DevbenchError(
                f"An iPhone runs only apps, and {described.program} is not one. "
                "Name a signed .app or .ipa with `app`, or choose another device with `devices`."
            )
        resources = described.resources.items()
        paths = {name: resource_path(described, path) for name, path in resources}
        return _StagedApp(paths, partial(self._launch, payload))

    def condition(self) -> Condition:
        """Neither tool tells the temperature."""
        self._commands.check()
        return Condition()

    def recover(self) -> None:
        deadline = time.monotonic() + RECOVERY_SECONDS
        while True:
            try:
                self._backend.check()
                break
            except DeviceError as error:
                if not error.transient or time.monotonic() > deadline:
                    raise
            self._commands.pause(1.0)
        self._stop_app()
        if self._session:
            self._session.installed.clear()
            self._session.containers.clear()

    def cancel(self) -> None:
        self._commands.cancelled.set()

    def restore(self) -> None:
        with suppress(BusyError), lease(self._udid):
            self._stop_app()
        folders.sweep()

    def _launch(self, payload: LocalPayload, command: Command) -> list[Exit]:
        self._commands.check()
        session = self._session
        assert session, "outside a session"
        if (command.ranks or 1) > 1:
            raise DevbenchError("An iPhone runs one copy of an app at a time. Remove `ranks`.")
        try:
            app = self._unpack(session, payload)
            installed = self._install(session, app)
        except BadAppError as error:
            return [Exit(exit_status=None, failure=str(error))]
        container = session.containers.setdefault(
            app.bundle_id, Container(self._backend, app.bundle_id, session.folder)
        )
        container.supply(payload, self._commands.cancelled)
        stored.save(installed, self._running)
        launch = Launcher(self._backend, self._commands, container, app, installed).launch(command)
        self._running.unlink(missing_ok=True)
        return [launch]

    def _unpack(self, session: _Session, payload: LocalPayload) -> App:
        key = _app_hash(payload.payload)
        if key not in session.apps:
            with folders.local_disk():
                folder = Path(tempfile.mkdtemp(dir=session.folder))
            session.apps[key] = unpack(payload, folder, self._commands.cancelled)
        return session.apps[key]

    def _install(self, session: _Session, app: App) -> Installed:
        # Taken out first: after an install that fails, the phone may hold either build.
        there, installed = session.installed.pop(app.bundle_id, (None, None))
        if there is not app or installed is None:
            app.touch()
            installed = self._backend.install(app)
        session.installed[app.bundle_id] = app, installed
        return installed

    def _stop_app(self) -> None:
        if self._running.exists():
            with self._commands.tidying(), suppress(DevbenchError):
                self._backend.terminate(stored.load(Installed, self._running), None)
                self._running.unlink(missing_ok=True)


def _app_hash(payload: Payload) -> str:
    """Of the app alone: cases that differ only in their resources need no install between them."""
    contents = {path: file.sha256 for path, file in payload.files.items()} | payload.links
    own = {
        path: value for path, value in contents.items() if folders.lies_in(path, payload.program)
    }
    return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()
