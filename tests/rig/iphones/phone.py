"""One test iPhone. All its state is in its folder, since `xcrun` is a process of its own.

Run by `xcrun.py` too, in a bare interpreter: import only the standard library.
"""

import fcntl
import json
import os
import shutil
import signal
import time
from contextlib import suppress
from pathlib import Path

SEAL = "_CodeSignature/CodeResources"


class RefusedError(Exception):
    """In the words of iOS."""


def seal(app):
    """What a signature covers: contents, links, and which files may be run."""
    import hashlib

    return {
        str(path.relative_to(app)): str(path.readlink())
        if path.is_symlink()
        else [hashlib.sha256(path.read_bytes()).hexdigest(), bool(path.stat().st_mode & 0o100)]
        for path in app.rglob("*")
        if (path.is_symlink() or path.is_file()) and path != app / SEAL
    }


class IPhone:
    def __init__(self, folder):
        self.folder, self.udid = Path(folder), Path(folder).name

    @classmethod
    def create(cls, folder, **state):
        for name in ("apps", "data", "processes"):
            (folder / name).mkdir(parents=True)
        (folder / "events").touch()
        ready = {"plugged": True, "paired": True, "developer_mode": True, "locked": False}
        (folder / "state").write_text(json.dumps(ready | {"model": "iPhone 15"} | state))
        return cls(folder)

    @property
    def state(self):
        return json.loads((self.folder / "state").read_text())

    def set(self, **changes):
        """Also `full`, `wifi`, `from_app_store` with bundle ids, and `fail_once` with an event."""
        (self.folder / "state.new").write_text(json.dumps(self.state | changes))
        (self.folder / "state.new").replace(self.folder / "state")

    def events(self, kind):
        """The subject of each "install", "push" or "launch" so far."""
        lines = map(json.loads, (self.folder / "events").read_text().splitlines())
        return [subject for event, subject in lines if event == kind]

    def container(self, bundle_id):
        if not (self.folder / "data" / bundle_id).is_dir():
            raise RefusedError(f"The application {bundle_id} is not installed.")
        if bundle_id in self.state.get("from_app_store", ()):
            raise RefusedError("InstallationLookupFailed")
        return self.folder / "data" / bundle_id

    def apps(self):
        """The Info.plist of each, by bundle id."""
        return {app.parent.name: _info(app) for app in self.folder.glob("apps/*/*.app")}

    def location(self, bundle_id):
        """Each install has a folder of another name."""
        app = next(self.folder.glob(f"apps/{bundle_id}/*.app"))
        folder = f"{bundle_id}-{self.events('install').count(bundle_id)}"
        return f"file:///private/var/containers/Bundle/Application/{folder}/{app.name}/"

    def install(self, app):
        """As a real install does, this passes over a file of the same size that is no newer."""
        if app.suffix != ".app" or not (app / "Info.plist").is_file():
            raise RefusedError(f"The item at {app.name} is not a valid bundle.")
        if not (app / SEAL).exists() or json.loads((app / SEAL).read_text()) != seal(app):
            raise RefusedError("Failed to verify code signature: 0xe8008017 (modified or deleted)")
        bundle_id = _info(app)["CFBundleIdentifier"]
        self.terminate(bundle_id)

        def send(source, target):
            new, old = Path(source).stat(), Path(target).stat() if Path(target).exists() else None
            if not old or old.st_size != new.st_size or old.st_mtime_ns < new.st_mtime_ns:
                shutil.copy2(source, target)

        target = self.folder / "apps" / bundle_id / app.name
        for link in filter(Path.is_symlink, list(target.rglob("*"))):
            link.unlink()
        shutil.copytree(app, target, symlinks=True, copy_function=send, dirs_exist_ok=True)
        for name in ("Documents", "Library", "tmp"):
            (self.folder / "data" / bundle_id / name).mkdir(parents=True, exist_ok=True)
        self._happen("install", bundle_id)
        return bundle_id

    def push(self, source, target):
        if self.state.get("full"):
            raise RefusedError("No space left on device")
        for file in [source] if source.is_file() else filter(Path.is_file, source.rglob("*")):
            copy = target / file.relative_to(source)
            copy.parent.mkdir(parents=True, exist_ok=True)
            copy.write_bytes(file.read_bytes()[:1])
            self._happen("push", copy.name)
            shutil.copyfile(file, copy)

    def launch(self, bundle_id, args, env):
        """An app starts in `/`, with HOME at its container and its output going nowhere."""
        import subprocess

        home = self.container(bundle_id)
        if self.state["locked"]:
            raise RefusedError(
                "Unable to launch it because the device was not, or could not be, unlocked."
            )
        self._happen("launch", {"args": args, "env": env})
        app = next(self.folder.glob(f"apps/{bundle_id}/*.app"))
        (self.folder / "processes" / bundle_id).unlink(missing_ok=True)
        # The app inherits this lock, which is therefore held for exactly as long as it lives.
        with (self.folder / "processes" / bundle_id).open("w") as alive:
            fcntl.flock(alive, fcntl.LOCK_EX)
            process = subprocess.Popen(
                [app / _info(app)["CFBundleExecutable"], *args],
                env={"HOME": str(home), "PATH": os.defpath, **env},
                cwd="/",
                stdin=subprocess.DEVNULL,
                stdout=subprocess.DEVNULL,
                stderr=subprocess.DEVNULL,
                pass_fds=[alive.fileno()],
                start_new_session=True,
            )
            alive.write(str(process.pid))
        return process.pid

    def running(self):
        """The process of each app that runs, by bundle id."""
        found = {}
        for record in (self.folder / "processes").iterdir():
            with suppress(FileNotFoundError, ValueError), record.open() as file:
                try:
                    fcntl.flock(file, fcntl.LOCK_SH | fcntl.LOCK_NB)
                except BlockingIOError:
                    found[record.name] = int(file.read())
        return found

    def terminate(self, bundle_id):
        while pid := self.running().get(bundle_id):
            with suppress(ProcessLookupError):
                os.killpg(pid, signal.SIGKILL)
            time.sleep(0.002)

    def end_all(self):
        for bundle_id in self.running():
            self.terminate(bundle_id)

    def _happen(self, event, subject):
        with (self.folder / "events").open("a") as events:
            events.write(json.dumps([event, subject]) + "\n")
        if self.state.get("fail_once") in (event, [event, subject]):
            self.set(fail_once=None)
            raise RefusedError("The connection was interrupted.")


def _info(app):
    import plistlib

    return plistlib.loads((app / "Info.plist").read_bytes())
