"""Judgements written out by hand, so that these tests pin the report and not the judge."""

from devbench.judge import Comparison, Judgement
from devbench.report import Context
from devbench.results.model import Baseline, DeviceInfo, Metric, Results
from devbench.results.reasons import Code
from devbench.results.verdict import Evidence, Verdict
from tests.judge import build

HEAD = "67a8910c1f6e4b0d9a3c5e7f2b4d6a8c0e1f3a5b"
BASE = "3475aed9b8c7d6e5f4a3b2c1d0e9f8a7b6c5d4e3"
PIXEL = DeviceInfo(id="39181FDJH00", model="Pixel 8", kind="android", os="Android 15")
GALAXY = DeviceInfo(id="R5CT1", model="SM-S911B", kind="android", os="Android 14")
IPHONE = DeviceInfo(id="00008130-001A", model="iPhone 15 Pro", kind="ios", os="iOS 18.1")
PULL_REQUEST = Context(
    repository_url="https://github.com/org/repo",
    run_url="https://github.com/org/repo/actions/runs/42",
    commit=HEAD,
    occasion="pull request",
    download="gh run download 41 --name devbench-build-llm --dir baseline",
    config="devbench.yml",
    fails=False,
)
EXACT_BASELINE = Baseline(commit=BASE)


def case(benchmark="llama", device=PIXEL, **fields):
    return build.result(benchmark=benchmark, device=device, **fields)


def said(*texts):
    """Reasons that are worded as just these texts."""
    return tuple(Code.STORED_TEXT(text=text) for text in texts)


def metric(name="decode", unit="ms", better="lower", **fields):
    return Metric(name=name, unit=unit, better=better, **{"launches": [[1.0]] * 5} | fields)


def row(verdict, change=0.0, of=None, on=None, base=41.2, **fields):
    """A paired comparison with an interval of a little over one point each way."""
    of = of or metric()
    usual = {
        "evidence": Evidence.PAIRED,
        "gates": of.gates,
        "pairs": 16,
        "margin": 0.1,
        "head": base * (1 + change),
        "change": change,
        "low": change - 0.011,
        "high": change + 0.012,
    }
    return Comparison(on or case(), of, Verdict(verdict), base=base, **usual | fields)


def lone(verdict, of=None, on=None, **fields):
    """A verdict with no change: on a whole case, or on a metric that one side lacks."""
    return Comparison(on or case(), of, Verdict(verdict), gates=not of or of.gates, **fields)


def judged(*rows, baseline=EXACT_BASELINE, loosened=(), creep=(), is_clear=True, **fields):
    results = {(each.result.key, each.result.device.id): each.result for each in rows}
    part = Results(results=list(results.values()), commit=HEAD, baseline=baseline, **fields)
    return Judgement((part,), rows, tuple(loosened), tuple(creep), is_clear)
