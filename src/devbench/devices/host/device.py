"""The host's `Device`. It takes no lease: other work on this machine is noise, which pairs bear."""

import functools
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from devbench.devices import folders
from devbench.devices.host.instructions import find_counter
from devbench.devices.host.launching import StagedOnHost
from devbench.devices.host.staging import place
from devbench.devices.protocol import CancelledError, Preparation, Staged
from devbench.errors import DevbenchError
from devbench.results.model import Condition
from devbench.results.payload import LocalPayload


class Host:
    def __init__(self) -> None:
        self._cancelled = threading.Event()
        self._counter = functools.cache(find_counter)
        self._folder: Path | None = None
        self._copies: dict[str, Path] = {}

    @contextmanager
    def session(self, preparation: Preparation) -> Iterator[list[str]]:
        self._check()
        notes = []
        if preparation.setup or preparation.teardown:
            notes.append("`setup` and `teardown` are for a phone's shell: the host ran neither.")
        with folders.session_folder() as self._folder:
            try:
                yield notes
            finally:
                self._folder, self._copies = None, {}

    def stage(self, payload: LocalPayload) -> Staged:
        self._check()
        assert self._folder, "outside a session"
        if payload.payload.kind not in ("binary", "command"):
            raise DevbenchError(
                f"{payload.payload.program} is an app, which the host cannot run. "
                "Choose a phone for it with `devices`."
            )
        # The length of a path moves the stack, and with it the timing: all are equally long.
        folder = self._copies.setdefault(
            f"{payload.payload.digest} {payload.originals}",
            self._folder / f"{len(self._copies):04}",
        )
        placed = place(payload, folder, self._cancelled)
        return StagedOnHost(placed, self._folder, self._counter, self._cancelled)

    def condition(self) -> Condition:
        self._check()
        return Condition()

    def recover(self) -> None:
        self._check()

    def cancel(self) -> None:
        self._cancelled.set()

    def restore(self) -> None:
        folders.sweep()

    def _check(self) -> None:
        if self._cancelled.is_set():
            raise CancelledError
