"""Refereeing a device's launches as they arrive: the bets, and which metrics want more."""

import math
from collections.abc import Collection, Iterable, Sequence
from dataclasses import dataclass, replace

from devbench.judge.draws import Draw, Draws, toss_of
from devbench.judge.judgement import LOOSE
from devbench.judge.values import stored_values, tested, tolerance_of
from devbench.results.model import Bets, Metric, Result
from devbench.results.units import factor
from devbench.stats.bank import Account, Bank
from devbench.stats.chase import Aims, Chase
from devbench.stats.schedule import Wish
from devbench.stats.tosses import Toss, is_cleared


class Referee:
    """Holds what the cases of one device share: its α, and the count of their metrics."""

    def __init__(self, alpha: float, *, size: bool = False, only: Collection[str] = ()) -> None:
        """With `only`, no other metrics are chased. `size` is as in `Aims`."""
        self.banks = {1: Bank(alpha), -1: Bank(alpha)}
        """For the bets on worse, and for those on better."""
        self.aims = Aims(alpha, metrics=0, size=size)
        self.only = only


@dataclass(slots=True)
class _Followed:
    """One metric of one rank."""

    base: Metric
    head: Metric
    scale: float
    chase: Chase
    reported: int = 0
    missed: int = 0
    """Tosses that should have reported it. It must not keep its case running for ever."""
    evades_filter: bool = False
    wish: Wish | None = None

    @property
    def is_reported(self) -> bool:
        """Whether another launch is likely to report it."""
        return self.missed <= self.reported

    @property
    def entry(self) -> str | None:
        """The entry that launches it alone, if one does."""
        return None if self.evades_filter else self.head.entry


class Book:
    """The bets on one case."""

    def __init__(self, referee: Referee, stored: Sequence[Result], attempts: int = 1) -> None:
        """`stored` is what the baseline measured of this case on this device."""
        self._referee, self._attempts = referee, attempts
        self._stored = {result.rank: result for result in stored}
        self._draws: dict[int | None, Draws] = {}
        self._metrics: dict[int | None, dict[str, _Followed]] = {}
        self._wishes: dict[str | None, Wish] | None = None
        self._shared = self._aims = referee.aims

    def __len__(self) -> int:
        """How many metrics it follows."""
        return sum(map(len, self._metrics.values()))

    def hear(self, results: Iterable[Result], entries: Collection[str] = ()) -> None:
        """Lend, bet and learn, after one toss. `entries` are those that a filter launched."""
        seen = [
            found
            for result in results
            for draw in self._new_draws(result)
            for found in self._read(result, draw, entries)
        ]
        aims = self._current_aims()
        bets = [
            (one.chase, toss, sign)
            for one, toss in seen
            if one.chase.bets_on(filtered=toss.filtered)
            for sign in (1, -1)
        ]
        # Whatever this toss gave, the loans know only of those before it.
        for sign, bank in self._referee.banks.items():
            bank.lend({c.account(sign): c.chance(sign, aims) for c, _, s in bets if s == sign})
        for chase, toss, sign in bets:
            if chase.account(sign).wealth:
                chase.account(sign).settle(chase.payoff(toss, sign))
        for one, toss in seen:
            one.chase.add(toss)

    def take_over(self, results: Iterable[Result]) -> None:
        """Learn from an earlier attempt's launches, and go on with its bets where they stood."""
        for result in results:
            for draw in self._new_draws(result):
                for one, toss in self._read(result, draw, ()):
                    one.chase.add(toss)
        for one in self._all():
            for sign, bets in ((1, one.head.bets_on_worse), (-1, one.head.bets_on_better)):
                if bets:
                    account = one.chase.account(sign)
                    account.wealth, account.debt, account.peak = bets.wealth, bets.debt, bets.peak
                    self._referee.banks[sign].withdraw(bets.debt)

    def wishes(self) -> dict[str | None, Wish]:
        """What another launch is worth to each entry; under None, to the metrics with none."""
        aims = self._current_aims()
        if self._wishes is None:
            self._wishes = {}
            for one in self._all():
                one.wish = one.wish or one.chase.wish(aims)
                if one.wish.worth and one.is_reported:
                    other = self._wishes.get(one.entry)
                    self._wishes[one.entry] = other.joined(one.wish) if other else one.wish
        return self._wishes

    def pairs_to_pass(self) -> dict[str | None, float]:
        """By entry, as `wishes`: how many more pairs would keep it from withholding ✅."""
        needs: dict[str | None, float] = {}
        for one in self._all():
            limit = math.log1p(LOOSE * one.head.policy.old_margin)
            if pairs := one.chase.losses.pairs_to_bound(limit):
                pairs = pairs if one.is_reported else math.inf
                needs[one.entry] = max(pairs, needs.get(one.entry, 0))
        return needs

    def fewest_pairs_cleared(self) -> float:
        """The fewest pairs on which any of its metrics was cleared; infinite if none was."""
        all_losses = (one.chase.losses for one in self._all() if one.is_reported)
        return min(map(len, filter(is_cleared, all_losses)), default=math.inf)

    def close(self) -> None:
        """Write the bets into head's metrics, for `judge` and for a later attempt."""
        for bank in self._referee.banks.values():
            bank.recall()
        aims = self._current_aims()
        for one in self._all():
            one.head.bets_on_worse, one.head.bets_on_better = (
                _stored_bets(one.chase.account(sign), one.chase.chance(sign, aims))
                for sign in (1, -1)
            )

    def _all(self) -> Iterable[_Followed]:
        return (one for metrics in self._metrics.values() for one in metrics.values())

    def _current_aims(self) -> Aims:
        if self._shared is not self._referee.aims or self._aims.attempts != self._attempts:
            self._shared = self._referee.aims
            self._aims, self._wishes = replace(self._shared, attempts=self._attempts), None
            for one in self._all():
                one.wish = None
        return self._aims

    def _new_draws(self, result: Result) -> list[Draw]:
        draws = list(self._draws.setdefault(result.rank, Draws()).new(result))
        if result.base and not all(draw[0].launch.filtered for draw in draws):
            self._follow_new_metrics(result, tested(result, result.base))
        return draws

    def _follow_new_metrics(self, result: Result, halves: Iterable[tuple[Metric, Metric]]) -> None:
        referee, metrics = self._referee, self._metrics.setdefault(result.rank, {})
        stored = self._stored.get(result.rank)
        earlier = {metric.name: metric for metric in stored.reported} if stored else {}
        known = len(metrics)
        for base, head in halves:
            wanted = head.name not in metrics and head.name in (referee.only or [head.name])
            if wanted and (scale := factor(base.unit, head.unit)):
                chase = Chase(tolerance_of(head), stored_values(earlier.get(head.name)))
                metrics[head.name] = _Followed(base, head, scale, chase)
        if new := len(metrics) - known:
            referee.aims = replace(referee.aims, metrics=referee.aims.metrics + new)

    def _read(
        self, result: Result, draw: Draw, entries: Collection[str]
    ) -> Iterable[tuple[_Followed, Toss]]:
        self._wishes, filtered = None, draw[0].launch.filtered
        for one in self._metrics.get(result.rank, {}).values():
            if filtered and entries and one.head.entry not in entries:
                continue
            if toss := toss_of(draw, one.base, one.head, one.scale):
                one.reported, one.wish = one.reported + 1, None
                yield one, toss
            elif not filtered:
                one.missed += 1
            elif entries:
                one.evades_filter = True


def _stored_bets(account: Account, chance: float) -> Bets | None:
    if not (account.peak or account.debt or chance):
        return None
    return Bets(wealth=account.wealth, debt=account.debt, peak=account.peak, chance=chance)
