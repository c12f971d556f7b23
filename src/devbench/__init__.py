"""Benchmark a change on your own phones, in coin-tossed pairs against its base.

The names here are the whole public Python API; docs/python.md describes them. They are loaded on
first use, as the command line imports this package too.
"""

from typing import TYPE_CHECKING

from devbench.system.errors import DevbenchError, NoDeviceError

if TYPE_CHECKING:
    from devbench.api import Comparison, Metric, Report, Result, compare, read, run

__all__ = [
    "Comparison",
    "DevbenchError",
    "Metric",
    "NoDeviceError",
    "Report",
    "Result",
    "compare",
    "read",
    "run",
]


def __getattr__(name: str) -> object:
    if name not in __all__:
        raise AttributeError(f"module 'devbench' has no attribute {name!r}")
    from devbench import api

    return getattr(api, name)
