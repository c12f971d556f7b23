"""Reads a comment as its reader would."""

import re

METRIC = "Checksum/iterations:1/manual_time"


def title(body):
    return re.search("^## (.*)", body, re.MULTILINE)[1]


def row(body, device):
    """The text of the row for the workload's time on `device`, with no markup; or None."""
    text = re.sub(r"</?sub>|<wbr>|\*\*|\\", "", body.replace("\N{NO-BREAK SPACE}", " "))
    named = re.compile(rf"{METRIC}(\]\(\S*\))?<br>.* on {device} \|")  # A link, if there is a page.
    rows = [line.replace("<br>", " ") for line in text.splitlines() if named.search(line)]
    assert len(rows) <= 1
    return rows[0] if rows else None
