"""The files that a run leaves in its bundle, and where it may not leave them."""

import json
import logging
import os
import re
import shutil
import tempfile
from collections.abc import Collection, Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

from devbench.judge import judge
from devbench.report import Context, render
from devbench.results import stored
from devbench.results.build import BLOBS, MANIFEST
from devbench.results.bundle import BUILD, INCOMING, LOGS, PAGE, PROFILES, RESULTS
from devbench.results.model import Results
from devbench.results.payload import LocalPayload
from devbench.results.reasons import Code
from devbench.system import log
from devbench.system.errors import BugError, DevbenchError
from devbench.system.locks import lock, try_lock

_LOGGER = logging.getLogger(__name__)
_DRAFT = ".devbench-draft-"
_CONTENTS = ".devbench-contents"
"""Lists what devbench wrote in a folder. Nothing else there is ever replaced."""
_ENTRIES = frozenset({RESULTS, PAGE, LOGS, PROFILES, BUILD})
_BLOB = rf"{BUILD}/{BLOBS}/[0-9a-f]{{64}}"
_LOG = f"{LOGS}/{log.FILE}"
_NOBODYS = re.compile(rf"\.devbench-.*|{_LOG}|(.*/)?\.DS_Store", re.DOTALL)
"""What a run that did not finish leaves, and what macOS leaves wherever its user looks."""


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


def require_no_build(out: Path) -> None:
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
        stored.save(results, out / RESULTS)
    except DevbenchError as error:
        raise NotStoredError(str(error), results) from None


def write_page(results: Results, out: Path, context: Context | None = None) -> None:
    """Write the page if there is room. The verdict does not rest on it."""
    try:
        stored.write_text(render(judge(results), "html", context or Context()), out / PAGE)
    except DevbenchError as error:
        _LOGGER.warning("%s", _as_in_the_bundle(f"The page is left out. {error}"))


def measured_nothing(results: Results) -> bool:
    """Whether the run had no device, or was cancelled before a launch had ended."""
    has_findings = any(result.metrics or result.failure for result in results.results)
    return (results.no_device or results.cancelled) and not has_findings


@contextmanager
def replacing(out: Path, extras: Collection[str] = ()) -> Iterator[Path]:
    """Yield a folder to write a bundle in. It then replaces the one in `out`, whole or not at all.

    `extras` names what else will be written there. `out` may be a mount point or the working
    directory, so it cannot itself be swapped. Instead one rename makes the draft `INCOMING`, from
    which moment readers prefer it, and its few entries move in.
    """
    made = [folder for folder in (out, *out.parents) if not folder.exists()]
    try:
        with _own_draft(out, extras) as draft:
            try:
                yield draft
            except Exception as error:
                if not isinstance(error, DevbenchError | OSError) or isinstance(error, BugError):
                    _keep_log(draft, out)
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
def _own_draft(out: Path, extras: Collection[str]) -> Iterator[Path]:
    with ExitStack() as stack:
        try:
            out.mkdir(parents=True, exist_ok=True)
            with lock(out, make="folder", required=False):
                _require_own(out, extras)
                _tidy(out)
                draft = Path(tempfile.mkdtemp(prefix=_DRAFT, dir=out))
                stack.callback(shutil.rmtree, draft, ignore_errors=True)
                stack.enter_context(lock(draft, make="folder", required=False))
        except OSError as error:
            raise DevbenchError(_cannot_store(out, error)) from None
        yield draft


def _require_own(out: Path, extras: Collection[str]) -> None:
    """Refuse a folder with files but no bundle, or whose bundle has a stranger's file inside it."""
    listed = _contents(out) | _contents(out / INCOMING)
    replaced = sorted({*_ENTRIES, *extras, *_names(out / INCOMING)} if listed else _names(out))
    for name in _files(out, replaced):
        is_blob = f"{BUILD}/{MANIFEST}" in listed and re.fullmatch(_BLOB, name)
        if not (name in listed or is_blob or _NOBODYS.fullmatch(name)):
            raise DevbenchError(
                f"{out} holds {name}, which is not part of a bundle that devbench wrote there. "
                "Move it, or choose a new or empty folder with --out."
            )


def _commit(draft: Path, out: Path) -> None:
    try:
        if _contents(out) and measured_nothing(results := stored.load(Results, draft / RESULTS)):
            if any(one.unavailable and one.unavailable.code is Code.BUG for one in results.results):
                _keep_log(draft, out)
            _LOGGER.warning("Nothing was measured, so %s still holds the earlier bundle.", out)
            return
        files = [name for name in _files(draft, _names(draft)) if not re.fullmatch(_BLOB, name)]
        (draft / _CONTENTS).write_text(json.dumps(sorted(files)))
        with lock(out, make="folder", required=False):
            _require_own(out, _names(draft))
            _finish(out)
            draft.rename(out / INCOMING)
            _finish(out)
    except (OSError, DevbenchError) as error:
        message = _cannot_store(out, error) if isinstance(error, OSError) else str(error)
        if (draft / RESULTS).exists():
            raise NotStoredError(message, stored.load(Results, draft / RESULTS)) from None
        raise DevbenchError(message) from None


def _finish(out: Path) -> None:
    """Move an incoming bundle into its place. Whoever comes next does so, if we are killed."""
    incoming = out / INCOMING
    if files := _contents(incoming):
        for name in _ENTRIES - {file.partition("/")[0] for file in files}:
            _remove(out / name)
        for name in _names(incoming) - {_CONTENTS}:
            _remove(out / name)
            (incoming / name).rename(out / name)
        (incoming / _CONTENTS).replace(out / _CONTENTS)
    _remove(incoming)


def _tidy(out: Path) -> None:
    """Clear up after runs that were killed."""
    _finish(out)
    for draft in out.glob(f"{_DRAFT}*"):
        with try_lock(draft, required=False) as abandoned:
            if abandoned:
                shutil.rmtree(draft)


def _keep_log(draft: Path, out: Path) -> None:
    """The log has the traceback of a bug."""
    with suppress(OSError):
        (out / LOGS).mkdir(exist_ok=True)
        (draft / _LOG).replace(out / _LOG)


def _contents(folder: Path) -> set[str]:
    with suppress(OSError, ValueError, TypeError):
        return set(map(str, json.loads((folder / _CONTENTS).read_text())))
    return set()


def _names(folder: Path) -> set[str]:
    return {path.name for path in folder.glob("*")}


def _files(folder: Path, entries: Iterable[str]) -> Iterator[str]:
    """Yield the path of all but the folders in these entries. Links are not followed."""
    for entry in entries:
        if _is_folder(path := folder / entry):
            yield from _files(folder, (f"{entry}/{inner.name}" for inner in path.iterdir()))
        elif os.path.lexists(path):
            yield entry


def _remove(path: Path) -> None:
    if _is_folder(path):
        shutil.rmtree(path)
    else:
        path.unlink(missing_ok=True)


def _is_folder(path: Path) -> bool:
    return path.is_dir() and not path.is_symlink()


def _cannot_store(out: Path, error: OSError) -> str:
    return (
        f"Cannot store the bundle in {out}: {error.strerror}. "
        "Make room there, or choose another folder with --out."
    )


def _as_in_the_bundle(message: str) -> str:
    """A draft's name would mean nothing to the reader, and is gone by then."""
    return re.sub(rf"{re.escape(_DRAFT)}\w+/?", "", message)
