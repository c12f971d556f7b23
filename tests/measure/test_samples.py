"""The tail of a launch's samples, and a head that is slow only now and then."""

import json
import random
from dataclasses import replace
from statistics import median

import pytest

from devbench.devices.protocol import Exit
from devbench.jobs.history import with_own_entry
from devbench.jobs.saved_results import compare
from devbench.measure import outcome, recording
from devbench.readers import Reading, Series
from devbench.report import headline, sentence
from tests.measure.scripted import ScriptedPhone, codes, measured, only_result, printed, verdicts


def sampling(slow_share, factor=20, count=200):
    """In head, that share of each launch's samples is so many times slower."""
    rng = random.Random(0)

    def program(call):
        slow = round(count * slow_share) if call.side == "head" else 0
        samples = [rng.lognormvariate(2, 0.01) * (factor if n < slow else 1) for n in range(count)]
        lines = (json.dumps({"metric": "latency", "value": v, "unit": "ms"}) for v in samples)
        return Exit(0, stdout="\n".join(lines).encode())

    return ScriptedPhone(program)


def asking(*statistics):
    return {"a": {"metrics": {"latency": {"statistic": list(statistics)}}}}


def test_each_statistic_is_a_row_of_its_own(tmp_path):
    judgement = measured(sampling(0.02), tmp_path, asking("median", "p99", "min", "mean"))
    assert {name: verdict for (_, name), verdict in verdicts(judgement).items()} == {
        "latency": "unchanged",
        "latency p99": "regressed",
        "latency min": "unchanged",
        "latency mean": "regressed",
    }


def test_each_statistic_has_a_line_of_its_own_in_the_history(tmp_path):
    (part,) = measured(sampling(0.02), tmp_path, asking("median", "p99")).parts
    part.commit = "slower"
    lines = {line.metric: line for line in with_own_entry(part, []).lines}
    middle, tail = lines["latency"], lines["latency p99"]
    assert (middle.regressed, tail.regressed) == ([], ["slower"])
    assert tail.levels[0] == pytest.approx(20 * middle.levels[0], rel=0.05)


def test_a_median_that_is_not_asked_for_does_not_gate(tmp_path):
    assert list(verdicts(measured(sampling(0), tmp_path, asking("p90")))) == [("a", "latency p90")]


@pytest.mark.parametrize(("count", "rows"), [(99, 1), (100, 2)])
def test_too_few_samples_for_a_percentile_is_said_and_not_guessed(tmp_path, count, rows):
    judgement = measured(sampling(0, count=count), tmp_path, asking("median", "p99"))
    assert len(verdicts(judgement)) == rows
    assert codes(only_result(judgement)) == ["too-few-samples"] * (rows == 1)
    assert headline(judgement).startswith(
        ("⚠️ Not Checked: a metric has too few samples", "✅")[rows - 1]
    )


def giving(base, head, unit="ms"):
    """Each side's samples of latency, in every launch."""

    def program(call):
        samples = head if call.side == "head" else base
        lines = (json.dumps({"metric": "latency", "value": v, "unit": unit}) for v in samples)
        return Exit(0, stdout="\n".join(lines).encode())

    return ScriptedPhone(program)


@pytest.mark.parametrize(
    ("base", "head", "unit", "asked", "said"),
    [
        ([10] * 9 + [30], [5] * 9 + [30], "ms", [], None),
        ([10] * 9 + [30], [20] * 9 + [60], "ms", [], None),
        ([10] * 9 + [30], [20] * 9 + [300], "ms", [], "p90 of latency looks 900% worse"),
        ([0] + [10] * 9, [0] + [10] * 8 + [30], "ms", [], "p90 of latency looks 200% worse"),
        ([10] * 10, [10] * 9 + [2], "fps", ["max"], "p10 of latency looks 80% worse"),
        ([10] * 10, [10] * 9 + [2], "fps", ["p10"], None),
    ],
)
def test_the_hint_is_of_a_slow_tail_that_itself_got_worse(tmp_path, base, head, unit, asked, said):
    judgement = measured(giving(base, head, unit), tmp_path, asking("median", *asked), launches=3)
    hints = [sentence(reason) for reason in judgement.doubts]
    assert [said in hint for hint in hints] == [True] * bool(said)


@pytest.mark.parametrize("order", [1, -1])
def test_a_statistic_that_the_tool_prints_itself_gates(tmp_path, monkeypatch, order):
    def read_output(texts, *_):
        tail = Series("latency p99", "ms", "lower", [[float(texts[0])]], headline=False)
        return Reading("json", [Series("latency", "ms", "lower", [[1.5]]), tail][::order])

    monkeypatch.setattr(outcome, "read_output", read_output)
    phone = ScriptedPhone(lambda call: Exit(0, stdout=b"9" if call.side == "head" else b"3"))
    judgement = measured(phone, tmp_path, asking("p99"))
    assert verdicts(judgement) == {("a", "latency p99"): "regressed"}
    assert not judgement.doubts


def test_a_tail_that_moved_unasked_is_said_in_the_open_with_its_setting(tmp_path):
    judgement = measured(sampling(0.2), tmp_path)
    assert headline(judgement) == "⚠️ Not Checked: the slowest samples look slower"
    assert "`statistic: [median, p99]`" in sentence(only_result(judgement).reasons[0])
    assert headline(measured(sampling(0), tmp_path)).startswith("✅")


def test_a_head_that_is_slow_in_one_launch_of_six_is_not_cleared(tmp_path):
    rng = random.Random(0)

    def program(call):
        return rng.gauss(100, 0.3) * (1.5 if call.side == "head" and call.number % 6 == 0 else 1)

    assert measured(ScriptedPhone(program), tmp_path).conclusion == "inconclusive"
    judgement = measured(ScriptedPhone(program), tmp_path, launches=12)
    assert judgement.conclusion == "inconclusive"
    assert "slow-now-and-then" in codes(judgement.comparisons[0])


def test_a_launch_keeps_few_samples_but_its_median_and_tail_stay_true(tmp_path):
    samples = [float(n) for n in range(1, 32_001)]
    random.Random(0).shuffle(samples)
    lines = "\n".join(json.dumps({"metric": "latency", "value": v, "unit": "ms"}) for v in samples)
    phone = ScriptedPhone(lambda call: Exit(0, stdout=lines.encode()))
    judgement = measured(phone, tmp_path, asking("median", "p99.9"), paired=False, launches=1)
    (kept,), (tail,) = (metric.launches for metric in only_result(judgement).reported)
    assert (len(kept), median(kept), min(kept), max(kept)) == (1001, 16_000.5, 1, 32_000)
    assert tail == [31_969]


def test_a_whole_run_keeps_no_more_samples_than_can_be_read(tmp_path, monkeypatch):
    monkeypatch.setattr(recording, "MOST_SAMPLES_OF_A_RUN", 500)
    result = only_result(measured(sampling(0), tmp_path))
    sides = result.metrics[0], result.base.metrics[0]
    assert 100 < sum(len(launch) for side in sides for launch in side.launches) <= 500


@pytest.mark.parametrize(("missed", "title"), [(1, "✅"), (99, "⚠️ Not Checked: a counter")])
def test_energy_that_a_phone_could_tell_but_never_did_is_no_pass(tmp_path, missed, title):
    def program(call):
        if call.number < missed:
            return replace(printed(t=1.5), uncounted={"energy": "It was too short."})
        return replace(printed(t=1.5), counters={"energy": 2.5})

    judgement = measured(ScriptedPhone(program), tmp_path, {"a": {"counters": "energy"}})
    assert headline(judgement).startswith(title)
    assert [*map(sentence, only_result(judgement).reasons)] == ["It was too short."]


def test_two_saved_runs_are_held_to_their_tails_too(tmp_path):
    def alone(samples, unit="ms", benchmarks=None):
        return measured(giving([], samples, unit), tmp_path, benchmarks, paired=False).parts[0]

    base = alone([0.01] * 10, "s")
    (hint,) = compare(base, alone([10] * 9 + [30])).doubts
    assert "looks 200% worse" in sentence(hint)
    few = alone([10] * 10, benchmarks=asking("median", "p99"))
    assert headline(compare(base, few)) == "⚠️ Not Checked: a metric has too few samples"
