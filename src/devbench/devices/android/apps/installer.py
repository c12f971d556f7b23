"""Having the right build installed, in the same state before every launch.

A swap is an uninstall and then an install, never an update. That survives a lower version code and
another key, and costs both sides alike: with updates, only one of them would lose its data.

Before an APK is installed, its hash is recorded on the phone. A package is devbench's only while
it has that hash. Its path would not do, since Macrobenchmark reinstalls the app that it measures.
"""

import re
from collections.abc import Sequence
from functools import cached_property

from devbench.devices.android import deadlines, faults
from devbench.devices.android.adb import HOME
from devbench.devices.android.apps.apk import Apk
from devbench.devices.android.session import Session
from devbench.devices.android.shell import definition, invocation, words
from devbench.devices.android.storage import Folder
from devbench.devices.protocol import DeviceError

_RECORDS = f"{HOME}/apps"
_INSTALLED_HASH = definition("installed_hash")
_REMOVE_OURS = _INSTALLED_HASH + invocation("remove_our_apps", _RECORDS)

_FAILURE = re.compile(r"Failure \[((INSTALL_\w+).*)\]", re.DOTALL)
_NO_SPACE = re.compile(r"INSUFFICIENT_STORAGE|not enough space|Failed to allocate|No space left")

_ASKS_FIRST = (
    'In its developer options, turn off "Verify apps over USB", and turn on "Install via USB" '
    "if it has that."
)
_RESTART = "Restart it, and see that `adb install` works."
_PHONES_OWN = {
    "INSTALL_FAILED_ABORTED": _ASKS_FIRST,
    "INSTALL_FAILED_USER_RESTRICTED": _ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_FAILURE": _ASKS_FIRST,
    "INSTALL_FAILED_VERIFICATION_TIMEOUT": _ASKS_FIRST,
    "INSTALL_CANCELED_BY_USER": _ASKS_FIRST,
    "INSTALL_FAILED_CONTAINER_ERROR": _RESTART,
    "INSTALL_FAILED_INTERNAL_ERROR": _RESTART,
    "INSTALL_FAILED_MEDIA_UNAVAILABLE": _RESTART,
    # Nothing is installed over another copy, so these mean one that the phone did not own up to.
    "INSTALL_FAILED_ALREADY_EXISTS": _RESTART,
    "INSTALL_FAILED_UID_CHANGED": _RESTART,
    "INSTALL_FAILED_UPDATE_INCOMPATIBLE": _RESTART,
    "INSTALL_FAILED_VERSION_DOWNGRADE": _RESTART,
}
_HINTS = {
    "INSTALL_FAILED_NO_MATCHING_ABIS": "build it for this phone's ABI",
    "INSTALL_FAILED_OLDER_SDK": "lower minSdk, or choose newer phones with `devices`",
    "INSTALL_PARSE_FAILED_NO_CERTIFICATES": "sign it; a debug key will do",
}


class Installer:
    """Installs one side's APKs at a time, and leaves none at the end of its session."""

    def __init__(self, session: Session) -> None:
        self._session, self._adb = session, session.adb
        self._holder: Folder | None = None
        self._will_remove = False

    def forget(self) -> None:
        """Take note that the session was opened again, which removed what was installed."""
        self._holder, self._will_remove = None, False

    def provide(self, folder: Folder, apks: Sequence[Apk], *, may_uninstall: bool) -> None:
        """Have them installed, stopped and without data. Raises `RefusedError` for a bad APK.

        Sides are told apart by folder, so that equal builds swap too: `calibrate` must see the
        noise and the time that swapping costs.
        """
        kept = self._holder is folder and self._are_installed(apks) and self._clear(apks)
        if not kept:
            self._swap(folder, apks, may_uninstall=may_uninstall)
        self._grant(apks)

    def _swap(self, folder: Folder, apks: Sequence[Apk], *, may_uninstall: bool) -> None:
        self._holder = None
        if not self._will_remove:
            self._session.changes.will_undo(_REMOVE_OURS)
            self._will_remove = True
        self._adb.checked_output("uninstall an app", _REMOVE_OURS, deadlines.FILES)
        for apk in apks:
            self._make_way(apk, may_uninstall=may_uninstall)
        for apk in apks:
            self._install(apk, f"{folder.path}/{apk.name}")
        if not self._are_installed(apks):
            raise DeviceError(
                f"{self._adb.name} said that it had installed {apks[0].name}, but holds "
                "another build or none.",
                "Turn off whatever updates or removes apps on it, and restart it.",
            )
        self._holder = folder

    def _make_way(self, apk: Apk, *, may_uninstall: bool) -> None:
        package, phone = apk.package, self._adb.name
        if not self._is_known(package):
            return
        ours = self._adb.output(
            f'{_INSTALLED_HASH}[ "$(installed_hash {package})" = '
            f'"$(cat {_RECORDS}/{package} || echo none)" ] && echo ours'
        )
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

    def _install(self, apk: Apk, path: str) -> None:
        record, phone = f"{_RECORDS}/{apk.package}", self._adb.name
        noting = f"mkdir -p {_RECORDS} && echo {apk.sha256} | cat > {record}"
        self._adb.checked_output("note what it installs", noting)
        finished = self._adb.run_in_new_shell(f"pm install -t {words(path)}", deadlines.FILES)
        if finished.status is None:
            raise _unanswered(phone, apk.name, deadlines.FILES)
        if "Success" in finished.said.splitlines():
            return
        self._adb.checked_output(
            "delete a file", f'[ -n "$(pm path {apk.package})" ] || rm {record}'
        )
        if _NO_SPACE.search(finished.said):
            freed = self._session.storage.free_all()
            raise faults.full(phone, f"it has no room to install {apk.name}", transient=freed)
        raise _blame(phone, apk.name, finished.said)

    def _are_installed(self, apks: Sequence[Apk]) -> bool:
        script = _INSTALLED_HASH + "\n".join(f"installed_hash {apk.package}" for apk in apks)
        return self._adb.output(script).split() == [apk.sha256 for apk in apks]

    def _clear(self, apks: Sequence[Apk]) -> bool:
        """Delete the apps' data, and tell whether that worked: some makers deny the shell this."""
        said = self._adb.output("\n".join(f"pm clear {apk.package}" for apk in apks))
        return said.split() == ["Success"] * len(apks)

    def _grant(self, apks: Sequence[Apk]) -> None:
        """Grant permissions, or a dialog would be timed. `pm clear` undoes an install's `-g`."""
        grants = [
            words("pm", "grant", apk.package, permission)
            for apk in apks
            for permission in sorted(apk.manifest.permissions)
            if permission in self._runtime_permissions
        ]
        if grants:
            self._adb.output("\n".join(grants))

    @cached_property
    def _runtime_permissions(self) -> set[str]:
        return set(re.findall(r"permission:(\S+)", self._adb.output("pm list permissions -g -d")))


class RefusedError(Exception):
    """An APK cannot be installed or started, by its author's fault. The text follows "it"."""


def _blame(phone: str, apk: str, said: str) -> RefusedError | DeviceError:
    """Tell whose fault it is that `pm install` failed."""
    found = _FAILURE.search(said)
    code, reason = (found[2], found[1]) if found else ("", said or "it gave no reason")
    reason = " ".join(reason.split())[:300]
    if code in _PHONES_OWN or not (code or "Failed to parse APK" in said):
        return DeviceError(
            f"{phone} would not install {apk}: {reason}.",
            _PHONES_OWN.get(code, _RESTART),
            transient=_PHONES_OWN.get(code) != _ASKS_FIRST,
        )
    hint = f" ({_HINTS[code]})" if code in _HINTS else ""
    return RefusedError(f"could not be installed from {apk}: {reason}{hint}")


def _unanswered(phone: str, apk: str, seconds: float) -> DeviceError:
    return DeviceError(
        f"{phone} had not installed {apk} after {seconds:g} s: it may be asking on its screen.",
        _ASKS_FIRST,
    )
