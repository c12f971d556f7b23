import pytest

from devbench.results.verdict import Finding, parse_fail_on
from tests.report.made import judged, lone, row

FINE, SLOWER, LOST = row("unchanged"), row("regressed", 0.3), lone("unavailable")
CHOICES = ("failed", "regressed", "suspect", "not-checked", "undecided")


def failing(judgement, *accepted):
    return {word for word in CHOICES if judgement.fails(parse_fail_on(word), *accepted)}


@pytest.mark.parametrize(
    ("judgement", "words"),
    [
        (judged(FINE), set()),
        (judged(FINE, LOST), {"not-checked"}),
        (judged(row("inconclusive"), is_clear=False), {"undecided"}),
        (judged(row("suspect", 0.3), is_clear=False), {"suspect", "undecided"}),
        (judged(SLOWER, is_clear=False), {"regressed"}),
        (judged(SLOWER, LOST, is_clear=False), {"regressed", "not-checked"}),
    ],
)
def test_a_run_fails_for_just_what_it_came_to(judgement, words):
    assert failing(judgement) == words


def test_accepting_a_regression_does_not_accept_what_was_not_checked():
    def is_worse(each):
        return each.verdict.finding is Finding.WORSE

    assert failing(judged(SLOWER, is_clear=False), is_worse) == set()
    assert failing(judged(SLOWER, LOST, is_clear=False), is_worse) == {"not-checked"}
