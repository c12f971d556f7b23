"""A suite: its config, read and checked, and its benchmarks expanded over their matrices."""

from devbench.suite.loading import (
    Suite,
    inline_suite,
    load_suite,
    parse_resources,
    parse_varied,
    program_key,
    suite_from,
    with_cpus,
    with_interleave,
)
from devbench.suite.only import Only
from devbench.suite.variant import Shard, Variant, expand

__all__ = [
    "Only",
    "Shard",
    "Suite",
    "Variant",
    "expand",
    "inline_suite",
    "load_suite",
    "parse_resources",
    "parse_varied",
    "program_key",
    "suite_from",
    "with_cpus",
    "with_interleave",
]
