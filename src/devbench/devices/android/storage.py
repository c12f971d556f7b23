"""The payloads' folders on a phone, which every launch finds as the first one did."""

import posixpath
import stat
from collections.abc import Sequence
from dataclasses import dataclass

from devbench.devices.android import deadlines, faults
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.cache import (
    CACHE,
    LINKED_FROM,
    LIST,
    MODE,
    STAT,
    Cache,
    FileStat,
    NoRoomError,
    archives,
    file_mode,
    is_linked,
    parse_listing,
    removal,
    stamp,
    whole_file,
)
from devbench.devices.android.scratch import scratch_script
from devbench.devices.android.shell import words
from devbench.results.payload import LocalPayload

_BLOCK = 4096
_PATHS_AT_ONCE = 200

_FOLDERS = f"{HOME}/run"


@dataclass(frozen=True)
class FolderChanges:
    """What a launch did to the folder."""

    written: dict[str, FileStat]
    """Files that are new, or were changed."""
    added: list[str]
    """The outermost new files and folders."""
    damaged: set[str]
    """What belongs to the payload, and is no longer as it was."""


class Folder:
    """One payload, unpacked on the phone."""

    def __init__(self, adb: Adb, local: LocalPayload, path: str) -> None:
        self.path, self.local, self.payload = path, local, local.payload
        self.intact = False
        self._adb = adb
        files = self.payload.files
        self.linked = [name for name in files if is_linked(self.payload, name)]
        self._archives = archives(local)
        self.parcels = [*self._archives, *(whole_file(local, name) for name in self.linked)]
        modes = {name: file_mode(self.payload, name) for name in files}
        modes |= dict.fromkeys(self.linked, MODE)
        self._files = {
            name: (stat.S_IFREG | modes[name], file.size, stamp(file.sha256))
            for name, file in files.items()
        }
        self._folders = set(self.payload.folders)
        for name in (*files, *self.payload.folders):
            while name := posixpath.dirname(name):
                self._folders.add(name)

    @property
    def room(self) -> int:
        """The bytes that it takes, beside its parcels."""
        entries = len(self._files) + len(self._folders)
        return sum(archive.size for archive in self._archives) + _BLOCK * entries

    def lay_out(self) -> None:
        """Unpack the folder from parcels that are in the cache."""
        steps = ["umask 022", f"mkdir -p {self.path}", f"cd {self.path}"]
        steps.append(scratch_script(self.path))
        folders = sorted(f"./{name}" for name in self._folders)
        steps += [
            f"mkdir {words(*folders[start : start + _PATHS_AT_ONCE])}"
            for start in range(0, len(folders), _PATHS_AT_ONCE)
        ]
        steps += [f"tar -xof {CACHE}/{archive.name}" for archive in self._archives]
        steps += [
            f"ln -s {CACHE}/{self.payload.files[name].sha256} {words(f'./{name}')}"
            for name in self.linked
        ]
        # What is still being written out would slow the first launches.
        steps += ["sync"] * (self.room >= LINKED_FROM)
        script = "\n".join(f"{step} || exit" for step in steps)
        self._adb.checked_output("unpack the benchmark", script, deadlines.FILES)
        self.intact = True

    def remove(self) -> None:
        self.intact = False
        self._adb.checked_output("delete a benchmark's folder", removal(self.path), deadlines.FILES)

    def inspect(self, after: str = "") -> FolderChanges:
        """Find what a launch did to the folder. `after` is a script to run first, in that call."""
        if len(self._files) + len(self._folders) <= _PATHS_AT_ONCE:
            # Most launches leave nothing, and a single `stat` can show that.
            folders = [".", *(words(f"./{name}") for name in self._folders)]
            patterns = " ".join(f"{folder}/* {folder}/.*" for folder in folders)
            changes, after = self._compare(f"stat {STAT} {patterns}", after), ""
            if not changes.added and not changes.damaged:
                return changes
        return self._compare(LIST, after)

    def tidy(self, changes: FolderChanges) -> None:
        if changes.damaged or len(changes.added) > _PATHS_AT_ONCE:
            self.remove()
        elif changes.added:
            paths = words(*(f"./{name}" for name in changes.added))
            script = f"cd {self.path} && {removal(paths)}"
            self.intact = self._adb.run_in_new_shell(script, deadlines.FILES).status == 0

    def _compare(self, listing: str, after: str) -> FolderChanges:
        if self.linked:
            listing += f"; stat -L {STAT} {words(*(f'./{name}' for name in self.linked))}"
        script = f"{after}\ncd {self.path} && {{ {listing}; }}; true"
        listed = parse_listing(self._adb.checked_output("list a folder", script))
        found = {name: (file.mode, file.size, file.modified) for name, file in listed.items()}
        damaged = {name for name, file in self._files.items() if found.get(name) != file}
        damaged |= {
            name
            for name in self._folders
            if name not in listed or listed[name].mode & ~stat.S_ISGID != stat.S_IFDIR | 0o755
        }
        new = listed.keys() - self._files.keys() - self._folders
        return FolderChanges(
            written={
                name: file
                for name, file in listed.items()
                if file.is_file
                and (name in new or found[name][1:] != self._files.get(name, ())[1:])
            },
            added=sorted(name for name in new if posixpath.dirname(name) not in new),
            damaged=damaged,
        )


class Storage:
    """A session's folders, and the space that they share with the cache.

    Only the two used last, base's and head's, are sure to be on the phone. Any other gives way
    when space is short, and is put back if it is launched again.
    """

    def __init__(self, adb: Adb) -> None:
        self.cache = Cache(adb)
        self._adb = adb
        self._folders: list[Folder] = []
        """The one used last comes last."""
        self._is_kept = False

    def add(self, local: LocalPayload) -> Folder:
        """Stage a payload. The cases of a matrix share a folder; two sides never do."""
        others = self._folders[:-1]
        folder = next((each for each in others if each.local == local), None)
        if folder is None:
            # The length of a path moves the stack, and with it the timing: all are equally long.
            folder = Folder(self._adb, local, f"{_FOLDERS}/{len(self._folders):04}")
            self._folders.append(folder)
        self.use(folder)
        return folder

    def use(self, folder: Folder) -> None:
        """Make a folder ready to launch from."""
        self._folders.remove(folder)
        self._folders.append(folder)
        if folder.intact:
            return
        folder.remove()
        try:
            self._provide(folder, keep=self._folders)
        except NoRoomError:
            self._remove_older()
            try:
                self._provide(folder, keep=self._folders[-2:])
            except NoRoomError as error:
                raise faults.full(self._adb.name, str(error)) from None
        folder.lay_out()

    def tidy(self, folder: Folder, changes: FolderChanges) -> None:
        if not changes.damaged.isdisjoint(folder.linked):
            self._distrust()  # The cache's own copy may be spoiled, and others link to it.
        folder.tidy(changes)

    def free_all(self) -> bool:
        """Delete all that the current pair can do without. Tell whether there was any."""
        removed = self._remove_older()
        return self.cache.clear(keep=_parcel_names(self._folders[-2:])) or removed

    def keep(self, folder: Folder) -> None:
        """Leave a folder ready to be launched from by hand, until the next session."""
        self.use(folder)
        self._is_kept = True

    def reset(self) -> None:
        """Delete the folders, whichever run made them. The cache stays."""
        self._distrust()
        if self._is_kept:
            return
        self._adb.checked_output("delete a benchmark's folder", removal(_FOLDERS), deadlines.FILES)

    def trim(self) -> None:
        """Bound the cache at the end of a session. A folder that was kept still links to it."""
        if used := _parcel_names(self._folders):
            self.cache.trim(used, keep=used if self._is_kept else ())

    def _provide(self, folder: Folder, keep: Sequence[Folder]) -> None:
        self.cache.provide(folder.parcels, folder.room, keep=_parcel_names(keep))

    def _remove_older(self) -> bool:
        older = [folder for folder in self._folders[:-2] if folder.intact]
        for folder in older:
            folder.remove()
        return bool(older)

    def _distrust(self) -> None:
        for folder in self._folders:
            folder.intact = False


def _parcel_names(folders: Sequence[Folder]) -> set[str]:
    return {parcel.name for folder in folders for parcel in folder.parcels}
