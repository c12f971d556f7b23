"""Turns the text that a benchmark prints into metrics. `formats` has one module for each tool."""

from devbench.readers.answers import read_outputs
from devbench.readers.detection import read_output, reader_names
from devbench.readers.filters import narrowed
from devbench.readers.reading import MAX_BYTES, Pattern, Reading, Series, UnusableOutputError

__all__ = [
    "MAX_BYTES",
    "Pattern",
    "Reading",
    "Series",
    "UnusableOutputError",
    "narrowed",
    "read_output",
    "read_outputs",
    "reader_names",
]
