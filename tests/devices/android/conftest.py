import pytest

from tests.devices.android.bench import Bench
from tests.rig.phones import lab  # noqa: F401
from tests.rig.phones.impatient import shorten_deadlines


@pytest.fixture
def phone(lab):  # noqa: F811
    return lab.phone(model="Pixel 8", serial="PIXEL8")


@pytest.fixture
def bench(phone, tmp_path):
    """A session on `phone`."""
    with Bench(phone, tmp_path).session() as opened:
        yield opened


@pytest.fixture
def impatient(monkeypatch):
    shorten_deadlines(monkeypatch.setattr)
