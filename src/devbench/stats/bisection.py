"""Finding where, in a row of commits, some metrics got worse.

A half is chosen by whatever the pairs suggest, and may be chosen wrongly. But a commit is named
only if fresh pairs against its own parent prove it worse, so a wrong turn costs a name, and never
gives a wrong one.
"""

from collections.abc import Callable, Hashable, Iterator, Mapping
from typing import Generic, Literal, NamedTuple, TypeVar

Key = TypeVar("Key", bound=Hashable)

_NEARLY_ALL = 0.7
"""Where one half holds less than this of a loss, the other is measured too."""


class Change(NamedTuple):
    """What the pairs of two commits showed of one metric."""

    proved: bool
    cleared: bool
    loss: float


class Span(NamedTuple, Generic[Key]):
    """The commits after `good` up to `bad`, by their places, and the losses proved across them."""

    good: int
    bad: int
    losses: Mapping[Key, float]
    why: Literal["confirmed", "skipped", "noise"] = "noise"
    """A span of one commit is `confirmed`. Else this is why it could not be narrowed."""


class Bisection(Generic[Key]):
    def __init__(
        self, compare: Callable[[int, int, set[Key], bool], Mapping[Key, Change] | None]
    ) -> None:
        """`compare(good, bad, metrics, confirming)` gives None if `bad` cannot be measured."""
        self._compare = compare
        self.skipped: set[int] = set()

    def search(self, proved: Span[Key]) -> list[Span[Key]]:
        """Narrow a proved span, into one for each commit that has a share in it."""
        found = list(self._within(proved, proved))
        exact = [span for span in found if span.why == "confirmed"]
        # A wider span adds nothing to a commit in it that explains the same metrics.
        open_spans = {
            (span.good, span.bad): span
            for span in found
            if span.why != "confirmed" and not any(_explains(one, span) for one in exact)
        }
        return sorted([*exact, *open_spans.values()], key=lambda span: span.bad)

    def _within(self, span: Span[Key], proved: Span[Key]) -> Iterator[Span[Key]]:
        """`proved` is the narrowest span about `span` across which the losses were measured."""
        keys = set(span.losses)
        for middle in self._middles(span):
            if (first := self._compare(span.good, middle, keys, False)) is not None:
                break
            self.skipped.add(middle)
        else:
            yield self._confirmed(span, proved)
            return
        early = Span(span.good, middle, _proved(first))
        rest = {
            key: loss
            for key, loss in span.losses.items()
            if key not in early.losses or early.losses[key] < _NEARLY_ALL * loss
        }
        if early.losses:
            yield from self._within(early, early)
        if not rest:
            return
        if all(key in first and first[key].cleared for key in rest):
            yield from self._within(Span(middle, span.bad, rest), proved)
        elif late := _proved(self._compare(middle, span.bad, set(rest), False) or {}):
            yield from self._within(Span(middle, span.bad, late), Span(middle, span.bad, late))
        elif not early.losses:
            yield proved

    def _confirmed(self, span: Span[Key], proved: Span[Key]) -> Span[Key]:
        losses = _proved(self._compare(span.good, span.bad, set(span.losses), True) or {})
        if not losses:
            return proved
        return Span(
            span.good, span.bad, losses, "skipped" if span.bad > span.good + 1 else "confirmed"
        )

    def _middles(self, span: Span[Key]) -> list[int]:
        between = set(range(span.good + 1, span.bad)) - self.skipped
        return sorted(between, key=lambda place: (abs(2 * place - span.good - span.bad), place))


def _proved(changes: Mapping[Key, Change]) -> dict[Key, float]:
    return {key: change.loss for key, change in changes.items() if change.proved}


def _explains(commit: Span[Key], span: Span[Key]) -> bool:
    inside = span.good < commit.bad <= span.bad
    return inside and all(
        commit.losses.get(key, -1.0) >= _NEARLY_ALL * loss for key, loss in span.losses.items()
    )
