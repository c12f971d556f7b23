"""The folders of one session, and the space that they share with the cache."""

from collections.abc import Sequence

from devbench.devices.android import deadlines, faults
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.cache import Cache, NoRoomError
from devbench.devices.android.folder import Folder, Traces
from devbench.devices.android.listing import removal
from devbench.results.payload import LocalPayload

_FOLDERS = f"{HOME}/run"


class Storage:
    """Only the two folders used last, base's and head's, are sure to be on the phone.

    Any other gives way when space is short, and is put back if it is launched again.
    """

    def __init__(self, adb: Adb) -> None:
        self.cache = Cache(adb)
        self._adb = adb
        self._folders: list[Folder] = []
        """The one used last comes last."""

    def add(self, local: LocalPayload) -> Folder:
        """The cases of a matrix share their folders, but two sides never do, even if equal."""
        others = self._folders[:-1]
        folder = next((each for each in others if each.local == local), None)
        if folder is None:
            # The length of a path moves the stack, and with it the timing: all are equally long.
            folder = Folder(self._adb, local, f"{_FOLDERS}/{len(self._folders):04}")
            self._folders.append(folder)
        self.use(folder)
        return folder

    def use(self, folder: Folder) -> None:
        """Have it ready to launch."""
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

    def tidy(self, folder: Folder, traces: Traces) -> None:
        if not traces.damaged.isdisjoint(folder.linked):
            self._distrust()  # The cache's own copy may be spoiled, and others link to it.
        folder.tidy(traces)

    def free_all(self) -> bool:
        """Delete all that the current pair can do without. Tell whether there was any."""
        removed = self._remove_older()
        return self.cache.clear(keep=_parcel_names(self._folders[-2:])) or removed

    def reset(self) -> None:
        """Delete the folders, whichever run made them. The cache stays."""
        self._distrust()
        self._adb.do("delete a benchmark's folder", removal(_FOLDERS), deadlines.FILES)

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
