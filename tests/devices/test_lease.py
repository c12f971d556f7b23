from contextlib import ExitStack

import pytest

from devbench.devices.cancellation import Cancellation
from devbench.devices.protocol import BusyError, CancelledError, DeviceError
from devbench.devices.runner_disk import lease


def test_a_device_has_one_holder_and_others_are_free():
    with lease("../A"), lease("B"), pytest.raises(BusyError, match=r"\.\./A"), lease("../A", 0.1):
        pass


def test_a_job_says_that_it_waits_and_goes_on_when_the_holder_ends():
    with ExitStack() as holder:
        holder.enter_context(lease("A"))
        said = []
        with lease("A", 200, lambda reason: (said.append(reason), holder.close())):
            assert said == ["Waiting for another job to finish with A."]


def test_a_wait_can_be_cancelled():
    cancellation = Cancellation()
    waiting = lease("A", 200, lambda reason: cancellation.cancel(), cancellation)
    with lease("A"), pytest.raises(CancelledError), waiting:
        pass


def test_a_cache_that_cannot_be_written_is_named(monkeypatch, tmp_path):
    (tmp_path / "file").touch()
    monkeypatch.setenv("DEVBENCH_CACHE_DIR", str(tmp_path / "file"))
    with pytest.raises(DeviceError, match="DEVBENCH_CACHE_DIR"), lease("A"):
        pass
