"""The 1% promise, held against every way in which the coin can fall.

A *lab* gives the trial at each place from the order that the coin chose. What a launch measures
depends on its turn and never on its side, so that each proof that `decode` is worse is false.
"""

import math
from collections import defaultdict
from itertools import product

import pytest

from devbench.judge.evidence import TrialEvidence
from devbench.judge.standing import Standing, Terms
from devbench.results.model import ALPHA, DeviceInfo
from devbench.stats.e_process import WORSE
from tests.judge.build import PHONE, metric, noisy, only, results, trial, tried

TRIALS = 9
LEVEL = 0.1
"""The α of these runs: so few trials seldom reach that of real ones."""
ORDERS = ("base", "head"), ("head", "base")
TWIN, OTHER = DeviceInfo(id="twin", model=PHONE.model), DeviceInfo(id="other", model="Pixel 8")
WILD = noisy(1, 2 * TRIALS, noise=1)
TURNS = {
    "the second launch is slower": lambda turn: 100 + 20 * (turn % 2),
    "heating": lambda turn: 100 * 1.1**turn,
    "a coarse timer": lambda turn: (5, 6, 6, 5, 5, 6, 4)[turn % 7],
    "zeros and negatives": lambda turn: (0, 3, -2, 0, 1, 0, -4, 4, -3, -2, 9)[turn % 11],
    "wild noise": WILD.__getitem__,
}


def launches(place, order, value, *, single=False):
    sides = order[:1] if single and place else order
    return {side: value(2 * place + turn) for turn, side in enumerate(sides)}


def every_run(lab, *metrics, devices=(PHONE,), **fields):
    """The results of each sequence of tosses, as the cases of one part."""
    trials = [[lab(place, order) for order in ORDERS] for place in range(TRIALS)]
    return [
        tried(
            [one for one in run if len(devices) == 1 or one.device == device.id],
            *metrics,
            benchmark=str(number),
            device=device,
            **fields,
        )
        for number, run in enumerate(product(*trials))
        for device in devices
    ]


def standing_of(runs):
    """As if each run were alone, and had an α of `LEVEL`."""
    evidence = TrialEvidence(results(*runs))
    evidence.update(runs)
    terms = Terms(evidence)
    more = math.log(len({track.result.benchmark for track in evidence.tracks}) * LEVEL / ALPHA)
    terms.proof, terms.joint_proof = terms.proof - more, terms.joint_proof - more
    return Standing(evidence, terms)


def outcome(runs, name="decode"):
    """The mean over all runs of the final e-value, and the share of them that ever had a proof."""
    standing = standing_of(runs)
    e_values, proved = defaultdict(lambda: 1.0), set()
    for track in standing.tracks:
        if track.head.name == name:
            e_values[track.result.benchmark] *= math.exp(standing.e_value[WORSE, track.row])
            proved |= {track.result.benchmark} if standing.has_proof[WORSE, track.row] else set()
    return sum(e_values.values()) / 2**TRIALS, len(proved) / 2**TRIALS


def assert_fair(runs):
    mean, alarms = outcome(runs)
    assert mean == pytest.approx(1)
    assert 0 < alarms <= LEVEL


@pytest.mark.parametrize("single", [False, True], ids=["pairs", "single launches"])
@pytest.mark.parametrize("device", TURNS)
def test_no_behaviour_of_the_device_biases_the_bets(device, single):
    def lab(place, order):
        return trial(**launches(place, order, TURNS[device], single=single))

    mean, alarms = outcome(every_run(lab))
    assert mean == pytest.approx(1)
    assert alarms <= LEVEL


def test_a_floor_does_not_bias_them():
    def lab(place, order):
        return trial(**launches(place, order, lambda turn: (0, 9, 0.2, 30)[turn % 4]))

    assert_fair(every_run(lab, metric([], at_least=1)))


def test_a_guilty_metric_lends_nothing_to_an_innocent_one():
    def lab(place, order):
        sides = launches(place, order, TURNS["heating"], single=place % 2)
        return trial(
            **{side: {"decode": sides[side], "guilty": 1 + (side == "head")} for side in sides}
        )

    runs = every_run(lab, metric([]), metric([], "guilty"))
    assert_fair(runs)
    assert outcome(runs, "guilty")[1] == 1


def test_twins_of_unlike_speed_share_one_fair_e_value():
    def lab(place, order):
        phone, speed = (TWIN, 1.5) if place % 2 else (PHONE, 1)
        sides = launches(place, order, lambda turn: speed * 1.1**turn, single=place > 1)
        return trial(device=phone, **sides)

    assert_fair(every_run(lab, twins=[TWIN]))


def test_a_later_attempt_goes_on_from_the_e_value_of_the_earlier():
    """The phone is slower on each later day, and its first launch of the day is a single one."""

    def lab(place, order):
        attempt = 1 + place // 3
        sides = launches(place, order, lambda turn: attempt * 1.1**turn, single=place in (3, 5))
        return trial(attempt=attempt, **sides)

    assert_fair(every_run(lab))


@pytest.mark.parametrize("single", [False, True], ids=["pairs", "single launches"])
@pytest.mark.parametrize("lost", [None, {}], ids=["crashes", "reports nothing"])
def test_a_base_that_fails_in_its_slow_launches_does_not_convict_the_head_that_mends_it(
    lost, single
):
    """Left out, those trials would leave only the ones in which head was the slow one."""

    def lab(place, order):
        sides = launches(place, order, lambda turn: 130 - 30 * (turn % 2), single=single)
        sides = sides if place or not single else dict.fromkeys(order, 100)
        return trial(**sides | ({"base": lost} if sides.get("base") == 130 else {}))

    runs = every_run(lab)
    mean, alarms = outcome(runs)
    assert mean <= 1 + 1e-9
    assert alarms <= LEVEL
    for run in runs:
        run.trials = [one for one in run.trials if all(it.samples for it in one.launches)]
    assert outcome(runs)[1] > LEVEL


def test_the_product_over_models_is_fair_too():
    def lab(place, order):
        sides = launches(place, order, TURNS["the second launch is slower"])
        return trial(device=OTHER if place % 2 else PHONE, **sides)

    runs = every_run(lab, devices=(PHONE, OTHER))
    assert_fair(runs)
    assert standing_of(runs).together[WORSE].any()


def test_drift_convicts_head_in_a_fixed_order_and_seldom_by_the_coin():
    def lab(place, order):
        return trial(**launches(place, order, TURNS["heating"]))

    verdicts = [only(results(run)).verdict for run in every_run(lab)]
    assert verdicts[0] == "regressed"
    assert verdicts.count("regressed") <= ALPHA * len(verdicts)
