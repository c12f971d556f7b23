"""Counting what happened, and printing it as Markdown."""

from collections import defaultdict
from statistics import fmean, median


class Tally(defaultdict):
    """Lists of observations, by name."""

    def __init__(self):
        super().__init__(list)

    def percent(self, name, digits=1):
        return f"{100 * fmean(self[name]):.{digits}f}"

    def mean(self, name):
        return f"{fmean(self[name]):.0f}"

    def median(self, name):
        return f"{median(self[name]):g}"


def print_table(title, rows):
    """`rows` are dictionaries with the same keys. Each is printed as soon as it is ready."""
    for index, row in enumerate(rows):
        if index == 0:
            print(f"\n## {title}\n\n| {' | '.join(row)} |\n| --- |{' --: |' * (len(row) - 1)}")
        print(f"| {' | '.join(row.values())} |", flush=True)
