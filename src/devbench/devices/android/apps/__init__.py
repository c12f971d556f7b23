"""Android apps: cold starts, and androidx's Microbenchmark and Macrobenchmark."""

from devbench.devices.android.apps.installer import Installer
from devbench.devices.android.apps.staged import StagedApp

__all__ = ["Installer", "StagedApp"]
