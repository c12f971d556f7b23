import pytest

from devbench.devices import host
from devbench.devices.protocol import Command, Preparation
from devbench.results.payload import LocalPayload, Payload


@pytest.fixture
def device():
    device = host.discover()[0].connect()
    with device.session(Preparation()):
        yield device


@pytest.fixture
def sh(device, tmp_path):
    """Run a line of shell as a `command` payload, and return the launch of each rank."""
    staged = device.stage(LocalPayload(Payload(kind="command", program="sh"), {}, tmp_path))
    return lambda script, **options: staged.launch(Command(("-c", script), **options))
