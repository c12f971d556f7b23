"""What an APK says of itself."""

import re
import zipfile
import zlib
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from devbench.devices.android.apps import binary_xml
from devbench.errors import DevbenchError

MAIN, LAUNCHER = "android.intent.action.MAIN", "android.intent.category.LAUNCHER"

_NAME, _ENABLED, _DEBUGGABLE, _TARGET = "0x01010003", "0x0101000e", "0x0101000f", "0x01010021"
_PACKAGE = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII)
"""Android's own rule. It makes a name safe in a path, and as a word of a script."""
_MAX_BYTES = 16 * 2**20
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)


@dataclass(frozen=True)
class Tests:
    runner: str
    target: str
    """The package in whose process they run: their own, or the app's."""


@dataclass(frozen=True)
class Manifest:
    package: str
    activities: tuple[str, ...]
    launcher: str | None
    tests: Tests | None
    permissions: frozenset[str]
    debuggable: bool


def read_manifest(apk: Path, name: str) -> Manifest:
    """`name` is what messages call the file."""
    try:
        return _describe(binary_xml.parse(_extract(apk, name)))
    except _UNREADABLE as error:
        raise DevbenchError(
            f"{name} is not an APK whose manifest can be read: {error}. "
            "Give the .apk that the build made, whole."
        ) from None


def _extract(apk: Path, name: str) -> bytes:
    with zipfile.ZipFile(apk) as archive:
        entries = archive.namelist()
        if "AndroidManifest.xml" in entries:
            with archive.open("AndroidManifest.xml") as file:
                return file.read(_MAX_BYTES)
    if "BundleConfig.pb" in entries or any(entry.endswith(".apk") for entry in entries):
        raise DevbenchError(
            f"{name} is an app bundle or a set of APKs. Give one APK, as Gradle's `assemble` tasks "
            "and `bundletool build-apks --mode=universal` make."
        )
    raise ValueError("it has no AndroidManifest.xml")


def _describe(root: Element) -> Manifest:
    package = root.get("package", "")
    if not _PACKAGE.fullmatch(package):
        raise ValueError(f"{package[:100]!r} is not the name of a package")
    activities = [
        each
        for each in root.iterfind("application/*")
        if each.tag in ("activity", "activity-alias") and each.get(_ENABLED) != "false"
    ]
    tests = (
        Tests(_class(package, each), each.get(_TARGET, ""))
        for each in root.iterfind("instrumentation")
    )
    return Manifest(
        package=package,
        activities=tuple(_class(package, each) for each in activities),
        launcher=next((_class(package, each) for each in activities if _is_launcher(each)), None),
        tests=next(tests, None),
        permissions=frozenset(_names(root, "uses-permission", "uses-permission-sdk-23")),
        debuggable=any(each.get(_DEBUGGABLE) == "true" for each in root.iterfind("application")),
    )


def _class(package: str, component: Element) -> str:
    name = component.get(_NAME, "")
    return name if name.find(".") > 0 else f"{package}.{name.removeprefix('.')}"


def _is_launcher(activity: Element) -> bool:
    return any(
        MAIN in _names(intent, "action") and LAUNCHER in _names(intent, "category")
        for intent in activity.iterfind("intent-filter")
    )


def _names(parent: Element, *tags: str) -> set[str]:
    return {child.get(_NAME, "") for child in parent if child.tag in tags}
