"""A phone whose owner has not allowed USB debugging. Debian's adbd never asks."""

import socket
import struct
import threading
from contextlib import suppress

HEADER = struct.Struct("<4s5I")
AUTH_TOKEN, AUTH_PUBLIC_KEY = 1, 3


class Unauthorized:
    """Challenges every signature, and leaves the offer of a new key unanswered."""

    def __init__(self, port):
        self._listener = socket.create_server(("127.0.0.1", port))
        self._sockets = [self._listener]
        threading.Thread(target=self._serve, daemon=True).start()

    def close(self):
        for each in self._sockets:
            with suppress(OSError):
                each.shutdown(socket.SHUT_RDWR)
            each.close()

    def _serve(self):
        with suppress(OSError):
            while True:
                connection, _ = self._listener.accept()
                self._sockets.append(connection)
                self._challenge(connection)

    @staticmethod
    def _challenge(connection):
        token = bytes(20)
        magic = int.from_bytes(b"AUTH", "little") ^ 0xFFFFFFFF
        with connection.makefile("rb") as packets:
            while len(header := packets.read(HEADER.size)) == HEADER.size:
                command, kind, _, length, _, _ = HEADER.unpack(header)
                packets.read(length)
                if (command, kind) != (b"AUTH", AUTH_PUBLIC_KEY):
                    reply = HEADER.pack(b"AUTH", AUTH_TOKEN, 0, len(token), sum(token), magic)
                    connection.sendall(reply + token)
