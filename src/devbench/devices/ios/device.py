"""An iPhone's `Device`, and finding the iPhones that each tool lists.

Base and head share a bundle id, so only one is installed at a time. Every launch installs its own,
even over itself: what a launch follows must not depend on which side went before.
"""

import hashlib
import json
import shutil
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from functools import partial
from pathlib import Path

from devbench.devices import runner_disk
from devbench.devices.commands import Commands
from devbench.devices.ios import devicectl, idb
from devbench.devices.ios.app import App, BadAppError, unpack
from devbench.devices.ios.backend import Backend, Installation, ListedPhone
from devbench.devices.ios.container import RESOURCES, Container, resource_path
from devbench.devices.ios.launching import AppLauncher
from devbench.devices.ios.ownership import Claim
from devbench.devices.protocol import (
    Attached,
    BusyError,
    Command,
    DeviceError,
    Exit,
    Preparation,
    Staged,
)
from devbench.results import stored
from devbench.results.model import Condition
from devbench.results.payload import LocalPayload, Payload
from devbench.system.cache import cache_dir
from devbench.system.choices import Cpus, IosTool
from devbench.system.errors import DevbenchError

RECOVERY_SECONDS = 60.0

_INSTALL = {
    "devicectl": "Install Xcode 15 or later, and choose it with `sudo xcode-select --switch`.",
    "idb": "Install the fb-idb package, and idb-companion on the Mac that has the phone.",
}

_COOLDOWN_SECONDS = 2.0


@dataclass
class _Session:
    """What is known of the phone. Another job may change it, so none of it outlives the lease."""

    folder: Path
    apps: dict[str, App] = field(default_factory=dict)
    """By the hash of their files."""
    claims: dict[str, Claim] = field(default_factory=dict)
    """By bundle id."""


@dataclass(frozen=True)
class _StagedApp:
    resources: Mapping[str, str]
    launch: Callable[[Command], list[Exit]]
    folder: str = RESOURCES


class IPhone:
    def __init__(self, udid: str, backend: Callable[[Commands], Backend]) -> None:
        self._udid = udid
        commands = Commands(udid)
        self._cancellation, self.backend = commands.cancellation, backend(commands)
        self._session: _Session | None = None
        name = hashlib.sha256(udid.encode()).hexdigest()[:16]
        self._running = cache_dir() / "iphones" / f"{name}.json"
        """Names the app for as long as it may be running, in case this job is killed."""

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._cancellation.check()
        notes = []
        if preparation.setup or preparation.teardown:
            notes.append("An iPhone has no shell, so `setup` and `teardown` were not run on it.")
        with (
            runner_disk.lease(
                self._udid, preparation.lease_seconds, preparation.on_wait, self._cancellation
            ),
            runner_disk.session_folder() as folder,
        ):
            self._stop_app()
            session = self._session = _Session(folder)
            try:
                yield notes
            finally:
                self._session = None
                with self._cancellation.tidying():
                    self._stop_app()
                    for claim in session.claims.values():
                        claim.container.collect()
                        claim.settle()

    def stage(self, payload: LocalPayload) -> Staged:
        """The phone is not touched yet: which build it needs is known only at each launch."""
        self._cancellation.check()
        described = payload.payload
        if described.kind != "app":
            raise DevbenchError(
                f"An iPhone runs only apps, and {described.program} is not one. "
                "Name a signed .app or .ipa with `app`, or choose another device with `devices`."
            )
        resources = described.resources.items()
        paths = {name: resource_path(described, path) for name, path in resources}
        return _StagedApp(paths, partial(self._launch, payload))

    def count_cores(self, cpus: Cpus | None) -> int:
        raise DevbenchError("An iPhone runs only apps, which have no `{cores}`. Give it an `app`.")

    def condition(self) -> Condition:
        """Neither tool tells the temperature."""
        self._cancellation.check()
        return Condition()

    def recover(self) -> None:
        deadline = time.monotonic() + RECOVERY_SECONDS
        while True:
            try:
                self.backend.check()
                break
            except DeviceError as error:
                if not error.transient or time.monotonic() > deadline:
                    raise
            self._cancellation.pause(1.0)
        self._stop_app()
        for claim in self._session.claims.values() if self._session else ():
            claim.container.forget_resources()

    def cancel(self) -> None:
        self._cancellation.cancel()

    def restore(self) -> None:
        with suppress(BusyError), runner_disk.lease(self._udid):
            self._stop_app()
        runner_disk.sweep()

    def _launch(self, payload: LocalPayload, command: Command) -> list[Exit]:
        self._cancellation.check()
        session = self._session
        assert session, "outside a session"
        if (command.ranks or 1) > 1:
            raise DevbenchError("An iPhone runs one copy of an app at a time. Remove `ranks`.")
        try:
            app = self._unpack(session, payload)
            app.touch()
            container = Container(self.backend, app.bundle_id, session.folder)
            claim = session.claims.setdefault(app.bundle_id, Claim(self._udid, container))
            installed = claim.install(app, may_replace=command.app.may_uninstall)
        except BadAppError as error:
            return [Exit(exit_status=None, failure=str(error))]
        claim.container.supply(payload, self._cancellation)
        stored.save(installed, self._running)
        launcher = AppLauncher(self.backend, self._cancellation, claim.container, app, installed)
        launch = launcher.launch(command)
        self._running.unlink(missing_ok=True)
        return [launch]

    def _unpack(self, session: _Session, payload: LocalPayload) -> App:
        key = _app_hash(payload.payload)
        if key not in session.apps:
            with runner_disk.local_disk():
                folder = Path(tempfile.mkdtemp(dir=session.folder))
            session.apps[key] = unpack(payload, folder, self._cancellation)
        return session.apps[key]

    def _stop_app(self) -> None:
        if self._running.exists():
            with suppress(DevbenchError, DeviceError):
                self.backend.terminate(stored.load(Installation, self._running), None)
                self._running.unlink(missing_ok=True)


def _app_hash(payload: Payload) -> str:
    """Hash the app alone: cases that differ only in resources share one unpacked copy."""
    contents = {path: file.sha256 for path, file in payload.files.items()} | payload.links
    own = {
        path: value
        for path, value in contents.items()
        if runner_disk.lies_in(path, payload.program)
    }
    return hashlib.sha256(json.dumps(own, sort_keys=True).encode()).hexdigest()


def discover(tool: IosTool = "auto") -> list[Attached]:
    """List the iPhones. By default devicectl drives those that it can, and idb the rest."""
    phones: dict[str, ListedPhone] = {}
    errors = []
    for name in _INSTALL if tool == "auto" else [tool]:
        try:
            listed = _list_phones(name)
        except DeviceError as error:
            errors.append(error)
            continue
        if listed is None and tool != "auto":
            raise DeviceError(f"`ios-tool` is {name}, which this machine lacks.", _INSTALL[name])
        if listed and name == "idb":
            # devicectl knows these by an id of its own, so that they cannot be matched.
            phones = {udid: one for udid, one in phones.items() if one.state != "too old"}
        for phone in listed or []:
            earlier = phones.get(phone.info.id)
            if earlier is None or earlier.state == "offline":
                phones[phone.info.id] = phone
    if errors and not phones:
        raise errors[0]
    return [
        Attached(
            cooldown=_COOLDOWN_SECONDS,
            info=phone.info,
            address=udid,
            state=phone.state,
            connect=partial(IPhone, udid, phone.backend),
            problem=phone.problem,
            only_by_id=phone.wireless,
        )
        for udid, phone in sorted(phones.items())
    ]


def _list_phones(tool: str) -> list[ListedPhone] | None:
    if tool == "idb":
        return idb.list_phones() if shutil.which("idb") else None
    return devicectl.list_phones() if shutil.which("xcrun") else None
