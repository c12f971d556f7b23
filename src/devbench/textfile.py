"""Decodes a file that a person saved: a config, a program's output or a results file."""

import logging

from charset_normalizer import from_bytes

# Beside any other code page, such as cp850 or cp1251, a lone µ or é is often taken for its letter.
_ENCODINGS = ["ascii", "utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32", "cp1252"]

_log = logging.getLogger(__name__)


def decode_file(data: bytes) -> str:
    """Return a file's text, and log a warning if it is neither UTF-8 nor marked by a BOM."""
    match = from_bytes(
        data,
        cp_isolation=_ENCODINGS,
        threshold=0.1,
        language_threshold=1.1,  # Out of reach: these files are keys and numbers, in no language.
        preemptive_behaviour=False,  # A log may name an encoding that is not its own.
    ).best()
    text = str(match) if match else data.decode(errors="replace")
    if not (match and match.bom) and text.encode() != data:
        _log.warning(
            "A file is not plain UTF-8, and was read as %s. If a name or a unit looks wrong, "
            "save the file as UTF-8.",
            match.encoding if match else "UTF-8 with gaps",
        )
    return text
