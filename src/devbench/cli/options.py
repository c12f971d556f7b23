"""Options that several commands share, and their parsing."""

from __future__ import annotations

from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from devbench.results import verdict
from devbench.system import log
from devbench.system.errors import DevbenchError

if TYPE_CHECKING:
    from devbench.suite import Suite


class Format(StrEnum):
    TERMINAL = "terminal"
    MARKDOWN = "markdown"
    JSON = "json"
    HTML = "html"


FormatOption = Annotated[Format, typer.Option("--format", help="How to print the report.")]
Threshold = Annotated[
    str | None, typer.Option(metavar="PERCENT", help="The smallest change that counts, such as 5%.")
]
Margin = Annotated[
    str | None, typer.Option(metavar="PERCENT", help="The slowdown that ✅ rules out, such as 10%.")
]
FailOn = Annotated[
    list[str] | None,
    typer.Option(
        metavar="VERDICTS",
        help="What gives exit status 1, such as failed,regressed,not-checked,undecided; or none. "
        "[default: failed]",
    ),
]
Reader = Annotated[
    str | None, typer.Option(metavar="NAME", help="The format of the output. [default: detect it]")
]
Program = Annotated[
    list[str] | None,
    typer.Argument(metavar="[-- BINARY [ARG]...]", help="A benchmark to run with no config."),
]
Config = Annotated[
    Path | None, typer.Option(metavar="FILE", help="The suite. [default: devbench.yml]")
]
Only = Annotated[
    list[str] | None,
    typer.Option(
        metavar="NAME",
        help="Only this benchmark, case or metric, as a report prints it. Repeatable.",
    ),
]
Device = Annotated[
    list[str] | None,
    typer.Option(
        metavar="SELECTOR",
        help="host, android, ios, an alias, a serial or a model pattern. Repeatable.",
    ),
]
Resource = Annotated[
    list[str] | None,
    typer.Option(
        metavar="[NAME=]PATH", help="A file or folder that BINARY needs, as {NAME}. Repeatable."
    ),
]
Library = Annotated[
    list[str] | None,
    typer.Option(metavar="PATTERN", help="Shared libraries that BINARY needs. Repeatable."),
]
Cpus = Annotated[
    str | None,
    typer.Option(metavar="CORES", help="Pin each binary: cluster, big, or cores such as 4-7."),
]
Interleave = Annotated[
    bool, typer.Option("--interleave", help="Run the two sides of each pair in short turns.")
]
Budget = Annotated[
    str | None, typer.Option(metavar="DURATION", help="Time for each device, such as 10m.")
]
Launches = Annotated[
    int | None, typer.Option(min=1, metavar="N", help="Fix the number of launches, or pairs.")
]
Confirm = Annotated[
    str | None,
    typer.Option(metavar="DURATION", help="More time, spent only on what looks slower."),
]


def _print_the_log(context: typer.Context, wanted: bool) -> None:
    if wanted:
        from devbench.cli.screen import say

        context.with_resource(log.printing(say))


Verbose = Annotated[
    bool,
    typer.Option("--verbose", "-v", callback=_print_the_log, help="Also print the log."),
]


def suite_of(
    config: Path | None,
    program: list[str] | None,
    resources: list[str] | None,
    libraries: list[str] | None,
    cpus: str | None,
    interleave: bool,
    varied: tuple[str, tuple[str, ...]] | None = None,
) -> Suite:
    from devbench.suite import inline_suite, load_suite, with_cpus, with_interleave

    if program and config:
        raise DevbenchError("Give either --config or a binary, not both.")
    if program:
        suite = inline_suite(
            program[0], program[1:], resources or (), libraries or (), varied=varied
        )
    elif resources or libraries:
        raise DevbenchError(
            "--resource and --library go with a binary, after `--`. A config lists its own."
        )
    else:
        suite = load_suite(config or Path("devbench.yml"), varied)
    return with_interleave(with_cpus(suite, "--cpus", cpus), "--interleave", wanted=interleave)


def verdicts_of(fail_on: list[str] | None) -> verdict.FailOn:
    return verdict.parse_fail_on(",".join(fail_on or ["failed"]))
