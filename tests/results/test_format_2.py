"""What release 4f80983 stored must open in every later one. Never edit `format-2/`.

That release wrote each bundle on a host, whose id and kernel version were then replaced.
`NAME.verdicts.json` is what its `devbench compare NAME --format json` said.
"""

import json
import shutil
from pathlib import Path

import pytest

from devbench import read
from devbench.judge import judge
from devbench.report import sentence
from devbench.results import stored
from devbench.results.model import Results
from devbench.results.reasons import Effect
from tests.results.old_files import assert_whole
from tests.user import reports

FILES = Path(__file__).with_name("format-2")
BUNDLES = [
    "paired",  # A metric that gates and one that does not are 30% slower.
    "filtered",  # One entry of eight is, and most launches are of that one alone.
    "singles",  # After one pair, a coin chose the side of each launch.
    "retried",  # Head crashed once, and passed on a retry.
    "crashed",  # Head crashed every time.
    "resumed",  # A second attempt went on from three pairs.
    "baseline",  # The third commit of a branch, with its build and its history.
]


@pytest.mark.parametrize("name", BUNDLES)
def test_it_opens_with_the_samples_of_every_whole_launch(name):
    (then,) = json.loads((FILES / name / "results.json").read_text())["results"]
    (now,) = read(FILES / name)
    assert {metric.name: metric.launches for metric in now.metrics.values()} == {
        metric["name"]: metric["launches"] for metric in then["metrics"]
    }
    assert bool(now.error) == ("failure" in then)


def written(name):
    return json.loads((FILES / name / "results.json").read_text())


def opened(document):
    return stored.parse(Results, json.dumps(document), "results.json")


@pytest.mark.parametrize("name", BUNDLES)
def test_nothing_is_lost_and_its_launches_keep_their_order(name):
    then, now = written(name), opened(written(name))
    assert_whole(then, now)
    (old,), (new,) = then["results"], now.results
    kept = ("side", "started", "seconds")
    assert [[launch.get(key) for key in kept] for launch in old["launches"]] == [
        [getattr(launch, key) for key in kept] for launch in new.launches
    ]
    assert new.attempts == old["attempts"] or not new.trials


def test_every_reason_that_it_could_store_opens_with_its_words_and_its_effect():
    """reasons.json has one of each, as that release wrote them, and whether it withheld a pass."""
    reasons = json.loads((FILES / "reasons.json").read_text(encoding="utf-8"))
    then = written("crashed") | {"reasons": reasons}
    for old, new in zip(reasons, opened(then).reasons, strict=True):
        assert new.code == old["code"] or sentence(new) == old["text"]
        assert Effect.WITHHOLDS in new.code.effect or not old["withholds"], old


def test_warm_ups_are_kept_and_not_judged():
    then = written("paired")
    for side in (then["results"][0], then["results"][0]["base"]):
        side["metrics"][0]["warmups"] = [[9e9, 8e9], [7e9]]
    assert_whole(then, opened(then))
    with_them, without = (judge(opened(it)).comparisons[0] for it in (then, written("paired")))
    assert (with_them.change, with_them.pairs) == (without.change, without.pairs)


@pytest.mark.parametrize(
    ("state", "differing", "verdict"),
    [("same", 0, "unchanged"), ("differs", 8, "regressed"), ("wavers", 3, "inconclusive")],
)
def test_an_output_keeps_its_verdict(state, differing, verdict):
    then = written("paired")
    counts = {"launches": 8, "differing": differing, "base_launches": 7}
    then["results"][0]["outputs"] = [{"name": "text", "state": state, "digest": "0", **counts}]
    assert [row.verdict for row in judge(opened(then)).comparisons if row.is_output] == [verdict]


@pytest.mark.parametrize("name", ["paired", "filtered", "singles", "retried", "resumed"])
def test_a_proof_that_is_too_narrow_for_todays_rule_is_suspect_and_never_a_pass(name):
    assert judge(opened(written(name) | {"parts": 10_000})).status == "suspect"


def test_its_stored_wealth_proves_nothing():
    then = written("paired")
    (result,) = then["results"]
    del result["launches"][2:]
    for metric in (*result["metrics"], *result["base"]["metrics"]):
        del metric["launches"][1:]
    assert judge(opened(then)).status == "undecided"


@pytest.mark.parametrize("name", BUNDLES)
def test_its_verdicts_stand(project, name):
    def verdicts(report):
        return {row["metric"]: row["verdict"] for row in report["comparisons"]}

    then = json.loads((FILES / f"{name}.verdicts.json").read_text())
    now = project.devbench("compare", FILES / name, "--format", "json").report
    assert (now["conclusion"], verdicts(now)) == (then["conclusion"], verdicts(then))


def test_its_history_stands(project):
    table = project.devbench("history", FILES / "baseline", "--format", "csv").out
    assert all(commit * 40 in table for commit in "abc")


def test_its_build_still_serves_as_a_baseline_and_its_hashes_keep_their_meaning(project):
    shutil.copytree(FILES / "baseline", "base")
    shutil.copy(FILES / "devbench.yml", ".")
    project.program(reports(20400, unit="us"))
    # The stored program prints 10,100 us and up to 2% more.
    assert project.against_baseline().row()["change"] == pytest.approx(1, abs=0.03)
    then, now = (project.results(bundle)["results"][0] for bundle in ("base", "devbench-out"))
    assert (now["definition"], now["base"]["payload"]) == (then["definition"], then["payload"])
