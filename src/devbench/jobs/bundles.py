"""The files that a run leaves in its bundle, and where it may not leave them."""

import fcntl
import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from devbench.judge import judge
from devbench.report import Context, render, results_json
from devbench.results import stored
from devbench.results.build import BLOBS, MANIFEST, Build
from devbench.results.bundle import BUILD, INCOMING, LOGS, PAGE, PROFILES, RESULTS
from devbench.results.model import Results
from devbench.results.payload import LocalPayload
from devbench.system import log
from devbench.system.errors import BugError, DevbenchError

_LOGGER = logging.getLogger(__name__)
_DRAFT = ".devbench-draft-"
_CONTENTS = ".devbench-contents"
_OUR_FILE = re.compile(rf"{RESULTS}|{PAGE}|{BUILD}/{MANIFEST}|({LOGS}|{PROFILES})/.+")
_OUR_LOG = re.compile(rf"{LOGS}/(case-\d+-[\w.=-]*\.log|{log.FILE}(\.1)?)")


class NotStoredError(DevbenchError):
    """A run was measured, but its results could not be written. Its verdict is still to be told."""

    def __init__(self, message: str, results: Results) -> None:
        super().__init__(message)
        self.results = results


def require_apart(out: Path, baseline: Path) -> None:
    if baseline.resolve() in [path.resolve() for path in (out, out / RESULTS, out / BUILD)]:
        raise DevbenchError(f"{out} holds the baseline. Write this run elsewhere, with --out.")


def require_outside(out: Path, payloads: Iterable[LocalPayload]) -> None:
    for original in (path for local in payloads for path in (local.originals or {}).values()):
        if original.is_dir() and out.resolve().is_relative_to(original.resolve()):
            raise DevbenchError(
                f"{out} lies in {original}, so each bundle would join the next run's payload. "
                "Choose a folder outside it with --out."
            )


def require_no_strangers(out: Path) -> None:
    """A bundle may replace an earlier one, but not the user's own files of the same names."""
    found = [path for path in (out / RESULTS, out / BUILD / MANIFEST) if path.is_file()]
    strangers = [path for path in found if not _is_ours(path)]
    if not found and (out / PAGE).is_file():
        strangers.append(out / PAGE)
    if strangers:
        raise DevbenchError(
            f"{strangers[0]} is not part of a bundle, and would be overwritten. "
            "Move it, or choose another folder with --out."
        )


def _is_ours(path: Path) -> bool:
    with path.open("rb") as file:
        return bool(re.match(rb'\s*\{\s*"format"\s*:\s*\d', file.read(100)))


def require_no_build(out: Path) -> None:
    require_no_strangers(out)
    if (out / BUILD / MANIFEST).exists():
        raise DevbenchError(
            f"{out} holds a build, which these results would be taken to describe. "
            "Choose another folder with --out."
        )


def write_without_build(results: Results, out: Path) -> None:
    require_no_build(out)
    with replacing(out) as draft:
        write_results(results, draft)
        write_page(results, draft)


def write_results(results: Results, out: Path) -> None:
    try:
        stored.write_text(results_json(results), out / RESULTS)
    except DevbenchError as error:
        raise NotStoredError(str(error), results) from None


def write_page(results: Results, out: Path, context: Context | None = None) -> None:
    """Write the page if there is room. The verdict does not rest on it."""
    try:
        stored.write_text(render(judge(results), "html", context or Context()), out / PAGE)
    except DevbenchError as error:
        _LOGGER.warning("%s", _as_in_the_bundle(f"The page is left out. {error}"))


@contextmanager
def replacing(out: Path) -> Iterator[Path]:
    """Yield a folder to write a bundle in. It then replaces the one in `out`, whole or not at all.

    `out` may hold the user's files too, so it cannot itself be swapped. Instead one rename makes
    the draft `INCOMING`, from which moment readers prefer it, and its files move in one by one.
    """
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        with _own_draft(out) as draft:
            try:
                yield draft
            except Exception as error:
                if not isinstance(error, DevbenchError | OSError) or isinstance(error, BugError):
                    with suppress(OSError):
                        _move(draft, out, f"{LOGS}/{log.FILE}")
                raise
            _commit(draft, out)
    except DevbenchError as error:
        error.args = (_as_in_the_bundle(str(error)),)
        raise
    finally:
        for folder in made:
            with suppress(OSError):
                folder.rmdir()


@contextmanager
def _own_draft(out: Path) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            with _locked(out):
                _tidy(out)
                draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=out))
                stack.callback(shutil.rmtree, draft, ignore_errors=True)
                stack.enter_context(_locked(draft))
        except OSError as error:
            raise DevbenchError(_cannot_store(out, error)) from None
        yield draft


def _commit(draft: Path, out: Path) -> None:
    try:
        names = [path.relative_to(draft).as_posix() for path in draft.rglob("*") if path.is_file()]
        blobs = {name for name in names if name.startswith(f"{BUILD}/{BLOBS}/")}
        (draft / _CONTENTS).write_text(json.dumps(sorted({*names} - blobs)))
        for name in names:
            (out / name).parent.mkdir(parents=True, exist_ok=True)
        with _locked(out):
            _finish(out)
            for name in blobs:  # Named by their contents, they do the old bundle no harm.
                _move(draft, out, name)
            draft.rename(out / INCOMING)
            _finish(out)
    except OSError as error:
        results = draft / RESULTS
        if results.exists():
            raise NotStoredError(_cannot_store(out, error), stored.load(Results, results)) from None
        raise DevbenchError(_cannot_store(out, error)) from None


def _finish(out: Path) -> None:
    """Move an incoming bundle into its place. Whoever comes next does so, if we are killed."""
    incoming = out / INCOMING
    if (incoming / _CONTENTS).exists():
        new = _contents(incoming)
        logs = (f"{LOGS}/{path.name}" for path in (out / LOGS).glob("*.log*"))
        for name in {PAGE, *_contents(out), *filter(_OUR_LOG.fullmatch, logs)} - {*new}:
            (out / name).unlink(missing_ok=True)
        for name in new:
            if (incoming / name).exists():
                _move(incoming, out, name)
        if f"{BUILD}/{MANIFEST}" in new:
            Build.open(out / BUILD).drop_unused_blobs()
        _move(incoming, out, _CONTENTS)
    shutil.rmtree(incoming, ignore_errors=True)


def _tidy(out: Path) -> None:
    """Clear up after runs that were killed."""
    _finish(out)
    for draft in out.glob(f"{_DRAFT}*"):
        with suppress(BlockingIOError), _locked(draft, fcntl.LOCK_NB):
            shutil.rmtree(draft)


def _contents(folder: Path) -> list[str]:
    """List a bundle's own files, but for its blobs. The list may have come from anywhere."""
    with suppress(OSError, ValueError, TypeError):
        names = json.loads((folder / _CONTENTS).read_text())
        return [name for name in names if _OUR_FILE.fullmatch(name) and ".." not in name.split("/")]
    return []


def _move(source: Path, target: Path, name: str) -> None:
    (target / name).parent.mkdir(parents=True, exist_ok=True)
    (source / name).replace(target / name)


@contextmanager
def _locked(folder: Path, flags: int = 0) -> Iterator[None]:
    descriptor = os.open(folder, os.O_RDONLY)
    try:
        try:
            fcntl.flock(descriptor, fcntl.LOCK_EX | flags)
        except BlockingIOError:
            raise
        except OSError:  # Some network file systems cannot lock a folder.
            _LOGGER.info("%s cannot be locked.", folder)
        yield
    finally:
        os.close(descriptor)


def _cannot_store(out: Path, error: OSError) -> str:
    return (
        f"Cannot store the bundle in {out}: {error.strerror}. "
        "Make room there, or choose another folder with --out."
    )


def _as_in_the_bundle(message: str) -> str:
    """A draft's name would mean nothing to the reader, and is gone by then."""
    return re.sub(rf"{re.escape(_DRAFT)}\w+/?", "", message)
