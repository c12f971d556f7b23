"""This machine as a device, on Linux and macOS."""

from devbench.devices.host.device import Host, identify
from devbench.devices.protocol import Attached


def discover() -> list[Attached]:
    return [
        Attached(
            info=identify(),
            address="host",
            state="ready",
            connect=Host,
            sees_workspace=True,
            can_profile=True,
        )
    ]
