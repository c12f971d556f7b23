"""Reads a launch's outputs: what it computed, which must be what base computes."""

import io
import json
from collections import defaultdict
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from tokenize import TokenError

import numpy as np

from devbench.readers.documents import has, records
from devbench.readers.names import tidy
from devbench.readers.output import Output
from devbench.readers.patterns import matches
from devbench.readers.reading import UnusableOutputError
from devbench.readers.values import Value


@dataclass(frozen=True)
class OutputSource:
    """Where an output is found. With neither `regex` nor `file`, it is in a JSON line."""

    regex: str | None = None
    """Its first group, or else all that it matches."""
    file: str | None = None
    dtype: str | None = None
    """Of the little-endian numbers in a file that is not `.npy`."""


def read_outputs(
    sources: Mapping[str, OutputSource], texts: Sequence[str], files: Mapping[str, bytes]
) -> dict[str, Value]:
    """Return each output of one process: those of `sources`, and any other that a JSON line names.

    One that the process did not give is left out. Several texts of one name are joined by line
    ends, unless they are all the same, as when a tool repeats its work as often as time allows.
    """
    found: dict[str, Value] = {}
    # What a launch leaves twice, as on stdout and in logcat, counts once: the first is kept.
    for text in reversed(texts):
        output = Output(text)
        printed = _json_lines(output)
        for name, source in sources.items():
            if source.regex is not None:
                hits = matches(name, source.regex, output)
                printed[name] = [hit[1 if hit.re.groups else 0] or "" for hit in hits]
        for name, values in printed.items():
            if values:
                found[name] = values[0] if len(set(values)) == 1 else "\n".join(values)
    for name, source in sources.items():
        if source.file and source.file in files:
            found[name] = _file_value(source.file, files[source.file], source.dtype)
    return found


def _json_lines(output: Output) -> dict[str, list[str]]:
    values = defaultdict(list)
    for document in output.documents if output.mentions('"output"') else ():
        for record in records(document.value):
            if has(record, "output", "value") and isinstance(record["output"], str):
                value = record["value"]
                if not isinstance(value, str):
                    value = json.dumps(value, ensure_ascii=False, sort_keys=True)
                values[tidy(record["output"])].append(value)
    return values


def _file_value(name: str, data: bytes, dtype: str | None) -> Value:
    if data.startswith(np.lib.format.MAGIC_PREFIX) or name.endswith(".npy"):
        return _npy(name, data)
    if dtype is None:
        is_binary = b"\0" in data
        return np.frombuffer(data, np.uint8) if is_binary else data.decode(errors="surrogateescape")
    stored = np.dtype("uint16" if dtype == "bfloat16" else dtype).newbyteorder("<")
    if len(data) % stored.itemsize:
        raise UnusableOutputError(
            f"{name} has {len(data)} bytes, which is no whole number of {dtype} values. "
            "Check its dtype, and that the program writes all of it."
        )
    tensor = np.frombuffer(data, stored)
    # A bfloat16 is the upper half of a float32.
    return (tensor.astype(np.uint32) << 16).view(np.float32) if dtype == "bfloat16" else tensor


def _npy(name: str, data: bytes) -> Value:
    try:
        tensor = np.lib.format.read_array(io.BytesIO(data), allow_pickle=False)
    except (ValueError, TypeError, SyntaxError, TokenError, MemoryError, OverflowError) as error:
        raise UnusableOutputError(
            f"{name} is not a whole .npy file of numbers ({tidy(str(error))}). "
            "Write it with numpy.save, or give raw numbers another suffix and a dtype."
        ) from None
    if tensor.dtype.kind == "c":
        return np.stack([tensor.real, tensor.imag], axis=-1)
    if tensor.dtype.kind not in "biuf":
        raise UnusableOutputError(
            f"{name} holds {tensor.dtype.name} values, not numbers. Save text in a text file."
        )
    return tensor
