"""A run shows the time left and the verdict so far, and is never silent for long."""

import math
import threading

import pytest

from devbench.cli import progress
from devbench.measure.case import Observer, Outlook
from tests.measure import scripted


@pytest.mark.parametrize(
    ("outlook", "said"),
    [
        (Outlook(math.inf), "Measuring."),
        (
            Outlook(720, is_compared=True),
            "12 min of the budget left. So far: nothing looks slower.",
        ),
        (
            Outlook(-1, ["a"], ["b", "b"], ["b", "c", "d"], is_compared=True),
            "The budget is spent. So far: a fails; b is slower; c, d look slower.",
        ),
    ],
)
def test_the_summary(outlook, said):
    assert progress.summary(outlook) == said


def test_a_log_hears_of_a_launch_that_is_still_running(monkeypatch):
    lines, heard = [], threading.Event()
    monkeypatch.setattr(progress, "TICK", 0.001)
    monkeypatch.setattr(progress, "LONGEST_SILENCE", 0)
    with progress.watching(as_log=True) as observer:
        observer.follow(lambda: Outlook(60))
        observer.progress("Pixel 8", 0, 1, "llama: pair 2")
        monkeypatch.setattr(progress, "say", lambda line: (lines.append(line), heard.set()))
        while not any("Pixel 8" in line for line in lines):
            assert heard.wait(60)
    assert lines[-1].endswith("60 s of the budget left. | Pixel 8: llama: pair 2")


def test_the_outlook_follows_the_evidence(tmp_path, monkeypatch):
    seen = []

    class Asking(Observer):
        def follow(self, outlook):
            self.outlook = outlook

        def progress(self, *_):
            seen.append(self.outlook())

    monkeypatch.setattr(scripted, "Observer", Asking)
    phone = scripted.ScriptedPhone(
        lambda call: (130 if call.side == "head" else 100) + call.number / 9
    )
    scripted.measured(phone, tmp_path, budget=100)
    assert (seen[0].seconds_left, seen[0].is_compared) == (100, False)
    assert any(one.leads == ["t"] for one in seen)
    assert (seen[-1].seconds_left, seen[-1].slower) == (100 - phone.time, ["t"])
