"""hyperfine: its `--export-json`, or else the summary that it prints."""

import re
from collections.abc import Sequence
from typing import Any

from pydantic import Field

from devbench.readers.documents import JsonFields, claim, has
from devbench.readers.findings import Findings, ToolEntry
from devbench.readers.names import first_unique, without_folders
from devbench.readers.numbers import NUMBER, Number, last_place, number
from devbench.readers.output import Output

_TICK = 0.004
"""Seconds. The kernel splits a process's time into user and system no more finely."""
_COMMAND = re.compile(r"Benchmark #?(\d++): (.+)")
_RUNS = re.compile(r" \(\d++ runs?\)$")
_TIME = re.compile(
    rf"(?:Time \((?:mean|abs) [^)]*+\):|Wall Time)\s++({NUMBER}) (\S{{0,2}}s)(?:\s|$)"
)
_SIGNS = ("Time (mean", "Time (abs", "Ignoring non-zero exit", "terminated with non-zero exit")
_FAILURE = re.compile(
    r"Warning: Ignoring non-zero exit code|Error: Command (?:'.*' )?terminated with non-zero"
)


class _Result(JsonFields):
    command: str
    mean: Number
    median: Number | None = None
    user: Number | None = None
    system: Number | None = None
    times: Sequence[Number] | None = None
    exit_codes: Sequence[int | None] = ()
    memory_usage_byte: Sequence[Number] | None = None
    parameters: dict[str, str] = Field(default_factory=dict)


class _Report(JsonFields):
    results: list[_Result]


class _Quantity(JsonFields):
    """Always in seconds or bytes."""

    value: Number


class _Parameter(JsonFields):
    value: str


class _Measurement(JsonFields):
    time_wall_clock: _Quantity
    time_user: _Quantity
    time_system: _Quantity
    memory_peak_resident: _Quantity | None = None
    exit_code: int | None


class _Result2(JsonFields):
    """A result of hyperfine 2."""

    command: str
    name: str | None = None
    measurements: Sequence[_Measurement] = Field(min_length=1)
    parameters: dict[str, _Parameter] = Field(default_factory=dict)

    def as_version_1(self) -> _Result:
        runs = self.measurements
        times = [run.time_wall_clock.value for run in runs]
        return _Result(
            command=self.name or self.command,
            mean=sum(times) / len(runs),
            user=sum(run.time_user.value for run in runs) / len(runs),
            system=sum(run.time_system.value for run in runs) / len(runs),
            times=times,
            exit_codes=[run.exit_code for run in runs],
            memory_usage_byte=[peak.value for run in runs if (peak := run.memory_peak_resident)],
            parameters={key: parameter.value for key, parameter in self.parameters.items()},
        )


class _Report2(JsonFields):
    results: list[_Result2]


def read_json(output: Output, found: Findings) -> None:
    marks = (
        "results",
        "command",
        "time_wall_clock" if output.mentions("time_wall_clock") else "mean",
    )
    for document in claim(output.documents, found, _fits, marks):
        found.new_run()
        if any(map(_is_version_2, document.value["results"])):
            results = [result.as_version_1() for result in _Report2.parse(document.value).results]
        else:
            results = _Report.parse(document.value).results
        names = first_unique({n: _names(result) for n, result in enumerate(results)})
        short = without_folders(names.values())
        for n, result in enumerate(results):
            full = result.command, result.parameters
            _add(result, found.entry(short[names[n]], f"result {n + 1}", full=full))


def _fits(value: Any) -> bool:
    results = value.get("results") if isinstance(value, dict) else None
    return isinstance(results, list) and any(
        has(row, "command", "mean") or _is_version_2(row) for row in results
    )


def _is_version_2(row: Any) -> bool:
    return has(row, "command", "summary") and has(row["summary"], "time_wall_clock")


def _names(result: _Result) -> list[str]:
    """As hyperfine shows it: with any parameters that the command does not spell out."""
    start = result.command[:1000]
    every = [(f"{key} = {value}", value in start) for key, value in result.parameters.items()]
    choices = ([text for text, used in every if not used], [text for text, _ in every])
    return [f"{result.command} ({', '.join(c)})" if c else result.command for c in choices]


def _add(result: _Result, entry: ToolEntry) -> None:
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
            entry.add(label, "s", [mean], floor=_TICK)


def read_console(output: Output, found: Findings) -> None:
    version_2 = output.mentions("Wall Time", "σ") and output.mentions(" runs)\n", " run)\n")
    if not (version_2 or output.mentions(*_SIGNS)):
        return
    commands: list[tuple[str, str, int, list[str]]] = []
    for line_number, line in enumerate(output.lines, start=1):
        if match := _COMMAND.fullmatch(line):
            # hyperfine 2 adds the number of runs, which depends on the command's speed.
            commands.append((match[1], _RUNS.sub("", match[2]), line_number, []))
        elif commands:
            commands[-1][3].append(line)
        elif _FAILURE.match(line):
            # Warnings go to stderr, which does not name the command.
            found.fail("hyperfine", "a command exited with a status other than 0")
    names = without_folders(command for _, command, _, _ in commands)
    for index, command, line_number, lines in commands:
        if index == "1":
            found.new_run()
        entry = found.entry(names[command], f"line {line_number}")
        if any(map(_FAILURE.match, lines)):
            entry.fail("exited with a status other than 0")
        elif time := next(filter(None, map(_TIME.match, lines)), None):
            unit = time[2] if time[2].isascii() else "µs"
            entry.add("", unit, [number(time[1])], headline=True)
            entry.note_rounding(number(time[1]), last_place(time[1]), unit, "use --export-json")
        else:
            found.note(f"{entry.name} has no time.")
