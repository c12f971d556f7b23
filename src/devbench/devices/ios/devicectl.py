"""Apple's `xcrun devicectl`, for iOS 17 and later. Only its JSON file is meant for programs."""

import json
import shlex
import tempfile
from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from functools import partial
from itertools import pairwise
from pathlib import Path, PurePosixPath
from typing import Any

from devbench.devices import transcript
from devbench.devices.commands import SECONDS, Commands, for_the_log
from devbench.devices.ios import backend
from devbench.devices.ios.app import App
from devbench.devices.ios.backend import (
    FIRST_WITH_DEVICECTL,
    Installation,
    ListedPhone,
    transfer_seconds,
)
from devbench.devices.protocol import DeviceError
from devbench.results.model import DeviceInfo

_VARIABLES = "--environment-variables"
_NO_SUCH_FILE = "Failed to retrieve the file node"
_NEW_FORMAT = "Its format may have changed: upgrade devbench, or choose an earlier Xcode."
_NO_XCODE = ("unable to find utility", "No developer tools", "invalid active developer path")


class _FailedError(Exception):
    """The message is what devicectl said."""


def list_phones() -> list[ListedPhone] | None:
    """List the iPhones; None if this Mac has `xcrun`, as all do, but no devicectl."""
    try:
        result = _devicectl(Commands("host"), ["list", "devices", "--timeout", "20"])
    except _FailedError as failure:
        if any(symptom in str(failure) for symptom in _NO_XCODE):
            return None
        raise DeviceError(
            f"`xcrun devicectl list devices` failed: {backend.gist(str(failure))}.",
            "Run it by hand, and open Xcode once to finish its set-up.",
        ) from None
    return list(map(_with_lock, filter(None, map(parse_phone, result.get("devices", [])))))


def _with_lock(phone: ListedPhone) -> ListedPhone:
    udid = phone.info.id
    if phone.problem or (state := Devicectl(udid, Commands(udid)).state()) == "ready":
        return phone
    return replace(phone, state=state, problem=backend.in_state(state, udid).problem)


def parse_phone(device: dict[str, Any]) -> ListedPhone | None:
    """Read one entry; None for a watch, a simulator, or a paired phone that is not here."""
    hardware, properties, connection = _sections(device)
    # Of a phone before iOS 17 it tells next to nothing: no UDID, and no version.
    too_old = "udid" not in hardware or connection.get("pairingState") == "unsupported"
    udid = hardware.get("udid") or device.get("identifier")
    absent = connection.get("tunnelState") == "unavailable" and "transportType" not in connection
    real = hardware.get("platform", "iOS") == "iOS" and hardware.get("reality") != "simulated"
    if not udid or not real or (absent and not too_old):
        return None
    version = properties.get("osVersionNumber")
    info = DeviceInfo(
        id=udid,
        model=hardware.get("marketingName") or hardware.get("productType") or "iPhone",
        kind="ios",
        os=f"iOS {version}" if version else None,
        abi=hardware.get("cpuType", {}).get("name"),
    )
    major = str(version).partition(".")[0]
    faults = {
        "too old": too_old or (major.isdigit() and int(major) < FIRST_WITH_DEVICECTL),
        "unpaired": connection.get("pairingState", "paired") != "paired",
        "offline": connection.get("tunnelState") == "unavailable",
        "no developer mode": "disabled" in (properties.get("developerModeStatus") or ""),
    }
    state = next((state for state, found in faults.items() if found), "ready")
    problem = None if state == "ready" else backend.in_state(state, udid).problem
    wireless = connection.get("transportType", "wired") != "wired"
    return ListedPhone(info, partial(Devicectl, udid), state, problem, wireless)


def _sections(device: dict[str, Any]) -> list[dict[str, Any]]:
    """Return an entry's hardware, device and connection properties, in the terms of Xcode 15.

    Xcode 27 deprecates those sections for `properties`, which lays out the same facts anew.
    """
    names = ("hardwareProperties", "deviceProperties", "connectionProperties")
    if any(name in device for name in names):
        return [device.get(name) or {} for name in names]
    if "properties" not in device:
        raise DeviceError("`devicectl list devices` gave a device no properties.", _NEW_FORMAT)
    hardware, software, state, connection = (
        (device["properties"] or {}).get(name) or {}
        for name in ("hardware", "software", "state", "connection")
    )
    version = software.get("osVersionNumber", {}).get("stringValue")
    return [
        hardware,
        state | {"osVersionNumber": version},
        connection | {"tunnelState": connection.get("state")},
    ]


class Devicectl:
    def __init__(self, udid: str, commands: Commands) -> None:
        self._udid, self._commands = udid, commands

    def state(self) -> str:
        """`ready`, unless something known is wrong: not every Xcode can tell of the lock."""
        try:
            lock = _devicectl(self._commands, self._words("info lockState", "--timeout", "20"))
        except _FailedError as failure:
            return backend.state_of(str(failure)) or "ready"
        return "locked" if lock.get("passcodeRequired") else "ready"

    def check(self) -> None:
        if (state := self.state()) != "ready":
            raise backend.in_state(state, self._udid)

    def location(self, bundle_id: str) -> str | None:
        # By default it leaves out what came from the App Store.
        apps = self._list("apps", self._words("info apps", "--include-all-apps"))
        urls = (app.get("url") or "" for app in apps if app.get("bundleIdentifier") == bundle_id)
        return next(urls, None)

    def install(self, app: App) -> Installation:
        words = self._words("install app", str(app.folder))
        result = self._run(words, transfer_seconds(app.folder))
        urls = (entry.get("installationURL") for entry in result.get("installedApplications", []))
        return Installation(bundle_id=app.bundle_id, location=next(urls, None) or "")

    def names(self, bundle_id: str, folder: str) -> list[str]:
        files = self._list("files", self._words("info files", *_container(bundle_id)))
        paths = (PurePosixPath(file.get("relativePath") or file.get("name", "")) for file in files)
        inside = (path.relative_to(folder) for path in paths if path.is_relative_to(folder))
        return sorted({path.parts[0] for path in inside if path.parts})

    def push(self, bundle_id: str, sources: Sequence[Path], folder: str) -> None:
        for source in sources:
            words = self._copy("to", bundle_id, source, PurePosixPath(folder, source.name))
            self._run(words, transfer_seconds(source))

    def pull(self, bundle_id: str, path: str, folder: Path) -> Path | None:
        file = folder / "pulled"
        try:
            _devicectl(self._commands, self._copy("from", bundle_id, PurePosixPath(path), file))
        except _FailedError as failure:
            if _NO_SUCH_FILE not in str(failure):
                raise backend.explain(str(failure), self._udid, "copy") from None
        return file if file.is_file() else None

    def start(
        self,
        bundle_id: str,
        args: Sequence[str],
        env: Mapping[str, str],
        echo: Callable[[str], None] | None,
    ) -> int | None:
        words = self._words("process launch", "--terminate-existing")
        if env:
            words += [_VARIABLES, json.dumps(dict(env))]
        # Without `--`, devicectl takes the app's options for its own.
        words += ["--", bundle_id, *args]
        if echo:
            echo(shlex.join(["xcrun", "devicectl", *words]))
        pid: int | None = self._run(words).get("process", {}).get("processIdentifier")
        return pid

    def has_ended(self, app: App, pid: int | None) -> bool:
        return pid is not None and pid not in self.processes()

    def terminate(self, installed: Installation, pid: int | None) -> None:
        for running, executable in self.processes().items():
            if running == pid or (installed.location and executable.startswith(installed.location)):
                try:
                    self._run(self._words("process terminate", "--pid", str(running), "--kill"))
                except DeviceError:
                    if running in self.processes():
                        raise

    def processes(self) -> dict[int, str]:
        listed = self._list("runningProcesses", self._words("info processes"))
        return {entry["processIdentifier"]: entry.get("executable", "") for entry in listed}

    def _list(self, key: str, words: list[str]) -> list[dict[str, Any]]:
        """An answer of another shape is not an empty list: a running app would seem to be dead."""
        listed = self._run(words).get(key)
        if not isinstance(listed, list):
            raise DeviceError(
                f"`devicectl {' '.join(words[:3])}` gave no list named {key}.", _NEW_FORMAT
            )
        return listed

    def _copy(self, way: str, bundle_id: str, source: object, destination: object) -> list[str]:
        places = ["--source", str(source), "--destination", str(destination)]
        return self._words(f"copy {way}", *_container(bundle_id), "--user", "mobile", *places)

    def _words(self, command: str, *rest: str) -> list[str]:
        return ["device", *command.split(), "--device", self._udid, *rest]

    def _run(self, words: list[str], seconds: float = SECONDS) -> dict[str, Any]:
        try:
            return _devicectl(self._commands, words, seconds)
        except _FailedError as failure:
            raise backend.explain(str(failure), self._udid, words[1]) from None


def _container(bundle_id: str) -> list[str]:
    return ["--domain-type", "appDataContainer", "--domain-identifier", bundle_id]


def _devicectl(commands: Commands, words: list[str], seconds: float = SECONDS) -> dict[str, Any]:
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "output.json")
        end = words.index("--") if "--" in words else len(words)
        argv = ["xcrun", "devicectl", *words[:end], "--json-output", str(output), *words[end:]]
        # JSON would disguise a secret from the log's mask, so the variables are left out.
        shown = ["..." if key == _VARIABLES else word for key, word in pairwise(["", *words])]
        label = for_the_log(["xcrun", "devicectl", *shown])
        answer = commands.run(argv, seconds, label=label, is_private=True)
        try:
            document = json.loads(output.read_bytes())
        except (OSError, ValueError):
            document = None
    # Its table has the names that its JSON has, but not as fields. The processes are the owner's.
    heard = "" if document is None or "processes" in words else json.dumps(document)
    transcript.add(
        commands.device, label, int(not answer.ok), heard.encode(), answer.stderr.encode()
    )
    if document is None:
        raise _FailedError(answer.stderr or "it wrote no JSON")
    if not answer.ok or "error" in document:
        raise _FailedError(answer.stderr or json.dumps(document.get("error")))
    result: dict[str, Any] = document.get("result") or {}
    return result
