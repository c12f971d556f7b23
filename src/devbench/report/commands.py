"""The shell commands that a report offers: to repeat a finding, and to find its commit."""

import shlex
from collections.abc import Iterable, Sequence

from devbench.judge import Comparison
from devbench.report.context import Context
from devbench.report.names import is_hash
from devbench.results.model import Results

_MOST_NAMED, _LONGEST_SCRIPT = 5, 2000


def reproduce(rows: Iterable[Comparison], context: Context, parts: Sequence[Results] = ()) -> str:
    """Measures these rows again: with `parts`, in pairs with their baseline.

    It is empty for a local run, whose reader has just typed it.
    """
    if context.occasion == "local":
        return ""
    preparation, base = _base(parts, context) if parts else ("", [])
    return _script(preparation, ["run", *_selection(rows, context), *base, *context.inline])


def _base(parts: Sequence[Results], context: Context) -> tuple[str, list[str]]:
    """A line to run first, and the options that then give `devbench run` its base."""
    if context.download:
        return context.download, ["--baseline", "baseline"]
    commit = next((part.baseline.commit for part in parts if part.baseline), None)
    if context.build and commit and is_hash(commit):
        return "", ["--against", commit[:12], *_option("--build", context.build.strip())]
    return "# with base checked out and built in ../base", ["--base-dir", "../base"]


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
    if context.inline:
        return []
    words = []
    if context.config and context.config != "devbench.yml":
        words += _option("--config", context.config)
    results = [row.result for row in rows]
    cases = list(dict.fromkeys(result.variant for result in results))
    if len(cases) > _MOST_NAMED:
        cases = list(dict.fromkeys(result.benchmark for result in results))
    for name in cases[:_MOST_NAMED]:
        words += _option("--only", name)
    return words


def _option(flag: str, value: str) -> list[str]:
    return [f"{flag}={value}"] if value.startswith("-") else [flag, value]


def _script(preparation: str, arguments: list[str]) -> str:
    script = f"{preparation}\n{shlex.join(['devbench', *arguments])}".lstrip()
    return script if len(script) <= _LONGEST_SCRIPT else ""
