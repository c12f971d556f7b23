"""`devbench read` and `devbench compare` on saved output."""

import json

import pytest

from devbench.results.model import Results
from tests.user import reports


def save(project, name, **metrics):
    """Each metric is a value and a unit."""
    lines = [{"metric": m, "value": value, "unit": unit} for m, (value, unit) in metrics.items()]
    project.write(name, "".join(json.dumps(line) + "\n" for line in lines))
    return name


def side(project, name, **metrics):
    """A bundle of ten launches that scatter a little around these values."""
    files = [
        save(
            project,
            f"{name}{n}.txt",
            **{m: (v * (1 + n % 3 / 1e3), u) for m, (v, u) in metrics.items()},
        )
        for n in range(10)
    ]
    assert project.devbench("read", *files, "--out", name).status == 0
    return name


def compare(project, *args):
    return project.devbench("compare", *args, "--format", "json")


def test_each_file_is_a_launch(project):
    files = save(project, "a", decode=(900, "ms")), save(project, "b", decode=(1.5, "s"))
    (metric,) = project.devbench("read", *files).report["results"][0]["metrics"]
    assert (metric["unit"], metric["better"], metric["launches"]) == (
        "ms",
        "lower",
        [[900], [1500]],
    )


def test_units_are_converted_or_found_incomparable(project):
    """990 µs against 1.01 ms is 2% more; ms against MB is no comparison."""
    base = save(project, "old.txt", decode=(990, "µs"), heap=(5, "ms"))
    ran = compare(project, base, save(project, "new.txt", decode=(1.01, "ms"), heap=(5, "MB")))
    assert ran.row()["change"] == pytest.approx(0.0202, abs=1e-4)
    assert ran.row("heap")["verdict"] == "incomparable"


def test_a_rate_that_falls_and_a_latency_that_rises_are_both_worse(project):
    """A falling rate and a rising time are both worse; but stored numbers never convict."""
    base = side(project, "base", rate=(50, "tokens/s"), decode=(20, "ms"))
    ran = compare(project, base, side(project, "head", rate=(35, "tokens/s"), decode=(28, "ms")))
    assert [row["verdict"] for row in ran.report["comparisons"]] == ["suspect", "suspect"]
    assert ran.row("rate")["low"] < -0.3 < ran.row("rate")["high"] < 0
    assert compare(project, "base", "head", "--fail-on", "suspect").status == 1
    assert (
        compare(project, "base", "head", "--threshold", "90%").report["conclusion"] == "unchanged"
    )


def test_saved_output_can_be_held_against_a_measured_bundle(project):
    project.program(reports(100))
    project.config()
    project.store_baseline()
    row = compare(project, "base", save(project, "new.txt", decode=(150, "ms"))).row()
    assert (row["benchmark"], row["change"]) == ("bench", pytest.approx(0.5))


@pytest.mark.parametrize(
    ("args", "message"),
    [
        (["read", "nope"], "Cannot read nope"),
        (["read", "prose"], "prose: no reader knows this format"),
        (["read", "empty"], "empty: it is empty"),
        (["read", "ms", "--reader", "hyperfin"], "Did you mean 'hyperfine'?"),
        (["read", "ms", "mb"], "mb: decode is in MB here, but in ms"),
        (["read", "ms", "newer.json"], "newer.json is a results file"),
        (["compare", "ms", "ms", "ms"], "not 3 paths"),
        (["compare", "ms", "newer.json"], "Upgrade devbench"),
        (["compare", "ms", "cut.json"], "cut.json is not valid JSON"),
    ],
)
def test_bad_input_is_named(project, args, message):
    save(project, "ms", decode=(1, "ms"))
    save(project, "mb", decode=(1, "MB"))
    project.write("prose", "All done.")
    project.write("empty", "")
    project.write("newer.json", '{"format": 99, "cases": []}')
    project.write("cut.json", '{"format": 1, "results": [{"bench')
    ran = project.devbench(*args)
    assert ran.status == 2
    assert message in ran.err


def test_a_report_on_stored_numbers_says_why_its_intervals_are_wide(project):
    sides = [side(project, name, decode=(20, "ms")) for name in ("base", "head")]
    assert "a device's drift" in project.devbench("compare", *sides).prose
    single = save(project, "one.txt", decode=(20, "ms"))
    assert "drift" not in project.devbench("compare", single, single).out


def test_reading_a_bundle_gives_its_results(project):
    bundle = side(project, "base", decode=(20, "ms"))
    printed = project.devbench("read", bundle).report
    assert Results.model_validate(printed) == project.stored(bundle)
    assert printed["results"][0]["metrics"][0]["launches"][0] == [20]


def test_reading_replaces_neither_its_input_nor_the_results_of_a_build(project):
    save(project, "results.json", decode=(1, "ms"))
    ran = project.devbench("read", "results.json", "--out", ".")
    assert (ran.status, "is not part of a bundle" in ran.err) == (2, True)
    project.program()
    project.config()
    project.store_baseline()
    ran = project.devbench("read", "results.json", "--out", "base")
    assert (ran.status, "holds a build" in ran.err) == (2, True)
