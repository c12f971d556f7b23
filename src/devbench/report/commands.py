"""The shell commands that a report offers: to repeat a finding, and to find its commit."""

import shlex
from collections.abc import Iterable, Sequence

from devbench.judge import Comparison
from devbench.report.context import Context
from devbench.report.names import is_hash
from devbench.results.model import Results
from devbench.results.reasons import Code

_MOST_NAMED, _LONGEST_SCRIPT = 5, 2000


def reproduce(rows: Iterable[Comparison], context: Context, parts: Sequence[Results] = ()) -> str:
    """One command that builds, and measures these rows again: with `parts`, against their base.

    It is empty for a local run, whose reader has just typed it.
    """
    if context.occasion == "local":
        return ""
    before, base = _base(parts, context)
    return _script(before, ["run", *_selection(rows, context), *base, *context.inline])


def _base(parts: Sequence[Results], context: Context) -> tuple[str, list[str]]:
    """What stands before `devbench run`, and the options that give it its base."""
    build = (context.build or "").strip()
    if not parts:
        return f"{shlex.join(['bash', '-ec', build])} && " if build else "", []
    commit = next((part.baseline.commit for part in parts if part.baseline), None)
    if build and commit and is_hash(commit):
        return "", ["--against", commit[:12], *_option("--build", build)]
    if context.download:
        return f"# with this commit built\n{context.download} && ", ["--baseline", "baseline"]
    return "# with this commit built, and base built in ../base\n", ["--base-dir", "../base"]


def bisect(rows: Iterable[Comparison], context: Context, parts: Sequence[Results]) -> str:
    """Finds the commit that made these rows worse, where a push's report spans several."""
    spanning = [part.baseline for part in parts if part.baseline and not part.baseline.parent]
    if context.occasion != "push" or not spanning:
        return ""
    good = max(spanning, key=lambda baseline: baseline.distance).commit or ""
    bad = context.commit or parts[0].commit or ""
    if not (is_hash(good) and is_hash(bad)) or good == bad:
        return ""
    build = _option("--build", (context.build or "YOUR BUILD COMMAND").strip())
    ends = [good[:12], bad[:12]]
    return _script("", ["bisect", *ends, *build, *_selection(rows, context), *context.inline])


def _selection(rows: Iterable[Comparison], context: Context) -> list[str]:
    """The narrowest names that are few enough: metrics, or else cases, or else benchmarks."""
    rows, words = list(rows), []
    if context.inline:
        metrics = [_metric_alone(row) for row in rows]
        choices = [[*filter(None, metrics)] if all(metrics) else [], []]
    else:
        if context.config and context.config != "devbench.yml":
            words += _option("--config", context.config)
        choices = [
            [" of ".join(filter(None, (_metric_alone(row), row.result.variant))) for row in rows],
            [row.result.variant for row in rows],
            [row.result.benchmark for row in rows],
        ]
    unique = [list(dict.fromkeys(names)) for names in choices]
    names = next((names for names in unique if len(names) <= _MOST_NAMED), unique[-1])
    return words + [word for name in names[:_MOST_NAMED] for word in _option("--only", name)]


def _metric_alone(row: Comparison) -> str | None:
    """Its name, if its entry can be launched alone and shows the same there."""
    needs_all = Code.ONLY_IN_WHOLE_LAUNCHES() in row.notes or row.limit is not None
    return row.metric.name if row.metric and row.metric.entry and not needs_all else None


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _script(before: str, arguments: list[str]) -> str:
    script = before + shlex.join(["devbench", *arguments])
    return script if len(script) <= _LONGEST_SCRIPT else ""
