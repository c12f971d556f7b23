"""Turning trials into evidence. `measure` feeds it trials as they come, and `judge` replays them.

A case's trials are settled in the order in which they began, whichever phone ran them. So a stake
rests only on trials whose coins were tossed before its own: the order in which trials *end* would
betray the coin, since a slower head ends later.
"""

import math
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import pairwise, zip_longest

import numpy as np

from devbench.judge.bar import Bar
from devbench.judge.limits import Crossing, crossing_in_pairs
from devbench.judge.noise import MainNoise
from devbench.judge.values import is_exact, launch_value, survives_turns, worse_sign
from devbench.results.model import (
    DEFAULT_THRESHOLD,
    PAIRS,
    CaseKey,
    Launch,
    Metric,
    Result,
    Results,
    Trial,
)
from devbench.results.units import factor
from devbench.stats.differences import FEWEST_PAIRS, Differences, Stream
from devbench.stats.e_process import BETTER, WORSE, EProcesses, Floats, Rows, edge
from devbench.stats.posterior import UNIT, Posterior, scale_weights, typical_scale

_ENOUGH_GAPS = 9
"""Where main has fewer, base's launches in this run make up the number."""


@dataclass(eq=False, slots=True)
class Track:
    """One metric that both sides of a result report, and that takes statistics."""

    row: int
    """Its place in the arrays of the `TrialEvidence`."""
    result: Result
    base: Metric
    head: Metric
    scale: float
    """Turns base's values into head's unit."""
    differences: Differences
    stretch: float
    """Turns its losses into those of the posterior's grid."""
    lateness: int
    """0 if its case's first pair named it; else it is the case's nth name that came later."""
    prior_gaps: int = 0
    last_base: dict[Stream, float] = field(default_factory=dict)
    missed: int = 0
    """Whole trials that ran well, and did not report it on both sides."""
    evades_filter: bool = False
    noise: float = 0.0
    """The scale of a pair's loss, by base's own gaps; 0 while they are too few."""

    def weigh_gaps(self) -> Floats:
        """Renew its `noise`, and return the probability of each of the posterior's scales."""
        gaps = self.differences.gaps
        weights = scale_weights([gap * self.stretch for gap in gaps])
        self.noise = typical_scale(weights) / self.stretch if len(gaps) + 1 >= FEWEST_PAIRS else 0.0
        # Base's gaps are as wide as plain pairs. Head has a say in this, but only to narrow it.
        losses = [pair.loss for pair in self.differences.all if pair.stream.interleaved]
        if len(losses) >= FEWEST_PAIRS:
            steps = [(new - old) * self.stretch / math.sqrt(2) for old, new in pairwise(losses)]
            self.noise = min(self.noise, typical_scale(scale_weights(steps)) / self.stretch)
        return weights

    def value(self, launch: Launch) -> float | None:
        """In head's unit."""
        if not (samples := launch.samples.get(self.head.name)):
            return None
        if len(samples) == 1 and samples[0] > 0 and self.scale == 1:  # The common case, kept quick.
            return samples[0]
        if launch.side == "head":
            return launch_value(samples, self.head.unit)
        return launch_value(samples, self.base.unit, self.scale)

    @property
    def crossing(self) -> Crossing:
        limit = self.head.policy.limit
        if limit is None:
            return Crossing.WITHIN
        return crossing_in_pairs(self.differences, limit, self.noise)

    def is_large(self, sign: int = 1) -> bool:
        """Whether its change counts, if real: it reaches the threshold, or crosses the limit."""
        return self.differences.is_large(sign) or (sign > 0 and self.crossing is Crossing.CROSSED)

    @property
    def entry(self) -> str | None:
        """The entry that launches it alone, if that shows its change."""
        whole_only = self.evades_filter or self.differences.vanishes_under_filter
        return None if whole_only or self.crossing.is_open else self.head.entry


@dataclass
class _Case:
    tracks: dict[str, Track] = field(default_factory=dict)
    by_entry: defaultdict[str | None, list[str]] = field(default_factory=lambda: defaultdict(list))
    settled: int = 0
    """How many of its trials."""
    first_names: set[str] | None = None
    late: int = 0
    has_interleaved: bool = False
    is_distorted: bool = False
    """Whether turns were found not to suit it."""


class TrialEvidence:
    """The e-processes and the posterior of all metrics of one part."""

    def __init__(self, part: Results) -> None:
        """`part` gives main's noise, the budget and the share of α. Its results are not read."""
        self.part = part
        self.tracks: list[Track] = []
        self.e_processes, self.posterior = EProcesses(), Posterior()
        self.revision = 0
        """It counts up when there are new tracks, or more is known of their noise."""
        self._outdated: set[Track] = set()
        """Those whose noise does not yet know of all their gaps."""
        self.main, self._bar = MainNoise(part), Bar(part)
        self._cases: defaultdict[tuple[CaseKey, str], _Case] = defaultdict(_Case)

    def tracks_of(self, result: Result) -> dict[str, Track]:
        return self._cases[result.key, result.device.id].tracks

    def launch_seconds(self, result: Result) -> float | None:
        """Of a whole launch of base: as main stored it, or else its first in this run."""
        launches = (one for trial in result.trials if not trial.entries for one in trial.launches)
        own = (one.seconds for one in launches if one.side == "base" and not one.failure)
        return self.main.launch_seconds(result) or next(own, None)

    def update(self, results: Iterable[Result]) -> None:
        """Settle the trials of these results that are new. Results are stepped side by side."""
        queues = []
        for result in results:
            case = self._cases[result.key, result.device.id]
            new = enumerate(result.trials[case.settled :], start=case.settled)
            queues.append([(result, case, place) for place, trial in new if trial.is_tossed])
            case.settled = len(result.trials)
        for step in zip_longest(*queues):
            trials = list(filter(None, step))
            self._begin([track for each in trials for track in self._new_tracks(*each)], trials)
            self._settle([(case, result.trials[place]) for result, case, place in trials])
            for result, case, place in trials:
                if result.trials[place].design == "interleaved":
                    self._after_turns(case, result.trials[place])
        while self._outdated:
            self._outdated.pop().weigh_gaps()

    def _new_tracks(self, result: Result, case: _Case, place: int) -> Iterator[Track]:
        """A metric is followed from the first pair that has it on both sides."""
        trial = result.trials[place]
        if trial.design != "pair" or not trial.is_sound or not result.base:
            return
        one, other = (launch.samples.keys() for launch in trial.launches)
        if case.first_names is None:
            case.first_names = one | other
        if not (names := (one & other) - case.tracks.keys()):
            return
        bases = {metric.name: metric for metric in result.base.reported}
        launches = {launch.side: launch.samples for launch in trial.launches}
        for head in self._bar.metrics(result):
            base = bases.get(head.name) if head.name in names and not is_exact(head) else None
            if not base or not (scale := factor(base.unit, head.unit)):
                continue
            old = launch_value(launches["base"][head.name], base.unit, scale)
            new = launch_value(launches["head"][head.name], head.unit)
            if old is None or new is None:
                continue
            policy, is_late = head.policy, head.name not in case.first_names
            differences = Differences(
                worse_sign(head), policy.threshold, policy.at_least, (old, new)
            )
            # The grid must tell a margin that was set under the threshold from no change, too.
            finest = min(differences.threshold, (policy.margin or math.inf) / 2)
            finest = finest if policy.limit is None else min(finest, DEFAULT_THRESHOLD)
            case.late += is_late
            stretch = UNIT / math.log1p(min(max(finest, 1e-9), 1e9))
            row, lateness = len(self.tracks), case.late * is_late
            track = Track(row, result, base, head, scale, differences, stretch, lateness)
            differences.gaps = [] if differences.is_shifted else self.main.gaps(result, head)
            track.prior_gaps = len(differences.gaps)
            case.tracks[head.name] = track
            case.by_entry[head.entry].append(head.name)
            self.tracks.append(track)
            yield track

    def _begin(self, tracks: Sequence[Track], trials: Sequence[tuple[Result, _Case, int]]) -> None:
        """Make room for new tracks, and charge them for the pairs that lacked one side's value."""
        if not tracks:
            return
        self.e_processes.extend(len(tracks))
        self.posterior.extend([track.weigh_gaps() for track in tracks])
        self.revision += 1
        places = {id(result): place for result, _, place in trials}
        for track in tracks:
            for trial in track.result.trials[: places[id(track.result)]]:
                if trial.design == "pair":
                    self._forfeit(track, trial)

    def _settle(self, trials: Sequence[tuple[_Case, Trial]]) -> None:
        """Bet on one trial of each of these cases, and only then learn from it."""
        rows: list[int] = []
        losses: list[float] = []
        changed = []
        for case, trial in trials:
            in_turns = trial.design == "interleaved"
            stream = Stream(trial.device, trial.attempt, bool(trial.entries), in_turns)
            sides = sorted(trial.launches, key=lambda launch: launch.side)
            for track in _taking_part(case, trial):
                vanished = track.differences.vanishes_under_filter
                # What a filter hides is kept in view, in case it does not hide it after all.
                counts = not (vanished and stream.filtered)
                if len(sides) == 1:
                    self._settle_single(track, trial, stream, counts=counts)
                elif (loss := self._read_pair(track, trial, stream, sides)) is not None and counts:
                    rows.append(track.row)
                    losses.append(loss * track.stretch)
                if track.differences.vanishes_under_filter != vanished:
                    changed.append(track)
        if rows:
            paired, seen = np.array(rows), np.array(losses)
            self._bet(paired, np.array([seen, -seen]))
            self.posterior.add(paired, seen)
        for track in changed:
            self._learn_anew(track)

    def _bet(self, rows: Rows, differences: Floats) -> None:
        """`differences` are [direction, metric], signed so that a positive one wins."""
        size, scale = self.posterior.size[:, rows], self.posterior.scale[:, rows]
        self.e_processes.bet(rows, edge(differences, size, scale))

    def _read_pair(
        self, track: Track, trial: Trial, stream: Stream, sides: Sequence[Launch]
    ) -> float | None:
        """Return its loss. `sides` are base's launch and head's."""
        base, head = track.value(sides[0]), track.value(sides[1])
        if base is None or head is None:
            self._forfeit(track, trial)
            return None
        if stream.interleaved:
            base, head = track.differences.at_plain_level(base, head)
        elif len(track.differences.gaps) < _ENOUGH_GAPS:
            self._add_gap(track, stream, base)
        return track.differences.add_pair(
            stream, base, head, 1 if trial.launches[0] is sides[0] else -1
        )

    def _settle_single(self, track: Track, trial: Trial, stream: Stream, *, counts: bool) -> None:
        (launch,), differences, rows = trial.launches, track.differences, np.array([track.row])
        if not differences.has_level(stream):
            return
        if (value := track.value(launch)) is None:
            self._forfeit(track, trial)
            return
        is_head, sizes = launch.side == "head", self.posterior.size[:, track.row] / track.stretch
        worse = differences.contrast(stream, value, is_head, sizes[WORSE])
        better = -differences.contrast(stream, value, is_head, -sizes[BETTER])
        loss = differences.add_single(stream, value, is_head)
        if counts:
            self._bet(rows, track.stretch * np.array([[worse], [better]]))
        if counts and loss is not None:
            self.posterior.add(rows, np.array([loss * track.stretch]))

    def _forfeit(self, track: Track, trial: Trial) -> None:
        """Settle a trial in which a launch gave no value. If neither did, nothing is learned."""
        missing = [launch.side for launch in trial.launches if track.value(launch) is None]
        if len(missing) == 1:
            forfeits = np.array([[missing == ["base"]], [missing == ["head"]]])
            self.e_processes.bet(np.array([track.row]), np.zeros((2, 1)), forfeits)
        if trial.is_sound:
            track.missed += not trial.entries
            track.evades_filter |= bool(trial.entries) and track.head.entry in trial.entries

    def _add_gap(self, track: Track, stream: Stream, base: float) -> None:
        if stream in track.last_base:
            track.differences.gaps.append(track.differences.loss(track.last_base[stream], base))
            self._outdated.add(track)
            self.revision += 1
        track.last_base[stream] = base

    def _after_turns(self, case: _Case, trial: Trial) -> None:
        """Main's gaps tell nothing of an interleaved pair's noise, which is learned afresh."""
        case.is_distorted |= trial.is_distorted
        for track in filter(_takes_turns, case.tracks.values()):
            if case.is_distorted:
                track.differences.set_aside_interleaved()
                self._learn_anew(track, track.weigh_gaps())
            elif not case.has_interleaved:
                track.prior_gaps = 0
                self._learn_anew(track, scale_weights([]))
            if len(track.differences.all) <= 2 * _ENOUGH_GAPS:
                self._outdated.add(track)
                self.revision += 1
        case.has_interleaved = True

    def _learn_anew(self, track: Track, prior: Floats | None = None) -> None:
        rows = np.array([track.row])
        self.posterior.forget(rows, prior)
        for pair in track.differences.pairs:
            self.posterior.add(rows, np.array([pair.loss * track.stretch]))


def _taking_part(case: _Case, trial: Trial) -> Iterable[Track]:
    """Under a filter: those that it asked for; and in a pair, any more that came back."""
    tracks: Iterable[Track] = case.tracks.values()
    if trial.entries:
        names = dict.fromkeys(name for it in trial.entries for name in case.by_entry.get(it, ()))
        for launch in trial.launches if trial.design in PAIRS else ():
            names |= dict.fromkeys(launch.samples)
        tracks = [case.tracks[name] for name in names if name in case.tracks]
    return filter(_takes_turns, tracks) if trial.design == "interleaved" else tracks


def _takes_turns(track: Track) -> bool:
    return survives_turns(track.head)
