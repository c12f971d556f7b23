"""The hashes that a release stored: other values would orphan its baselines and its attempts."""

from pathlib import Path
from types import SimpleNamespace as Stub

import pytest

from devbench.measure.case import Settings
from devbench.measure.resuming import _question
from devbench.suite import expand, suite_from

SUITE = {
    "setup": "sync",
    "teardown": "true",
    "aliases": {"old": "Pixel 4*"},
    "fixed-performance": True,
    "budget": "1m",
    "cooldown": "1s",
}
BENCHMARKS = {
    "plain": {"binary": "bench"},
    "binary": {
        "binary": "bench",
        "args": "-m {model} -t {threads}",
        "env": {"A": 1},
        "resources": {"model": "m.bin"},
        "matrix": {"threads": [4, 8], "exclude": [{"threads": 8}]},
        "libraries": "*.so",
        "devices": "old",
        "threshold": "5%",
        "ranks": 2,
        "cpus": [4, 5],
        "reader": "json-line",
        "results": "out.json",
        "soak": "1m",
        "counters": ["memory", "energy"],
        "profile": "never",
        "symbols": "debug",
        "keep": "*.trace",
        "metrics": {"t": {"regex": "t=(.*)", "unit": "ms", "at-least": "1ms"}},
    },
    "apk": {"apk": "a.apk", "activity": ".Main", "compile": "baseline-profile"},
    "app": {"app": "A.app", "done-file": "done"},
}
STORED_BY_4F80983 = {
    "plain": ("5b34e5613bdad1b5", "8e24e1c435d348e37394a8d041544ccc"),
    "binary": ("ad617f0d9e2559b9", "538d4700a2d2f8fae8bf19aa883e1965"),
    "apk": ("a93b98454fc70a09", "e69c34e859dcb460be41c5559307ac1d"),
    "app": ("5b34e5613bdad1b5", "bdff4ce3fb13c837c8264b141e84cbbe"),
}


def hashes(benchmark, settings=None, **suite):
    config = {"benchmarks": {"a": benchmark}, **SUITE, **suite}
    case = Stub(
        variant=expand(suite_from(config, Path()))[0],
        device=Stub(id="serial", os="Android 14"),
        head=Stub(payload=Stub(digest="head")),
        metrics=frozenset(),
        sources=None,
        base=Stub(local=Stub(payload=Stub(digest="base")), own=None, variant=None),
    )
    return case.variant.definition, _question(case, "serial", settings or Settings())


@pytest.mark.parametrize("name", BENCHMARKS)
def test_the_definition_and_the_resume_key_are_those_of_the_release(name):
    assert hashes(BENCHMARKS[name]) == STORED_BY_4F80983[name]


def test_a_margin_changes_neither():
    plain = {"binary": "bench", "metrics": {"t": {}}}
    edited = {"binary": "bench", "margin": "20%", "metrics": {"t": {"margin": "30%"}}}
    assert hashes(edited, Settings(margin=0.1), margin="15%") == hashes(plain)
