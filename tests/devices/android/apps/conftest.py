import time
from types import SimpleNamespace

import pytest

from devbench.devices.android.apps import am
from devbench.devices.cancellation import Cancellation
from tests.devices.android.apps.builds import Stager
from tests.rig.phones.apps import Android


@pytest.fixture
def android(phone, monkeypatch):
    """A phone with apps, on which devbench's pauses pass at once. There are no strays to drop."""
    android = Android(phone)

    def pause(cancellation, seconds):
        cancellation.check()
        android.wait(seconds)

    monkeypatch.setattr(Cancellation, "pause", pause)
    clock = SimpleNamespace(monotonic=lambda: time.monotonic() + android.clock)
    monkeypatch.setattr(am, "time", clock)
    monkeypatch.setattr(am, "STARTS", 2)
    return android


@pytest.fixture
def stage(android, bench):
    """Stages APKs in a session on `phone`."""
    return Stager(bench)
