import json
from datetime import UTC, datetime, timedelta
from itertools import pairwise

from devbench.results import stored
from devbench.results.history import Entry, History, Line, merge
from devbench.results.model import Results
from devbench.results.retention import thinned, with_releases


def history(levels, unit="ms", **line):
    """`levels` by commit, oldest first."""
    columns = {"levels": list(levels.values()), "changes": [0.01] * len(levels)}
    only = Line(
        **{"benchmark": "a", "device": "R5CT1", "metric": "t", "unit": unit} | line | columns
    )
    return History(entries=[Entry(commit=commit) for commit in levels], lines=[only])


def levels(merged):
    return [
        dict(zip([e.commit for e in merged.entries], line.levels, strict=True))
        for line in merged.lines
    ]


def test_pushes_that_overlapped_are_put_in_the_branchs_order():
    merged = merge([history({"a": 1, "c": 3}), history({"a": 1, "b": 2})], recent=["c", "b"])
    assert list(levels(merged)[0].items()) == [("a", 1), ("c", 3), ("b", 2)]


def test_a_missed_entry_goes_after_the_one_that_it_followed():
    merged = merge([history({"a": 1, "c": 3}), history({"a": 1, "b": 2})])
    assert [entry.commit for entry in merged.entries] == ["a", "b", "c"]


def test_the_newest_run_of_a_commit_wins_and_units_are_converted():
    merged = merge([history({"b": 5}), history({"a": 1, "b": 2}, unit="s", regressed=["a", "b"])])
    assert levels(merged) == [{"a": 1000, "b": 5}]
    assert merged.lines[0].regressed == ["a"]


def test_another_os_starts_a_new_line():
    merged = merge([history({"b": 2}, os="15"), history({"a": 1}, os="14")], recent="ab")
    assert levels(merged) == [{"a": None, "b": 2}, {"a": 1, "b": None}]


def busy_years():
    """Ten pushes a day for 400 days."""
    start = datetime(2025, 1, 1, tzinfo=UTC)
    made = history({str(n): n for n in range(4000)}, regressed=["7", "2001"])
    for n, entry in enumerate(made.entries):
        entry.time = start + timedelta(days=n / 10)
    return made


def test_a_year_is_kept_by_the_week_with_its_releases_and_regressions():
    whole = busy_years()
    whole.lines += history({"0": 1}, metric="gone").lines
    nightlies = {f"nightly-{n}": str(n) for n in range(15, 4000, 10)}
    kept = thinned(with_releases(whole, {"v1.0.0": "3"} | nightlies, []))
    (points,) = levels(kept)
    assert all(level == int(commit) for commit, level in points.items())
    assert list(points)[-200:] == [str(n) for n in range(3800, 4000)]
    assert [(entry.commit, entry.releases) for entry in kept.entries[:2]] == [
        ("3", {"v1.0.0": 0}),
        ("7", {}),
    ]
    assert kept.lines[0].regressed == ["7", "2001"]
    in_the_year = [entry.time for entry in kept.entries[2:]]
    assert timedelta(days=365) <= in_the_year[-1] - in_the_year[0] <= timedelta(days=367)
    assert max(later - earlier for earlier, later in pairwise(in_the_year)) <= timedelta(days=7)
    assert len(kept.entries) <= 200 + 53 + 100 + 2
    assert thinned(kept) == kept


def test_a_tag_goes_to_a_baseline_shortly_before_it_on_the_same_branch():
    tags = {"v1": "a", "v2": "bump", "v1.1": "elsewhere", "v3": "11"}
    branch = ["a", "b", "bump", "c", *map(str, range(1, 12))][::-1]
    noted = with_releases(history({"a": 1, "b": 2, "c": 3}), tags, branch)
    assert [entry.releases for entry in noted.entries] == [{"v1": 0}, {"v2": 1}, {}]
    moved = with_releases(noted, {"v1": "c"}, [])
    assert [entry.releases for entry in moved.entries] == [{}, {"v2": 1}, {"v1": 0}]


def test_a_clear_step_that_format_2_did_not_convict_is_suspect():
    old = history(dict.fromkeys("abcd", 1), better="higher", regressed=["d"]).model_dump()
    old["lines"][0] |= {"changes": [-0.12, -0.12, 0.12, -0.12], "widths": [0.04, 0.3, 0.04, 0.04]}
    opened = stored.parse(Results, json.dumps({"format": 2, "results": [], "history": old}), "it")
    assert opened.history.lines[0].suspected == ["a"]
