"""Building a commit apart from the workspace, once: the result is kept on this machine.

A build is made from a tree, a command and an environment. It always starts from a clean checkout,
and is used again only if it finished and all three are the same.

    builds/<shelf>/<hash of repository, commit, command and environment>/
        tree/NAME/   the checkout, built where it stays, since programs remember their paths;
                     NAME is that of the user's own, as some builds insist on it
        build.log
        fetched      written once the checkout is whole
        began        written as the command starts
        built        written once it has succeeded; it holds the size, and a hash of the edits

An entry's folder is its lock: shared while it is in use, exclusive while it changes.
"""

import hashlib
import json
import logging
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass, field
from pathlib import Path
from typing import Literal

from devbench.payloads import checkouts, edits
from devbench.payloads.checkouts import Credential
from devbench.payloads.environments import Overrides, moved_variables, variables_with
from devbench.system import git, log, masking
from devbench.system.cache import DAY, Retention, cache_dir, size_of
from devbench.system.errors import DevbenchError
from devbench.system.locks import POLL_SECONDS, try_lock
from devbench.system.relocation import Relocation

__all__ = [
    "BuildError",
    "BuiltTree",
    "Credential",
    "Recipe",
    "built",
    "fetch",
    "run_command",
]

MAX_BYTES = 20 * 10**9
MAX_IDLE_SECONDS = 30 * DAY
BUILD_SECONDS = 6 * 3600

_LOGGER = logging.getLogger(__name__)
_LOG_TAIL_BYTES = 4000
_SHELVES = ("trusted", "pull-request")
# The build's process group ends when our end of its stdin closes, so also when we are killed.
_GUARDED = (
    "exec 3<&0 </dev/null; { read -r _ <&3; kill -KILL 0; } & "
    'exec bash --noprofile --norc -eo pipefail -c "$1" 3<&-'
)

Echo = Callable[[str], None]


class BuildError(DevbenchError):
    """A commit could not be checked out or built."""

    def __init__(self, problem: str, output: str = "", log_file: Path | None = None) -> None:
        whole = f"The whole log is {log_file}." if log_file else ""
        super().__init__("\n".join(filter(None, [problem, output, whole])))
        self.problem = problem
        self.output = output
        """The end of what the command printed."""
        self.log_file = log_file


@dataclass(frozen=True)
class Recipe:
    """What to build, and for whom."""

    folder: Path
    """The folder of the user's checkout that the command is written for."""
    commit: str
    """A full hash."""
    command: str
    environment: str = ""
    """What `environments.environment_digest` gives for the command and `variables`."""
    variables: Overrides = field(default_factory=dict)
    edits: tuple[str, ...] = ()
    """The paths to take from the working tree, whose HEAD the commit must then be."""
    owner: str = ""
    """Who alone may use it, if more than the above may have steered it."""
    shelf: Literal["trusted", "pull-request"] = "trusted"
    """A pull request may take a trusted build, but never the other way round."""
    scratch: Path | None = None
    """For a fork's run: build here, and add nothing to what the machine keeps."""


@dataclass(frozen=True)
class BuiltTree:
    top: Path
    """The top of the checkout."""
    reused: bool
    began: int
    ended: int
    """When the command ran, in nanoseconds by the clock that dates files."""
    sources: str = ""
    """A hash of all that it was made from."""


def fetch(recipe: Recipe, credential: Credential | None = None) -> Path:
    """Return a checkout of the commit, which may be built. Then `built` needs no credential."""
    entries, name = _entries(recipe), _top(recipe).name
    with _own_disk():
        while not (entry := next((it for it in entries if _record(it, name)), None)):
            with try_lock(entries[-1], make="folder") as ours:
                if ours and not _record(entries[-1], name):
                    return _fresh_checkout(recipe, entries[-1], credential)
            time.sleep(POLL_SECONDS)
    return entry / "tree" / name


@contextmanager
def built(
    recipe: Recipe,
    echo: Echo = lambda text: None,
    on_start: Callable[[], None] = lambda: None,
    since: int = 0,
) -> Iterator[BuiltTree]:
    """Yield the built checkout, which is not removed meanwhile. `echo` gets the build's output.

    No build serves that began before `since`. If another job is building the same, wait for it.
    """
    entries, reused, top = _entries(recipe), True, _top(recipe)
    with _own_disk():
        edited = edits.digest(top, recipe.edits)

    def serves(entry: Path) -> bool:
        return _record(entry, top.name)[1:] == [edited] and _time(entry / "began") >= since

    while True:
        for entry in sorted(entries, key=lambda entry: -_time(entry / "built")):
            with try_lock(entry, shared=True) as ours:
                if ours and serves(entry):
                    if not recipe.scratch:
                        entry.touch()
                    times = _time(entry / "began"), _time(entry / "built")
                    yield BuiltTree(entry / "tree" / top.name, reused, *times, entry.name + edited)
                    return
        with _own_disk(), try_lock(entries[-1], make="folder") as ours:
            if ours and not serves(entries[-1]):
                on_start()
                reused, since, edited = False, 0, _build(recipe, entries[-1], echo)
                continue
        time.sleep(POLL_SECONDS)


def run_command(
    command: str,
    folder: Path,
    log_file: Path,
    echo: Echo = lambda text: None,
    variables: Mapping[str, str] | None = None,
) -> None:
    """Run a build's command in bash, without the action's token, and end all that it started."""
    masking.hide_secrets(os.environ)
    masking.hide_in_command(command)
    deadline = time.monotonic() + BUILD_SECONDS
    if not folder.is_dir():
        raise BuildError(f"There is no folder {folder} to build in.")
    with (
        log.call(_LOGGER, "build", command) as call,
        log_file.open("wb") as writer,
        log_file.open(errors="replace") as reader,
        subprocess.Popen(
            ["/bin/sh", "-c", _GUARDED, "sh", command],
            cwd=folder,
            stdin=subprocess.PIPE,
            stdout=writer,
            stderr=writer,
            env={**(variables or variables_with({})), "PWD": str(folder)},
            start_new_session=True,
        ) as process,
    ):
        status = None
        while status is None and time.monotonic() < deadline:
            with suppress(subprocess.TimeoutExpired):
                call.status = status = process.wait(POLL_SECONDS)
            while text := reader.read(1 << 16):
                echo(text)
    if status != 0:
        late = f"did not end in {BUILD_SECONDS // 3600} hours"
        how = late if status is None else f"ended with status {status}"
        ending = log.end_of(log_file, _LOG_TAIL_BYTES).strip()
        raise BuildError(f"The build command {how}.", ending, log_file)


def _top(recipe: Recipe) -> Path:
    if top := git.top_folder(recipe.folder):
        return top
    raise BuildError(f"{recipe.folder} is not in a git checkout, so no other commit can be built.")


def _entries(recipe: Recipe) -> list[Path]:
    """The places where this build may be. It is made in the last."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", recipe.commit):
        raise BuildError(f"{recipe.commit!r} is not the full hash of a commit.")
    top = _top(recipe)
    repository = checkouts.without_password(git.remote_url(top) or str(git.common_folder(top)))
    inside = str(recipe.folder.resolve().relative_to(top))
    tree = [repository, top.name, recipe.commit, bool(recipe.edits)]
    identity = json.dumps([tree, inside, recipe.command, recipe.environment, recipe.owner])
    name = hashlib.sha256(identity.encode()).hexdigest()[:24]
    shelves = [_builds() / shelf for shelf in _SHELVES[: _SHELVES.index(recipe.shelf) + 1]]
    if recipe.scratch:
        shelves.append(recipe.scratch.resolve())
    return [shelf / name for shelf in shelves]


def _record(entry: Path, name: str) -> list[str]:
    """Its size and the hash of its edits; nothing unless it is built."""
    with suppress(OSError, ValueError):
        if (entry / "tree" / name).is_dir():
            return (entry / "built").read_text().split()
    return []


def _time(marker: Path) -> int:
    with suppress(OSError):
        return marker.stat().st_mtime_ns
    return 0


def _builds() -> Path:
    return cache_dir().resolve() / "builds"


def _build(recipe: Recipe, entry: Path, echo: Echo) -> str:
    """Return the hash of the edits as they were copied: the user may be saving more."""
    (entry / "built").unlink(missing_ok=True)
    top, tree = _top(recipe), _fresh_checkout(recipe, entry, None)
    edits.lay_over(top, tree, recipe.edits)
    edited = edits.digest(tree, recipe.edits)
    # Nothing that names the workspace may build head again, nor write there.
    move = Relocation(top, tree)
    edits.prepare(move, recipe.edits)
    variables = moved_variables(variables_with(recipe.variables), move)
    own = {"GITHUB_WORKSPACE": str(tree), "GITHUB_SHA": recipe.commit}
    variables |= {name: value for name, value in own.items() if name in variables}
    folder = tree / recipe.folder.resolve().relative_to(top)
    (entry / "began").touch()
    run_command(move.command(recipe.command), folder, entry / "build.log", echo, variables)
    (entry / "built").write_text(f"{size_of(entry)} {edited}")
    return edited


def _fresh_checkout(recipe: Recipe, entry: Path, credential: Credential | None) -> Path:
    """Start from the commit alone, whatever an earlier build left."""
    top = _top(recipe)
    tree = entry / "tree" / top.name
    entry.touch()
    if not recipe.scratch:
        _prune()
    if (entry / "fetched").exists():
        with suppress(git.GitError):
            checkouts.reset(tree)
            return tree
        (entry / "fetched").unlink()
    try:
        checkouts.check_out(top, recipe.commit, tree, credential)
    except git.GitError as error:
        raise BuildError(f"Cannot check out {recipe.commit[:7]}.", str(error)) from None
    (entry / "fetched").touch()
    return tree


@contextmanager
def _own_disk() -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise BuildError(
            f"Cannot build in {error.filename or _builds()}: {error.strerror}. "
            "Make room there, or set DEVBENCH_CACHE_DIR."
        ) from None


def _prune() -> None:
    Retention("builds/*/*", MAX_IDLE_SECONDS, MAX_BYTES, size=_recorded_size).prune()


def _recorded_size(entry: Path) -> int:
    try:
        return int((entry / "built").read_text().partition(" ")[0])
    except (OSError, ValueError):
        return size_of(entry)
