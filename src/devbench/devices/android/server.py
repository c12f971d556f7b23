"""The adb server: where it is, what it lists, and starting one."""

import os
import re
import socket
import subprocess
import tempfile
from collections.abc import Callable
from dataclasses import dataclass
from typing import Self

import adbutils

from devbench.devices.android import faults
from devbench.devices.android.wire import BROKEN, Client
from devbench.errors import DevbenchError

_CONNECT_SECONDS = 3.0
_START_SECONDS = 30.0
_TCP = re.compile(r"tcp:(?:(?:\[(?P<ipv6>[^]]+)\]|(?P<host>[^:]*)):)?(?P<port>[0-9]{1,5})")
_PASSED_ON = re.compile(r"ADB_\w+|ANDROID_(USER|SDK)_HOME|HOME|LOGNAME|PATH|TMPDIR|USER")


@dataclass(frozen=True)
class Server:
    name: str
    """In adb's notation."""
    address: tuple[str, int] | str
    """A host and port, or the path of a Unix socket."""
    local: bool
    """As for adb, 127.0.0.1 is not: it may be the near end of a tunnel."""

    @classmethod
    def from_environment(cls) -> Self:
        host = os.environ.get("ANDROID_ADB_SERVER_ADDRESS") or "localhost"
        host = f"[{host}]" if ":" in host and not host.startswith("[") else host
        port = os.environ.get("ANDROID_ADB_SERVER_PORT") or "5037"
        name = os.environ.get("ADB_SERVER_SOCKET") or f"tcp:{host}:{port}"
        kind, _, path = name.partition(":")
        if kind in ("local", "localfilesystem", "localabstract") and path:
            return cls(name, f"\0{path}" if kind == "localabstract" else path, local=True)
        tcp = _TCP.fullmatch(name)
        if not tcp or not 0 < int(tcp["port"]) < 65536:
            raise DevbenchError(
                f"{name!r} is not the address of an adb server. Set ADB_SERVER_SOCKET to "
                "tcp:HOST:PORT, or ANDROID_ADB_SERVER_PORT to a number from 1 to 65535."
            )
        host = tcp["ipv6"] or tcp["host"] or "localhost"
        local = host == "localhost"
        return cls(name, ("127.0.0.1" if local else host, int(tcp["port"])), local)

    def client(self, check: Callable[[], None]) -> Client:
        return Client(self._connect, check)

    def states(self, check: Callable[[], None] = lambda: None) -> dict[str, str]:
        """adb's word for the state of each phone, by its address."""
        try:
            # `AdbClient.list` splits at spaces, which names and states can both hold.
            with self.client(check).make_connection() as wire:
                wire.send_command("host:devices")
                wire.check_okay()
                listing: str = wire.read_string_block()
        except TimeoutError:
            raise faults.server_stalled(self.name) from None
        except (*BROKEN, ValueError) as error:
            raise faults.server_unreachable(self.name, _reason(error)) from None
        rows = (line.partition("\t") for line in listing.splitlines())
        return {address: re.split(r" \(|;", state)[0] for address, _, state in rows if state}

    def start_if_absent(self) -> None:
        """The server outlives the job, and serves the next one.

        So it gets none of the job's secrets, nor RUNNER_TRACKING_ID, by which GitHub's runner finds
        the processes to kill at the end.
        """
        if not self.local or self._is_listening():
            return
        environment = {key: value for key, value in os.environ.items() if _PASSED_ON.fullmatch(key)}
        try:
            with tempfile.TemporaryFile() as log:
                subprocess.run(
                    [adbutils.adb_path(), "-L", self.name, "start-server"],
                    env=environment,
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=log,
                    stderr=log,
                    start_new_session=True,
                    timeout=_START_SECONDS,
                    check=False,
                )
                log.seek(0)
                said = " ".join(log.read().decode(errors="replace").split())
        except (*BROKEN, subprocess.TimeoutExpired) as error:
            raise faults.no_adb(_reason(error)) from None
        if not self._is_listening():
            raise faults.no_adb(said[-300:] or "adb gave no reason")

    def _is_listening(self) -> bool:
        try:
            self._connect().close()
        except (ConnectionRefusedError, FileNotFoundError):
            return False
        except OSError:
            pass  # Something is there, and `states` will say what is wrong with it.
        return True

    def _connect(self) -> socket.socket:
        if isinstance(self.address, tuple):
            connected = socket.create_connection(self.address, _CONNECT_SECONDS)
            connected.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
            return connected
        with socket.socket(socket.AF_UNIX) as unix:
            unix.settimeout(_CONNECT_SECONDS)
            unix.connect(self.address)
            return unix.dup()


def _reason(error: Exception) -> str:
    return getattr(error, "strerror", None) or str(error)
