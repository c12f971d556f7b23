"""An app on this machine, ready to install: always a `.app` folder, with its links and modes."""

import os
import plistlib
import re
import shutil
import stat
import time
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path, PurePosixPath
from xml.parsers.expat import ExpatError

from devbench.devices.cancellation import Cancellation
from devbench.devices.runner_disk import lay_out, local_disk
from devbench.results.payload import LocalPayload


class BadAppError(Exception):
    """An app cannot be installed, by its build's own fault. The text follows "it"."""


@dataclass(frozen=True)
class App:
    folder: Path
    bundle_id: str
    name: str
    executable: str

    def touch(self) -> None:
        """Date every file now, or the phone may keep the other build.

        An install sends only what seems changed by size and date, and two builds can match in both.
        """
        now = time.time()
        for path in self.folder.rglob("*"):
            os.utime(path, (now, now), follow_symlinks=False)


def unpack(local: LocalPayload, folder: Path, cancellation: Cancellation) -> App:
    program = lay_out(local, local.payload.program, folder, cancellation)
    if program.is_file():
        archive, program = program, _unzip(program, folder / "unzipped")
        archive.unlink()
    info = _info(program)
    bundle_id, executable = info.get("CFBundleIdentifier"), str(info.get("CFBundleExecutable", ""))
    if not isinstance(bundle_id, str) or not re.fullmatch(r"\w[\w.-]*", bundle_id, re.ASCII):
        raise BadAppError("has no valid CFBundleIdentifier in its Info.plist")
    if info.get("CFBundleSupportedPlatforms") == ["iPhoneSimulator"]:
        raise BadAppError("is built for the simulator (build it with `-sdk iphoneos`)")
    if "/" not in executable and (program / executable).is_file():
        (program / executable).chmod(0o755)  # An app that came as an artifact has lost its modes.
    return App(program, bundle_id, str(info.get("CFBundleName", "")), executable)


def _info(app: Path) -> dict[str, object]:
    try:
        info = plistlib.loads((app / "Info.plist").read_bytes())
    except (OSError, ValueError, ExpatError):
        info = None
    if not isinstance(info, dict):
        raise BadAppError("is not an iOS app, as it has no readable Info.plist at its top")
    return info


def _unzip(ipa: Path, folder: Path) -> Path:
    try:
        with local_disk(), zipfile.ZipFile(ipa) as archive:
            folder.mkdir()
            for entry in archive.infolist():
                if entry.filename.startswith("Payload/"):
                    _extract(archive, entry, folder.resolve())
    except (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, ValueError) as error:
        raise BadAppError(f"is not a readable .ipa: {error}") from None
    apps = list(folder.glob("Payload/*.app"))
    if len(apps) != 1:
        raise BadAppError(f"holds {len(apps)} apps under Payload/, where an .ipa holds one")
    for path in (apps[0], *apps[0].rglob("*")):
        if not Path(os.path.realpath(path)).is_relative_to(folder.resolve()):
            raise BadAppError(f"has a link that leads out of the app: {path.relative_to(folder)}")
    return apps[0]


def _extract(archive: zipfile.ZipFile, entry: zipfile.ZipInfo, folder: Path) -> None:
    """`ZipFile.extract` drops links and modes, which the signature covers."""
    path = folder / entry.filename
    if ".." in PurePosixPath(entry.filename).parts or not path.resolve().is_relative_to(folder):
        raise BadAppError(f"has an entry that leads out of the app: {entry.filename}")
    mode = entry.external_attr >> 16
    path.parent.mkdir(parents=True, exist_ok=True)
    if entry.is_dir():
        path.mkdir(exist_ok=True)
    elif stat.S_ISLNK(mode):
        path.symlink_to(os.fsdecode(archive.read(entry)))
    else:
        with archive.open(entry) as source, path.open("wb") as target:
            shutil.copyfileobj(source, target)
        path.chmod(0o755 if mode & 0o111 else 0o644)
