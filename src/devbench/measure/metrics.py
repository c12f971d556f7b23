"""From what a reader found to what is stored."""

import math

from devbench.readers.reading import Series
from devbench.results.model import Metric
from devbench.results.units import factor


def new_metric(series: Series) -> Metric:
    return Metric(
        name=series.name,
        unit=series.unit,
        better=series.better,
        launches=[],
        headline=series.headline,
    )


def in_unit_of(metric: Metric, series: Series) -> list[list[float]] | None:
    """Each process's samples; None if they are in another kind of unit than earlier launches."""
    scale = factor(series.unit, metric.unit)
    if scale is None:
        return None
    scaled = ((sample * scale for sample in process) for process in series.processes)
    return [list(filter(math.isfinite, process)) for process in scaled]
