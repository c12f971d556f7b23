import json

import pytest

from devbench.errors import DevbenchError
from devbench.results import stored
from devbench.results.build import Manifest
from devbench.results.model import Results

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


def test_samples_that_are_not_numbers_are_left_out():
    metric = METRIC | {"launches": [[1, float("nan")], [float("inf")]]}
    assert parse(results=[RESULT | {"metrics": [metric]}]).results[0].metrics[0].launches == [
        [1],
        [],
    ]


@pytest.mark.parametrize(
    ("document", "message"),
    [
        ({"format": 2}, "has format 2.*Upgrade devbench"),
        ({"format": "x"}, "not a devbench file"),
        ({"results": [{"benchmark": "a"}]}, r"not valid at results\.0\.device"),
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
