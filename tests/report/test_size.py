import re
from dataclasses import replace

import pytest

from devbench.report import render, render_comment, render_no_verdict
from devbench.results.model import Failure, State
from devbench.results.reasons import Code
from tests.report.github_html import Rendered
from tests.report.made import GALAXY, PULL_REQUEST, case, judged, lone, metric, row, said
from tests.report.scenes import all_named

ROOM = 65_536 - 6_000
NOTES = 1


def left_out(shown):
    counts = re.findall(r"([\d,]+)(?: more)? did not fit", shown.text)
    return sum(int(count.replace(",", "")) for count in counts)


def metrics_in(shown):
    return [cells[0] for cells in shown.rows if cells[1] != "Pixel 8"]


def test_five_thousand_rows_fit_with_the_regressions_first():
    """A report of 381 KB was refused as a comment.

    https://github.com/bencherdev/bencher/issues/644
    """
    on = case()
    rows = [row("unchanged", of=metric(f"quiet{n}"), on=on) for n in range(4900)]
    rows += [row("regressed", 0.1 + n / 100, metric(f"slow{n}"), on) for n in range(100)]
    comment = render_comment(judged(*rows), PULL_REQUEST)
    shown = Rendered(comment)
    assert 0.9 * ROOM < len(comment.encode()) <= ROOM
    assert metrics_in(shown)[:100] == [f"slow{n}" for n in reversed(range(100))]
    assert len(metrics_in(shown)) + left_out(shown) == 100 + 5000 + NOTES
    assert shown.links.count(PULL_REQUEST.run_url) == 3


def test_a_flood_of_regressions_leaves_room_for_a_phones_remedy():
    on = case()
    rows = [row("regressed", 0.1, metric(f"slow{n}"), on) for n in range(1000)]
    fault = Code.DEVICE_FAULT(cause="Offline.", remedy="Plug it in.")
    offline = case(device=GALAXY, state=State.unavailable(fault))
    comment = render_comment(judged(*rows, lone("unavailable", on=offline)), PULL_REQUEST)
    assert len(comment.encode()) <= ROOM
    assert "Plug it in." in comment


def test_long_logs_lose_their_middle_and_leave_room_for_a_regression():
    def crash(n):
        log = "first line\n" + "".join(f"{'𝔁' * 300}\n" for _ in range(30)) + f"last line {n}"
        failure = Failure(reason=Code.CRASHED(how="crashed"), log_tail=log)
        return lone("failed", on=case(f"b{n}", state=State.failed(failure)))

    comment = render_comment(judged(*map(crash, range(50)), row("regressed", 0.1)), PULL_REQUEST)
    shown = Rendered(comment)
    assert len(comment.encode()) <= ROOM
    assert shown.blocks[0].startswith("first line\n")
    assert shown.blocks[0].endswith("last line 0\n")
    assert metrics_in(shown) == ["decode"]


@pytest.mark.parametrize(
    "text", ["𝔁" * 5000, "`@ " * 5000, "<" * 5000], ids=["wide", "code", "signs"]
)
def test_the_longest_texts_fit_however_characters_are_counted(text):
    judgement, context = all_named(text)
    judgement.parts[0].reasons = said(*(f"{n} {text}" for n in range(50)))
    comment = render_comment(judgement, replace(context, inline=(text[:1900],), from_fork=True))
    assert len(comment.encode()) <= ROOM
    assert "1 Regression, 2 Failures" in Rendered(comment).text
    assert len(render_no_verdict(Code.JOB_ERROR(error=text * 20), context).encode()) <= ROOM


def test_the_summary_stays_under_a_mebibyte():
    on = case("語" * 200)
    rows = [row("unchanged", of=metric(f"{n}{'語' * 200}"), on=on) for n in range(1800)]
    summary = render(judged(*rows), "markdown", PULL_REQUEST)
    shown = Rendered(summary)
    assert 0.9 * 2**20 < len(summary.encode()) < 2**20
    assert len(metrics_in(shown)) + left_out(shown) == 1800 + NOTES
