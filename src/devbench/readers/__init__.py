"""Turns the text that a benchmark prints into metrics. `formats` has one module for each tool."""

from devbench.readers.answers import OutputSource, read_outputs
from devbench.readers.detection import read_output, reader_names
from devbench.readers.filters import narrowed
from devbench.readers.reading import MAX_BYTES, Pattern, Reading, Series, UnusableOutputError
from devbench.readers.unread_figures import unread_line
from devbench.readers.values import Value, ValueDifference, difference, digest, preview

__all__ = [
    "MAX_BYTES",
    "OutputSource",
    "Pattern",
    "Reading",
    "Series",
    "UnusableOutputError",
    "Value",
    "ValueDifference",
    "difference",
    "digest",
    "narrowed",
    "preview",
    "read_output",
    "read_outputs",
    "reader_names",
    "unread_line",
]
