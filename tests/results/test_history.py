from devbench.results.history import Entry, History, Line, merge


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


def test_only_the_last_200_are_kept_and_a_line_goes_with_its_last_point():
    recent = history({str(n): n for n in range(200)})
    merged = merge([recent, history({"old": 1}, metric="gone")])
    assert levels(merged) == levels(recent)
