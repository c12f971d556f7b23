"""Writing a build, which makes head's payloads the base of a later run."""

import hashlib
import re
from collections.abc import Iterator, Sequence
from pathlib import Path

from devbench.payloads import cache
from devbench.payloads.definitions import invocation_of, policies_of
from devbench.profiles.symbols import Symbols
from devbench.results import stored
from devbench.results.build import BLOBS, MANIFEST, Build, Built, Manifest
from devbench.results.payload import LocalPayload, PayloadFile
from devbench.suite import Variant
from devbench.system.errors import DevbenchError

MAX_STORED_RESOURCE_BYTES = 50 * 10**6


def write_build(
    payloads: Sequence[tuple[Variant, LocalPayload]],
    folder: Path,
    workspace: Path,
    commit: str | None,
) -> Build:
    """Write a build, and keep what it does not hold in the runner's cache.

    An earlier build in `folder` stays whole until the new manifest replaces its own.
    """
    held: dict[str, Path] = {}
    cached: dict[str, Path] = {}
    for variant, local in payloads:
        left_out = set(_left_out(variant, local, workspace.resolve()))
        for path, file in local.payload.files.items():
            place = cached if path.partition("/")[0] in left_out else held
            place[file.sha256] = local.sources[path]
    build = Build(folder, Manifest(commit=commit, payloads=[_built(*item) for item in payloads]))
    try:
        _write_blobs(build, held)
        _write_symbols(build, [local for _, local in payloads])
        cache.keep({sha256: cached[sha256] for sha256 in cached.keys() - held.keys()})
    except OSError as error:
        raise DevbenchError(
            f"Cannot store the build: {error.filename or folder}: {error.strerror}. "
            "Make room there, or choose another folder with --out or DEVBENCH_CACHE_DIR."
        ) from None
    stored.save(build.manifest, folder / MANIFEST)
    build.drop_unused_blobs()
    return build


def _left_out(variant: Variant, local: LocalPayload, workspace: Path) -> Iterator[str]:
    """A file from outside the workspace may be one that its owner never meant to upload."""
    for name, resource in variant.benchmark.resources.items():
        top = local.payload.resources[name]
        files = local.payload.under(top)
        size = sum(file.size for file in files.values())
        inside = all(local.original(path).resolve().is_relative_to(workspace) for path in files)
        by_default = inside and size <= MAX_STORED_RESOURCE_BYTES and not resource.url
        if not (by_default if resource.store is None else resource.store):
            yield top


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
