"""The commands that repeat a finding on the reader's own desk."""

import shlex
from collections.abc import Iterable

from devbench.judge.judgement import Comparison
from devbench.report.context import Context

_MOST_BENCHMARKS = 5
_LONGEST = 2000


def commands(rows: Iterable[Comparison], context: Context, *, paired: bool) -> str:
    """Nothing for a local run, whose reader has just typed them; nor if they would be cut short."""
    if context.occasion == "local":
        return ""
    lines, words = [], ["devbench", "run"]
    if not context.inline:
        if context.config and context.config != "devbench.yml":
            words += _option("--config", context.config)
        benchmarks = dict.fromkeys(row.result.benchmark for row in rows)
        for name in list(benchmarks)[:_MOST_BENCHMARKS]:
            words += _option("--only", name)
    if paired and context.download:
        lines.append(context.download)
        words += ["--baseline", "baseline"]
    elif paired:
        lines.append("# with base checked out and built in ../base")
        words += ["--base-dir", "../base"]
    script = "\n".join([*lines, shlex.join([*words, *context.inline])])
    return script if len(script) <= _LONGEST else ""


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]
