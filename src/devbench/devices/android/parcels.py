"""How a payload travels: as parcels, each named by what it holds.

A big resource is a parcel by itself, and the payload's folder links to it. Everything else goes
in tar archives, one for each resource, program or library, and is unpacked afresh for each side:
a program must really lie beside its libraries, and one `tar` is far quicker than a thousand `cp`.
"""

import hashlib
import json
import tarfile
from collections import defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from functools import partial

from devbench.devices.android.listing import stamp
from devbench.devices.folders import lies_in
from devbench.errors import DevbenchError
from devbench.results.payload import LocalPayload, Payload

LINKED_FROM = 8 * 2**20
"""The size from which a resource is not copied, but linked and read-only."""

_CHUNK = 2**20


@dataclass(frozen=True)
class Parcel:
    name: str
    """Begins with a SHA-256."""
    size: int
    chunks: Callable[[], Iterator[bytes]]


def is_linked(payload: Payload, path: str) -> bool:
    if payload.kind == "apk":
        return False  # SELinux lets an app read the shell's files, but not follow its links.
    return payload.files[path].size >= LINKED_FROM and _resource(payload, path) is not None


def mode(payload: Payload, path: str) -> int:
    """Of a file that is unpacked. An artifact loses modes, so the program's is not relied on."""
    return 0o755 if path == payload.program or payload.files[path].executable else 0o644


def whole_file(local: LocalPayload, path: str) -> Parcel:
    file = local.payload.files[path]
    return Parcel(file.sha256, file.size, partial(_contents, local, path))


def archives(local: LocalPayload) -> list[Parcel]:
    """Every file that is not linked."""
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

    described = [(path, payload.files[path].sha256, mode(payload, path)) for path in paths]
    size = sum(len(headers[path]) + payload.files[path].size + padding(path) for path in paths)
    name = hashlib.sha256(json.dumps(described).encode()).hexdigest()
    return Parcel(f"{name}.tar", size + len(end), chunks)


def _header(payload: Payload, path: str) -> bytes:
    member, file = tarfile.TarInfo(path), payload.files[path]
    member.size, member.mtime, member.mode = file.size, stamp(file.sha256), mode(payload, path)
    # An old toybox on x86 miscalculates the checksum of a header that is not all ASCII.
    return member.tobuf(tarfile.PAX_FORMAT, "utf-8", "surrogateescape")


def _contents(local: LocalPayload, path: str) -> Iterator[bytes]:
    """Raises before its end if the bytes are not those that the payload names."""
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
