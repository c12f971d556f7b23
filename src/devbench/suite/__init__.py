"""A suite: its config, read and checked, and its benchmarks expanded over their matrices."""

from devbench.suite.inline import inline_suite, parse_resources, program_key
from devbench.suite.loading import load_suite, suite_from
from devbench.suite.suite import Suite
from devbench.suite.variant import Shard, Variant, expand

__all__ = [
    "Shard",
    "Suite",
    "Variant",
    "expand",
    "inline_suite",
    "load_suite",
    "parse_resources",
    "program_key",
    "suite_from",
]
