"""Decodes a file that a person saved: a config, a program's output or a results file."""

import logging

import chardet

_WITH_BOM = ["utf-8-sig", "utf-16", "utf-32"]
# The only code page: among several, a lone µ or é goes to the wrong one.
_WINDOWS = "cp1252"

_log = logging.getLogger(__name__)


def decode_file(data: bytes) -> str:
    """Return a file's text, and log a warning if it is neither UTF-8 nor marked by a BOM."""
    found = chardet.detect(
        data,
        include_encodings=[*_WITH_BOM, "utf-8", "utf-16-le", "utf-16-be", _WINDOWS],
        max_bytes=len(data) + 1,  # All of it: the only µ may be in the last line.
        compat_names=False,
    )
    encoding = found["encoding"] or _WINDOWS  # None for binary data, which text may follow.
    text = data.decode(encoding, errors="replace")
    if encoding not in _WITH_BOM and text.encode() != data:
        _log.warning(
            "A file is not plain UTF-8, and was read as %s. If a name or a unit looks wrong, "
            "save the file as UTF-8.",
            encoding,
        )
    return text
