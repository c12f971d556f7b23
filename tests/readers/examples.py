"""A small output of each format, in `outputs/`, and the ways in which people save one."""

import json
from pathlib import Path

from devbench.readers import read_output

OUTPUTS = {
    path.name: path.read_text(encoding="utf-8")
    for path in sorted((Path(__file__).parent / "outputs").iterdir())
}

PREFIXES = {
    "logcat threadtime": "01-02 03:04:05.678  1234  1250 I bench   : ",
    "logcat year, uid": "2026-01-02 03:04:05.678901 +0000 u0_a12  1234  1250 I my tag: ",
    "logcat epoch": "         1767323045.678  1234  1250 W bench   : ",
    "logcat time": "01-02 03:04:05.678 I/bench   ( 1234): ",
    "logcat brief": "I/my bench( 1234): ",
    "logcat tag": "D/bench   : ",
    "Android Studio": "2026-01-02 03:04:05.678  1234-1250  bench   com.example   I  ",
    "NSLog": "2026-01-02 03:04:05.678901+0100 Bench[123:4567] ",
    "GitHub": "2026-01-02T03:04:05.6789012Z ",
    "gh run view": "bench (pixel)\tRun it\t2026-01-02T03:04:05.6789012Z ",
    "Jenkins": "[2026-01-02T03:04:05.678Z] ",
    "logcat in GitHub": "2026-01-02T03:04:05.6789012Z 01-02 03:04:05.678  1234  1250 I bench: ",
}


def each_line(text, before, after=""):
    return "".join(f"{before}{line}{after}\n" for line in text.splitlines())


def read(*texts, **options):
    """Reads outputs given as text, or as what to write as JSON."""
    texts = [text if isinstance(text, str) else json.dumps(text) for text in texts]
    return read_output(texts, **options)


def samples(reading):
    return {series.name: series.processes for series in reading.series}


def headlines(reading):
    return {
        series.name: (series.unit, series.better, series.processes)
        for series in reading.series
        if series.headline
    }


def line(metric, value, unit="ms", **more):
    return json.dumps({"metric": metric, "value": value, "unit": unit, **more}) + "\n"
