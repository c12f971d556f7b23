"""The adb server: where it is, starting one, what it lists, and connections to it."""

import logging
import os
import re
import socket
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from typing import Self, TypeVar

import adbutils
from adbutils import AdbClient, AdbConnection, AdbError

from devbench.devices.android import deadlines, faults
from devbench.system import log
from devbench.system.errors import DevbenchError

_LOGGER = logging.getLogger(__name__)
_Result = TypeVar("_Result")

_CONNECT_SECONDS = 3.0
_START_SECONDS = 30.0
_TCP = re.compile(r"tcp:(?:(?:\[(?P<ipv6>[^]]+)\]|(?P<host>[^:]*)):)?(?P<port>[0-9]{1,5})")
_PASSED_ON = re.compile(r"ADB_\w+|ANDROID_(USER|SDK)_HOME|HOME|LOGNAME|PATH|TMPDIR|USER")


class WireError(Exception):
    """A connection broke, or its other end made no sense. No other error is a phone's fault."""

    def __init__(self, reason: str, *, timed_out: bool = False) -> None:
        super().__init__(reason)
        self.timed_out = timed_out


@contextmanager
def _wire_errors() -> Iterator[None]:
    """Wrap a call into a socket or into adbutils, which fails to parse with `ValueError`."""
    try:
        yield
    except (OSError, AdbError, ValueError) as error:
        raise WireError(_reason(error), timed_out=isinstance(error, TimeoutError)) from error


class Wire(AdbConnection):  # type: ignore[misc]
    """A connection to the server. `check` is called while it waits, and raises to give up.

    adbutils' constructor is not called: it would answer any refusal by starting a server here,
    even for a remote address.
    """

    def __init__(self, connected: socket.socket, check: Callable[[], None]) -> None:
        self.patience = deadlines.ANSWER
        """How long the other end may make no progress."""
        self._socket, self._check = connected, check
        connected.settimeout(deadlines.POLL)

    def send_command(self, cmd: str) -> None:
        self.write(b"%04x%b" % (len(cmd.encode()), cmd.encode()))

    def request(self, service: str) -> None:
        """Ask for one of adb's services, and see that it is granted."""
        self.send_command(service)
        self.await_grant()

    def await_grant(self) -> None:
        with _wire_errors():
            self.check_okay()

    def close(self) -> None:
        self._socket.close()

    def fileno(self) -> int:
        return self._socket.fileno()

    def read(self, n: int) -> bytes:
        data = b""
        while len(data) < n:
            data += self.read_some(n - len(data))
        return data

    def read_some(self, most: int = 2**18) -> bytes:
        data = self._patiently(partial(self._socket.recv, most))
        if not data:
            raise WireError("the connection was closed")
        self._acknowledge()
        return data

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._patiently(partial(self._socket.send, rest)) :]

    def _acknowledge(self) -> None:
        """The server holds back a small packet until the last is acknowledged: 40 ms a call."""
        if sys.platform == "linux" and self._socket.family != socket.AF_UNIX:
            with _wire_errors():
                self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _patiently(self, attempt: Callable[[], _Result]) -> _Result:
        deadline = time.monotonic() + self.patience
        while time.monotonic() < deadline:
            self._check()
            with _wire_errors(), suppress(TimeoutError):
                return attempt()
        raise WireError("timed out", timed_out=True)


class _Client(AdbClient):  # type: ignore[misc]
    def __init__(self, connect: Callable[[], socket.socket], check: Callable[[], None]) -> None:
        super().__init__("unused", 1)
        self._connect, self._check = connect, check

    def make_connection(self, timeout: float | None = None) -> Wire:
        self._check()
        with _wire_errors():
            return Wire(self._connect(), self._check)


@dataclass(frozen=True)
class Server:
    """An adb server, on this machine or another."""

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

    def transport(self, address: str, check: Callable[[], None]) -> Wire:
        """Open a connection that leads to the phone at this address."""
        with _wire_errors():
            wire: Wire = _Client(self._connect, check).device(address).open_transport()
        return wire

    def states(self, check: Callable[[], None] = lambda: None) -> dict[str, str]:
        """adb's word for the state of each phone, by its address."""
        try:
            # `AdbClient.list` splits at spaces, which names and states can both hold.
            with (
                log.call(_LOGGER, self.name, "adb host:devices"),
                _Client(self._connect, check).make_connection() as wire,
                _wire_errors(),
            ):
                wire.request("host:devices")
                listing: str = wire.read_string_block()
        except WireError as error:
            if error.timed_out:
                raise faults.server_stalled(self.name) from None
            raise faults.server_unreachable(self.name, error) from None
        rows = (line.partition("\t") for line in listing.splitlines())
        return {address: re.split(r" \(|;", state)[0] for address, _, state in rows if state}

    def start_if_absent(self) -> None:
        """Start a local server if none listens. It outlives the job, and serves the next one.

        So it gets none of the job's secrets, nor RUNNER_TRACKING_ID, by which GitHub's runner finds
        the processes to kill at the end.
        """
        if not self.local or self._is_listening():
            return
        environment = {key: value for key, value in os.environ.items() if _PASSED_ON.fullmatch(key)}
        try:
            with (
                log.call(_LOGGER, self.name, "adb start-server") as call,
                tempfile.TemporaryFile() as printed,
            ):
                call.status = subprocess.run(
                    [adbutils.adb_path(), "-L", self.name, "start-server"],
                    env=environment,
                    cwd="/",
                    stdin=subprocess.DEVNULL,
                    stdout=printed,
                    stderr=printed,
                    start_new_session=True,
                    timeout=_START_SECONDS,
                    check=False,
                ).returncode
                printed.seek(0)
                said = " ".join(printed.read().decode(errors="replace").split())
        except (OSError, AdbError, subprocess.TimeoutExpired) as error:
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
