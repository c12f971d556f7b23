"""What a released devbench stored must open, whole, in every later one. Never edit `format-1/`."""

import json
import shutil
from pathlib import Path

import pytest

from devbench.report import results_json
from devbench.results import stored
from devbench.results.build import Manifest
from devbench.results.model import Results
from tests.user import reports

FILES = Path(__file__).with_name("format-1")


def leaves(node, path=()):
    if isinstance(node, dict | list):
        for key, child in node.items() if isinstance(node, dict) else enumerate(node):
            yield from leaves(child, (*path, key))
    else:
        yield path, node


@pytest.mark.parametrize(
    ("model", "write", "name"),
    [
        (Results, results_json, "minimal.json"),
        (Results, results_json, "every-state.json"),
        (Results, results_json, "bundle/results.json"),
        (Manifest, stored.dump, "bundle/build/manifest.json"),
    ],
)
def test_nothing_is_lost_in_opening_it_and_its_keys_are_still_written(model, write, name):
    opened = stored.load(model, FILES / name)
    before = json.loads((FILES / name).read_text()) | {"format": stored.FORMAT}
    assert set(leaves(before)) <= set(leaves(json.loads(write(opened))))
    assert stored.parse(model, write(opened), name) == opened


def test_every_state_of_a_case_keeps_the_verdict_and_the_words_that_it_had(project):
    then = json.loads((FILES / "every-state.verdicts.json").read_text())
    now = project.devbench("compare", FILES / "every-state.json", "--format", "json")
    assert set(leaves(then)) <= set(leaves(json.loads(now.out)))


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
