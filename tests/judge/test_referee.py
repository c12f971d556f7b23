from hypothesis import given
from hypothesis import strategies as st

from devbench.judge import Referee, launches_wanted
from devbench.results.model import Failure, State
from devbench.results.reasons import Code
from tests.judge.build import metric, noisy, only, paired, result, results


def measured(base, head):
    """The result as it stands when the referee has had enough of these metrics' launches."""
    referee = Referee()
    for count in range(1, len(head[0].launches) + 1):
        sides = (
            [it.model_copy(update={"launches": it.launches[:count]}) for it in side]
            for side in (base, head)
        )
        case = paired(*sides, state=State(ending="decided"))
        if not referee.needs_more(case):
            return case
    raise AssertionError("the referee wants yet more pairs")


@given(st.floats(70, 130), st.floats(0, 0.1), st.integers(0, 1000))
def test_it_stops_on_the_very_pair_on_which_the_judge_decides(level, noise, seed):
    base = metric(noisy(100, 200, noise=noise, seed=seed))
    head = metric(noisy(level, 200, noise=noise, seed=seed + 1))
    case = measured([base], [head])
    row = only(results(case))
    assert row.pairs == len(case.order)
    if row.verdict not in ("inconclusive", "suspect"):
        all_pairs = only(results(paired(base, head)))
        assert (row.verdict, row.pairs) == (all_pairs.verdict, all_pairs.pairs)


def pairs_for(head):
    base = [metric([100] * 20, "steady"), metric([100] * 20)]
    return len(measured(base, [base[0], head]).order)


def test_only_a_gating_metric_that_needs_statistics_keeps_a_case_running():
    assert pairs_for(metric([130] * 20)) == 9
    assert pairs_for(metric([130] * 20, gate=False)) == 3
    assert pairs_for(metric([130] * 20, exact=True)) == 3
    assert pairs_for(metric([130] * 20, unit="MB")) == 3
    assert pairs_for(metric([130] + [None] * 19)) == 3


def test_asking_twice_counts_no_pair_twice():
    referee, case = Referee(), paired([100] * 5, [130] * 5)
    assert all(referee.needs_more(case) for _ in range(5))


def test_a_failure_ends_the_case():
    case = paired([100], [130], state=State.failed(Failure(reason=Code.TIMED_OUT(how="hung"))))
    assert not Referee().needs_more(case)
    assert not launches_wanted(case)


def test_stored_numbers_take_ten_launches_unless_all_are_exact():
    assert [launches_wanted(result(metric([1] * it))) for it in (9, 10)] == [True, False]
    assert not launches_wanted(result(metric([1] * 3, exact=True)))
