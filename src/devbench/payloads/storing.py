"""Writing a build, which makes head's payloads the base of a later run."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

from devbench.payloads import cache
from devbench.payloads.definitions import invocation_of, policies_of
from devbench.profiles.symbols import Symbols
from devbench.results import stored
from devbench.results.build import BLOBS, MANIFEST, Build, Built, Manifest
from devbench.results.payload import LocalPayload, PayloadFile
from devbench.suite import Variant
from devbench.system import git
from devbench.system.errors import DevbenchError

MAX_STORED_RESOURCE_BYTES = 50 * 10**6


def write_build(
    payloads: Sequence[tuple[Variant, LocalPayload]],
    folder: Path,
    workspace: Path,
    commit: str | None,
    *,
    public: bool = False,
) -> Build:
    """Write a build, and keep what it does not hold in the runner's cache.

    A `public` one holds nothing from outside the workspace, and no untracked resource.

    An earlier build in `folder` stays whole until the new manifest replaces its own.
    """
    held: dict[str, Path] = {}
    cached: dict[str, Path] = {}
    named: list[LocalPayload] = []
    workspace = workspace.resolve()
    for variant, local in payloads:
        left_out = set(_left_out(variant, local, workspace, public=public))
        shareable = (path for path in local.symbols if not public or _inside(path, workspace))
        named.append(replace(local, symbols=tuple(shareable)))
        for path, file in local.payload.files.items():
            place = cached if path.partition("/")[0] in left_out else held
            place[file.sha256] = local.sources[path]
    build = Build(folder, Manifest(commit=commit, payloads=[_built(*item) for item in payloads]))
    with _room_in(folder):
        _write_blobs(build, held)
        _write_symbols(build, named)
        cache.keep({sha256: cached[sha256] for sha256 in cached.keys() - held.keys()})
    stored.save(build.manifest, folder / MANIFEST)
    build.drop_unused_blobs()
    return build


def keep_build(
    payloads: Sequence[tuple[Variant, LocalPayload]], scratch: Path, commit: str | None
) -> Manifest:
    """Put all of a build's files in the runner's cache, and return what names them."""
    build = Build(scratch, Manifest(commit=commit, payloads=[_built(*item) for item in payloads]))
    locals_ = [local for _, local in payloads]
    files = {
        file.sha256: local.sources[path]
        for local in locals_
        for path, file in local.payload.files.items()
    }
    with _room_in(scratch):
        _write_blobs(build, {})
        _write_symbols(build, locals_)
        cache.keep(files | {table.name: table for table in (scratch / BLOBS).iterdir()})
    return build.manifest


@contextmanager
def _room_in(folder: Path) -> Iterator[None]:
    try:
        yield
    except OSError as error:
        raise DevbenchError(
            f"Cannot store the build: {error.filename or folder}: {error.strerror}. "
            "Make room there, or choose another folder with --out or DEVBENCH_CACHE_DIR."
        ) from None


def _left_out(
    variant: Variant, local: LocalPayload, workspace: Path, *, public: bool
) -> Iterator[str]:
    """The program, libraries and resources that their owner may never have meant to upload."""
    for name, resource in variant.benchmark.resources.items():
        top = local.payload.resources[name]
        files = local.payload.under(top)
        originals = [local.original(path) for path in files]
        by_default = (
            not resource.url
            and sum(file.size for file in files.values()) <= MAX_STORED_RESOURCE_BYTES
            and all(_inside(path, workspace) for path in originals)
            and (not public or _are_tracked(originals, local.original(top)))
        )
        if not (by_default if resource.store is None else resource.store):
            yield top
    for path in local.payload.code if public else ():
        if not _inside(local.original(path), workspace):
            yield path.partition("/")[0]


def _inside(path: Path, workspace: Path) -> bool:
    return path.resolve().is_relative_to(workspace)


def _are_tracked(files: Sequence[Path], top: Path) -> bool:
    """Whether git has each of the files at or under `top`. A link counts as what it leads to."""
    top = top.resolve()
    listing = ("--literal-pathspecs", "ls-files", "-z", "--recurse-submodules", "--", top.name)
    tracked = {top.parent / path for path in (git.ask(top.parent, *listing) or "").split("\0")}
    return all(file.resolve() in tracked for file in files)


def _built(variant: Variant, local: LocalPayload) -> Built:
    resources = variant.benchmark.resources.values()
    return Built(
        benchmark=variant.name,
        params=variant.params,
        version=variant.benchmark.version,
        payload=local.payload,
        # A URL with a password or a query may hold a secret, and an artifact is no place for one.
        urls={
            r.sha256: r.url
            for r in resources
            if r.url and r.sha256 and not re.search("[@?]", r.url)
        },
        invocation=invocation_of(variant),
        policies=policies_of(variant),
    )


def _write_blobs(build: Build, sources: dict[str, Path]) -> None:
    (build.folder / BLOBS).mkdir(parents=True, exist_ok=True)
    for sha256, source in sources.items():
        partial = build.blob(sha256).with_suffix(".partial")
        cache.copy_checked(source, partial, sha256)
        partial.replace(build.blob(sha256))


def _write_symbols(build: Build, payloads: Sequence[LocalPayload]) -> None:
    """Base's checkout is gone when it is profiled. Its tables are far smaller than its copies."""
    known: dict[tuple[str, tuple[Path, ...]], list[PayloadFile]] = {}
    for built, local in zip(build.manifest.payloads, payloads, strict=True):
        key = local.payload.digest, local.symbols
        if key not in known:
            tables = {hashlib.sha256(table).hexdigest(): table for table in Symbols(local).packed()}
            for sha256, table in tables.items():
                build.blob(sha256).write_bytes(table)
            known[key] = [PayloadFile(sha256=name, size=len(it)) for name, it in tables.items()]
        built.symbols = known[key]
