"""hyperfine: its `--export-json`, or else the summary that it prints."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from devbench.readers.findings import Entry, Findings
from devbench.readers.names import shortest, without_folders
from devbench.readers.numbers import NUMBER, Number, number
from devbench.readers.output import Output
from devbench.readers.records import Record, claim, has

_COMMAND = re.compile(r"Benchmark #?(\d++): (.+)")
_TIME = re.compile(rf"Time \((?:mean|abs) [^)]*+\):\s++({NUMBER}) (\S{{0,2}}s)\s")
_FAILURES = ("Warning: Ignoring non-zero exit code", "Error: Command terminated with non-zero")


class _Result(Record):
    command: str
    mean: Number
    median: Number | None = None
    user: Number | None = None
    system: Number | None = None
    times: Sequence[Number] | None = None
    exit_codes: Sequence[int | None] = ()
    memory_usage_byte: Sequence[Number] | None = None
    parameters: dict[str, str] = Field(default_factory=dict)


class _Report(Record):
    results: list[_Result]


def read_json(output: Output, found: Findings) -> None:
    for document in claim(output.documents, found, _fits, marks=("results", "command", "mean")):
        found.new_run()
        results = _Report.parse(document.value).results
        names = shortest({n: _names(result) for n, result in enumerate(results)})
        short = without_folders(names.values())
        for n, result in enumerate(results):
            _add(result, found.entry(short[names[n]], f"result {n + 1}"))


def _fits(value: Any) -> bool:
    results = value.get("results") if isinstance(value, dict) else None
    return isinstance(results, list) and any(has(row, "command", "mean") for row in results)


def _names(result: _Result) -> list[str]:
    """As hyperfine shows it: with any parameters that the command does not spell out."""
    start = result.command[:1000]
    every = [(f"{key} = {value}", value in start) for key, value in result.parameters.items()]
    choices = ([text for text, used in every if not used], [text for text, _ in every])
    return [f"{result.command} ({', '.join(c)})" if c else result.command for c in choices]


def _add(result: _Result, entry: Entry) -> None:
    failed = {run: code for run, code in enumerate(result.exit_codes) if code != 0}
    if failed:
        code = next(iter(failed.values()))
        how = "was killed" if code is None else f"exited with status {code}"
        entry.fail(f"{how} in {len(failed)} of {len(result.exit_codes)} runs")

    def passed(samples: Sequence[float] | None) -> list[list[float]]:
        return [[sample] for run, sample in enumerate(samples or ()) if run not in failed]

    if result.times:
        entry.add("", "s", *passed(result.times), headline=True)
    elif not failed:
        entry.add("", "s", [result.mean if result.median is None else result.median], headline=True)
    entry.add("memory", "B", *passed(result.memory_usage_byte))
    for label, mean in (("user", result.user), ("system", result.system)):
        if mean is not None and not failed:
            entry.add(label, "s", [mean])


def read_console(output: Output, found: Findings) -> None:
    if not output.mentions("Time (mean", "Time (abs", *_FAILURES):
        return
    commands: list[tuple[re.Match[str], int, list[str]]] = []
    for line_number, line in enumerate(output.lines, start=1):
        if match := _COMMAND.fullmatch(line):
            commands.append((match, line_number, []))
        elif commands:
            commands[-1][2].append(line)
        elif line.startswith(_FAILURES):
            # Warnings go to stderr, which does not name the command.
            found.fail("hyperfine", "a command exited with a status other than 0")
    names = without_folders(match[2] for match, _, _ in commands)
    for command, line_number, lines in commands:
        if command[1] == "1":
            found.new_run()
        entry = found.entry(names[command[2]], f"line {line_number}")
        if any(line.startswith(_FAILURES) for line in lines):
            entry.fail("exited with a status other than 0")
        elif time := next(filter(None, map(_TIME.match, lines)), None):
            unit = time[2] if time[2].isascii() else "µs"
            entry.add("", unit, [number(time[1])], headline=True)
        else:
            found.note(f"{entry.name} has no time.")
