"""When to stop measuring."""

from devbench.judge.pairs import is_exact, launch_count, metric_share, pair_values, reported, tested
from devbench.judge.trial import FEWEST_PAIRS, MOST_PAIRS, Trial
from devbench.results.model import ALPHA, Result

STORED_LAUNCHES = 10


class Referee:
    """Follows one result as its pairs arrive, by the trials that `judge` will replay."""

    def __init__(self) -> None:
        self._trials: dict[str, Trial] = {}
        self._seen: dict[str, int] = {}

    def needs_more(self, result: Result) -> bool:
        """Whether another pair is worth its time. Ask between pairs, as often as you like."""
        if result.failure or result.unavailable or (result.base and result.base.failure):
            return False
        pairs = max(len(result.order), launch_count(result))
        if pairs < FEWEST_PAIRS:
            return True
        if result.base is None or pairs >= MOST_PAIRS:
            return False
        share, undecided = 0.0, False
        for base, head in tested(result, result.base):
            if head.name not in self._trials:
                share = share or metric_share(result, result.alpha or ALPHA)
                self._trials[head.name] = Trial(head, share)
            trial = self._trials[head.name]
            for values in pair_values(base, head, self._seen.get(head.name, 0)):
                trial.add(*values)
            self._seen[head.name] = min(len(base.launches), len(head.launches))
            # A metric that most launches leave out could keep the case running for ever.
            undecided |= trial.verdict is None and 2 * trial.pairs >= pairs
        return undecided


def launches_wanted(result: Result) -> bool:
    """With no base to pair with: whether the stored numbers want another launch."""
    if result.failure or result.unavailable:
        return False
    noisy = any(not is_exact(metric) for metric in reported(result))
    launches = max(len(result.conditions), launch_count(result))
    return launches < (STORED_LAUNCHES if noisy else FEWEST_PAIRS)
