"""What release 4f80983 stored must open in every later one. Never edit `format-2/`.

That release wrote each bundle on a host, whose id and kernel version were then replaced.
`NAME.verdicts.json` is what its `devbench compare NAME --format json` said.
"""

import json
import shutil
from pathlib import Path

import pytest

from devbench import read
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
