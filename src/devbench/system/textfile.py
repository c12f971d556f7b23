"""Decodes a file that a person saved: a config, a program's output or a results file."""

import json

REPLACED = "\ufffd"
"""What stands in a text for a byte that could not be decoded."""


def decode_file(data: bytes) -> str:
    """Return the text of a file in UTF-8, UTF-16 or UTF-32, with or without a BOM."""
    return data.decode(json.detect_encoding(data), "replace")
