"""Reading a side's APKs: their packages, activities, tests and permissions.

The manifest is compiled XML, as libandroidfw's `ResourceTypes.h` lays it out. The libraries that
read it either need lxml or take over the process's logging.
"""

import re
import struct
import zipfile
import zlib
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from xml.etree.ElementTree import Element

from devbench.results.payload import LocalPayload, PayloadFile
from devbench.system.errors import DevbenchError

MAIN, LAUNCHER = "android.intent.action.MAIN", "android.intent.category.LAUNCHER"

_NAME, _ENABLED, _DEBUGGABLE, _TARGET = "0x01010003", "0x0101000e", "0x0101000f", "0x01010021"
_PACKAGE = re.compile(r"[A-Za-z]\w*(\.[A-Za-z]\w*)+", re.ASCII)
"""Android's own rule. It makes a name safe in a path, and as a word of a script."""
_BASELINE_PROFILE = "assets/dexopt/baseline.prof"
_MAX_BYTES = 16 * 2**20
_UNREADABLE = (zipfile.BadZipFile, zlib.error, EOFError, RuntimeError, OSError, ValueError)

_CHUNK = struct.Struct("<HHI")
"""Its type, the size of its header, and its whole size."""
_STRINGS, _DOCUMENT, _START, _END, _IDS = 0x0001, 0x0003, 0x0102, 0x0103, 0x0180
_UTF8 = 0x100
_STRING, _BOOLEAN = 0x03, 0x12


@dataclass(frozen=True)
class TestRunner:
    """The `<instrumentation>` of an APK that holds tests."""

    name: str
    target: str
    """The package in whose process they run: their own, or the app's."""


@dataclass(frozen=True)
class AppManifest:
    package: str
    activities: tuple[str, ...]
    launcher: str | None
    tests: TestRunner | None
    permissions: frozenset[str]
    debuggable: bool
    receivers: frozenset[str]
    split: str | None
    """Its name, if it is a split of another APK."""


def read_manifest(apk: Path, name: str) -> AppManifest:
    """Read what an APK says of itself. `name` is what messages call the file."""
    try:
        return _describe(parse_binary_xml(_extract(apk, name)))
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
            "make; or list in `apk` those that `bundletool extract-apks` chooses for the phone."
        )
    raise ValueError("it has no AndroidManifest.xml")


def _describe(root: Element) -> AppManifest:
    package = root.get("package", "")
    if not _PACKAGE.fullmatch(package):
        raise ValueError(f"{package[:100]!r} is not the name of a package")
    activities = [
        each
        for each in root.iterfind("application/*")
        if each.tag in ("activity", "activity-alias") and each.get(_ENABLED) != "false"
    ]
    tests = (
        TestRunner(_class(package, each), each.get(_TARGET, ""))
        for each in root.iterfind("instrumentation")
    )
    return AppManifest(
        package=package,
        activities=tuple(_class(package, each) for each in activities),
        launcher=next((_class(package, each) for each in activities if _is_launcher(each)), None),
        tests=next(tests, None),
        permissions=frozenset(_names(root, "uses-permission", "uses-permission-sdk-23")),
        debuggable=any(each.get(_DEBUGGABLE) == "true" for each in root.iterfind("application")),
        receivers=frozenset(_names(root, "application/receiver")),
        split=root.get("split") or None,
    )


def _class(package: str, component: Element) -> str:
    name = component.get(_NAME, "")
    return name if name.find(".") > 0 else f"{package}.{name.removeprefix('.')}"


def _is_launcher(activity: Element) -> bool:
    return any(
        MAIN in _names(intent, "action") and LAUNCHER in _names(intent, "category")
        for intent in activity.iterfind("intent-filter")
    )


def _names(parent: Element, *paths: str) -> set[str]:
    return {child.get(_NAME, "") for path in paths for child in parent.iterfind(path)}


@dataclass(frozen=True)
class Apk:
    """One package: an APK, and any splits that are installed with it."""

    name: str
    """Its path in the payload."""
    files: dict[str, PayloadFile]
    """It and its splits, by path."""
    manifest: AppManifest
    has_baseline_profile: bool

    @property
    def package(self) -> str:
        return self.manifest.package

    @property
    def hash(self) -> str:
        """What `scripts/installed_hash.sh` prints once it is installed."""
        return " ".join(sorted(file.sha256 for file in self.files.values()))


def _read_package(local: LocalPayload, *names: str) -> Apk:
    manifests = {name: read_manifest(local.sources[name], name) for name in names}
    bases = [name for name, manifest in manifests.items() if not manifest.split]
    if not bases:
        raise DevbenchError(f"{names[0]} is a split of an app. List its base APK in `apk` too.")
    if len(bases) > 1:
        raise DevbenchError(
            f"{bases[0]} and {bases[1]} are both whole apps. A list in `apk` is for one base APK "
            "and its splits; tests go in `test-apk`."
        )
    base = manifests[bases[0]]
    for name, manifest in manifests.items():
        if manifest.package != base.package:
            raise DevbenchError(
                f"{name} is a split of {manifest.package}, not of {base.package}. "
                "Remove it from `apk`."
            )
    with zipfile.ZipFile(local.sources[bases[0]]) as archive:
        has_profile = _BASELINE_PROFILE in archive.namelist()
    return Apk(bases[0], {name: local.payload.files[name] for name in names}, base, has_profile)


def read_apks(local: LocalPayload) -> list[Apk]:
    """Read and check a side's APKs. The app comes first, and the tests last."""
    payload = local.payload
    apks = [_read_package(local, payload.program, *payload.splits)]
    if payload.test_apk and payload.test_apk != payload.program:
        apks.append(_read_package(local, payload.test_apk))
    app, last = apks[0], apks[-1]
    tests = last.manifest.tests
    if payload.test_apk and not tests:
        raise DevbenchError(
            f"{last.name} holds no tests: its manifest has no <instrumentation>. "
            "Give the app as `apk`, and the benchmark module's APK as `test-apk`."
        )
    if app is not last and app.package == last.package:
        raise DevbenchError(
            f"{app.name} and {last.name} are both {app.package}, so only one can be installed. "
            "Give a Microbenchmark's APK alone, as `apk`."
        )
    if tests and tests.target not in (app.package, last.package):
        raise DevbenchError(
            f"{last.name} holds tests of {tests.target}, which is not in the benchmark. "
            "Give that app as `apk`, and its tests as `test-apk`."
        )
    return apks


def parse_binary_xml(data: bytes) -> Element:
    """The root element, with those attributes that are text or truth values.

    One of Android's own attributes goes by its id, such as `0x01010003`, as it does for Android:
    shrinkers blank the names. Raises `ValueError` for damaged data.
    """
    try:
        return _root(memoryview(data))
    except (struct.error, IndexError) as error:
        raise ValueError("it is cut short or damaged") from error


def _root(data: memoryview) -> Element:
    kind, header, size = _CHUNK.unpack_from(data)
    if kind != _DOCUMENT:
        raise ValueError("it is not compiled XML")
    if size > len(data):
        raise IndexError
    strings = data[:0]
    ids: tuple[int, ...] = ()
    document = Element("")
    open_elements = [document]
    for kind, body, chunk in _chunks(data[header:size]):
        if kind == _STRINGS:
            strings = chunk
        elif kind == _IDS:
            ids = struct.unpack_from(f"<{len(body) // 4}I", body)
        elif kind == _START:
            element = _element(body, strings, ids)
            open_elements[-1].append(element)
            open_elements.append(element)
        elif kind == _END:
            open_elements.pop()
    return document[0]


def _chunks(data: memoryview) -> Iterator[tuple[int, memoryview, memoryview]]:
    """The type of each, what follows its header, and all of it."""
    while data:
        kind, header, size = _CHUNK.unpack_from(data)
        if not _CHUNK.size <= header <= size <= len(data):
            raise IndexError
        yield kind, data[header:size], data[:size]
        data = data[size:]


def _element(body: memoryview, strings: memoryview, ids: tuple[int, ...]) -> Element:
    tag, first, width, count = struct.unpack_from("<4xIHHH", body)
    element = Element(_string(strings, tag))
    for number in range(count):
        name, kind, value = struct.unpack_from("<4xI7xBI", body, first + number * width)
        key = f"{ids[name]:#010x}" if name < len(ids) and ids[name] else _string(strings, name)
        if kind == _STRING:
            element.set(key, _string(strings, value))
        elif kind == _BOOLEAN:
            element.set(key, "true" if value else "false")
    return element


def _string(pool: memoryview, index: int) -> str:
    header, count, flags, start = struct.unpack_from("<2xH4xI4xII", pool)
    if index >= count:
        raise IndexError
    at = start + struct.unpack_from("<I", pool, header + 4 * index)[0]
    if flags & _UTF8:
        _characters, at = _length(pool, at, "B")
        size, at = _length(pool, at, "B")
        return str(pool[at : at + size], "utf-8", "replace")
    units, at = _length(pool, at, "H")
    return str(pool[at : at + 2 * units], "utf-16-le", "replace")


def _length(pool: memoryview, at: int, unit: str) -> tuple[int, int]:
    """A length, and where it ends. It takes a second unit if the first has its top bit set."""
    width = struct.calcsize(unit)
    top = 1 << (8 * width - 1)
    (high,) = struct.unpack_from(f"<{unit}", pool, at)
    if high < top:
        return high, at + width
    (low,) = struct.unpack_from(f"<{unit}", pool, at + width)
    return (high - top) << (8 * width) | low, at + 2 * width
