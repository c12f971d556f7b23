"""Head against itself, to learn what these devices can detect."""

import tempfile
from dataclasses import replace
from pathlib import Path

from devbench.jobs.run import Base, Observer, RunOptions, run_suite
from devbench.results.model import Results
from devbench.suite import Suite

PAIRS = 20
"""Enough to know the noise to within about a fifth."""


def measure_noise(suite: Suite, options: RunOptions, observer: Observer) -> Results:
    """Its results are no baseline and no verdict, so that no bundle is kept."""
    if options.launches is None:
        options = replace(options, launches=PAIRS, within_budget=True)
    with tempfile.TemporaryDirectory(prefix="devbench-calibrate-") as folder:
        return run_suite(suite, options, Base(itself=True), Path(folder), observer)
