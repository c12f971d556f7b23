from pathlib import Path

import pytest

from devbench.measure.recording import PAYLOAD_SIZE
from devbench.results.model import Metric
from devbench.suite import Shard, expand, parse_resources, suite_from
from devbench.suite.policies import apply_policy
from devbench.system.errors import DevbenchError
from tests.judge.build import PHONE


def suite(**benchmarks):
    entries = {name: {"binary": "bench", **keys} for name, keys in benchmarks.items()}
    return suite_from({"benchmarks": entries}, Path())


def variant(**keys):
    return expand(suite(a=keys))[0]


def test_a_matrix_expands_in_the_order_of_the_config():
    variants = expand(suite(z={"matrix": {"t": [4, 1], "q": ["x", "y"]}}, a={}))
    assert [v.label for v in variants] == ["z t=4 q=x", "z t=4 q=y", "z t=1 q=x", "z t=1 q=y", "a"]


def test_only_names_the_nearest_benchmark():
    with pytest.raises(DevbenchError, match="Did you mean 'llama'"):
        expand(suite(llama={}, whisper={}), only=["lama"])


def test_placeholders_are_filled_once_and_other_braces_are_left():
    args = ["{m}", "-t={t}", '{"a": {"b": 1}}', "${HOME}", "{{t}}", "./models/m.bin", ""]
    one = variant(args=args, matrix={"t": ["{m} $(x)"]}, resources={"m": "models/m.bin"})
    assert one.args({"m": "/data/m.bin"}) == (
        *("/data/m.bin", "-t={m} $(x)", '{"a": {"b": 1}}', "${HOME}", "{t}", "/data/m.bin", ""),
    )


def test_the_definition_follows_arguments_but_never_paths():
    keys = {"args": "-m {m}", "resources": {"m": "a.bin"}}
    moved = {**keys, "binary": "other", "resources": {"m": "b.bin"}, "timeout": "1s"}
    assert variant(**keys).definition == variant(**moved).definition
    for edit in ({"args": "-m {m} -v"}, {"env": {"A": 1}}, {"version": 2}, {"matrix": {"t": 1}}):
        assert variant(**keys).definition != variant(**keys | edit).definition


def test_shards_split_a_suite_and_a_new_benchmark_moves_no_other():
    before = {"old": {"matrix": {"n": list(range(40))}}}
    shares = [expand(suite(**before), shard=Shard(n, 4)) for n in (1, 2, 3, 4)]
    assert sorted(int(v.params["n"]) for share in shares for v in share) == list(range(40))
    assert all(shares)
    after = expand(suite(new={"matrix": {"n": [1, 2, 3]}}, **before), shard=Shard.parse("2/4"))
    assert [v.label for v in after if v.name == "old"] == [v.label for v in shares[1]]


@pytest.mark.parametrize("text", ["0/4", "5/4", "2", "a/b"])
def test_a_bad_shard_is_refused(text):
    with pytest.raises(DevbenchError, match="such as 2/4"):
        Shard.parse(text)


def test_resources_are_named_after_their_files_unless_they_have_a_name():
    entries = ["model = a/x=1.gguf", "", "b/tok.json", "b/tok.model", "7b.bin"]
    assert parse_resources(entries) == {
        "model": "a/x=1.gguf",
        "tok": "b/tok.json",
        "tok.model": "b/tok.model",
        "_7b": "7b.bin",
    }


def policy_of(name, unit="us", threshold=None, **keys):
    metric = Metric(
        name=name,
        unit=unit,
        better="lower",
        launches=[],
        headline=name != PAYLOAD_SIZE,
        is_payload_size=name == PAYLOAD_SIZE,
    )
    notes = apply_policy(variant(**keys), metric, PHONE, threshold)
    return metric, notes


def test_the_nearest_threshold_wins():
    assert policy_of("pp512")[0].policy.threshold == 0.03
    assert policy_of("pp512", threshold=0.04)[0].policy.threshold == 0.04
    metrics = {"*": {"threshold": "6%", "gate": False}, "pp*": {"threshold": "7%"}}
    metric, _ = policy_of("pp512", threshold=0.04, metrics=metrics)
    assert (metric.policy.threshold, metric.gates) == (0.07, False)


def test_a_floor_is_converted_to_the_metrics_unit():
    metric, _ = policy_of("test[a]", metrics={"test[a]": {"at-least": "1ms"}})
    assert metric.policy.at_least == pytest.approx(1000)
    _, notes = policy_of("heap", unit="MB", metrics={"heap": {"at-least": "1ms"}})
    assert notes[0].code == "floor-in-other-unit"


def test_the_payloads_size_is_exact_and_gates_only_if_asked_for():
    size, _ = policy_of(PAYLOAD_SIZE, metrics={"*": {"gate": True}})
    assert (size.policy.exact, size.gates) == (True, False)
    assert policy_of(PAYLOAD_SIZE, metrics={PAYLOAD_SIZE: {"gate": True}})[0].gates


@pytest.mark.parametrize(
    ("exclude", "labels"),
    [
        ([{"t": 4, "q": "y"}, {"t": 1}], ["a t=4 q=x"]),
        ({"q": "x"}, ["a t=4 q=y", "a t=1 q=y"]),
    ],
)
def test_a_matrix_leaves_out_what_it_excludes(exclude, labels):
    matrix = {"t": [4, 1], "q": ["x", "y"], "exclude": exclude}
    assert [v.label for v in expand(suite(a={"matrix": matrix}))] == labels


def test_a_dimension_may_still_be_called_exclude():
    variants = expand(suite(a={"matrix": {"exclude": ["gpu", "npu"]}}))
    assert [v.label for v in variants] == ["a exclude=gpu", "a exclude=npu"]


def test_the_limit_on_combinations_is_for_the_whole_suite():
    half = {"matrix": {"a": range(100), "b": range(50)}}
    suite(one=half, two=half)
    with pytest.raises(DevbenchError, match="over 10,000 combinations in all"):
        suite(one=half, two=half, three={})


def test_a_threshold_is_marked_as_set_even_at_the_default_value():
    assert not policy_of("t")[0].policy.threshold_is_set
    assert policy_of("t", threshold=0.03)[0].policy.threshold_is_set
    assert policy_of("t", metrics={"t": {"threshold": "3%"}})[0].policy.threshold_is_set
    assert not policy_of("t", metrics={"other": {"threshold": "3%"}})[0].policy.threshold_is_set


@pytest.mark.parametrize(
    ("top", "flag", "keys", "margin"),
    [
        (None, None, {}, None),
        ("10%", None, {}, 0.1),
        ("10%", 0.15, {}, 0.15),
        ("10%", 0.15, {"margin": "20%"}, 0.2),
        ("10%", 0.15, {"margin": "20%", "metrics": {"t": {"margin": "30%"}}}, 0.3),
    ],
)
def test_the_nearest_margin_wins(top, flag, keys, margin):
    config = {"margin": top, "benchmarks": {"a": {"binary": "bench", **keys}}}
    metric = Metric(name="t", launches=[])
    apply_policy(expand(suite_from(config, Path()))[0], metric, PHONE, margin=flag)
    assert metric.policy.margin == margin
