"""Parcels that stay on the phone from run to run."""

from collections.abc import Collection, Iterable

from devbench.devices.android import deadlines
from devbench.devices.android.adb import HOME, Adb
from devbench.devices.android.listing import LIST, Listed, parse_listing, read_disk, stamp
from devbench.devices.android.parcels import LINKED_FROM, Parcel
from devbench.devices.android.shell import words

CACHE = f"{HOME}/cache"
MODE = 0o555
SPARE = 2**20
"""With less than this free, a phone is full."""


class NoRoomError(Exception):
    def __init__(self, needed: int, available: int) -> None:
        super().__init__(
            f"the benchmark needs {needed / 1e6:,.0f} MB, and {available / 1e6:,.0f} MB can be had"
        )


class Cache:
    def __init__(self, adb: Adb) -> None:
        self._adb = adb

    def provide(self, parcels: Iterable[Parcel], room: int = 0, keep: Collection[str] = ()) -> None:
        """Push those that the phone lacks, and leave `room` bytes free.

        To make space, parcels that `keep` does not name are evicted, the longest unused first.
        """
        wanted = {parcel.name: parcel for parcel in parcels}
        held = self._list()
        missing = [
            parcel for name, parcel in wanted.items() if not _is_whole(parcel, held.get(name))
        ]
        if spoiled := [parcel.name for parcel in missing if parcel.name in held]:
            self._delete(spoiled)
        spare = {name: held[name] for name in held if name not in wanted and name not in keep}
        self._make_room(sum(parcel.size for parcel in missing) + room + 2 * SPARE, spare)
        for parcel in missing:
            self._adb.push(parcel.chunks(), f"{CACHE}/{parcel.name}", MODE, stamp(parcel.name))
        # A gigabyte that is still being written out would slow the first launches.
        flush = sum(parcel.size for parcel in missing) >= LINKED_FROM
        # chmod also marks them as used. Android 8's `touch -a` would overwrite their stamps.
        self._adb.do(
            "keep the files that it was sent",
            f"cd {CACHE} && chmod {MODE:o} {words(*wanted)}" + " && sync" * flush,
            deadlines.FILES,
        )

    def clear(self, keep: Collection[str]) -> bool:
        """Evict all but these. Tell whether there was anything to evict."""
        others = [name for name in self._list() if name not in keep]
        if others:
            self._delete(others)
        return bool(others)

    def _list(self) -> dict[str, Listed]:
        script = f"mkdir -p {CACHE} && cd {CACHE} && {LIST}"
        return parse_listing(self._adb.do("list its cache", script))

    def _make_room(self, needed: int, spare: dict[str, Listed]) -> None:
        disk = read_disk(self._adb)
        available = disk.free + sum(file.size for file in spare.values())
        if available < needed:
            raise NoRoomError(needed, available)
        # Below this much, Android warns of low storage and starts to clean up in the background.
        short = needed + min(500 * 2**20, disk.total // 20) - disk.free
        evicted = []
        for name in sorted(spare, key=lambda name: spare[name].changed):
            if short > 0:
                evicted.append(name)
                short -= spare[name].size
        if evicted:
            self._delete(evicted)

    def _delete(self, names: list[str]) -> None:
        script = f"cd {CACHE} && rm -rf -- {words(*names)}"
        self._adb.do("evict from its cache", script, deadlines.FILES)


def _is_whole(parcel: Parcel, held: Listed | None) -> bool:
    """Neither a push that was cut short nor a file that was written to has the right stamp."""
    return held is not None and (held.size, held.modified) == (parcel.size, stamp(parcel.name))
