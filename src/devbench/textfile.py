"""Decodes a file that a person saved: a config, a program's output or a results file."""

import json
import logging

_WINDOWS = "cp1252"

_log = logging.getLogger(__name__)


def decode_file(data: bytes) -> str:
    """Return a file's text, and log a warning if it is not Unicode."""
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError:
        _log.warning(
            "A file is not Unicode, and was read as Windows-1252. If a name or a unit looks "
            "wrong, save the file as UTF-8."
        )
        return data.decode(_WINDOWS, errors="replace")
