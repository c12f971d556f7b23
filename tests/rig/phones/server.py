"""A real adb server of a test's own, and the phones attached to it."""

import os
import shutil
import signal
import subprocess
from contextlib import ExitStack
from importlib.util import find_spec
from pathlib import Path

from tests.rig.phones import ports
from tests.rig.phones.phone import Phone


class Lab(ExitStack):
    """Use it in a `with`, and only under scripts/isolated."""

    def __init__(self, rig, folder):
        super().__init__()
        if not os.environ.get("DEVBENCH_ISOLATED"):
            raise RuntimeError("adb and adbd must run under scripts/isolated")
        self.rig, self.folder = Path(rig), Path(folder)
        self.phones = []
        self.port = ports.reserve(self)
        bundled = Path(find_spec("adbutils").origin).parent / "binaries" / "adb"
        self.adb_path = shutil.which(bundled) or shutil.which("adb")
        # Should anything start a server of its own with these, that one looks for no phones either.
        self.env = {
            "ANDROID_ADB_SERVER_PORT": str(self.port),
            "ADB_EMU": "0",
            "ADB_MDNS": "0",
            "ADB_USB": "0",
        }
        self._own_env = {**self.env, "HOME": str(self.folder), "TMPDIR": str(self.folder)}
        self.start_server()
        self.callback(self.kill_server)

    def phone(self, model="Pixel 8", serial=None, **options):
        """Boot a phone and plug it in. See `Phone` for the options."""
        serial = serial or f"PHONE{len(self.phones) + 1}"
        phone = self.enter_context(Phone(self, model, serial, **options))
        self.phones.append(phone)
        phone.boot()
        return phone

    def adb(self, *args, check=True):
        """Run the real adb command against this server, and return what it printed."""
        return subprocess.run(
            [self.adb_path, *map(str, args)],
            env=self._own_env,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            text=True,
            check=check,
            timeout=120,
        ).stdout

    def start_server(self):
        with (self.folder / "server.log").open("a") as log:
            self._server = subprocess.Popen(
                [self.adb_path, "server", "nodaemon"],
                env=self._own_env,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        ports.wait_until(lambda: ports.is_open(self.port), "the adb server")

    def kill_server(self):
        self._server.kill()
        self._server.wait()

    def stall_server(self):
        """It still accepts connections, but answers none."""
        self._server.send_signal(signal.SIGSTOP)

    def resume_server(self):
        self._server.send_signal(signal.SIGCONT)
