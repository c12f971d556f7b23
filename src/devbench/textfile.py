"""Decodes a file that a person saved: a config, a program's output or a results file."""

import logging
import math
from codecs import BOM_UTF16_BE, BOM_UTF16_LE

from charset_normalizer import from_bytes

# No code page is a candidate. As one it would win over some valid UTF-8, and among several a lone
# µ or é goes to the wrong one.
_UNICODE = ["utf_8", "utf_16", "utf_16_le", "utf_16_be", "utf_32"]
_WINDOWS = "cp1252"

_log = logging.getLogger(__name__)


def decode_file(data: bytes) -> str:
    """Return a file's text, and log a warning if it is neither UTF-8 nor marked by a BOM."""
    match = from_bytes(
        data,
        cp_isolation=_UNICODE,
        # With no BOM and any higher, more short files pass for UTF-16 in Chinese.
        threshold=math.inf if data.startswith((BOM_UTF16_LE, BOM_UTF16_BE)) else 0.1,
        language_threshold=1.1,  # Out of reach: these files are keys and numbers, in no language.
        preemptive_behaviour=False,  # A log may name an encoding that is not its own.
    ).best()
    text = str(match) if match else data.decode(_WINDOWS, errors="replace")
    if not (match and match.bom) and text.encode() != data:
        _log.warning(
            "A file is not plain UTF-8, and was read as %s. If a name or a unit looks wrong, "
            "save the file as UTF-8.",
            match.encoding if match else _WINDOWS,
        )
    return text
