"""Text in, metrics out: one module of `formats` for each thing that a benchmark may print."""

from devbench.readers.detection import read_output, reader_names
from devbench.readers.limits import MAX_BYTES
from devbench.readers.reading import Pattern, Reading, Series, UnusableOutputError
from devbench.readers.text import decode

__all__ = [
    "MAX_BYTES",
    "Pattern",
    "Reading",
    "Series",
    "UnusableOutputError",
    "decode",
    "read_output",
    "reader_names",
]
