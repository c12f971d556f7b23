"""Reads a comment as its reader would."""

import re

from tests.report.github_html import Rendered

METRIC = "Checksum/iterations:1/manual_time"


def title(body):
    return re.search("^## (.*)", body, re.MULTILINE)[1]


def row(body, device):
    """The first result for the workload's time on `device`, with no markup; or None."""
    column = None
    for cells in Rendered(body).rows:
        if device in cells:
            column = cells.index(device)
        elif column and cells[0].partition(" ")[0] == METRIC and "information" not in cells[0]:
            return cells[column] or None
    return None
