"""Getting a payload onto a phone, as parcels that are named by their contents and kept there.

A big resource is a parcel by itself, and the payload's folder links to it. Everything else goes
in tar archives, one for each resource, program or library, and is unpacked afresh for each side:
a program must really lie beside its libraries, and one `tar` is far quicker than a thousand `cp`.
"""

import hashlib
import json
import re
import stat
import tarfile
from collections import defaultdict
from collections.abc import Callable, Collection, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from devbench.devices.android import deadlines
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.shell import words
from devbench.devices.exits import SPARE
from devbench.devices.runner_disk import lies_in
from devbench.results.payload import LocalPayload, Payload
from devbench.system.errors import DevbenchError

# No path holds two slashes in a row, so they end a name that may hold line ends.
STAT = "-c '%f %s %Y %Z %n//'"
LIST = f"find . -print0 | xargs -0 -n 200 stat {STAT}"
"""Lists the working directory. An old toybox does not itself divide a long command line."""
_LINE = re.compile(rb"([0-9a-f]+) (\d+) (-?\d+) (-?\d+) \./([^/].*?)//\n", re.DOTALL)

LINKED_FROM = 8 * 2**20
"""The size from which a resource is not copied, but linked and read-only."""

_CHUNK = 2**20

CACHE = f"{HOME}/cache"
MODE = 0o555

MAX_SPARE_BYTES = 4 * 2**30
"""What stays in the cache after a run, beyond what that run used."""
MAX_IDLE_SECONDS = 14 * 24 * 3600
FREE_SHARE = 0.25
"""Of the disk. With under 20% free, Android starts to delete other apps' caches."""


@dataclass(frozen=True)
class FileStat:
    mode: int
    size: int
    modified: int
    changed: int
    """When its mode was last set, or its contents."""

    @property
    def is_file(self) -> bool:
        return stat.S_ISREG(self.mode)


@dataclass(frozen=True)
class Disk:
    free: int
    total: int

    def shortfall(self, needed: int = 0) -> int:
        """The bytes to free, for this many more to leave `FREE_SHARE` free."""
        return needed + int(FREE_SHARE * self.total) - self.free


def parse_listing(printed: bytes) -> dict[str, FileStat]:
    """Read what `LIST` printed, by relative path. Of two lines for one path, the later counts."""
    return {
        name.decode(errors="surrogateescape"): FileStat(int(mode, 16), *map(int, numbers))
        for mode, *numbers, name in _LINE.findall(printed)
    }


def stamp(sha256: str) -> int:
    """The time of modification, in 2001, that marks a file as whole and untouched.

    It follows from the contents, so one `stat` stands in for hashing a gigabyte on the phone.
    """
    return 1_000_000_000 + int(sha256[:5], 16)


def read_disk(adb: Adb) -> Disk:
    printed = adb.checked_output("tell its free space", "stat -f -c '%S %a %b' /data/local/tmp")
    block, free, total = map(int, printed.split())
    return Disk(free * block, total * block)


def removal(paths: str) -> str:
    """A script that deletes them, even a folder that a benchmark has made read-only."""
    unlock = f"find {paths} -type d -exec chmod 700 {{}} \\;"
    return f"{{ rm -rf {paths} || {{ {unlock}; rm -rf {paths}; }}; }} 2> /dev/null"


@dataclass(frozen=True)
class Parcel:
    """One file of the cache: a big resource, or an archive."""

    name: str
    """Begins with a SHA-256."""
    size: int
    chunks: Callable[[], Iterator[bytes]]


def is_linked(payload: Payload, path: str) -> bool:
    if payload.kind == "apk":
        return False  # SELinux lets an app read the shell's files, but not follow its links.
    return payload.files[path].size >= LINKED_FROM and _resource(payload, path) is not None


def file_mode(payload: Payload, path: str) -> int:
    """Return a file's mode once unpacked. Artifacts lose modes, so the program's is forced."""
    return 0o755 if path == payload.program or payload.files[path].executable else 0o644


def whole_file(local: LocalPayload, path: str) -> Parcel:
    file = local.payload.files[path]
    return Parcel(file.sha256, file.size, partial(_contents, local, path))


def archives(local: LocalPayload) -> list[Parcel]:
    """Pack every file that is not linked."""
    payload = local.payload
    groups = defaultdict(list)
    for path in sorted(payload.files):
        if not is_linked(payload, path):
            groups[_resource(payload, path) or path].append(path)
    return [_archive(local, paths) for paths in groups.values()]


def _resource(payload: Payload, path: str) -> str | None:
    if path == payload.program:
        return None
    return next((root for root in payload.resources.values() if lies_in(path, root)), None)


def _archive(local: LocalPayload, paths: list[str]) -> Parcel:
    payload, end = local.payload, bytes(2 * tarfile.BLOCKSIZE)
    headers = {path: _header(payload, path) for path in paths}

    def padding(path: str) -> int:
        return -payload.files[path].size % tarfile.BLOCKSIZE

    def chunks() -> Iterator[bytes]:
        waiting = bytearray()
        for path in paths:
            waiting += headers[path]
            for chunk in _contents(local, path):
                waiting += chunk
                if len(waiting) >= _CHUNK:
                    yield bytes(waiting)
                    waiting.clear()
            waiting += bytes(padding(path))
        yield bytes(waiting) + end

    described = [(path, payload.files[path].sha256, file_mode(payload, path)) for path in paths]
    size = sum(len(headers[path]) + payload.files[path].size + padding(path) for path in paths)
    name = hashlib.sha256(json.dumps(described).encode()).hexdigest()
    return Parcel(f"{name}.tar", size + len(end), chunks)


def _header(payload: Payload, path: str) -> bytes:
    member, file = tarfile.TarInfo(path), payload.files[path]
    member.size, member.mtime, member.mode = file.size, stamp(file.sha256), file_mode(payload, path)
    # An old toybox on x86 miscalculates the checksum of a header that is not all ASCII.
    return member.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _contents(local: LocalPayload, path: str) -> Iterator[bytes]:
    """Yield a file in chunks, and raise at its end if it is not the one that was hashed."""
    source, digest = local.sources[path], hashlib.sha256()
    try:
        with source.open("rb") as file, ThreadPoolExecutor(1) as beside:
            while chunk := file.read(_CHUNK):
                if len(chunk) < _CHUNK:
                    digest.update(chunk)
                    yield chunk
                else:
                    hashing = beside.submit(digest.update, chunk)
                    yield chunk
                    hashing.result()
    except OSError as error:
        raise DevbenchError(f"Cannot read {source}: {error.strerror}. Check the path.") from None
    if digest.hexdigest() != local.payload.files[path].sha256:
        raise DevbenchError(
            f"{source} has changed since it was hashed. Run again once nothing writes to it."
        )


class NoRoomError(Exception):
    def __init__(self, needed: int, available: int) -> None:
        super().__init__(
            f"the benchmark needs {needed / 1e6:,.0f} MB, and {available / 1e6:,.0f} MB can be had"
        )


class Cache:
    """The parcels that stay on a phone from run to run."""

    def __init__(self, adb: Adb) -> None:
        self._adb = adb

    def provide(self, parcels: Iterable[Parcel], room: int = 0, keep: Collection[str] = ()) -> None:
        """Push those that the phone lacks, and leave `room` bytes free.

        To make space, parcels that `keep` does not name are evicted, the longest unused first.
        """
        wanted = {parcel.name: parcel for parcel in parcels}
        held = self._list()
        missing = [
            parcel for name, parcel in wanted.items() if not _is_whole(parcel, held.get(name))
        ]
        self._delete([parcel.name for parcel in missing if parcel.name in held])
        spare = {name: held[name] for name in held if name not in wanted and name not in keep}
        self._make_room(sum(parcel.size for parcel in missing) + room + 2 * SPARE, spare)
        for parcel in missing:
            self._adb.push(parcel.chunks(), f"{CACHE}/{parcel.name}", MODE, stamp(parcel.name))
        # A gigabyte that is still being written out would slow the first launches.
        flush = sum(parcel.size for parcel in missing) >= LINKED_FROM
        # chmod also marks them as used. Android 8's `touch -a` would overwrite their stamps.
        self._adb.checked_output(
            "keep the files that it was sent",
            f"cd {CACHE} && chmod {MODE:o} {words(*wanted)}" + " && sync" * flush,
            deadlines.FILES,
        )

    def trim(self, used: Collection[str], keep: Collection[str] = ()) -> None:
        """Bring it within its bounds, after a run that `used` these."""
        held = self._list()
        self._delete(
            [name for name in surplus(held, used, read_disk(self._adb)) if name not in keep]
        )

    def clear(self, keep: Collection[str]) -> bool:
        """Evict all but these. Tell whether there was anything to evict."""
        others = [name for name in self._list() if name not in keep]
        self._delete(others)
        return bool(others)

    def _list(self) -> dict[str, FileStat]:
        script = f"mkdir -p {CACHE} && cd {CACHE} && {LIST}"
        return parse_listing(self._adb.checked_output("list its cache", script))

    def _make_room(self, needed: int, spare: dict[str, FileStat]) -> None:
        disk = read_disk(self._adb)
        available = disk.free + sum(file.size for file in spare.values())
        if available < needed:
            raise NoRoomError(needed, available)
        self._delete(_stalest(spare, disk.shortfall(needed)))

    def _delete(self, names: list[str]) -> None:
        if names:
            script = f"cd {CACHE} && rm -rf -- {words(*names)}"
            self._adb.checked_output("evict from its cache", script, deadlines.FILES)


def surplus(held: dict[str, FileStat], used: Collection[str], disk: Disk) -> set[str]:
    """Choose what is too old, too much, or too near a full disk. What was `used` goes last."""
    now = max((file.changed for file in held.values()), default=0)  # By the phone's own clock.
    spare = {name: file for name, file in held.items() if name not in used}
    old = [name for name, file in spare.items() if now - file.changed > MAX_IDLE_SECONDS]
    spare_bytes = sum(file.size for file in spare.values())
    return {
        *old,
        *_stalest(spare, max(spare_bytes - MAX_SPARE_BYTES, disk.shortfall())),
        *_stalest({n: held[n] for n in held if n in used}, disk.shortfall() - spare_bytes),
    }


def _stalest(files: dict[str, FileStat], size: int) -> list[str]:
    """Name the longest unused, until they come to this size."""
    names = []
    for name in sorted(files, key=lambda name: files[name].changed):
        if size > 0:
            names.append(name)
            size -= files[name].size
    return names


def _is_whole(parcel: Parcel, held: FileStat | None) -> bool:
    """Neither a push that was cut short nor a file that was written to has the right stamp."""
    return held is not None and (held.size, held.modified) == (parcel.size, stamp(parcel.name))
