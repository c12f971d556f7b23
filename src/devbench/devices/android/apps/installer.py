"""Installing a build before each launch, in the same way whichever side ran before.

Were a build installed only after the other, or uninstalled only for a lower version code, what
precedes a launch would depend on the coin or on the build, and so would its time. So either every
install is an update, with the data cleared after it, or every one follows an uninstall.

Before an APK is installed, its hash is recorded on the phone. A package is devbench's only while
it has that hash. Its path would not do, since Macrobenchmark reinstalls the app that it measures.
"""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property

from devbench.devices.android import deadlines, faults
from devbench.devices.android.apps.apk import Apk
from devbench.devices.android.cleanup import APP_RECORDS, TAG, remove_apps
from devbench.devices.android.screen import ALLOW_THE_SHELL
from devbench.devices.android.session import Session
from devbench.devices.android.shell import definition, invocation, words
from devbench.devices.android.storage import Folder
from devbench.devices.protocol import DeviceError

_INSTALLED_HASH = definition("installed_hash")

_SKIPS_VERIFICATION_FROM = 30
_FAILURE = re.compile(r"Failure \[((INSTALL_\w+).*)\]", re.DOTALL)
_NO_SPACE = re.compile(r"INSUFFICIENT_STORAGE|not enough space|Failed to allocate|No space left")

ASKS_FIRST = (
    'In its developer options, turn off "Verify apps over USB", and turn on "Install via USB" '
    "if it has that."
)
_RESTART = "Restart it, and see that `adb install` works."
_PHONES_OWN = {
    "INSTALL_FAILED_ABORTED": ASKS_FIRST,
    "INSTALL_FAILED_USER_RESTRICTED": ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_FAILURE": ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_TIMEOUT": ASKS_FIRST,
    "INSTALL_CANCELED_BY_USER": ASKS_FIRST,
    "INSTALL_FAILED_CONTAINER_ERROR": _RESTART,
    "INSTALL_FAILED_INTERNAL_ERROR": _RESTART,
    "INSTALL_FAILED_MEDIA_UNAVAILABLE": _RESTART,
    # After an uninstall, these mean a copy that the phone did not own up to.
    "INSTALL_FAILED_ALREADY_EXISTS": _RESTART,
    "INSTALL_FAILED_UID_CHANGED": _RESTART,
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": _RESTART,
    "INSTALL_FAILED_VERSION_DOWNGRADE": _RESTART,
}
_HINTS = {
    "INSTALL_FAILED_MISSING_SPLIT": "list its splits in `apk` too",
    "INSTALL_FAILED_NO_MATCHING_ABIS": "build it for this phone's ABI",
    "INSTALL_FAILED_OLDER_SDK": "lower minSdk, or choose newer phones with `devices`",
    "INSTALL_PARSE_FAILED_NO_CERTIFICATES": "sign it; a debug key will do",
}


@dataclass(frozen=True, eq=False)
class ApkSet:
    """One side's APKs, and the folder on the phone that holds them."""

    folder: Folder
    apks: Sequence[Apk]

    @property
    def packages(self) -> list[str]:
        return [apk.package for apk in self.apks]

    @property
    def hashes(self) -> tuple[str, ...]:
        return tuple(apk.hash for apk in self.apks)


class Installer:
    """Installs the builds of a session, and leaves none at its end."""

    def __init__(self, session: Session) -> None:
        self._session, self._adb = session, session.adb
        self._builds: dict[tuple[str, ...], ApkSet] = {}
        self._tried: set[tuple[str, ...]] = set()
        """Builds that are known to replace the others of their packages. Both go by hashes."""
        self._updates = True

    def add(self, folder: Folder, apks: Sequence[Apk]) -> ApkSet:
        """Take note of a build that is to be launched."""
        build = ApkSet(folder, apks)
        self._builds.setdefault(build.hashes, build)
        return build

    def provide(self, build: ApkSet, *, may_uninstall: bool) -> None:
        """Install it, with no data and its permissions. Raises `BadApkError` for a bad APK."""
        self._session.packages.update(build.packages)
        self._updates = self._updates and self._update(build, may_uninstall=may_uninstall)
        if not self._updates:
            self._replace(build, may_uninstall=may_uninstall)
        script = _INSTALLED_HASH + "\n".join(f"installed_hash {each}" for each in build.packages)
        if tuple(self._adb.output(script).splitlines()) != build.hashes:
            raise DeviceError(
                f"{self._adb.name} said that it had installed {build.apks[0].name}, but holds "
                "another build or none.",
                "Turn off whatever updates or removes apps on it, and restart it.",
            )
        for apk in build.apks:
            self._grant(apk)

    def keep_granting(self, apk: Apk) -> None:
        """Until leftovers are next killed, grant its permissions again if it is reinstalled."""
        if permissions := self._permissions(apk):
            script = invocation("keep_granting", apk.package, *permissions)
            # Not in the shared shell, which would be killed with it.
            in_background = f"{TAG} sh -c {words(script)} > /dev/null 2>&1 &"
            self._adb.run_in_new_shell(in_background, deadlines.COMMAND)

    def _update(self, build: ApkSet, *, may_uninstall: bool) -> bool:
        """Install it over our last, and delete its data. Tell whether that works for every side.

        Updates spare a phone such as Xiaomi's from asking about each install. They take one key
        and one version code, which is found out by a round of all sides before any is launched.
        """
        for apk in build.apks:
            self._make_way(apk, may_uninstall=may_uninstall)
        sides = {key: one for key, one in self._builds.items() if one.packages == build.packages}
        others = [one for key, one in sides.items() if key != build.hashes]
        is_settled = not others or sides.keys() <= self._tried
        for each in [build] if is_settled else [build, *others, build]:
            if any(self._install(each, apk) for apk in each.apks):
                return False
        self._tried |= sides.keys()
        # Some makers deny the shell this.
        said = self._adb.output("\n".join(f"pm clear {package}" for package in build.packages))
        return said.split() == ["Success"] * len(build.apks)

    def _replace(self, build: ApkSet, *, may_uninstall: bool) -> None:
        remove_apps(self._adb, self._session.packages)
        for apk in build.apks:
            self._make_way(apk, may_uninstall=may_uninstall)
        for apk in build.apks:
            refusal = self._install(build, apk)
            if refusal and _NO_SPACE.search(refusal):
                freed = self._session.storage.free_all()
                lack = f"it has no room to install {apk.name}"
                raise faults.full(self._adb.name, lack, transient=freed)
            if refusal:
                raise _blame(self._adb.name, apk.name, refusal)

    def _make_way(self, apk: Apk, *, may_uninstall: bool) -> None:
        """Uninstall any copy of the package that cannot be updated, if that is allowed."""
        package, phone = apk.package, self._adb.name
        if not self._is_known(package):
            return
        ours = self._adb.output(
            f'{_INSTALLED_HASH}hash=$(installed_hash {package}); [ -n "$hash" ] && '
            f'grep -xF "$hash" {APP_RECORDS}/{package}'
        )
        if ours and self._updates:
            return
        if not ours and not may_uninstall:
            raise DeviceError(
                f"{phone} has a copy of {package} that devbench did not install, and measuring "
                "would delete its data.",
                f"Run `adb uninstall {package}`, or set `may-uninstall: true` for the benchmark.",
            )
        said = self._adb.run_in_new_shell(f"pm uninstall {package}", deadlines.FILES).said
        if self._is_known(package):
            raise DeviceError(
                f"{phone} could not uninstall {package} ({said[-200:]}).",
                "If it came with the phone or administers it, give the build that is measured "
                "another applicationId.",
            )

    def _is_known(self, package: str) -> bool:
        """`pm path` would miss a work profile's copy, and the data left by `pm uninstall -k`."""
        script = f"pm path android | grep -q package: && dumpsys package {package}"
        return f"Package [{package}]".encode() in self._adb.checked_output("list its apps", script)

    def _install(self, build: ApkSet, apk: Apk) -> str | None:
        """Install a package. Return what `pm` said if it refused, unless it would refuse any."""
        self._session.storage.use(build.folder)
        # A run that is killed leaves its app installed, but it must not run on behind the next.
        self._session.changes.will_undo_once(f"am force-stop {apk.package}; true")
        record, phone = f"{APP_RECORDS}/{apk.package}", self._adb.name
        noting = f"mkdir -p {APP_RECORDS} && echo {apk.hash} | cat >> {record}"
        self._adb.checked_output("note what it installs", noting)
        script = self._install_script(build.folder, apk)
        finished = self._adb.run_in_new_shell(script, deadlines.FILES)
        if finished.status is None:
            raise _unanswered(phone, apk.name, deadlines.FILES)
        if "Success" in finished.said.splitlines():
            return None
        self._adb.checked_output(
            "delete a file", f'[ -n "$(pm path {apk.package})" ] || rm {record}'
        )
        blame = _blame(phone, apk.name, finished.said)
        if isinstance(blame, DeviceError) and not blame.transient:
            raise blame
        return finished.said or "it gave no reason"

    def _install_script(self, folder: Folder, apk: Apk) -> str:
        options = "-r -t"
        if self._session.sdk >= _SKIPS_VERIFICATION_FROM:
            options += " --skip-verification"  # Or Play Protect scans it, while it is timed.
        if len(apk.files) == 1:
            return f"pm install {options} {words(f'{folder.path}/{apk.name}')}"
        # Before Android 11, `pm install` takes only one file.
        writes = " && ".join(
            f"pm install-write -S {file.size} $id {number}.apk {words(f'{folder.path}/{name}')}"
            for number, (name, file) in enumerate(apk.files.items())
        )
        return (
            f"id=$(pm install-create {options}) || exit; id=${{id#*\\[}}; id=${{id%]*}}\n"
            f"if {writes}; then pm install-commit $id; else pm install-abandon $id > /dev/null; fi"
        )

    def _grant(self, apk: Apk) -> None:
        """Grant permissions, or a dialog would be timed. `pm clear` undoes an install's `-g`."""
        grants = [f"pm grant {apk.package} {words(each)} 2>&1" for each in self._permissions(apk)]
        if grants and refuses_grants(self._adb.output("\n".join(grants))):
            raise DeviceError(
                f"{self._adb.name} does not let adb grant {apk.name} its permissions.",
                ALLOW_THE_SHELL,
            )

    def _permissions(self, apk: Apk) -> list[str]:
        asked = apk.manifest.permissions
        return sorted(asked & self._runtime_permissions) if asked else []

    @cached_property
    def _runtime_permissions(self) -> set[str]:
        return set(re.findall(r"permission:(\S+)", self._adb.output("pm list permissions -g -d")))


class BadApkError(Exception):
    """An APK cannot be installed or started, by its author's fault. The text follows "it"."""

    def __init__(self, failure: str, logcat: bytes = b"") -> None:
        super().__init__(failure)
        self.logcat = logcat


def refuses_grants(said: str) -> bool:
    """Tell from what `pm grant` said whether the phone's maker denies it to the shell."""
    return "GRANT_RUNTIME_PERMISSIONS" in said


def _blame(phone: str, apk: str, said: str) -> BadApkError | DeviceError:
    """Tell whose fault it is that `pm install` failed."""
    found = _FAILURE.search(said)
    code, reason = (found[2], found[1]) if found else ("", said)
    reason = " ".join(reason.split())[:300]
    if code in _PHONES_OWN or not (code or "Failed to parse APK" in said):
        return DeviceError(
            f"{phone} would not install {apk}: {reason}.",
            _PHONES_OWN.get(code, _RESTART),
            transient=_PHONES_OWN.get(code) != ASKS_FIRST,
        )
    hint = f" ({_HINTS[code]})" if code in _HINTS else ""
    return BadApkError(f"could not be installed from {apk}: {reason}{hint}")


def _unanswered(phone: str, apk: str, seconds: float) -> DeviceError:
    return DeviceError(
        f"{phone} had not installed {apk} after {seconds:g} s: it may be asking on its screen.",
        ASKS_FIRST,
    )
