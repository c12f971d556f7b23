import json

import pytest

from devbench.judge import judge
from devbench.results import stored
from devbench.results.model import Baseline, DeviceInfo, Results
from devbench.results.reasons import Code
from tests.judge.build import PHONE, metric, noisy, only, paired, result, results, verdicts

TWIN = DeviceInfo(id="R5CT2", model=PHONE.model)
OTHER = DeviceInfo(id="39", model="Pixel 8")


def against(base, head, device=PHONE, **settings):
    old = result(metric(base, **settings), device=device)
    return results(result(metric(head, **settings)), stored=[old])


@pytest.mark.parametrize(
    ("head", "verdict"),
    [
        (300, "suspect"),
        (110, "suspect"),
        (104, "inconclusive"),
        (100, "unchanged"),
        (80, "improved"),
    ],
)
def test_stored_numbers_give_an_interval_but_never_a_regression(head, verdict):
    row = only(against(noisy(100, 10), noisy(head, 10, seed=1)))
    assert (row.verdict, row.evidence, row.pairs) == (verdict, "stored", 0)
    assert row.low < head / 100 - 1 < row.high
    assert row.change == pytest.approx(row.head / row.base - 1)
    assert bool(row.notes) == (verdict in ("suspect", "inconclusive"))


def test_a_falling_rate_is_suspect():
    row = only(against(noisy(50), noisy(40, seed=1), unit="t/s", better="higher"))
    assert (row.verdict, row.change) == ("suspect", pytest.approx(-0.2, abs=0.01))


def test_a_file_with_only_the_required_keys_is_judged():
    def file(launches):
        decode = {"name": "decode", "unit": "ms", "better": "lower", "launches": launches}
        entry = {"benchmark": "llama", "device": {"id": "R5CT1"}, "metrics": [decode]}
        return stored.parse(Results, json.dumps({"format": 1, "results": [entry]}), "file")

    head = file([[61.2, 61.0], [61.9, 61.4]])
    assert (only(head).verdict, only(head).head) == ("new", pytest.approx(61.375))
    head.baseline = Baseline(results=file([[41.2, 41.0], [41.9, 41.4]]).results)
    assert only(head).verdict == "suspect"


def test_a_single_launch_shows_its_range_and_no_interval():
    """That holds however many samples it has."""
    row = only(against([[10, 11, 12] * 100], noisy(22)))
    assert (row.verdict, row.low, row.high) == ("inconclusive", None, None)
    assert row.change == pytest.approx(1, abs=0.02)
    assert row.notes[0] == Code.SAMPLES(
        side="base", samples=300, launches=1, low=10, high=12, unit="ms"
    )
    assert row.notes[-1] == Code.ONE_LAUNCH()


@pytest.mark.parametrize("exact", [False, True])
def test_different_hardware_fails_nothing(exact):
    """The baseline is from another model."""
    row = only(against([100] * 5, [150] * 5, OTHER, exact=exact))
    assert row.verdict == ("suspect" if exact else "incomparable")
    assert row.notes[-1] == row.reason == Code.OTHER_HARDWARE(model="Pixel 8")


def test_phones_that_are_kept_apart_each_have_their_own_stored_numbers():
    """They are 15% apart."""
    both = [result(metric(noisy(100)), device=PHONE), result(metric(noisy(115)), device=TWIN)]
    rows = judge(results(*both, stored=both[::-1])).comparisons
    assert [(row.verdict, row.change, row.notes) for row in rows] == [("unchanged", 0, ())] * 2


def test_a_twin_stands_in_before_another_model_and_is_named():
    olds = [result(metric(noisy(50)), device=OTHER), result(metric(noisy(100)), device=TWIN)]
    row = only(results(result(metric(noisy(100))), stored=olds))
    assert (row.verdict, row.notes) == ("unchanged", (Code.OTHER_DEVICE(id="R5CT2"),))


def test_saved_output_has_no_device_or_version_to_differ_in():
    saved = result(metric(noisy(100)), device=DeviceInfo(id="unknown"))
    row = only(results(result(metric(noisy(100)), version="1", definition="a"), stored=[saved]))
    assert (row.verdict, row.notes) == ("unchanged", ())


def test_another_definition_is_incomparable_unless_base_was_launched_with_it():
    old = result(metric(noisy(100)), definition="a")
    alone = result(metric(noisy(100)), definition="b")
    with_base = paired(noisy(100), noisy(100), definition="b")
    assert only(results(alone, stored=[old])).verdict == "incomparable"
    assert only(results(with_base, stored=[old])).verdict == "unchanged"


@pytest.mark.parametrize(
    ("base", "head", "settings", "verdict"),
    [
        (0, 0, {}, "unchanged"),
        (0, 5, {}, "suspect"),
        (0.1, 0.13, {"at_least": 1}, "unchanged"),
        (100, 104, {"unit": "B/op"}, "suspect"),
        (100, 104, {"unit": "ms"}, "inconclusive"),
        (-10, -5, {"unit": "dB"}, "suspect"),
    ],
)
def test_constants(base, head, settings, verdict):
    assert only(against([base] * 5, [head] * 5, **settings)).verdict == verdict


@pytest.mark.parametrize(
    ("head", "verdict"),
    [
        (1000, "unchanged"),
        (1029, "unchanged"),
        (1030, "regressed"),
        (1100, "regressed"),
        (900, "improved"),
    ],
)
def test_an_exact_metric_needs_one_launch_and_no_pairs(head, verdict):
    """Such as a file's size."""
    row = only(against([1000], [head], unit="B", exact=True))
    assert (row.verdict, row.evidence, row.low) == (verdict, "exact", None)
    assert row.change == pytest.approx(head / 1000 - 1)


@pytest.mark.parametrize(
    ("head", "verdict"),
    [([110, 111, 110], "regressed"), ([110, 99, 110], "suspect"), ([99, 99, 120], "inconclusive")],
)
def test_an_exact_metric_may_vary_only_by_too_little_to_matter(head, verdict):
    assert only(against([100] * 3, head, exact=True)).verdict == verdict


def payload_size(size):
    return metric([size], "payload size", "B", headline=False).model_copy(
        update={"is_payload_size": True}
    )


def test_a_programs_own_payload_size_is_an_ordinary_metric():
    base, head = (metric([size] * 9, "payload size", "B") for size in (100, 200))
    judgement = judge(results(paired(base, head)))
    (row,) = judgement.comparisons
    assert (row.verdict, row.evidence, judgement.compared) == ("regressed", "paired", True)


def test_a_programs_own_payload_size_is_never_held_against_devbenchs():
    head, base = (
        result(metric([7] * 9, "payload size", "B")),
        result(payload_size(100), metric([1])),
    )
    assert verdicts(results(head, stored=[base])) == {"payload size": "new", "decode": "removed"}


def test_the_payloads_size_is_exact_and_counts_for_nothing():
    base, head = ([metric([5] * 8), payload_size(size)] for size in (100, 200))
    judgement = judge(results(paired(base, head)))
    size = judgement.comparisons[1]
    assert (size.verdict, size.evidence, size.gates, size.notes) == (
        "regressed",
        "exact",
        False,
        (),
    )
    assert judgement.conclusion == "unchanged"
