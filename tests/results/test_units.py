import pytest

from devbench.results.units import direction, factor


@pytest.mark.parametrize("spelling", ["us", "µs", "μs", "microseconds"])
def test_every_spelling_of_micro_is_the_same_unit(spelling):
    assert factor(spelling, "us") == 1


def test_an_unknown_unit_compares_only_with_itself():
    assert factor("widgets", "widgets") == 1
    assert factor("widgets", "gadgets") is None
    assert factor("Mb", "MB") is None


@pytest.mark.parametrize(
    ("source", "target", "expected"),
    [
        ("ms", "ns", 1e6),
        ("micros", "nanos", 1e3),
        ("megabytes", "kb", 1e3),
        ("tokens per second", "t/s", 1),
        ("J", "mJ", 1e3),
        ("MiB", "kB", 1048.576),
        ("t/s", "tokens/ms", 1e-3),
        ("ns/op", "us/op", 1e-3),
    ],
)
def test_units_of_one_kind_convert(source, target, expected):
    assert factor(source, target) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("unit", "better"),
    [
        ("ms", "lower"),
        ("B/op", "lower"),
        ("tokens/s", "higher"),
        ("fps", "higher"),
        ("errors/s", None),
        ("mJ/token", "lower"),
        ("%", None),
        ("", None),
    ],
)
def test_a_direction_is_told_only_where_the_unit_tells_it(unit, better):
    assert direction(unit) == better


def test_a_batterys_units_are_not_read_as_speeds():
    units = ("%/h", "°C/min", "uAh", "pJ/op", "tokens/µAh")
    assert [*map(direction, units)] == [None, None, "lower", "lower", "higher"]
    assert factor("mAh", "uAh") == pytest.approx(1e3)
