import json

import pytest

from devbench.jobs.saved import open_results
from devbench.report import sentence
from devbench.results import stored
from devbench.results.build import Manifest
from devbench.results.model import Results
from devbench.system.errors import DevbenchError

METRIC = {"name": "decode", "unit": "ms", "better": "lower", "launches": [[41.2, 41.0], [41.9]]}
RESULT = {
    "benchmark": "llama",
    "params": {"threads": 4},
    "device": {"id": "R5CT1"},
    "metrics": [METRIC],
}


def parse(**document):
    return stored.parse(Results, json.dumps({"format": 1, **document}), "results.json")


def test_a_minimal_file_with_keys_from_a_later_release_opens():
    (result,) = parse(results=[RESULT | {"later": 1}]).results
    assert (result.label, result.metrics[0].launches) == ("llama threads=4", METRIC["launches"])


@pytest.mark.parametrize("format", [1, 2])
def test_values_from_a_later_release_do_not_refuse_the_file(format):
    later = {
        "device": {"id": "W1", "kind": "watch"},
        "metrics": [METRIC | {"better": "nearer"}],
        "stopped": "bored",
        "state": {"ending": "bored"},
        "launches": [{"side": "head", "turn": "third"}],
    }
    (result,) = parse(format=format, results=[RESULT | later]).results
    assert (result.device.kind, result.metrics[0].launches) == ("watch", METRIC["launches"])


@pytest.mark.parametrize(
    "reason",
    [
        {"code": "solar-flare", "facts": {"class": "X"}},
        {"code": "too-few-pairs", "facts": {"pairs": []}},
    ],
)
def test_a_reason_that_is_not_understood_keeps_its_stored_words(reason):
    results = parse(format=2, results=[], reasons=[reason | {"text": "The sun did it."}])
    assert [sentence(one) for one in results.reasons] == ["The sun did it."]


def test_reasons_that_are_nested_without_end_are_cut_short():
    reason = {"code": "cancelled"}
    for _ in range(200):
        reason = {"code": "fork-reported", "facts": {"failure": reason}, "text": "Deep."}
    assert sentence(parse(format=2, results=[], reasons=[reason]).reasons[0]) == "Deep."


def test_a_build_with_a_kind_of_payload_from_a_later_release_opens():
    built = {"benchmark": "a", "payload": {"kind": "wasm", "program": "a"}}
    manifest = stored.parse(Manifest, json.dumps({"format": 2, "payloads": [built]}), "manifest")
    assert manifest.payloads[0].payload.kind == "other"


def test_samples_that_are_not_numbers_are_left_out():
    metric = METRIC | {"launches": [[1, float("nan")], [float("inf")]]}
    assert parse(results=[RESULT | {"metrics": [metric]}]).results[0].metrics[0].launches == [
        [1],
        [],
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"format": 3}, "has format 3.*Upgrade devbench"),
        ({"format": "x"}, "not a devbench file"),
        ({"results": [{"benchmark": "a"}]}, r"not valid at results\.0\.device"),
        ({"results": [RESULT | {"order": 7}]}, r"not valid at results\.0"),
        ({"results": [RESULT | {"failure": "yes"}]}, r"not valid at results\.0"),
        ({"results": [RESULT, RESULT]}, "two results are both 'llama threads=4' on 'R5CT1'"),
        ({"results": [RESULT | {"metrics": [METRIC, METRIC]}]}, "two metrics are named 'decode'"),
    ],
)
def test_a_bad_file_is_refused_with_the_cause(document, message):
    with pytest.raises(DevbenchError, match=message):
        parse(**document)


FILE = {"sha256": "0" * 64, "size": 1}


@pytest.mark.parametrize(
    "payload",
    [
        {"program": "../a"},
        {"files": {"/etc/passwd": FILE}},
        {"files": {"a/../../b": FILE}},
        {"files": {"a": FILE | {"sha256": "../../secret"}}},
        {"resources": {"m": "../m"}},
        {"links": {"a/b": "../../c"}},
        {"links": {"a": "/etc"}},
        {"links": {"a": "a"}},
        {"links": {"a/up": "..", "a/out": "up/.."}},
        {"links": {"a": "b"}, "files": {"a/c": FILE}},
    ],
)
def test_a_build_whose_paths_or_links_lead_out_is_refused(payload):
    manifest = {
        "format": 1,
        "payloads": [{"benchmark": "a", "payload": {"program": "a"} | payload}],
    }
    with pytest.raises(DevbenchError, match=r"not valid at payloads\.0\.payload"):
        stored.parse(Manifest, json.dumps(manifest), "manifest.json")


@pytest.mark.parametrize("name", ["results.json", ""])
def test_a_file_past_the_limit_is_refused_unread(tmp_path, name):
    with (tmp_path / "results.json").open("wb") as file:
        file.write(b'{"format": 2, "results": [')
        file.truncate(100 * stored.MAX_BYTES)
    with pytest.raises(DevbenchError, match="over 256 MiB, which is the limit"):
        open_results(tmp_path / name)
