"""What main's own runs tell of a metric before head is launched: its noise, and its pace."""

from collections import defaultdict
from collections.abc import Iterable
from itertools import pairwise

from devbench.judge.branch import BranchHistory
from devbench.judge.values import launch_value
from devbench.results.history import KEPT_GAPS
from devbench.results.model import CaseKey, Metric, Result, Results
from devbench.stats.estimate import log_ratio, median


class MainNoise:
    def __init__(self, part: Results) -> None:
        self.history = BranchHistory(part)
        self._stored: defaultdict[CaseKey, list[Result]] = defaultdict(list)
        for result in part.baseline.results if part.baseline else ():
            self._stored[result.key].append(result)

    def gaps(self, result: Result, metric: Metric) -> list[float]:
        """From the history; or where that has none, from the baseline's launches."""
        stored = (gap for one in self._on_its_phones(result) for gap in gaps_of(one, metric))
        found = self.history.gaps(result, metric) or list(stored)
        return found[-KEPT_GAPS:]

    def launch_seconds(self, result: Result) -> float | None:
        alike = (one for one in self._on_its_phones(result) if one.definition == result.definition)
        launches = (launch for stored in alike for launch in stored.whole_launches("head"))
        seconds = [launch.seconds for launch in launches if launch.seconds]
        return median(seconds) if seconds else None

    def _on_its_phones(self, result: Result) -> Iterable[Result]:
        return filter(result.shares_phones_with, self._stored.get(result.key, ()))


def gaps_of(result: Result, metric: Metric) -> list[float]:
    """The log ratios between head's successive whole launches of a metric, phone by phone."""
    streams: defaultdict[object, list[float]] = defaultdict(list)
    for trial in result.trials:
        for launch in trial.launches:
            samples = launch.side == "head" and launch.samples.get(metric.name)
            value = launch_value(samples, metric.unit) if samples else None
            if value is not None and trial.gives_levels:
                streams[trial.device, trial.attempt].append(value)
    return [log_ratio(*both) for values in streams.values() for both in pairwise(values)]
