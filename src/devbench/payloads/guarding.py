"""Watching a case while it runs: its files stay what was hashed, and its sides share nothing."""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from pathlib import Path

from devbench.payloads.cache import sha256_of, stamp_of
from devbench.payloads.leftovers import Leftovers
from devbench.payloads.pinning import is_pinned
from devbench.results.model import Side
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code, Reason


class FileChangedError(Exception):
    """What would be launched is no longer what was hashed. That is not the program's fault."""

    def __init__(self, path: Path) -> None:
        super().__init__(path)
        self.reason = Code.FILE_CHANGED(path=str(path))


class Guard:
    """Give it the payloads as they are staged. `results` are the files that a launch may write."""

    def __init__(
        self,
        head: LocalPayload,
        base: LocalPayload | None,
        on_host: bool,
        results: Sequence[str] = (),
        logs: Path | None = None,
    ) -> None:
        self._copied: dict[Path, str] = {}
        self._code: dict[Path, str] = {}
        self._resources: dict[Path, str] = {}
        """This and `_code` are launched where they lie. A program may write to a resource."""
        for local in filter(None, (head, base)):
            code = local.payload.code
            for path, file in local.payload.files.items():
                if on_host and path.partition("/")[0] in (local.originals or {}):
                    (self._code if path in code else self._resources)[local.original(path)] = (
                        file.sha256
                    )
                elif not is_pinned(local.sources[path]):
                    self._copied[local.sources[path]] = file.sha256
        self._verified: dict[Path, str] = {}
        self._paired = base is not None
        shared = on_host and (base is None or (base.workdir == head.workdir and base is not head))
        self._leftovers = Leftovers(head.workdir, results, logs) if shared else None

    def check(self) -> None:
        """After staging, or failing to: raise `FileChangedError` if a file has changed."""
        self._require(self._copied | self._code)

    @contextmanager
    def launching(self, side: Side) -> Iterator[None]:
        """Around one launch: raise `FileChangedError` if it may have run another file."""
        self._require(self._code)
        if self._leftovers:
            self._leftovers.before(side if self._paired else None)
        yield
        if self._leftovers:
            self._leftovers.after()
        self._require(self._code)

    @property
    def reasons(self) -> list[Reason]:
        """What casts doubt on the case's pairs, once it has ended."""
        if not self._paired:
            return []
        changed = [Code.FILE_CHANGED(path=str(path)) for path in self._changed(self._resources)]
        shared = self._leftovers.found() if self._leftovers else []
        return changed[:1] + [Code.FILE_SHARED_BY_SIDES(path=path) for path in shared[:1]]

    def _require(self, files: dict[Path, str]) -> None:
        for path in self._changed(files):
            raise FileChangedError(path)

    def _changed(self, files: dict[Path, str]) -> Iterator[Path]:
        """A file is hashed again only if it was touched, and a rebuild may give the same bytes."""
        for path, sha256 in files.items():
            with suppress(OSError):
                stamp = stamp_of(path.stat())
                if self._verified.get(path) == stamp or sha256_of(path) == sha256:
                    self._verified[path] = stamp
                    continue
            yield path
