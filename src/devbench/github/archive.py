"""An artifact's archive: downloaded, checked, and read by the names that we expect.

Nothing is ever written to a path that an archive gives.
"""

import hashlib
import logging
import stat
import tempfile
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path, PureWindowsPath
from typing import IO, TypeVar
from urllib.parse import urlsplit

import requests
from github import GithubException

from devbench.github.api import ACTIONS, TIMEOUT, Api, Artifact, attempt
from devbench.results import stored
from devbench.results.build import BLOBS, MANIFEST, Manifest
from devbench.results.stored import Stored
from devbench.system import log
from devbench.system.errors import DevbenchError

MIB = 2**20
BUILD_LIMIT = 16 * 1024 * MIB
"""For a whole archive, packed or unpacked; so is the next."""
RESULTS_LIMIT = 1024 * MIB

_File = TypeVar("_File", bound=Stored)
_log = logging.getLogger(__name__)


class BadArtifactError(DevbenchError):
    """The artifact cannot be used, now or later."""


class ExpiredError(BadArtifactError):
    """The artifact went between being listed and being downloaded."""


class Archive:
    def __init__(self, name: str, contents: zipfile.ZipFile, limit: int) -> None:
        self._name, self._contents = name, contents
        self._sizes = {member.filename: member.file_size for member in contents.infolist()}
        for member in contents.infolist():
            path = PureWindowsPath(member.filename)  # It takes either kind of slash.
            if path.anchor or ".." in path.parts or stat.S_ISLNK(member.external_attr >> 16):
                raise _refused(name, "it has a link, or a path that leads out of its folder")
        if sum(self._sizes.values()) > limit:
            raise _refused(name, f"it unpacks to more than {limit // MIB:,} MiB")

    def read(self, model: type[_File], member: str) -> _File | None:
        if member not in self._sizes:
            return None
        if self._sizes[member] > stored.MAX_BYTES:
            raise _refused(self._name, f"its {member} is over {stored.MAX_BYTES // MIB} MiB")
        data = b"".join(self._chunks(member))
        try:
            return stored.parse(model, data, f"{member} in the artifact {self._name}")
        except DevbenchError as error:
            raise BadArtifactError(str(error)) from None

    def unpack_build(self, folder: Path) -> Manifest:
        """Write the blobs that its manifest names to `folder`."""
        manifest = self.read(Manifest, MANIFEST)
        if manifest is None:
            raise _refused(self._name, f"it has no {MANIFEST}")
        (folder / BLOBS).mkdir(parents=True, exist_ok=True)
        files = (file for built in manifest.payloads for file in built.blobs)
        for sha256, size in {file.sha256: file.size for file in files}.items():
            member = f"{BLOBS}/{sha256}"
            if member in self._sizes and (
                self._sizes[member] != size or self._copy(member, folder / member) != sha256
            ):
                raise _refused(self._name, f"a file is not the one that its {MANIFEST} names")
        return manifest

    def _copy(self, member: str, path: Path) -> str:
        digest = hashlib.sha256()
        with path.open("wb") as file:
            for chunk in self._chunks(member):
                digest.update(chunk)
                file.write(chunk)
        return digest.hexdigest()

    def _chunks(self, member: str) -> Iterator[bytes]:
        """With these two methods, zipfile unpacks no more than the size that a member declares."""
        method = self._contents.getinfo(member).compress_type
        if method not in (zipfile.ZIP_STORED, zipfile.ZIP_DEFLATED):
            raise _refused(self._name, "it is not packed as GitHub packs artifacts")
        try:
            with self._contents.open(member) as file:
                while chunk := file.read(MIB):
                    yield chunk
        except (zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError):
            raise _refused(self._name, f"its {member} is damaged") from None


@contextmanager
def download(api: Api, artifact: Artifact, limit: int, scratch: Path) -> Iterator[Archive]:
    """The archive lies in the folder `scratch` until the block ends."""
    with tempfile.TemporaryFile(dir=scratch) as file:
        doing = f"download the artifact {artifact.name}"
        attempt(doing, ACTIONS, lambda: _fetch(api, artifact, limit, file))
        try:
            contents = zipfile.ZipFile(file)
        except (zipfile.BadZipFile, NotImplementedError, ValueError):
            raise _refused(artifact.name, "it is not a zip archive") from None
        with contents:
            yield Archive(artifact.name, contents, limit)


def _fetch(api: Api, artifact: Artifact, limit: int, file: IO[bytes]) -> None:
    file.seek(0)
    file.truncate()
    digest = hashlib.sha256()

    # As a plain header it would lose to ~/.netrc. requests drops it on the way to another origin.
    def sign(request: requests.PreparedRequest) -> requests.PreparedRequest:
        request.headers["Authorization"] = f"Bearer {api.token}"
        return request

    url = urlsplit(artifact.url)
    with (
        log.call(_log, url.hostname or "", f"GET {url.path}") as call,
        _without_addresses(),
        requests.get(artifact.url, auth=sign, stream=True, timeout=TIMEOUT) as reply,
    ):
        call.status = reply.status_code
        if reply.status_code in (404, 410) and not reply.history:
            raise ExpiredError(f"The artifact {artifact.name} has expired.")
        if reply.history:
            reply.raise_for_status()  # The blob host's refusals are no matter of permissions.
        if not reply.ok:
            raise GithubException(reply.status_code, {"message": reply.reason}, dict(reply.headers))
        for chunk in reply.iter_content(MIB):
            digest.update(chunk)
            file.write(chunk)
            if file.tell() > limit:
                raise _refused(artifact.name, f"it is over {limit // MIB:,} MiB")
    if artifact.digest not in (None, f"sha256:{digest.hexdigest()}"):
        raise ValueError("the download does not match the artifact's digest")


@contextmanager
def _without_addresses() -> Iterator[None]:
    """Drop the text of a failed download's error, which may hold a signed address."""
    try:
        yield
    except requests.RequestException as error:
        status = getattr(error.response, "status_code", "no reply")
        raise type(error)(status, request=error.request) from None


def _refused(name: str, reason: str) -> BadArtifactError:
    return BadArtifactError(
        f"The artifact {name} was refused: {reason}. Re-run the job that uploaded it."
    )
