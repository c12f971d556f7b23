import pytest

from devbench.devices.android.apps import am
from tests.devices.android.apps.builds import Stager
from tests.rig.phones.apps import Android


@pytest.fixture(autouse=True)
def _brisk(monkeypatch):
    """The stand-in apps have nothing to settle, and no strays to drop."""
    monkeypatch.setattr(am, "FIRST_RUN_SECONDS", 0)
    monkeypatch.setattr(am, "LINGER_SECONDS", 0)
    monkeypatch.setattr(am, "STARTS", 2)


@pytest.fixture
def android(phone):
    return Android(phone)


@pytest.fixture
def stage(android, bench):
    """Stages APKs in a session on `phone`."""
    return Stager(bench)
