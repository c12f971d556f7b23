import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from devbench.judge import budget_outlook, calibrate, judge
from devbench.report import headline, sentence
from devbench.results.history import Entry, History, Line
from devbench.results.model import State
from tests.judge.build import PHONE, metric, noisy, only, paired, result, results

SEEDS = st.integers(0, 1000)
EXTREMES = st.sampled_from([0.0, -1.0, 1.0, 5e-324, -5e-324, 1.7e308, -1.7e308, 1e-300])
NUMBERS = EXTREMES | st.floats(allow_nan=False, allow_infinity=False) | st.floats(1, 2)
LAUNCHES = st.lists(st.lists(NUMBERS, max_size=2), max_size=6) | NUMBERS.map(lambda it: [it] * 12)
SHARES = st.sampled_from([0.03, 5e-324, 1e9])
METRICS = st.builds(
    metric,
    LAUNCHES,
    unit=st.sampled_from(["ms", "ps", "h"]),
    better=st.sampled_from(["lower", "higher", None]),
    threshold=SHARES,
    margin=st.none() | SHARES,
    at_least=st.sampled_from([0, 0, 0, 0.03, 5e-324, 1.7e308]),
    exact=st.sampled_from([False, False, True]),
)
COLUMN = st.lists(st.none() | NUMBERS, max_size=8)


def case(base, head, in_pairs, **fields):
    if in_pairs:
        return results(paired(base, head, **fields))
    return results(result(head, **fields), stored=[result(base)])


@given(st.floats(80, 120), st.floats(0, 0.1), SEEDS, st.booleans(), st.sampled_from([0, 9]))
def test_verdicts_do_not_depend_on_units(level, noise, seed, in_pairs, digits):
    base, head = (
        [round(it, digits) for it in noisy(centre, noise=noise, seed=seed + index)]
        for index, centre in enumerate((100, level))
    )
    plain = only(case(metric(base), metric(head), in_pairs))
    converted = (
        metric([it * 1e6 for it in base], unit="ns"),
        metric([it / 1e3 for it in head], unit="s"),
    )
    mixed = only(case(*converted, in_pairs))
    assert (mixed.verdict, mixed.pairs) == (plain.verdict, plain.pairs)
    assert (mixed.low, mixed.high) == pytest.approx((plain.low, plain.high), abs=1e-7)


@given(st.permutations(range(5)), SEEDS)
def test_verdicts_do_not_depend_on_the_order_of_cases(order, seed):
    cases = [
        paired(noisy(100, noise=0.03, seed=seed), noisy(94 + 3 * it), benchmark=str(it))
        for it in range(5)
    ]
    rows = judge(results(*cases)).comparisons
    assert judge(results(*(cases[it] for it in order))).comparisons == tuple(
        rows[it] for it in order
    )


@given(st.floats(130, 1000), st.floats(0, 0.03), SEEDS, st.sampled_from(["lower", "higher"]))
def test_swapping_the_sides_turns_a_large_regression_into_an_improvement(
    level, noise, seed, better
):
    low = metric(noisy(100, noise=noise, seed=seed), better=better)
    high = metric(noisy(level, noise=noise, seed=seed + 1), better=better)
    good, bad = (low, high) if better == "lower" else (high, low)
    worse, mended = only(case(good, bad, True)), only(case(bad, good, True))
    assert (worse.verdict, mended.verdict) == ("regressed", "improved")
    assert (1 + worse.change) * (1 + mended.change) == pytest.approx(1)


@settings(max_examples=250, phases=["generate"])
@pytest.mark.filterwarnings("error")
@given(
    METRICS,
    METRICS,
    st.booleans(),
    st.sampled_from([None, "budget", "launches"]),
    st.sampled_from([None, 0, 5e-324, 1200, 1.7e308]),
    st.sampled_from([None, 0, 5e-324, 1e9]),
    st.tuples(COLUMN, COLUMN, COLUMN),
)
def test_any_valid_file_gives_finite_numbers(base, head, in_pairs, ending, budget, seconds, past):
    part = case(base, head, in_pairs, state=State(ending=ending), seconds=seconds)
    part.budget = budget
    for launch in part.results[0].launches:
        launch.seconds = seconds
    columns = dict(zip(("levels", "changes", "widths"), past, strict=True))
    line = Line(benchmark="llama", device=PHONE.id, metric="decode", unit="s", **columns)
    part.history = History(
        entries=[Entry(commit=str(it), base="3") for it in range(7)], lines=[line]
    )
    line.gaps = {"2": [gap for gap in past[0] if gap is not None]}
    list(budget_outlook(part))
    calibrate(part)
    judgement = judge(part)
    for row in judgement.comparisons:
        numbers = row.base, row.head, row.change, row.low, row.high, row.margin
        assert all(math.isfinite(it) for it in numbers if it is not None)
        assert row.low is None or row.low <= row.change <= row.high
    reasons = [it.reason for it in judgement.creep] + [*judgement.comparisons[0].notes]
    texts = [headline(judgement), *map(sentence, reasons)]
    assert not {"nan%", "inf%"} & set(" ".join(texts).replace(",", "").split())
