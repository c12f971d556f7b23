"""What a release stored serves as a baseline, with its history."""

import shutil
from pathlib import Path

import pytest

from devbench.jobs.request import Base, Provenance, Request, Selection, Settings
from devbench.jobs.run import Observer, run_and_store
from devbench.judge import judge
from devbench.results.bundle import open_bundle
from devbench.suite import load_suite
from tests.user import reports

STORED = Path(__file__).parents[1] / "results"


def pushed(project, base, out, commit, **settings):
    """Measure as the action does on a push, and return the results."""
    origin = Provenance(commit=commit, workspace=project.root, record_history=True)
    request = Request(load_suite(Path("devbench.yml")), Selection(), Settings(**settings), origin)
    base = base and Base(path=Path(base), bundle=open_bundle(Path(base)))
    return run_and_store(request, base, Path(out), Observer())


@pytest.mark.parametrize(
    ("bundle", "slower", "commits"),
    [("format-1/bundle", reports(200.1), "ab"), ("format-2/baseline", reports(20.1), "abc")],
)
def test_its_build_is_paired_and_its_history_goes_on(project, bundle, slower, commits):
    shutil.copytree(STORED / bundle, "old")
    shutil.copy((STORED / bundle).with_name("devbench.yml"), ".")
    project.write("size.txt", "10")
    project.program('[ "$2" = crash ] && exit 3', slower)
    results = pushed(project, "old", "new", "d" * 40, launches=12)
    (row,) = judge(results).where(lambda verdict: verdict == "regressed")
    assert (row.metric.name, row.evidence) == ("decode", "paired")
    assert [entry.commit[0] for entry in results.history.entries] == [*commits, "d"]
    old = open_bundle(STORED / bundle).results.history.lines[0]
    assert [*old.levels, None] in [line.levels for line in results.history.lines]
