"""The promise of the rule `chase`, checked against every way that the coins can fall."""

from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.stats.bank import Account, Bank
from devbench.stats.chase import Aims, Chase
from devbench.stats.failures import Record, evidence
from devbench.stats.tosses import Toss
from tests.stats.test_promise import DEVICES, TOLERANCE

ALPHA = 0.1
SHARE = st.floats(0, 1)


def toss(values, is_head, *, single):
    first, second = values
    if single:
        return Toss(None, first, True) if is_head else Toss(first, None, False)
    return Toss(first, second, True) if is_head else Toss(second, first, False)


@pytest.mark.parametrize("single", [False, True], ids=["pairs", "single launches"])
@pytest.mark.parametrize("device", DEVICES)
def test_over_all_tosses_a_null_metric_beside_a_guilty_one_stays_within_alpha(device, single):
    launches, aims, peaks = DEVICES[device][:8], Aims(ALPHA, metrics=2), []
    for coins in product((False, True), repeat=len(launches)):
        bank, null, guilty = Bank(ALPHA), Chase(TOLERANCE), Chase(TOLERANCE)
        for number, (values, coin) in enumerate(zip(launches, coins, strict=True)):
            alone = single and number > 0
            slow = (130 if coin else 100, 0) if alone else (100, 130) if coin else (130, 100)
            tosses = {
                null: toss(values, coin, single=alone),
                guilty: toss(slow, coin, single=alone),
            }
            bank.lend({chase.worse: chase.chance(1, aims) for chase in tosses})
            for chase, its in tosses.items():
                chase.worse.settle(chase.payoff(its, 1))
                chase.add(its)
        peaks.append((null.worse.peak >= 1, guilty.worse.peak >= 1))
    false, found = (sum(column) / len(peaks) for column in zip(*peaks, strict=True))
    assert false <= ALPHA
    assert found > 0.9


@given(st.lists(st.tuples(st.floats(1, 200), st.floats(1, 200), st.booleans()), max_size=8))
def test_each_stake_is_fair(history):
    chase = Chase(TOLERANCE)
    for number, (first, second, coin) in enumerate(history):
        single = number % 3 == 2
        both = [chase.payoff(toss((first, second), c, single=single), 1) for c in (False, True)]
        assert both[0] == pytest.approx(-both[1], abs=1e-9)
        assert abs(both[0]) < 1
        chase.add(toss((first, second), coin, single=single))


@given(st.lists(st.tuples(SHARE, SHARE, st.floats(-0.98, 0.98), st.floats(-0.98, 0.98))))
def test_winnings_never_reach_the_bank_or_another_metric(rounds):
    bank, accounts = Bank(ALPHA), (Account(), Account())
    for *chances, one, other in rounds:
        bank.lend(dict(zip(accounts, chances, strict=True)))
        assert bank.balance + sum(account.debt for account in accounts) == pytest.approx(ALPHA)
        assert min(bank.balance, *(account.debt for account in accounts)) >= 0
        accounts[0].settle(one)
        accounts[1].settle(other)


@pytest.mark.parametrize("rate", [0.05, 0.2, 0.5, 0.9])
def test_sides_that_fail_alike_have_an_expected_evidence_of_at_most_one(rate):
    def chance(launches):
        return rate ** sum(launches) * (1 - rate) ** (len(launches) - sum(launches))

    expected = sum(
        chance(launches) * evidence(Record(5, sum(launches[:5])), Record(5, sum(launches[5:])))
        for launches in product((0, 1), repeat=10)
    )
    assert expected <= 1
