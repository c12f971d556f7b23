"""One gating metric while it is measured: its stakes on each toss, and what another is worth."""

import copy
import math
from collections import deque
from collections.abc import Sequence
from dataclasses import dataclass
from statistics import median

from devbench.stats.bank import LARGEST_STAKE, Account
from devbench.stats.belief import FEWEST_METRICS, Belief, Outlook
from devbench.stats.losses import (
    FEWEST_PAIRS,
    MOST_PAIRS,
    PATIENCE,
    PLAINLY_SMALL,
    Losses,
    Tolerance,
)
from devbench.stats.schedule import CHORE, NOTHING, SPARE, Wish
from devbench.stats.tosses import Standing, Toss, Tosses, is_cleared

_RECENT_LAUNCHES = 6
"""How many launches give the level against which a single one is read."""
_SINGLE_WEIGHT = 2 / 3
"""What a change of side between single launches counts for, in pairs: such steps overlap."""
_STEADY_ODDS = 3
"""That a single launch lies about the recent level, and not about a level that has just jumped."""
_LEVEL_ERROR = 1.15
"""How much the error of that level widens a launch's scatter."""
_BOLDNESS = 0.8
"""The stakes expect this share of the model's scatter, as their own tails are heavy."""
_SIZE_ERROR = 0.07
_LEAST_WORTH = 0.01
"""A metric whose worth falls under this is given up."""
_KNOWN_TO = 0.2
"""A large change is known when its interval reaches no further than this share of it."""


@dataclass(frozen=True, slots=True)
class Aims:
    """What holds for all metrics on one device."""

    alpha: float
    metrics: int = 1
    """How many are chased."""
    attempts: int = 1
    """Each run that goes on from the last is that much slower to give up."""
    size: bool = False
    """Whether to go on until the size of a change is known, and not only its verdict."""


class Chase:
    """The bets on one metric, and the model that steers them."""

    def __init__(self, tolerance: Tolerance, stored: Sequence[float] = ()) -> None:
        self.worse, self.better = Account(), Account()
        self._tosses = Tosses(tolerance, stored)
        self.losses: Losses = self._tosses.losses
        self._belief = self._whole_belief = Belief(
            self.losses.threshold, self.losses.margin, stored
        )
        self._vanished = False
        self._outlooks: dict[int, Outlook] = {}
        self._origin: float | None = None
        self._recent: dict[bool, deque[tuple[float, bool]]] = {
            filtered: deque(maxlen=_RECENT_LAUNCHES) for filtered in (False, True)
        }
        """The position of each recent launch, and whether it was head's."""

    def account(self, sign: int) -> Account:
        return self.worse if sign > 0 else self.better

    def chance(self, sign: int, aims: Aims) -> float:
        """That it got worse by its threshold or more; or with a `sign` of -1, better."""
        if not self.losses or (sign < 0 and not self.losses.large(-1)):
            return 0.0
        return self._outlook(sign).chance(aims.metrics)

    def standing(self, sign: int, aims: Aims) -> Standing:
        account = self.account(sign)
        return Standing(account.wealth, account.peak, self.chance(sign, aims))

    def bets_on(self, *, filtered: bool) -> bool:
        """Whether launches of this kind can show its change."""
        return not (filtered and self._vanished)

    def payoff(self, toss: Toss, sign: int) -> float:
        """The share of its wealth that an account wins, by Kelly's stake.

        Swapping the sides of `toss` negates it, which is all that the promise needs.
        """
        outlook = self._outlook(sign)
        size = outlook.size
        scale = math.hypot(_BOLDNESS * outlook.scatter, _SIZE_ERROR * size)
        if toss.base is not None and toss.head is not None:
            loss, width = sign * self.losses.of(toss.base, toss.head), math.sqrt(2) * scale
            right, wrong = _density(loss - size, width), _density(loss + size, width)
        elif recent := self._recent[toss.filtered]:
            levels = [sign * position - size * is_head for position, is_head in recent]
            position, level = sign * self._position(_value(toss)), median(levels)
            right, wrong = (
                _STEADY_ODDS * _density(position - size * is_head - level, _LEVEL_ERROR * scale)
                + _density(position - size * is_head - levels[-1], math.sqrt(2) * scale)
                for is_head in (toss.head_last, not toss.head_last)
            )
        else:
            return 0.0
        return LARGEST_STAKE * (right - wrong) / (right + wrong)

    def add(self, toss: Toss) -> None:
        """Learn from a toss, after any bets on it have been settled."""
        recent = self._recent[toss.filtered]
        if toss.filtered and self._whole_belief is self._belief:
            self._whole_belief = copy.copy(self._belief)
        if toss.base is not None and toss.head is not None:
            self._believe(self.losses.of(toss.base, toss.head), 1.0, filtered=toss.filtered)
            first = toss.base if toss.head_last else toss.head
            recent.append((self._position(first), not toss.head_last))
        elif recent and recent[-1][1] != toss.head_last:
            step = self._position(_value(toss)) - recent[-1][0]
            self._believe(step if toss.head_last else -step, _SINGLE_WEIGHT, filtered=toss.filtered)
        recent.append((self._position(_value(toss)), toss.head_last))
        self._tosses.add(toss)
        self.losses, self._vanished = self._tosses.losses, self._tosses.vanishes_under_filter
        self._outlooks.clear()

    def wish(self, aims: Aims) -> Wish:
        """What another launch is worth, in chances of a proof for each of the device's metrics."""
        losses, pairs = self.losses, len(self.losses)
        if pairs >= MOST_PAIRS * aims.attempts:
            return NOTHING
        size_is_open = SPARE / max(pairs, 1) if aims.size and not self._size_is_known() else 0.0
        if any(self.account(sign).peak >= 1 and losses.large(sign) for sign in (1, -1)):
            return Wish(size_is_open)
        patient = pairs < PATIENCE * aims.attempts
        spare = SPARE if patient and losses.looks_better else size_is_open
        if is_cleared(losses, PLAINLY_SMALL if pairs < PATIENCE else 1):
            return Wish(spare)
        chance = self.chance(1, aims)
        # The nats that a proof still needs, against those that it needs from the start.
        to_go = max(math.log(self.worse.wealth + aims.alpha) / math.log(aims.alpha), 0.2)
        worth = chance * max(aims.metrics, FEWEST_METRICS) * self._outlook(1).information / to_go
        if worth < _LEAST_WORTH / aims.attempts**2 or (self.worse.peak >= 1 and not patient):
            worth = 0.0
        if pairs < FEWEST_PAIRS or self._vanished:
            worth = max(worth, CHORE)
        elif losses.about_to_clear and (patient or not losses.hidden_by_trimming):
            worth = max(worth, SPARE)
        has_level = bool(self._recent[True])
        return Wish(max(worth, spare), chance, self._vanished, has_level)

    def _size_is_known(self) -> bool:
        estimate, losses = self.losses.estimate, self.losses
        return estimate.half_width() < max(losses.threshold, _KNOWN_TO * abs(estimate.mean))

    def _believe(self, loss: float, weight: float, *, filtered: bool) -> None:
        self._belief.add(loss, weight)
        if not filtered and self._whole_belief is not self._belief:
            self._whole_belief.add(loss, weight)

    def _outlook(self, sign: int) -> Outlook:
        if sign not in self._outlooks:
            belief = self._whole_belief if self._vanished else self._belief
            self._outlooks[sign] = belief.outlook(sign)
        return self._outlooks[sign]

    def _position(self, value: float) -> float:
        """A value as a loss against the first that was seen."""
        if self._origin is None:
            self._origin = value
        return self.losses.of(self._origin, value)


def _value(toss: Toss) -> float:
    """That of the last launch."""
    value = toss.head if toss.head_last else toss.base
    assert value is not None
    return value


def _density(gap: float, scale: float) -> float:
    """Student's t with 4 degrees of freedom, but for a constant. It bets little on a stray."""
    density: float = (4 + (gap / scale) ** 2) ** -2.5 / scale
    return density
