import os
import time

import pytest

from devbench.system.cache import DAY, Retention, cache_dir
from devbench.system.locks import try_lock


@pytest.fixture
def shelf(tmp_path, monkeypatch):
    """Entries of 100 bytes, each named by the days since its last use."""
    monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(tmp_path))
    for days in (1, 3, 5, 40):
        entry = cache_dir() / "shelf" / str(days)
        (entry / "read-only").mkdir(parents=True)
        (entry / "read-only/contents").write_bytes(bytes(100))
        (entry / "read-only").chmod(0o500)
        os.utime(entry, (0, time.time() - days * DAY))
    return cache_dir() / "shelf"


def kept(shelf, **limits):
    Retention("shelf/*", 30 * DAY, **limits).prune()
    return sorted(int(entry.name) for entry in shelf.iterdir())


@pytest.mark.parametrize(
    ("limits", "days"),
    [
        ({}, [1, 3, 5]),
        ({"max_bytes": 200}, [1, 3]),
        ({"max_bytes": 0}, []),
        ({"max_bytes": 0, "grace_seconds": 2 * DAY}, [1]),
    ],
)
def test_the_long_idle_go_and_then_the_least_recently_used(shelf, limits, days):
    assert kept(shelf, **limits) == days


def test_an_entry_in_use_stays(shelf):
    with try_lock(shelf / "40", shared=True):
        assert kept(shelf, max_bytes=0) == [40]


def test_an_entry_may_be_a_file(shelf):
    (shelf / "0").touch()
    assert kept(shelf, max_bytes=-1) == []
