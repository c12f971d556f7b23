import json

import pytest

from devbench.report import results_json
from devbench.results import stored
from devbench.results.model import Results, State
from devbench.results.reasons import Code
from tests.judge import build
from tests.report import scenes

CRASH = {"cause": "exited with status 1.", "exit_status": 1, "log_tail": "oops", "side": "base"}
OFFLINE = {"cause": "It is offline", "remedy": "Plug it in."}
METRICS = [{"name": "decode", "unit": "ms", "launches": [[1.5], [2.5]]}]
CASES = {
    "paired": {
        "metrics": METRICS,
        "base": {"metrics": METRICS},
        "order": ["head", "base"],
        "conditions": [{"temperature": 31.5}, {"battery": 80}],
        "stopped": "decided",
        "flaky": [CRASH],
        "notes": ["One {note}."],
        "identical": False,
    },
    "failed": {"failure": CRASH, "base": {"failure": CRASH}, "stopped": "failure"},
    "unavailable": {"unavailable": OFFLINE, "stopped": "failure"},
    "cancelled": {"unavailable": OFFLINE, "stopped": "cancelled"},
    "identical": {"metrics": METRICS, "identical": True, "order": []},
    "unpaired": {"unpaired": "No build.", "notes": [], "conditions": [{"temperature": 30.0}]},
}


def written(results):
    return json.loads(results_json(results))


def assert_within(old, new):
    if isinstance(old, dict):
        for key, value in old.items():
            assert_within(value, new[key])
    elif isinstance(old, list):
        for item, same in zip(old, new, strict=True):
            assert_within(item, same)
    else:
        assert new == old


@pytest.mark.parametrize("name", CASES)
def test_a_program_that_reads_format_1_finds_all_of_its_keys(name):
    result = {"benchmark": name, "device": {"id": "R5CT1"}} | CASES[name]
    old = {
        "results": [result],
        "baseline": {"results": [result]},
        "no_baseline": OFFLINE,
        "notes": ["Of the run."],
    }
    results = stored.parse(Results, json.dumps(old | {"format": 1}), "old")
    assert_within(old, written(results))
    assert stored.parse(Results, results_json(results), "new") == results


def test_it_holds_all_that_the_model_does():
    (results,) = scenes.regression()[0].parts
    results.results.append(build.paired([1, 2], [3, None]))
    assert_within(json.loads(stored.dump(results)), written(results))
    assert "null" not in json.dumps(written(results)["results"])


def test_a_reason_that_a_release_does_not_know_is_shown_in_its_stored_words():
    fault = Code.PART_FAILED(part="ios", failure=Code.JOB_LEFT_NO_RESULTS())
    text = results_json(build.results(build.result(state=State.unavailable(fault))))
    later = stored.parse(Results, text.replace("job-left-no-results", "later"), "later")
    assert written(later)["results"][0]["unavailable"] == {
        "cause": "In part ios: The job left no results.",
        "remedy": "",
    }
