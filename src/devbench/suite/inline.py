"""The earlier home of `program_key`."""

from devbench.suite.loading import program_key

__all__ = ["program_key"]
