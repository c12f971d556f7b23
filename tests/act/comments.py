"""Reads a comment as its reader would."""

import re

METRIC = "Checksum/iterations:1/manual_time"


def title(body):
    return next(line for line in re.findall("^## (.*)", body, re.MULTILINE) if "Links" not in line)


def row(body, device):
    """The text of the row for the workload's time on `device`, with no markup; or None."""
    text = re.sub(r"</?sub>|\*\*|\\", "", re.sub("<br>|\N{NO-BREAK SPACE}", " ", body))
    rows = [line for line in text.splitlines() if f"| {device} | {METRIC} |" in line]
    assert len(rows) <= 1
    return rows[0] if rows else None
