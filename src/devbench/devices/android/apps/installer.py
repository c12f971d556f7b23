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
from devbench.devices.android.apps import refusals
from devbench.devices.android.apps.build import Apk
from devbench.devices.android.folder import Folder
from devbench.devices.android.session import Session
from devbench.devices.android.shell import words
from devbench.devices.protocol import DeviceError

_RECORDS = f"{HOME}/apps"
_HASH_OF = """hash_of() {
    set -- $(pm path "$1" 2> /dev/null)
    [ $# = 0 ] || { set -- $(sha256sum "${1#package:}"); echo "${1:-unreadable}"; }
}
"""
# The record of a package that is absent stays: an install that was hung up on still goes through.
_REMOVE_OURS = f"""{_HASH_OF}
for record in {_RECORDS}/*; do
    [ -f "$record" ] || continue
    case $(hash_of "${{record##*/}}") in
        "" | unreadable) ;;
        "$(< "$record")") pm uninstall "${{record##*/}}" | grep -q Success && rm "$record" ;;
        *) rm "$record" ;;
    esac
done
true"""


class Installer:
    """One session's. Only one side's APKs are installed at a time, and none at the end."""

    def __init__(self, session: Session) -> None:
        self._session, self._adb = session, session.adb
        self._holder: Folder | None = None
        self._will_remove = False

    def forget(self) -> None:
        """After the session was opened again, which removed what was installed."""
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
        self._adb.do("uninstall an app", _REMOVE_OURS, deadlines.FILES)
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
        ours = self._adb.ask(
            f'{_HASH_OF}[ "$(hash_of {package})" = "$(cat {_RECORDS}/{package} || echo none)" ] '
            "&& echo ours"
        )
        if not ours and not may_uninstall:
            raise DeviceError(
                f"{phone} has a copy of {package} that devbench did not install, and measuring "
                "would delete its data.",
                f"Run `adb uninstall {package}`, or set `may-uninstall: true` for the benchmark.",
            )
        said = self._adb.run(f"pm uninstall {package}", deadlines.FILES).said
        if self._is_known(package):
            raise DeviceError(
                f"{phone} could not uninstall {package} ({said[-200:]}).",
                "If it came with the phone or administers it, give the build that is measured "
                "another applicationId.",
            )

    def _is_known(self, package: str) -> bool:
        """`pm path` would miss a work profile's copy, and the data left by `pm uninstall -k`."""
        script = f"pm path android | grep -q package: && dumpsys package {package}"
        return f"Package [{package}]".encode() in self._adb.do("list its apps", script)

    def _install(self, apk: Apk, path: str) -> None:
        record, phone = f"{_RECORDS}/{apk.package}", self._adb.name
        noting = f"mkdir -p {_RECORDS} && echo {apk.sha256} | cat > {record}"
        self._adb.do("note what it installs", noting)
        finished = self._adb.run(f"pm install -t {words(path)}", deadlines.FILES)
        if finished.status is None:
            raise refusals.unanswered(phone, apk.name, deadlines.FILES)
        if "Success" in finished.said.splitlines():
            return
        self._adb.do("delete a file", f'[ -n "$(pm path {apk.package})" ] || rm {record}')
        if refusals.is_out_of_space(finished.said):
            freed = self._session.storage.free_all()
            raise faults.full(phone, f"it has no room to install {apk.name}", transient=freed)
        raise refusals.blame(phone, apk.name, finished.said)

    def _are_installed(self, apks: Sequence[Apk]) -> bool:
        script = _HASH_OF + "\n".join(f"hash_of {apk.package}" for apk in apks)
        return self._adb.ask(script).split() == [apk.sha256 for apk in apks]

    def _clear(self, apks: Sequence[Apk]) -> bool:
        """Some makers deny the shell this."""
        said = self._adb.ask("\n".join(f"pm clear {apk.package}" for apk in apks))
        return said.split() == ["Success"] * len(apks)

    def _grant(self, apks: Sequence[Apk]) -> None:
        """A dialog would be timed in the app's place. `pm clear` would undo an install's `-g`."""
        grants = [
            words("pm", "grant", apk.package, permission)
            for apk in apks
            for permission in sorted(apk.manifest.permissions)
            if permission in self._runtime_permissions
        ]
        if grants:
            self._adb.ask("\n".join(grants))

    @cached_property
    def _runtime_permissions(self) -> set[str]:
        return set(re.findall(r"permission:(\S+)", self._adb.ask("pm list permissions -g -d")))
