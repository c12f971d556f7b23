"""The result files of an app, in those of its folders that the shell can read."""

from collections.abc import Sequence

from devbench.devices import output
from devbench.devices.android import deadlines, result_files
from devbench.devices.android.adb import Adb
from devbench.devices.android.listing import LIST, Listed, parse_listing
from devbench.devices.android.shell import words

_ROOT = "/sdcard/Android"


class Outputs:
    def __init__(self, adb: Adb, package: str, patterns: Sequence[str], *, tests: bool) -> None:
        self._adb = adb
        self._media = f"{_ROOT}/media/{package}"
        self._wanted = {self._media: list(patterns)} if patterns else {}
        if tests:
            # androidx writes to the first from Android 10, and to the second before.
            for folder in (self._media, f"{_ROOT}/data/{package}/cache"):
                self._wanted.setdefault(folder, []).append("*benchmarkData.json")

    def discard(self) -> None:
        """Android may leave them through an uninstall, and delete them only later."""
        if paths := self._found():
            self._adb.do("delete an old result", f"rm -f {words(*paths)}")

    def pull(self) -> tuple[dict[str, bytes], str | None]:
        """Also returns a failure, if one is too big."""
        files = {}
        for path, file in self._found().items():
            name = path.removeprefix(f"{self._media}/")
            if file.size > output.LIMIT:
                return {}, output.too_big(name)
            files[name] = self._adb.do("read a result", f"cat {words(path)}", deadlines.FILES)
        return files, None

    def _found(self) -> dict[str, Listed]:
        found = {}
        for folder, patterns in self._wanted.items():
            listed = parse_listing(self._adb.do("list a folder", f"cd {folder} && {LIST}; true"))
            for name in result_files.matching(listed, patterns, 0):
                if listed[name].is_file:
                    found[f"{folder}/{name}"] = listed[name]
        return found
