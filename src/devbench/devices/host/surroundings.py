"""What a side finds around it on the host: its own home and temporary folders, and its own tree.

Each folder starts as a mirror of the real one, so that a model that was downloaded earlier is
found. What a launch adds stays in the mirror, where it cannot answer for the other side.
"""

import json
import os
import shutil
from collections import deque
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from urllib.parse import unquote, urlsplit

from devbench.results.payload import LocalPayload
from devbench.system import masking
from devbench.system.cache import cache_dir

_MOST_ENTRIES = 2000
"""Of one mirror, below its top. A folder that does not fit is a link to the real one."""
_MOST_IN_A_FOLDER = 200
_MOST_COPIED_BYTES = 256 << 10
"""A small file of a cache or the temporary folder is copied, as a launch may write to it."""
_CACHES = (".cache", "Library/Caches")


def side_variables(local: LocalPayload, folder: Path) -> dict[str, str]:
    """Make the side's folders in `folder`, and return the variables that differ from ours."""
    home = Path.home()
    real = {"HOME": home, "TMPDIR": Path(os.environ.get("TMPDIR") or "/tmp")}
    if os.environ.get("XDG_CACHE_HOME"):
        real["XDG_CACHE_HOME"] = Path(os.environ["XDG_CACHE_HOME"])
    own = {name: folder / name.lower() for name in real}
    if not folder.exists():
        caches = [cache for cache in _CACHES if (home / cache).is_dir()]
        for cache in caches:
            _mirror(home / cache, own["HOME"] / cache, copies=True)
        for name in real:
            _mirror(real[name], own[name], copies=name != "HOME")
        for parent in {Path(cache).parent for cache in caches} - {Path()}:
            _mirror(home / parent, own["HOME"] / parent, copies=False)
    return _moved_variables(local) | {name: str(path) for name, path in own.items()}


def _moved_variables(local: LocalPayload) -> dict[str, str]:
    if not (move := local.relocation):
        return {}
    ours = masking.without_workflow_variables(os.environ)
    moved = {name: move.existing(text) for name, text in ours.items() if "PWD" not in name}
    installed = {move.existing(path) for path in _editable(local) if move.existing(path) != path}
    if installed:
        first = moved.get("PYTHONPATH", "")
        moved["PYTHONPATH"] = os.pathsep.join(filter(None, [first, *sorted(installed)]))
    return {name: text for name, text in moved.items() if text != ours.get(name)}


def _editable(local: LocalPayload) -> Iterator[str]:
    """The folders from which the virtualenv imports what `pip install -e` installed."""
    virtualenv = local.installed.parents[1] if local.installed else os.getenv("VIRTUAL_ENV")
    for packages in Path(virtualenv).glob("lib/*/site-packages") if virtualenv else ():
        for file in (*packages.glob("*.pth"), *packages.glob("*.dist-info/direct_url.json")):
            with suppress(OSError, ValueError, KeyError, TypeError):
                if file.suffix == ".pth":
                    yield from (it for it in file.read_text().splitlines() if it.startswith("/"))
                elif (origin := json.loads(file.read_text()))["dir_info"]["editable"]:
                    yield unquote(urlsplit(origin["url"]).path)


def _mirror(real: Path, mirror: Path, *, copies: bool) -> None:
    """Nearest first. What `mirror` has already is kept."""
    room, waiting = _MOST_ENTRIES, deque([(_entries(real.absolute()), mirror)])
    mirror.mkdir(parents=True, exist_ok=True)
    while waiting:
        entries, folder = waiting.popleft()
        for entry in entries:
            target = folder / entry.name
            with suppress(OSError):  # It is there already, has gone since, or is not ours to read.
                inner = _entries(Path(entry)) if room > 0 and _may_be_mirrored(entry) else None
                if inner is not None and len(inner) < min(room, _MOST_IN_A_FOLDER):
                    target.mkdir()
                    room -= len(inner) + 1
                    waiting.append((inner, target))
                elif copies and entry.is_file() and entry.stat().st_size <= _MOST_COPIED_BYTES:
                    shutil.copy2(entry, target)
                else:
                    target.symlink_to(entry)


def _may_be_mirrored(entry: os.DirEntry[str]) -> bool:
    """Neither a checkout, whose files are what is measured, nor devbench's own cache."""
    return (
        entry.is_dir(follow_symlinks=False)
        and os.access(entry, os.R_OK | os.W_OK)
        and not Path(entry, ".git").exists()
        and Path(entry) != cache_dir().absolute()
    )


def _entries(folder: Path) -> list[os.DirEntry[str]]:
    """Hidden ones first, since that is where programs keep their state."""
    with suppress(OSError), os.scandir(folder) as entries:
        return sorted(entries, key=lambda entry: (not entry.name.startswith("."), entry.name))
    return []
