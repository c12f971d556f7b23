"""A log for each case: the output of its first launches, and of those that failed."""

import contextlib
import re
from collections.abc import Sequence
from pathlib import Path

from devbench.devices.protocol import Exit

_NAME = re.compile(r"case-\d+-[\w.=-]*\.log")
_MAX_ENTRIES = 12
_MAX_STREAM_BYTES = 256 << 10


def clear_logs(folder: Path) -> None:
    """Remove an earlier run's logs, and nothing else."""
    for path in folder.glob("case-*.log"):
        if _NAME.fullmatch(path.name):
            path.unlink()


class CaseLog:
    def __init__(self, folder: Path, number: int, label: str) -> None:
        slug = re.sub(r"[^A-Za-z0-9_.=-]+", "-", label)[:80]
        self._path = folder / f"case-{number}-{slug}.log"
        self._entries = 0

    def add(self, title: str, launches: Sequence[Exit]) -> None:
        self._entries += 1
        if self._entries > _MAX_ENTRIES:
            return
        # A log that cannot be written is no reason to lose the measurement.
        with contextlib.suppress(OSError):
            self._path.parent.mkdir(parents=True, exist_ok=True)
            with self._path.open("ab") as file:
                for rank, launch in enumerate(launches):
                    of_rank = f", rank {rank}" if len(launches) > 1 else ""
                    file.write(f"=== {title}{of_rank}: it {launch.failure or 'ran'}\n".encode())
                    streams = {
                        "stdout": launch.stdout,
                        "stderr": launch.stderr,
                        "logcat": launch.logcat,
                    }
                    for name, data in {**streams, **launch.files}.items():
                        if data:
                            heading = f"--- {name} ({len(data)} bytes)\n".encode(errors="replace")
                            file.write(heading + data[-_MAX_STREAM_BYTES:].rstrip(b"\n") + b"\n")
