"""The shell commands that a report offers: to repeat a finding, and to find its commit."""

import shlex
from collections.abc import Iterable

from devbench.judge import Comparison, Judgement
from devbench.report.context import Context
from devbench.report.names import is_hash

_MOST_BENCHMARKS, _LONGEST_SCRIPT = 5, 2000


def reproduce(rows: Iterable[Comparison], context: Context, *, paired: bool) -> str:
    """Measures these rows again. It is empty for a local run, whose reader has just typed it."""
    if context.occasion == "local":
        return ""
    preparation, base = "", []
    if paired and context.download:
        preparation, base = context.download, ["--baseline", "baseline"]
    elif paired:
        preparation = "# with base checked out and built in ../base"
        base = ["--base-dir", "../base"]
    return _script(preparation, ["run", *_selection(rows, context), *base, *context.inline])


def bisect(rows: Iterable[Comparison], judgement: Judgement, context: Context) -> str:
    """Finds the commit that made these rows worse, where a push's report spans several."""
    baselines = [part.baseline for part in judgement.parts if part.baseline]
    spanning = [baseline for baseline in baselines if not baseline.parent]
    if context.occasion != "push" or not spanning:
        return ""
    good = max(spanning, key=lambda baseline: baseline.distance).commit or ""
    bad = context.commit or judgement.parts[0].commit or ""
    if not (is_hash(good) and is_hash(bad)) or good == bad:
        return ""
    build = _option("--build", (context.build or "YOUR BUILD COMMAND").strip())
    ends = [good[:12], bad[:12]]
    return _script("", ["bisect", *ends, *build, *_selection(rows, context), *context.inline])


def _selection(rows: Iterable[Comparison], context: Context) -> list[str]:
    if context.inline:
        return []
    words = []
    if context.config and context.config != "devbench.yml":
        words += _option("--config", context.config)
    for name in list(dict.fromkeys(row.result.benchmark for row in rows))[:_MOST_BENCHMARKS]:
        words += _option("--only", name)
    return words


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _script(preparation: str, arguments: list[str]) -> str:
    script = f"{preparation}\n{shlex.join(['devbench', *arguments])}".lstrip()
    return script if len(script) <= _LONGEST_SCRIPT else ""
