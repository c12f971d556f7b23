"""What a released devbench stored must open, whole, in every later one. Never edit `format-1/`."""

import json
import shutil
from pathlib import Path

import pytest

from devbench.judge import judge
from devbench.judge.margins import MARGINS
from devbench.report import phrase, sentence
from devbench.results import stored
from devbench.results.build import Manifest
from devbench.results.model import Results
from tests.results.old_files import assert_whole, leaves
from tests.user import reports

FILES = Path(__file__).with_name("format-1")


def test_nothing_of_a_build_is_lost():
    file = FILES / "bundle/build/manifest.json"
    before = json.loads(file.read_text()) | {"format": stored.FORMAT}
    assert set(leaves(before)) <= set(leaves(json.loads(stored.dump(stored.load(Manifest, file)))))


@pytest.mark.parametrize("name", ["minimal.json", "every-state.json", "bundle/results.json"])
def test_nothing_of_its_results_is_lost(name):
    then, now = json.loads((FILES / name).read_text()), stored.load(Results, FILES / name)
    assert_whole(then, now)
    for old, new in zip(then["results"], now.results, strict=True):
        pairs = [trial for trial in new.trials if trial.design == "pair"]
        assert [pair.launches[0].side for pair in pairs] == old.get("order", [])
        conditions = [it.model_dump(exclude_none=True) for it in new.conditions]
        assert conditions == old.get("conditions", [])
        assert set(old.get("notes", [])) <= set(map(sentence, new.reasons))
        assert not new.failure or phrase(new.failure.reason) == old["failure"]["cause"]
        assert bool(new.unavailable) == ("unavailable" in old)


def test_every_state_of_a_case_keeps_its_verdict_unless_todays_rule_settles_it():
    then = json.loads((FILES / "every-state.verdicts.json").read_text())["comparisons"]
    now = judge(stored.load(Results, FILES / "every-state.json")).comparisons
    changed = {
        old["benchmark"]: (old["verdict"], new.verdict)
        for old, new in zip(then, now, strict=True)
        if old["verdict"] not in (new.verdict, "inconclusive")
    }
    assert changed == {"faster": ("unchanged", "improved")}
    (noisy,) = (row for row in now if row.result.benchmark == "noisy" and row.gates)
    assert noisy.margin is None or noisy.margin > MARGINS[0]


def test_its_verdicts_and_history_stand(project):
    ran = project.devbench("compare", FILES / "bundle", "--format", "json")
    assert (ran.row()["verdict"], ran.row(None)["verdict"]) == ("regressed", "broken")
    assert "a" * 40 in project.devbench("history", FILES / "bundle", "--format", "csv").out


def test_its_build_still_serves_as_a_baseline_and_its_hashes_keep_their_meaning(project):
    shutil.copytree(FILES / "bundle", "base")
    shutil.copy(FILES / "devbench.yml", ".")
    project.write("size.txt", "99")
    project.program('[ "$2" = run ] || exit 3', reports(218.2))
    assert project.against_baseline().row()["change"] == pytest.approx(1)
    then, now = (project.results(bundle)["results"][0] for bundle in ("base", "devbench-out"))
    assert (now["definition"], now["base"]["payload"]) == (then["definition"], then["payload"])
