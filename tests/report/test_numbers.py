import re

import pytest
from hypothesis import given
from hypothesis import strategies as st

from devbench.report import numbers, render_comment
from devbench.results.reasons import Code
from devbench.results.units import factor
from devbench.results.verdict import Evidence
from tests.report.github_html import Rendered
from tests.report.made import PULL_REQUEST, judged, metric, row


@pytest.mark.parametrize(
    ("value", "unit", "shown"),
    [
        (0.00146, "ms", "1.46 µs"),
        (999.96, "ms", "1.00 s"),
        (8.25807e6, "us", "8.26 s"),
        (0.25, "ns", "0.250 ns"),
        (1500, "ns/op", "1.50 µs/op"),
        (0, "ms", "0 ms"),
        (-2500, "kB", "−2.50 MB"),
        (48, "B/op", "48 B/op"),
        (2048, "KiB", "2.00 MiB"),
        (3.2e9, "bytes/s", "3.20 GB/s"),
        (1.234e7, "items/s", "12.3M items/s"),
        (12345.6, "", "12,346"),
        (99.99, "t/s", "100 t/s"),
        (3, "allocs/op", "3.00 allocs/op"),
        (2000, "time", "2,000 time"),
        (1.5e-9, "J", "1.50e−09 J"),
    ],
)
def test_a_quantity_has_three_digits_in_a_unit_that_suits(value, unit, shown):
    assert numbers.quantity(value, unit) == shown


def test_values_far_apart_both_keep_their_digits():
    """1.46 µs was printed as 0.00 ms.

    https://github.com/rsc/benchstat/issues/1
    """
    assert numbers.quantities(1.46, 0.00146, "ms") == ("1.46 ms", "1.46 µs")


def test_values_close_together_share_a_unit():
    assert numbers.quantities(990, 1010, "us") == ("990 µs", "1,010 µs")


@given(st.floats(1e-12, 1e15), st.sampled_from(["ns", "s", "min", "KiB", "MB", "ms/op", "GB/s"]))
def test_what_is_shown_is_within_half_a_per_cent_of_the_value(value, unit):
    number, shown_unit = numbers.quantity(value, unit).split()
    shown = float(number.replace(",", "").replace("−", "-")) * factor(shown_unit, unit)
    assert shown == pytest.approx(value, rel=0.0051, abs=0)


@given(st.floats(), st.floats(), st.sampled_from(["ns", "h", "B", ""]))
def test_any_number_can_be_written(base, head, unit):
    assert all(numbers.quantities(base, head, unit))
    assert numbers.percent(base)


RATE = metric(unit="t/s", better="higher")
AT_WORST = "(at worst 9.0% slower)"
NONE = {"low": None, "high": None}


@pytest.mark.parametrize(
    ("comparison", "shown"),
    [
        (row("regressed", 0.052, low=0.041, high=0.063), "5.2% slower (4.1 to 6.3)"),
        (row("regressed", -0.053, RATE, low=-0.064, high=-0.041), "5.3% slower (4.1 to 6.4)"),
        (row("improved", -0.2, low=-0.25, high=-0.15), "20% faster (15 to 25)"),
        (row("improved", 0.2, RATE, low=0.15, high=0.25), "20% faster (15 to 25)"),
        (row("suspect", 0.2, low=0.15, high=0.25), "20% slower (15 to 25, not proved)"),
        (
            row("unchanged", -0.5, notes=(Code.LOOKS_BETTER(pairs=5),)),
            "50% faster (49 to 51, not proved)",
        ),
        (row("regressed", 0.2, low=-0.5, high=4.0), "20% slower"),
        (row("regressed", 0.2, metric(unit="MB"), **NONE), "20% larger"),
        (row("regressed", -0.2, metric(unit="dB", better="higher"), **NONE), "20% worse"),
        (row("inconclusive", 0.2, metric(unit="", better=None), **NONE), "20% higher (not proved)"),
        (row("inconclusive", -0.02, RATE, low=-0.09, high=0.05), f"2.0% slower {AT_WORST}"),
        (row("unchanged", -0.004, low=-0.02, high=0.09), f"0.4% faster {AT_WORST}"),
        (row("inconclusive", -0.171, low=-0.829, high=3.01), "too noisy to tell"),
        (row("unchanged", -0.0001, **NONE), "no change"),
        (row("improved", -0.9999, **NONE), "99.99% faster"),
        (row("regressed", 1 - 2e-12, **NONE), "100% slower"),
        (row("regressed", 11.0, evidence=Evidence.EXACT), "1,100% slower"),
        (row("regressed", base=0.0, head=5.0, **NONE), "5.00 ms slower"),
        (row("regressed", -0.5, base=-10.0, head=-5.0), "5.00 ms slower"),
        (row("unchanged", base=0.0, **NONE), "no change"),
    ],
)
def test_a_change_says_which_way_it_went(comparison, shown):
    cell = Rendered(render_comment(judged(comparison), PULL_REQUEST)).rows[1][1]
    assert re.fullmatch(rf"{re.escape(shown)} [−\d][^%(]* → [^%(]*", cell)


def test_a_sparkline_keeps_noise_flat_and_shows_a_step():
    assert numbers.sparkline([100, 100.2, 99.9, 100.1], 0.06) == "▁▁▁▁"
    assert numbers.sparkline([100, 100.2, 108, 108.1], 0.06) == "▁▁██"
    assert numbers.sparkline([0, 0], 0.06) == "▁▁"
