"""Putting base's payload together: from its build, or from a checkout of it."""

import contextlib
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Protocol

from devbench.payloads import cache
from devbench.payloads.blind_spots import blind_spots
from devbench.payloads.cache import sha256_of
from devbench.payloads.collecting import Checkout, Collector
from devbench.payloads.definitions import invocation_of, under_policies
from devbench.payloads.differences import Difference, difference, runners_files
from devbench.payloads.pinning import Pins
from devbench.payloads.toolchains import differing_stamp, stamps_of
from devbench.results.build import Build, Built
from devbench.results.invocation import Invocation
from devbench.results.payload import LocalPayload, Payload
from devbench.results.reasons import Code, Reason
from devbench.suite import Suite, Variant, expand, load_suite
from devbench.system import masking
from devbench.system.errors import DevbenchError


@dataclass(frozen=True)
class BasePayload:
    local: LocalPayload
    version: str | None
    reasons: tuple[Reason, ...] = ()
    """What each result is to say of how the sides differ."""
    blind_spots: tuple[Reason, ...] = ()
    """More of the same, for a device whose programs can reach the workspace."""
    own: Invocation | None = None
    """Base's own args and env, where they differ from head's and are known."""
    difference: Difference = field(default_factory=Difference)
    variant: Variant | None = None
    """What gives its args and env in a pair, where the sides are two settings of one build."""


class UnpairableError(Exception):
    """Base has this benchmark, but it cannot be launched."""

    def __init__(self, reason: Reason) -> None:
        super().__init__(reason.code)
        self.reason = reason


class BaseSource(Protocol):
    """Where base's payloads come from."""

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload | None:
        """None if the benchmark is new."""

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        """The name and matrix values of each that base is known to have."""

    def as_judged(self, variant: Variant) -> Variant | None:
        """The variant with base's own policies, if they are known."""


class Itself:
    """Head as its own base, to see what the noise alone does."""

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload:
        return BasePayload(head, variant.benchmark.version)

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        return []

    def as_judged(self, variant: Variant) -> None:
        return None


class OtherValue:
    """Head's own build with the first of some values as its base, to compare the others with."""

    def __init__(self, name: str, first: str, collector: Collector) -> None:
        self._name, self._first, self._collector = name, first, collector

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload:
        first = replace(variant, params={**variant.params, self._name: self._first})
        return BasePayload(self._collector.collect(first), first.benchmark.version, variant=first)

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        return []

    def as_judged(self, variant: Variant) -> None:
        return None


class FromBuild:
    def __init__(self, build: Build) -> None:
        self._build = build
        self._found: dict[str, Path] = {}

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload | None:
        built = self._built(variant)
        if built is None:
            return None
        if "command" in (built.payload.kind, head.payload.kind):
            raise UnpairableError(Code.COMMAND_NOT_STORED())
        at_hand = {file.sha256: head.sources[path] for path, file in head.payload.files.items()}
        sources = {
            path: at_hand.get(file.sha256) or self._find(built, path, file.sha256)
            for path, file in built.payload.files.items()
        }
        symbols = tuple(
            cache.find(it.sha256) or self._build.blob(it.sha256) for it in built.symbols
        )
        base = LocalPayload(built.payload, sources, head.workdir, symbols=symbols)
        if head.installed and _is_same_tool(built.payload, head):
            base = replace(base, installed=head.installed)
        own = built.invocation if built.params == variant.params else None
        paired = _beside_head(base, built.version, own, variant, head)
        if not (stamp := differing_stamp(stamps_of(base), stamps_of(head))):
            return paired
        differ = Code.TOOLCHAINS_DIFFER(file=stamp[0], base=stamp[1], head=stamp[2])
        return replace(paired, reasons=(*paired.reasons, differ))

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        return [(built.benchmark, built.params) for built in self._build.manifest.payloads]

    def as_judged(self, variant: Variant) -> Variant | None:
        built = self._built(variant)
        return under_policies(variant, built.policies) if built and built.policies else None

    def _built(self, variant: Variant) -> Built | None:
        entries = [b for b in self._build.manifest.payloads if b.benchmark == variant.name]
        if exact := next((b for b in entries if b.params == variant.params), None):
            return exact
        # New matrix values only change the arguments, as long as they choose no file.
        one_payload = len({built.payload.digest for built in entries}) == 1
        return entries[0] if one_payload and not variant.payload_varies else None

    def _find(self, built: Built, path: str, sha256: str) -> Path:
        if sha256 not in self._found:
            self._found[sha256] = self._search(built, path, sha256)
        return self._found[sha256]

    def _search(self, built: Built, path: str, sha256: str) -> Path:
        blob = self._build.blob(sha256)
        with contextlib.suppress(OSError):
            if sha256_of(blob) != sha256:
                raise _lost(f"Base's {path} is damaged in its build. Store it again.")
            return blob
        if cached := cache.find(sha256):
            return cached
        if url := built.urls.get(sha256):
            try:
                return cache.download(url, sha256)
            except DevbenchError as error:
                raise _lost(f"Base's {path} could not be fetched. {error}") from None
        raise _lost(
            f"Base's {path} is neither in its build nor in this runner's cache. "
            "Give the resource a url, or set store: true."
        )


def _lost(why: str) -> UnpairableError:
    return UnpairableError(Code.BASE_LOST(text=why))


class FromCheckout:
    def __init__(
        self, base_dir: Path, suite: Suite, pins: Pins | None = None, *, own_config: bool = True
    ) -> None:
        if not base_dir.is_dir():
            raise DevbenchError(
                f"base-dir: {base_dir} is not a folder. Check out base there first."
            )
        root = _matching_folder(base_dir.resolve(), suite.root)
        self._collector = Collector(Checkout(root, head_root=suite.root), pins)
        self.suite: Suite | None = None
        """Base's own config, which knows where base's files are."""
        if suite.origin.file and own_config:
            with contextlib.suppress(DevbenchError):
                self.suite = load_suite(root / suite.origin.file.name)

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload | None:
        if self.suite and not self.as_judged(variant):
            return None
        own, locating = self._own(variant)
        try:
            base = self._collector.collect(locating)
        except DevbenchError as error:
            raise _lost(f"Base's files are not all in base-dir. {error}") from None
        is_same_case = own and own.benchmark.matrix.keys() == variant.params.keys()
        invocation = invocation_of(locating) if is_same_case else None
        return _beside_head(base, locating.benchmark.version, invocation, variant, head)

    def payloads(self, variants: Iterable[Variant]) -> Iterator[tuple[Variant, LocalPayload]]:
        """Those that the checkout has."""
        for variant in variants:
            with contextlib.suppress(DevbenchError):
                yield variant, self._collector.collect(self._own(variant)[1])

    def _own(self, variant: Variant) -> tuple[Variant | None, Variant]:
        """Base's own variant, if it has this one; and the one that says where its files are."""
        own = self.as_judged(variant)
        if own and not own.benchmark.matrix.keys() <= variant.params.keys():
            own = None
        return own, own if own and (own.payload_varies or not variant.payload_varies) else variant

    def as_judged(self, variant: Variant) -> Variant | None:
        if self.suite and variant.name in self.suite.config.benchmarks:
            return Variant(self.suite, variant.name, variant.params)
        return None

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        return [(v.name, v.params) for v in expand(self.suite)] if self.suite else []


def _is_same_tool(base: Payload, head: LocalPayload) -> bool:
    """A virtualenv's Python may have been upgraded since. Its scripts may be what is measured."""
    name = head.payload.program
    is_python = name.startswith(("python", "pypy"))
    return base.program == name and (is_python or base.files[name] == head.payload.files[name])


def _matching_folder(base_dir: Path, root: Path) -> Path:
    """The folder in base's checkout that is to it what `root` is to head's."""
    for top in (root, *root.parents):
        if (top / ".git").exists():
            break
    if base_dir != top and (base_dir / ".git").exists() and (top / ".git").exists():
        return base_dir / root.relative_to(top)
    for start in range(len(top.parts), len(root.parts)):
        candidate = base_dir.joinpath(*root.parts[start:])
        if candidate.is_dir() and (candidate != root or top == base_dir):
            return candidate
    return base_dir


def _beside_head(
    base: LocalPayload,
    version: str | None,
    own: Invocation | None,
    variant: Variant,
    head: LocalPayload,
) -> BasePayload:
    """Make base ready to be paired with head, and find how the two differ."""
    if own:  # Base's may hold a secret that head no longer has.
        masking.hide_in_arguments(own.arguments, public=variant.params.values())
    found = difference(base.payload, head.payload, own, invocation_of(variant))
    return BasePayload(
        _with_heads_resources(base, head),
        version,
        reasons=tuple(runners_files(base.payload, head)),
        blind_spots=tuple(dict.fromkeys(blind_spots(variant, base, head))),
        own=own if found.args or found.env else None,
        difference=found,
    )


def _with_heads_resources(base: LocalPayload, head: LocalPayload) -> LocalPayload:
    """Base runs with head's arguments, which may name a resource that base never had."""
    payload: Payload = base.payload.model_copy(deep=True)
    sources = dict(base.sources)
    originals = None if base.originals is None else dict(base.originals)
    for name, top in head.payload.resources.items():
        if name in payload.resources:
            continue
        payload.resources[name] = top
        # A resource that was only renamed is base's own file still.
        if any(path.partition("/")[0] == top for path in [*base.sources, *base.payload.folders]):
            continue
        for path, file in head.payload.under(top).items():
            payload.files[path], sources[path] = file, head.sources[path]
        payload.folders += [path for path in head.payload.folders if path.partition("/")[0] == top]
        if originals is not None and head.originals and top in head.originals:
            originals[top] = head.originals[top]
    return replace(base, payload=payload, sources=sources, originals=originals)
