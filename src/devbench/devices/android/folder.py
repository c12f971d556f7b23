"""One payload's folder on the phone, which every launch finds as the first one did."""

import posixpath
import stat
from dataclasses import dataclass

from devbench.devices.android import cache, deadlines, parcels
from devbench.devices.android.adb import Adb
from devbench.devices.android.listing import LIST, STAT, Listed, parse_listing, removal, stamp
from devbench.devices.android.shell import words
from devbench.results.payload import LocalPayload

_BLOCK = 4096
_PATHS_AT_ONCE = 200


@dataclass(frozen=True)
class Traces:
    """What a launch did to the folder."""

    written: dict[str, Listed]
    """Files that are new, or were changed."""
    added: list[str]
    """The outermost new files and folders."""
    damaged: set[str]
    """What belongs to the payload, and is no longer as it was."""


class Folder:
    def __init__(self, adb: Adb, local: LocalPayload, path: str) -> None:
        self.path, self.local, self.payload = path, local, local.payload
        self.intact = False
        self._adb = adb
        files = self.payload.files
        self.linked = [name for name in files if parcels.is_linked(self.payload, name)]
        self._archives = parcels.archives(local)
        self.parcels = [*self._archives, *(parcels.whole_file(local, name) for name in self.linked)]
        modes = {name: parcels.mode(self.payload, name) for name in files}
        modes |= dict.fromkeys(self.linked, cache.MODE)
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
        """From parcels that are in the cache."""
        steps = ["umask 022", f"mkdir -p {self.path}", f"cd {self.path}"]
        folders = sorted(f"./{name}" for name in self._folders)
        steps += [
            f"mkdir {words(*folders[start : start + _PATHS_AT_ONCE])}"
            for start in range(0, len(folders), _PATHS_AT_ONCE)
        ]
        steps += [f"tar -xof {cache.CACHE}/{archive.name}" for archive in self._archives]
        steps += [
            f"ln -s {cache.CACHE}/{self.payload.files[name].sha256} {words(f'./{name}')}"
            for name in self.linked
        ]
        script = "\n".join(f"{step} || exit" for step in steps)
        self._adb.do("unpack the benchmark", script, deadlines.FILES)
        self.intact = True

    def remove(self) -> None:
        self.intact = False
        self._adb.do("delete a benchmark's folder", removal(self.path), deadlines.FILES)

    def inspect(self, after: str = "") -> Traces:
        """`after` is a script to run first, in the same call."""
        if len(self._files) + len(self._folders) <= _PATHS_AT_ONCE:
            # Most launches leave nothing, and a single `stat` can show that.
            folders = [".", *(words(f"./{name}") for name in self._folders)]
            patterns = " ".join(f"{folder}/* {folder}/.*" for folder in folders)
            traces, after = self._traces(f"stat {STAT} {patterns}", after), ""
            if not traces.added and not traces.damaged:
                return traces
        return self._traces(LIST, after)

    def tidy(self, traces: Traces) -> None:
        if traces.damaged or len(traces.added) > _PATHS_AT_ONCE:
            self.remove()
        elif traces.added:
            paths = words(*(f"./{name}" for name in traces.added))
            script = f"cd {self.path} && {removal(paths)}"
            self.intact = self._adb.run(script, deadlines.FILES).status == 0

    def _traces(self, listing: str, after: str) -> Traces:
        if self.linked:
            listing += f"; stat -L {STAT} {words(*(f'./{name}' for name in self.linked))}"
        script = f"{after}\ncd {self.path} && {{ {listing}; }}; true"
        listed = parse_listing(self._adb.do("list a folder", script))
        found = {name: (file.mode, file.size, file.modified) for name, file in listed.items()}
        damaged = {name for name, file in self._files.items() if found.get(name) != file}
        damaged |= {
            name
            for name in self._folders
            if name not in listed or listed[name].mode & ~stat.S_ISGID != stat.S_IFDIR | 0o755
        }
        new = listed.keys() - self._files.keys() - self._folders
        return Traces(
            written={
                name: file
                for name, file in listed.items()
                if file.is_file
                and (name in new or found[name][1:] != self._files.get(name, ())[1:])
            },
            added=sorted(name for name in new if posixpath.dirname(name) not in new),
            damaged=damaged,
        )
