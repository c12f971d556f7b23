import csv
import io
import json
from datetime import UTC, datetime

import pytest

from devbench.cli import main
from devbench.report import render_history
from devbench.results import stored
from devbench.results.history import Entry, History, Line
from devbench.results.model import Results
from tests.report.scenes import all_named
from tests.report.test_golden import assert_golden

COMMITS = [digit * 40 for digit in "abcdef"]
ENTRIES = [
    Entry(commit=commit, time=datetime(2026, 3, day, tzinfo=UTC))
    for day, commit in enumerate(COMMITS, start=1)
]


def line(levels, **fields):
    usual = {"benchmark": "llama", "params": {"threads": "4"}, "device": "R5CT1", "model": "S23"}
    usual |= {"os": "Android 14", "metric": "decode", "unit": "ms", "better": "lower"}
    return Line(levels=levels, **usual | {"changes": [None] * len(levels)} | fields)


HISTORY = History(
    entries=ENTRIES,
    lines=[
        line(
            [41.2, 41.3, 44.6, None, None, None],
            changes=[None, -0.002, 0.08, None, None, None],
            regressed=[COMMITS[2]],
        ),
        line([None, None, None, 39.0, None, None], os="Android 15"),
        line([None, None, None, None, 30.1, 30.0], device="R5CT2"),
        line([0, 0, 0, 0, 0, 512], metric="allocated", unit="B"),
    ],
)


def history_command(path, *options):
    with pytest.raises(SystemExit) as ended:
        main(["history", str(path), *options])
    return ended.value.code


@pytest.mark.parametrize(("format", "name"), [("terminal", "history.txt"), ("csv", "history.csv")])
def test_the_command_prints_a_bundles_history(tmp_path, capsys, format, name):
    stored.save(Results(results=[], history=HISTORY), tmp_path / "results.json")
    assert history_command(tmp_path, "--format", format) == 0
    assert_golden(name, capsys.readouterr().out)


def test_a_bundle_without_history_says_where_to_get_one(tmp_path, capsys):
    stored.save(Results(results=[]), tmp_path / "results.json")
    assert history_command(tmp_path) == 2
    assert "devbench-results artifact" in capsys.readouterr().err


def test_v3_has_a_record_for_each_level():
    records = json.loads(render_history(HISTORY, "v3"))
    assert len(records) == 12
    assert records[2] == {
        "schema_version": "v3",
        "head_sha": COMMITS[2],
        "timestamp": 1772496000,
        "benchmark": {"name": "llama", "extra_info": {"threads": "4"}},
        "model": {"name": "llama", "extra_info": {}},
        "runners": [{"name": "R5CT1", "type": "S23", "extra_info": {"os": "Android 14"}}],
        "metric": {
            "name": "decode",
            "benchmark_values": [44.6],
            "extra_info": {"unit": "ms", "better": "lower", "paired_change": "0.08"},
        },
    }


@pytest.mark.parametrize("text", ["=1+1", "+1", "-1+1", "@SUM(A1)", "\t=1", "\r=1", "a;=1", "＝1"])
def test_no_cell_of_the_csv_is_a_formula(text):
    exported = render_history(all_named(text)[0].parts[0].history, "csv")
    for delimiter in ",;":
        cells = [
            c for cells in csv.reader(io.StringIO(exported), delimiter=delimiter) for c in cells
        ]
        assert not [cell for cell in cells if cell.lstrip().startswith(tuple("=+-@＝"))]
    assert len(exported.splitlines()) == 3


@pytest.mark.parametrize("format", ["terminal", "csv", "v3"])
def test_lines_that_do_not_match_the_entries_do_no_harm(format):
    lines = [line([]), line([None] * 6), line([1.0] * 9, changes=[]), line([None] * 8 + [1.0])]
    assert "aaaaaaa" in render_history(History(entries=ENTRIES, lines=lines), format)
    assert render_history(History(entries=ENTRIES), format)
