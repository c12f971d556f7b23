"""What one metric's tosses of the coin decide under the rule `chase`.

Stored results are judged again by this code, so a change to it changes their verdicts.
"""

from collections.abc import Sequence
from typing import NamedTuple

from devbench.stats.losses import FEWEST_PAIRS, Decision, Losses, Tolerance

_VANISHED_DEVIATIONS = 4
"""How far whole launches must lie above filtered ones, in the standard deviations of those."""
_LIKELY = 0.6
"""A metric that has won its bets is likely worse from this chance on."""
_WINNINGS = 0.01
"""The wealth from which a metric has won its bets: no loan is larger."""


class Toss(NamedTuple):
    """The launches that one toss of the coin decided: a pair, or a single one of either side."""

    base: float | None
    head: float | None
    head_last: bool
    """Whether head's was the last of them."""
    filtered: bool = False


class Standing(NamedTuple):
    """Where the bets on one direction stand."""

    wealth: float = 0.0
    peak: float = 0.0
    chance: float = 0.0
    """What the model made of it."""


class Tosses:
    """One metric's launches as pairs. A single launch waits for one of the other side."""

    def __init__(self, tolerance: Tolerance, stored: Sequence[float] = ()) -> None:
        self._launches = {False: 0, True: 0}
        self._tolerance, self._stored = tolerance, stored
        self._all = self._whole = Losses(tolerance, stored)
        self._filtered: Losses | None = None
        self._waiting: dict[bool, list[Toss]] = {False: [], True: []}

    def add(self, toss: Toss) -> None:
        base, head, _, filtered = toss
        self._launches[filtered] += (base is not None) + (head is not None)
        if base is None or head is None:
            waiting = self._waiting[filtered]
            if not waiting or waiting[-1].head_last == toss.head_last:
                waiting.append(toss)
                return
            other = waiting.pop()
            base, head = (other.base, head) if toss.head_last else (base, other.head)
        assert base is not None
        assert head is not None
        if filtered and self._filtered is None:
            self._filtered, self._whole = (Losses(self._tolerance, self._stored) for _ in range(2))
            for pair in self._all.pairs:
                self._whole.add(*pair)
        self._all.add(base, head)
        if self._filtered is not None:
            (self._filtered if filtered else self._whole).add(base, head)

    @property
    def vanishes_under_filter(self) -> bool:
        """Whether it is worse in whole launches, and plainly not so when launched alone."""
        alone, whole = self._filtered, self._whole
        if alone is None or len(alone) < FEWEST_PAIRS - 1 or alone.large() or not whole.large():
            return False
        noise = _VANISHED_DEVIATIONS * alone.deviation
        lower_quartile = whole.ordered[len(whole) // 4]
        return lower_quartile > max(alone.estimate.mean + noise, whole.margin)

    @property
    def losses(self) -> Losses:
        """The pairs that the verdict rests on."""
        return self._whole if self.vanishes_under_filter else self._all

    @property
    def launches(self) -> int:
        """How many launches it rests on, those that still wait included."""
        return self._launches[False] + (0 if self.vanishes_under_filter else self._launches[True])


def is_cleared(losses: Losses, thresholds: float = 1.0) -> bool:
    """Whether head is shown to be no worse, with its loss under so many thresholds."""
    enough = len(losses) >= FEWEST_PAIRS
    return enough and losses.non_inferior(thresholds) and not losses.hidden_by_trimming


def decide(losses: Losses, worse: Standing, better: Standing, alpha: float) -> Decision:
    """The decision if there were no more launches. `alpha` is the device's."""
    if worse.peak >= 1 and losses.large(1):
        return Decision.WORSE
    if better.peak >= 1 and losses.large(-1):
        return Decision.BETTER
    if is_cleared(losses):
        return Decision.NO_WORSE
    likely = worse.chance > (_LIKELY if worse.wealth > _WINNINGS else 1 - alpha)
    return Decision.LIKELY_WORSE if likely and losses.large() else Decision.UNCLEAR
