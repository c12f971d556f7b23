"""What a released devbench stored must open, whole, in every later one. Never edit `format-1/`."""

import json
import shutil
from pathlib import Path

import pytest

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
    ("model", "name"),
    [
        (Results, "minimal.json"),
        (Results, "bundle/results.json"),
        (Manifest, "bundle/build/manifest.json"),
    ],
)
def test_nothing_is_lost_in_opening_it(model, name):
    opened = json.loads(stored.dump(stored.load(model, FILES / name)))
    assert set(leaves(json.loads((FILES / name).read_text()))) <= set(leaves(opened))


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
