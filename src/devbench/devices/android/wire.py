"""adbutils' connection, with every wait bounded and open to interruption."""

import socket
import sys
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from typing import TypeVar

from adbutils import AdbClient, AdbConnection, AdbError

from devbench.devices.android import deadlines

BROKEN = (OSError, EOFError, AdbError)
"""What a call on a wire may raise."""

_Result = TypeVar("_Result")


class Wire(AdbConnection):  # type: ignore[misc]
    """`check` is called while waiting, and raises to give up."""

    def __init__(self, connected: socket.socket, check: Callable[[], None]) -> None:
        self.patience = deadlines.ANSWER
        """How long the other end may make no progress."""
        self._socket, self._check = connected, check
        connected.settimeout(deadlines.POLL)
        super().__init__("", 0)

    def _safe_connect(self) -> socket.socket:
        # adbutils would answer any refusal by starting a server here, even for a remote address.
        return self._socket

    def close(self) -> None:
        # adbutils would sleep for 10 ms, several times a launch.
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
            raise EOFError("the connection was closed")
        self._acknowledge()
        return data

    def write(self, data: bytes) -> None:
        rest = memoryview(data)
        while rest:
            rest = rest[self._patiently(partial(self._socket.send, rest)) :]

    def _acknowledge(self) -> None:
        """The server holds back a small packet until the last is acknowledged: 40 ms a call."""
        if sys.platform == "linux" and self._socket.family != socket.AF_UNIX:
            self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_QUICKACK, 1)

    def _patiently(self, attempt: Callable[[], _Result]) -> _Result:
        deadline = time.monotonic() + self.patience
        while time.monotonic() < deadline:
            self._check()
            with suppress(TimeoutError):
                return attempt()
        raise TimeoutError


class Client(AdbClient):  # type: ignore[misc]
    def __init__(self, connect: Callable[[], socket.socket], check: Callable[[], None]) -> None:
        super().__init__("unused", 1)
        self._connect, self._check = connect, check

    def make_connection(self, timeout: float | None = None) -> Wire:
        self._check()
        return Wire(self._connect(), self._check)
