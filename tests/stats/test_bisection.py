from hypothesis import given
from hypothesis import strategies as st

from devbench.stats.bisection import Bisection, Change, Span


def search(steps, count=64, *, lies=(), broken=()):
    """Each of `steps` adds its loss. A step in `lies` is called worse, whatever it is."""

    def compare(good, bad, _keys, confirming):
        loss = sum(size for place, size in steps.items() if good < place <= bad)
        if (good, bad) in lies and not confirming:
            loss = sum(steps.values())
        return None if bad in broken else {"t": Change(loss >= 0.03, loss < 0.03, loss)}

    spans = Bisection(compare).search(Span(0, count, {"t": sum(steps.values())}))
    return [(span.good, span.bad, span.why) for span in spans]


@given(st.sets(st.integers(1, 64), min_size=1, max_size=3))
def test_each_commit_with_a_like_share_is_found(places):
    found = search(dict.fromkeys(places, 0.1))
    assert found == [(place - 1, place, "confirmed") for place in sorted(places)]


def test_a_wrong_turn_names_no_commit():
    assert [why for *_, why in search({2: 0.1}, 2, lies={(0, 1)})] == ["noise"]


def test_steps_too_small_to_prove_give_a_range():
    assert search({10: 0.02, 50: 0.02}) == [(0, 64, "noise")]
