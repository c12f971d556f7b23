"""The most that is read. Each limit is far above real use, and docs/formats.md states it."""

from devbench.readers.reading import UnusableOutputError

MAX_BYTES = 128 * 2**20
MAX_DEPTH = 100
MAX_METRICS = 100_000


def check_size(size: int) -> None:
    if size > MAX_BYTES:
        raise UnusableOutputError(
            f"The output is larger than the limit of {MAX_BYTES // 2**20} MiB. "
            "Make the program print less, or split the benchmark."
        )


def check_depth(depth: int) -> None:
    if depth > MAX_DEPTH:
        raise UnusableOutputError(
            f"The output holds JSON that is nested deeper than the limit of {MAX_DEPTH} levels. "
            "Keep that JSON out of the benchmark's output."
        )


def check_metrics(count: int) -> None:
    if count > MAX_METRICS:
        raise UnusableOutputError(
            f"The output holds more than the limit of {MAX_METRICS:,} metrics. "
            "Keep counters and times out of their names, or split the benchmark."
        )
