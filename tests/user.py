"""A user's folder with small real programs in it, and the command line run there."""

import json
from dataclasses import dataclass
from textwrap import dedent

import pytest

from devbench.cli import main
from devbench.report import sentence
from devbench.results.bundle import open_bundle


def reports(value, metric="decode", unit="ms"):
    """A line of shell that prints one sample; `value` may be a shell expression."""
    return (
        f'echo "{{\\"metric\\": \\"{metric}\\", \\"value\\": {value}, \\"unit\\": \\"{unit}\\"}}"'
    )


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def prose(self):
        """`out` on one line. Where it wraps depends on the processor's name, and on timings."""
        return " ".join(self.out.split())

    @property
    def report(self):
        return json.loads(self.out)

    def row(self, metric="decode"):
        (row,) = [row for row in self.report["comparisons"] if row["metric"] == metric]
        return row


class Project:
    def __init__(self, root, capsys):
        self.root = root
        self._capsys = capsys

    def write(self, name, text):
        path = self.root / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(dedent(text))
        return path

    def program(self, *lines, name="bench"):
        self.write(name, "\n".join(["#!/bin/sh", *lines, ""])).chmod(0o755)

    def config(self, *keys, name="devbench.yml"):
        """One benchmark on the host, with these keys."""
        head = ["devices: host", "benchmarks:", "  bench:", "    binary: bench"]
        self.write(name, "\n".join([*head, *(f"    {key}" for key in keys), ""]))

    def devbench(self, *args):
        with pytest.raises(SystemExit) as exit_:
            main([str(arg) for arg in args])
        return Ran(exit_.value.code, *self._capsys.readouterr())

    def store_baseline(self, *args):
        ran = self.devbench("run", "--out", "base", "--launches", "3", *args)
        assert ran.status == 0, ran.out + ran.err

    def against_baseline(self, *args):
        return self.devbench("run", "--baseline", "base", "--format", "json", *args)

    def results(self, bundle="devbench-out"):
        return json.loads((self.root / bundle / "results.json").read_text())

    def stored(self, bundle="devbench-out"):
        return open_bundle(self.root / bundle).results

    def result(self, bundle="devbench-out"):
        (result,) = self.stored(bundle).results
        return result


def notes(holder):
    """What a report says of a result, or of a whole run."""
    return " ".join(map(sentence, holder.reasons))
