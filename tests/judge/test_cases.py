import pytest

from devbench.judge import judge
from devbench.results.model import Baseline, DeviceInfo, Failure, Measured, State
from devbench.results.reasons import Code
from tests.judge.build import metric, noisy, only, paired, result, results, verdicts

CRASH = State.failed(Failure(reason=Code.CRASHED(how="exited with status 1")))
UNPLUGGED = State.unavailable(Code.DEVICE_FAULT(cause="The phone went away.", remedy=""))


def test_a_crash_discards_its_fast_timings_and_is_blamed_on_the_right_side():
    """Head alone crashes, or both do, or base alone."""

    def judged(base, head):
        case = paired(noisy(100), noisy(1), state=head)
        case.base.state = base
        return verdicts(results(case))

    assert judged(State(), CRASH) == {None: "failed"}
    assert judged(CRASH, CRASH) == {None: "broken"}
    assert judged(CRASH, State()) == {None: "incomparable"}


def test_a_stored_failure_excuses_head_only_if_base_was_not_launched():
    old = [result(state=CRASH)]
    assert only(results(result(state=CRASH))).verdict == "failed"
    assert only(results(result(state=CRASH), stored=old)).verdict == "broken"
    assert only(results(result(state=CRASH, base=Measured()), stored=old)).verdict == "failed"


@pytest.mark.parametrize(
    ("state", "reason"), [(CRASH, CRASH.failure.reason), (UNPLUGGED, UNPLUGGED.fault)]
)
def test_a_failure_or_fault_is_the_reason_and_is_not_repeated_as_a_note(state, reason):
    row = only(results(result(state=state)))
    assert (row.reason, row.notes) == (reason, ())


def test_where_gives_only_the_gating_rows_that_match():
    base, head = (
        [metric([level] * 9, "mean"), metric([level] * 9, "p99", gate=False)] for level in (5, 9)
    )
    judgement = judge(results(paired(base, head)))
    assert [row.metric.name for row in judgement.where(lambda it: it.moved)] == ["mean"]
    assert judgement.where(lambda it: it.cleared) == []


def test_a_metric_on_one_side_is_new_or_removed():
    """Neither is shown as a change of 100%."""
    rows = judge(results(paired(metric([4] * 3, "old"), metric([5] * 3, "young")))).comparisons
    assert [(row.verdict, row.base, row.head, row.change) for row in rows] == [
        ("new", None, 5, None),
        ("removed", 4, None, None),
    ]


def test_nothing_in_common_is_no_pass():
    """As when two suites share a name."""
    judgement = judge(results(result(metric([1])), stored=[result(metric([1]), benchmark="other")]))
    assert (judgement.conclusion, judgement.compared) == ("removed", False)


def test_entries_that_report_errors():
    def ran(*names):
        return [metric([5] * 3, name) for name in names]

    case = paired(ran("fine", "a", "a cpu"), ran("fine", "c"), errors={"a": "no file", "b": "oom"})
    case.base.errors = {"b": "oom", "c": "oom"}
    expected = {"a": "failed", "b": "broken", "fine": "unchanged", "c": "incomparable"}
    assert verdicts(results(case)) == expected


def test_verdicts_reached_before_a_fault_stand():
    base = [metric([100] * 9, "slower"), metric(noisy(100, 9, noise=0.3), "noisy")]
    head = [metric([130] * 9, "slower"), metric([100] * 9, "noisy")]
    found = verdicts(results(paired(base, head, state=UNPLUGGED)))
    assert found == {None: "unavailable", "slower": "regressed"}
    assert verdicts(results(result(state=UNPLUGGED))) == {None: "unavailable"}


@pytest.mark.parametrize(
    ("ending", "verdict"),
    [(None, "failed"), ("budget", "unavailable"), ("cancelled", "unavailable")],
)
def test_a_case_with_no_numbers_is_no_pass(ending, verdict):
    judgement = judge(results(result(state=State(ending=ending)), stored=[result(metric([1]))]))
    assert (judgement.conclusion, judgement.compared) == (verdict, False)


def test_a_new_version_is_incomparable():
    row = only(results(result(metric([9]), version="2", base=Measured(version="1"))))
    assert (row.verdict, row.notes) == ("incomparable", (Code.VERSION_CHANGED(base="1", head="2"),))


def test_a_base_that_could_not_be_launched_and_stored_nothing_is_not_new():
    case = result(metric([9]), reasons=[Code.BASE_LOST(text="Base's model.gguf is gone.")])
    assert only(results(case, stored=[])).verdict == "incomparable"


def test_an_identical_payload_is_unchanged():
    row = only(results(result(metric([4, 5, 9]), state=State(ending="identical"))))
    assert (row.verdict, row.evidence, row.head, row.change) == ("unchanged", "identical", 5, 0)


def removed(*parts):
    return [row.result.label for row in judge(*parts).comparisons if row.verdict == "removed"]


def test_a_case_is_removed_only_if_no_part_has_it_on_any_device():
    olds = [
        result(metric([1]), params={"threads": threads}, device=DeviceInfo(id=device))
        for threads in "124"
        for device in "ab"
    ]
    parts = [results(result(metric([1]), params={"threads": it}), stored=olds) for it in "12"]
    assert removed(*parts) == ["llama threads=4"]


def test_a_build_alone_shows_a_removed_benchmark():
    baseline = Baseline(benchmarks=["llama", "whisper"])
    assert removed(results(result(metric([1])), baseline=baseline)) == ["whisper"]


def test_a_crash_does_not_remove_the_ranks_that_it_never_reached():
    olds = [result(metric([1]), rank=rank) for rank in (0, 1)]
    assert removed(results(result(state=CRASH), stored=olds)) == []
    assert removed(results(olds[0], stored=olds)) == ["llama rank 1"]


@pytest.mark.parametrize(
    ("settings", "reasons"),
    [
        ({}, []),
        ({"threshold": 0.01}, []),
        ({"threshold": 0.125}, [Code.THRESHOLD_RAISED(base=0.03, head=0.125)]),
        ({"gate": False}, [Code.GATE_DROPPED()]),
        ({"at_least": 1000, "unit": "us"}, []),
        ({"at_least": 2}, [Code.FLOOR_RAISED(base=1, base_unit="ms", head=2, unit="ms")]),
        ({"better": "higher"}, [Code.DIRECTION_CHANGED(base="lower", head="higher")]),
        ({"name": "other"}, [Code.GATING_METRIC_REMOVED()]),
    ],
)
def test_loosening_is_listed_once_for_all_devices(settings, reasons):
    def on_two_phones(**settings):
        return [result(metric([5], **settings), device=DeviceInfo(id=it)) for it in "ab"]

    heads = on_two_phones(**{"at_least": 1} | settings)
    judgement = judge(results(*heads, stored=on_two_phones(at_least=1)))
    assert [remark.reason for remark in judgement.loosened] == reasons
