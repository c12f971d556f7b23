import json
from functools import reduce

import pytest

from devbench.jobs.saved_results import open_results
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
DEEP = reduce(lambda it, _: {"code": "fork-reported", "facts": {"failure": it}}, range(200), {})


def parse(**document):
    return stored.parse(Results, json.dumps({"format": 1, **document}), "results.json")


def test_a_minimal_file_with_keys_of_its_own_opens():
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
        ({"format": 4}, "has format 4.*Upgrade devbench"),
        ({"format": 2, "results": [], "reasons": [{"code": "flare"}]}, "no reason that devbench"),
        ({"format": 2, "results": [], "reasons": [DEEP]}, "nested too deeply"),
        ({"results": [], "parts": 10**400}, "not valid at parts"),
        ({"format": "x"}, "not a devbench file"),
        ({"results": [{"benchmark": "a"}]}, r"not valid at results\.0\.device"),
        ({"results": [RESULT | {"order": 7}]}, "not a valid file of format 1"),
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
