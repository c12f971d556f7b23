"""Faster counts only if the answer and the work are the same."""

import json
import random
from dataclasses import replace

import numpy as np
import pytest

from devbench.devices.protocol import Exit
from devbench.report import headline, sentence
from tests.measure.scripted import ScriptedPhone, codes, measured, only_result, printed, verdicts

ANSWER = {"a": {"outputs": {"answer": {"regex": "answer=(.*)"}}}}


def answering(answer, time=lambda call: 100):
    def program(call):
        numbers = printed(t=time(call))
        said = "" if answer(call) is None else f"\nanswer={answer(call)}\n"
        return replace(numbers, stdout=numbers.stdout + said.encode())

    return ScriptedPhone(program)


def faster(call):
    return 60 if call.side == "head" else 100


def row_of(judgement, name):
    (row,) = (row for row in judgement.comparisons if row.metric and row.metric.name == name)
    return row


def test_an_output_costs_no_launch_while_the_sides_agree(tmp_path):
    phone = answering(lambda call: "Paris")
    judgement = measured(phone, tmp_path, ANSWER)
    assert verdicts(judgement) == {("a", "answer"): "unchanged", ("a", "t"): "unchanged"}
    assert headline(judgement).startswith("✅")
    without = answering(lambda call: "Paris")
    measured(without, tmp_path)
    assert len(phone.calls) == len(without.calls)


@pytest.mark.parametrize(("wrong", "shown"), [("Rome", "Rome"), (None, "nothing")])
def test_a_changed_output_is_regressed_and_its_speed_up_is_not_praised(tmp_path, wrong, shown):
    phone = answering(lambda call: wrong if call.side == "head" else "Paris", faster)
    judgement = measured(phone, tmp_path, ANSWER)
    assert verdicts(judgement) == {("a", "answer"): "regressed", ("a", "t"): "incomparable"}
    assert (
        sentence(row_of(judgement, "answer").reason) == f"Base gives “Paris”, and head “{shown}”."
    )


def test_a_difference_is_confirmed_even_beyond_the_budget(tmp_path):
    phone = answering(lambda call: call.side)
    assert measured(phone, tmp_path, ANSWER, budget=1).conclusion == "regressed"
    assert measured(phone, tmp_path, ANSWER, launches=2).conclusion == "suspect"


def test_an_output_that_wavers_on_both_sides_convicts_nobody(tmp_path):
    rng = random.Random(3)
    for seed in range(30):
        phone = answering(lambda call: "b" if rng.random() < 0.3 else "a")
        judgement = measured(phone, tmp_path, ANSWER, seed=seed)
        assert row_of(judgement, "answer").verdict != "regressed"


def test_a_base_that_disagrees_with_itself_is_said_to_and_blames_nobody(tmp_path):
    judgement = measured(answering(lambda call: f"{call.side}{call.number}"), tmp_path, ANSWER)
    assert codes(row_of(judgement, "answer")) == ["output-wavers"]
    assert judgement.conclusion == "unchanged"


def test_an_output_that_nobody_gives_is_no_pass(tmp_path):
    judgement = measured(answering(lambda call: None), tmp_path, ANSWER)
    assert codes(row_of(judgement, "answer")) == ["output-missing"]
    assert not headline(judgement).startswith("✅")


@pytest.mark.parametrize(
    ("last", "verdict"), [(3.0005, "unchanged"), (3.1, "regressed"), (np.nan, "regressed")]
)
def test_a_tensor_in_a_file_is_held_to_its_tolerance(tmp_path, last, verdict):
    def program(call):
        tensor = np.array([1, 2, last if call.side == "head" else 3], "<f4")
        return replace(printed(t=1), files={"logits.bin": tensor.tobytes()})

    output = {"file": "logits.bin", "dtype": "float32", "tolerance": 0.001}
    judgement = measured(ScriptedPhone(program), tmp_path, {"a": {"outputs": {"logits": output}}})
    row = row_of(judgement, "logits")
    assert row.verdict == verdict
    assert verdict == "unchanged" or "is at [2]" in sentence(row.reason)


def test_a_json_line_needs_no_config(tmp_path):
    def program(call):
        line = json.dumps({"output": "top1", "value": call.side})
        return replace(printed(t=1), stderr=line.encode())

    assert verdicts(measured(ScriptedPhone(program), tmp_path))["a", "top1"] == "regressed"


def test_an_exact_gating_metric_with_no_direction_must_not_move(tmp_path):
    def program(call):
        line = {"metric": "checksum", "value": 1000 + (call.side == "head")}
        return replace(printed(t=faster(call)), stderr=json.dumps(line).encode())

    keys = {"metrics": {"checksum": {"exact": True, "gate": True}}}
    judgement = measured(ScriptedPhone(program), tmp_path, {"a": keys})
    assert verdicts(judgement) == {("a", "checksum"): "regressed", ("a", "t"): "incomparable"}


@pytest.mark.parametrize(("keys", "said"), [({}, ["output-unread"]), ({"reader": "wall-time"}, [])])
def test_output_that_nobody_read_is_said_to_be_so(tmp_path, keys, said):
    phone = ScriptedPhone(lambda call: Exit(0, stdout=b" 1#Lorem : 204.3 MB/s\n", seconds=1))
    assert codes(only_result(measured(phone, tmp_path, {"a": keys}))) == said
