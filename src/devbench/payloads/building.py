"""Building a commit apart from the workspace, once: the result is kept on this machine.

    builds/<shelf>/<hash of repository, commit and command>/
        tree/NAME/   the checkout, built where it stays, since programs remember their paths;
                     NAME is that of the user's own, as some builds insist on it
        build.log
        fetched      written once the checkout is whole
        built        written once the command has succeeded; it holds the size

An entry's folder is its lock: shared while it is in use, exclusive while it changes.
"""

import hashlib
import json
import logging
import os
import re
import subprocess
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from devbench.payloads import checkouts, edits
from devbench.payloads.checkouts import Credential
from devbench.results.stored import write_text
from devbench.system import git, log, masking
from devbench.system.cache import DAY, Retention, cache_dir, size_of
from devbench.system.errors import DevbenchError
from devbench.system.locks import POLL_SECONDS, lock, try_lock

__all__ = [
    "BuildError",
    "BuiltTree",
    "Credential",
    "Recipe",
    "built",
    "built_with_edits",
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
    shelf: Literal["trusted", "pull-request"] = "trusted"
    """A pull request may take a trusted build, but never the other way round."""
    scratch: Path | None = None
    """For a fork's run: build here, and add nothing to what the machine keeps."""


@dataclass(frozen=True)
class BuiltTree:
    top: Path
    """The top of the checkout."""
    reused: bool


def fetch(recipe: Recipe, credential: Credential | None = None) -> None:
    """Check the commit out, unless it is built already. Then `built` needs no credential."""
    entries = _entries(recipe)
    with _own_disk():
        while not any((entry / "built").exists() for entry in entries):
            with try_lock(entries[-1], make="folder") as ours:
                if ours:
                    if not (entries[-1] / "built").exists():
                        _fresh_checkout(recipe, entries[-1], credential)
                    return
            time.sleep(POLL_SECONDS)


@contextmanager
def built(
    recipe: Recipe, echo: Echo = lambda text: None, on_start: Callable[[], None] = lambda: None
) -> Iterator[BuiltTree]:
    """Yield the built checkout, which is not removed meanwhile. `echo` gets the build's output.

    If another job is building the same, wait for it.
    """
    entries, reused, name = _entries(recipe), True, _top(recipe).name
    while True:
        for entry in entries:
            with try_lock(entry, shared=True) as ours:
                if ours and _is_built(entry, name):
                    if not recipe.scratch:
                        entry.touch()
                    yield BuiltTree(entry / "tree" / name, reused)
                    return
        with _own_disk(), try_lock(entries[-1], make="folder") as ours:
            if ours and not _is_built(entries[-1], name):
                reused = False
                on_start()
                _build(recipe, entries[-1], echo)
                continue
        time.sleep(POLL_SECONDS)


@contextmanager
def built_with_edits(recipe: Recipe, on_start: Callable[[], None]) -> Iterator[BuiltTree]:
    """As `built`, with the working tree's edits laid over the commit, which must be its HEAD.

    That checkout is kept too, so that the next build redoes only what was edited since.
    """
    top = _top(recipe)
    if not (edited := edits.edited_paths(top)):
        with built(recipe, on_start=on_start) as tree:
            yield tree
        return
    plain = _entries(recipe)[-1]
    entry = plain.with_name(f"{plain.name}-edited")
    checkout, record = entry / "tree" / top.name, entry / "edits"
    with lock(entry, make="folder"):
        on_start()
        with _own_disk():
            if not (record.exists() and (entry / "fetched").exists()):
                _fresh_checkout(recipe, entry, None)
                record.write_text("[]")
            entry.touch()
            touched = sorted({*json.loads(record.read_text()), *edited})
            write_text(json.dumps(touched), record)
            edits.lay_over(top, checkout, touched)
            _run_in(recipe, entry, lambda text: None)
        yield BuiltTree(checkout, reused=False)


def run_command(
    command: str,
    folder: Path,
    log_file: Path,
    echo: Echo = lambda text: None,
    env: dict[str, str] | None = None,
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
            env=git.environment() | masking.users_tokens() | {"PWD": str(folder)} | (env or {}),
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
    """The places where this build may be, best first. It is made in the last."""
    if not re.fullmatch(r"[0-9a-f]{40}|[0-9a-f]{64}", recipe.commit):
        raise BuildError(f"{recipe.commit!r} is not the full hash of a commit.")
    top = _top(recipe)
    repository = checkouts.without_password(git.remote_url(top) or str(git.common_folder(top)))
    inside = str(recipe.folder.resolve().relative_to(top))
    identity = json.dumps([repository, top.name, recipe.commit, inside, recipe.command])
    name = hashlib.sha256(identity.encode()).hexdigest()[:24]
    shelves = [_builds() / shelf for shelf in _SHELVES[: _SHELVES.index(recipe.shelf) + 1]]
    if recipe.scratch:
        shelves.append(recipe.scratch.resolve())
    return [shelf / name for shelf in shelves]


def _is_built(entry: Path, name: str) -> bool:
    return (entry / "built").exists() and (entry / "tree" / name).is_dir()


def _builds() -> Path:
    return cache_dir().resolve() / "builds"


def _build(recipe: Recipe, entry: Path, echo: Echo) -> None:
    (entry / "built").unlink(missing_ok=True)
    _fresh_checkout(recipe, entry, None)
    _run_in(recipe, entry, echo)


def _run_in(recipe: Recipe, entry: Path, echo: Echo) -> None:
    top = _top(recipe)
    tree = entry / "tree" / top.name
    # A command that names the workspace must not build head again, nor write there.
    command = re.sub(rf"{re.escape(str(top))}(?![\w.-])", lambda _: str(tree), recipe.command)
    moved = {"GITHUB_WORKSPACE": str(tree), "GITHUB_SHA": recipe.commit}
    env = {name: value for name, value in moved.items() if name in os.environ}
    folder = tree / recipe.folder.resolve().relative_to(top)
    run_command(command, folder, entry / "build.log", echo, env)
    (entry / "built").write_text(str(size_of(entry)))


def _fresh_checkout(recipe: Recipe, entry: Path, credential: Credential | None) -> None:
    """Start from the commit alone, whatever an earlier build that failed or was killed left."""
    top = _top(recipe)
    entry.touch()
    if not recipe.scratch:
        _prune()
    if (entry / "fetched").exists():
        with suppress(git.GitError):
            return checkouts.reset(entry / "tree" / top.name)
        (entry / "fetched").unlink()
    try:
        checkouts.check_out(top, recipe.commit, entry / "tree" / top.name, credential)
    except git.GitError as error:
        raise BuildError(f"Cannot check out {recipe.commit[:7]}.", str(error)) from None
    return (entry / "fetched").touch()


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
        return int((entry / "built").read_text())
    except (OSError, ValueError):
        return size_of(entry)
