"""A benchmark that was only renamed is still compared: base is read under head's names."""

from collections import Counter
from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import TypeVar

from devbench.payloads.bases import BasePayload, BaseSource, UnpairableError
from devbench.results.history import History, Line
from devbench.results.model import EarlierRegression, Result
from devbench.results.payload import LocalPayload
from devbench.suite import Variant

_Named = TypeVar("_Named", Result, Line, EarlierRegression)


def find_renames(
    source: BaseSource | None,
    stored: Sequence[Result],
    payloads: Sequence[tuple[Variant, LocalPayload]],
) -> dict[str, str]:
    """Head's name by base's, where one that is gone and one that is new are alike, and no other."""
    known = [*(source.variants() if source else ()), *((it.benchmark, it.params) for it in stored)]
    names, tried, found = {name for name, _ in known}, set(), []
    for variant, head in payloads:
        for old, params in known if variant.name not in names else ():
            is_gone = old not in variant.suite.config.benchmarks
            if is_gone and params == variant.params and (old, variant.name) not in tried:
                tried.add((old, variant.name))
                if _are_alike(source, stored, _named(variant, old), head):
                    found.append((old, variant.name))
    counts = Counter(name for both in found for name in both)
    return {old: new for old, new in found if counts[old] == counts[new] == 1}


def _are_alike(
    source: BaseSource | None, stored: Sequence[Result], old: Variant, head: LocalPayload
) -> bool:
    """By the names of its files, its args and env; or, with no build, by its definition."""
    try:
        base = source.payload_for(old, head) if source else None
    except UnpairableError:
        base = None
    if base is None:
        own = (one for one in stored if (one.benchmark, one.params) == (old.name, old.params))
        return any((one.definition or "").partition(" ")[0] == old.definition for one in own)
    theirs, ours = base.local.payload, head.payload
    same_files = (theirs.program, theirs.resources) == (ours.program, ours.resources)
    return same_files and not (base.difference.args or base.difference.env)


def renamed(items: Sequence[_Named], names: Mapping[str, str]) -> list[_Named]:
    return [
        one.model_copy(update={"benchmark": names[one.benchmark]})
        if one.benchmark in names
        else one
        for one in items
    ]


def renamed_history(history: History | None, names: Mapping[str, str]) -> History | None:
    """Its lines go on under the new names, in place of any that an older benchmark left there."""
    if not (history and names):
        return history
    lines = [line for line in history.lines if line.benchmark not in names.values()]
    return history.model_copy(update={"lines": renamed(lines, names)})


class RenamedSource:
    """A `BaseSource` that answers to head's names."""

    def __init__(self, source: BaseSource, names: Mapping[str, str]) -> None:
        self._source, self._new = source, names
        self._old = {new: old for old, new in names.items()}

    def payload_for(self, variant: Variant, head: LocalPayload) -> BasePayload | None:
        return self._source.payload_for(self._as_it_was(variant), head)

    def variants(self) -> list[tuple[str, dict[str, str]]]:
        return [(self._new.get(name, name), params) for name, params in self._source.variants()]

    def as_judged(self, variant: Variant) -> Variant | None:
        return self._source.as_judged(self._as_it_was(variant))

    def _as_it_was(self, variant: Variant) -> Variant:
        return _named(variant, self._old[variant.name]) if variant.name in self._old else variant


def _named(variant: Variant, name: str) -> Variant:
    config = variant.suite.config.model_copy(update={"benchmarks": {name: variant.benchmark}})
    return replace(variant, suite=replace(variant.suite, config=config), name=name)
