"""Meta's `idb`, with a companion on this Mac or, through IDB_COMPANION, on another."""

import json
import os
import shlex
from collections.abc import Callable, Mapping, Sequence
from functools import partial
from pathlib import Path, PurePosixPath
from typing import Any

from devbench.devices.commands import SECONDS, CommandResult, Commands
from devbench.devices.ios import backend
from devbench.devices.ios.app import App
from devbench.devices.ios.backend import Installation, ListedPhone, transfer_seconds
from devbench.devices.protocol import DeviceError
from devbench.results.model import DeviceInfo
from devbench.system.errors import DevbenchError

_ALWAYS_THERE = ("Documents", "Library", "tmp")
_NO_SUCH_FOLDER = ("Error when opening directory", "No such file")
_ITS_OWN = {"COMPANION", "COMPANION_TLS", "FORCE_REMOTE"}
"""idb hands IDB_X to the app as X, but acts on these itself."""


def list_phones() -> list[ListedPhone]:
    """List the iPhones. `list-targets` ignores IDB_COMPANION, so that one is asked directly."""
    companion = os.environ.get("IDB_COMPANION")
    answer = _idb(Commands("host"), ["describe" if companion else "list-targets", "--json"])
    if companion and not answer.ok:
        error = backend.in_state("offline", companion)
        info = DeviceInfo(id=companion, model="iPhone", kind="ios")
        return [ListedPhone(info, partial(Idb, companion), "offline", error.problem)]
    if not answer.ok:
        raise DeviceError(
            f"`idb list-targets` failed: {backend.gist(answer.stderr)}.",
            "Run it by hand, and check that idb_companion is installed.",
        )
    return parse_phones(answer.stdout, simulators=bool(companion))


def parse_phones(printed: str, *, simulators: bool) -> list[ListedPhone]:
    phones = {}
    for target in _objects(printed):
        simulator = target.get("target_type", target.get("type")) != "device"
        if simulators or not simulator:
            info = DeviceInfo(
                id=target["udid"],
                model=target.get("model") or target.get("device") or target.get("name") or "iPhone",
                kind="ios",
                os=target.get("os_version"),
                abi=target.get("architecture"),
                emulator=simulator,
            )
            phones[info.id] = ListedPhone(info, partial(Idb, info.id))
    return list(phones.values())


class Idb:
    """The `Backend` that runs idb.

    Files go by `--bundle-id`. The client calls that deprecated, but on a real phone the companion
    refuses its successor, `--application`, for want of root.
    """

    def __init__(self, udid: str, commands: Commands) -> None:
        self._udid, self._commands = udid, commands

    def check(self) -> None:
        self._run("describe", "--json")

    def location(self, bundle_id: str) -> str | None:
        return "" if self._entry(bundle_id) else None

    def install(self, app: App) -> Installation:
        self._run("install", str(app.folder), seconds=transfer_seconds(app.folder))
        return Installation(bundle_id=app.bundle_id)

    def names(self, bundle_id: str, folder: str) -> list[str]:
        answer = self._try("file ls", "--json", "--bundle-id", bundle_id, "--", folder or ".")
        if not answer.ok and any(symptom in answer.stderr for symptom in _NO_SUCH_FOLDER):
            return []
        listed = _objects(self._checked(answer, "file ls").stdout)
        return sorted(PurePosixPath(entry["path"]).name for entry in listed)

    def push(self, bundle_id: str, sources: Sequence[Path], folder: str) -> None:
        container = ["--bundle-id", bundle_id, "--"]
        if folder and folder not in _ALWAYS_THERE:
            self._run("file mkdir", *container, folder)
        places = [*map(str, sources), folder or "."]
        self._run("file push", *container, *places, seconds=transfer_seconds(*sources))

    def pull(self, bundle_id: str, path: str, folder: Path) -> Path | None:
        """Only given a folder do a local companion and a remote one put the file in one place."""
        answer = self._try("file pull", "--bundle-id", bundle_id, "--", path, str(folder))
        parent, _, name = path.rpartition("/")
        if not answer.ok:
            # One error stands for a missing file, a folder, and a transfer that failed.
            if name not in self.names(bundle_id, parent) or self.names(bundle_id, path):
                return None
            self._run("file pull", "--bundle-id", bundle_id, "--", path, str(folder))
        return folder / name if (folder / name).is_file() else None

    def start(
        self,
        bundle_id: str,
        args: Sequence[str],
        env: Mapping[str, str],
        echo: Callable[[str], None] | None,
    ) -> int | None:
        for name in _ITS_OWN.intersection(env):
            raise DevbenchError(f"idb cannot pass {name} to an app. Rename it in `env`.")
        variables = {f"IDB_{name}": value for name, value in env.items()}
        # All that follows the bundle id goes to the app, so the UDID must come before it.
        words = ["launch", "--udid", self._udid, "--", bundle_id, *args]
        if echo:
            settings = [f"{name}={shlex.quote(value)}" for name, value in variables.items()]
            echo(" ".join([*settings, shlex.join(["idb", *words])]))
        self._checked(_idb(self._commands, words, variables=variables), "launch")
        return None

    def has_ended(self, app: App, pid: int | None) -> bool:
        """The companion finds a process by the app's name, and calls any other state unknown."""
        if app.name != app.executable:
            return False
        return self._entry(app.bundle_id).get("process_state") != "Running"

    def terminate(self, installed: Installation, pid: int | None) -> None:
        self._run("terminate", installed.bundle_id)

    def _entry(self, bundle_id: str) -> dict[str, Any]:
        apps = _objects(self._run("list-apps", "--json").stdout)
        return next((app for app in apps if app.get("bundle_id") == bundle_id), {})

    def _run(self, command: str, *rest: str, seconds: float = SECONDS) -> CommandResult:
        return self._checked(self._try(command, *rest, seconds=seconds), command)

    def _try(self, command: str, *rest: str, seconds: float = SECONDS) -> CommandResult:
        return _idb(self._commands, [*command.split(), "--udid", self._udid, *rest], seconds)

    def _checked(self, answer: CommandResult, doing: str) -> CommandResult:
        if not answer.ok:
            raise backend.explain(answer.stderr, self._udid, doing)
        return answer


def _idb(
    commands: Commands,
    words: list[str],
    seconds: float = SECONDS,
    variables: Mapping[str, str] | None = None,
) -> CommandResult:
    """Run idb. Its own variables become options, or they would all reach the app."""
    options = ["--log", "ERROR"]
    if companion := os.environ.get("IDB_COMPANION"):
        options += ["--companion", companion]
    if os.environ.get("IDB_COMPANION_TLS"):
        options += ["--companion-tls"]
    env = {name: value for name, value in os.environ.items() if not name.startswith("IDB_")}
    return commands.run(["idb", *options, *words], seconds, env | dict(variables or {}))


def _objects(printed: str) -> list[dict[str, Any]]:
    """idb prints a JSON object on each line, or one list of them."""
    objects = []
    for line in printed.splitlines():
        try:
            value = json.loads(line)
        except ValueError:
            continue
        objects += value if isinstance(value, list) else [value]
    return [value for value in objects if isinstance(value, dict)]
