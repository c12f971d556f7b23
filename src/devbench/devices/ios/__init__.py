"""iPhones and iPads, through Apple's `xcrun devicectl` or Meta's `idb`. Both run as commands."""

from devbench.devices.ios.device import discover

__all__ = ["discover"]
