"""How a checkout's workflow has the action build: its command, its variables, and all else."""

import os
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from devbench.github.workflow_files import Block, jobs_of, steps_of, texts_of, workflow_files

_NAMING = ("name", "config", "binary", "part")
_STEERING = ("runs-on", "container", "strategy", "defaults", "environment", "needs")


@dataclass(frozen=True)
class BuildStep:
    """One use of the action that has `build`. Its texts are as written, with their `${{ }}`."""

    file: str
    job: str
    naming: tuple[str | None, ...]
    """The inputs that name its suite."""
    command: str
    variables: dict[str, str]
    setting: list[Any]
    """What else of the workflow may steer a build: the job's machine and its earlier steps."""


def both_steps(
    base: Path, head: Path, running: str, written: str | None
) -> tuple[BuildStep, BuildStep] | None:
    """Base's and head's own, where head's `build` is `written`. None if either cannot be found."""
    job = os.environ.get("GITHUB_JOB")
    heads = (step for step in _steps(head, running) if step.command == written)
    ours = max(heads, key=lambda step: (step.file == running, step.job == job), default=None)
    if not ours:
        return None

    def likeness(step: BuildStep) -> tuple[bool, ...]:
        same = step.naming == ours.naming, step.file == ours.file, step.job == ours.job
        return same[0] or all(same[1:]), *same, step.command == ours.command

    theirs = max(_steps(base, running), key=likeness, default=None)
    return (theirs, ours) if theirs and likeness(theirs)[0] else None


def _steps(top: Path, running: str) -> Iterator[BuildStep]:
    documents = workflow_files(top, running)
    for file in documents:
        yield from _steps_in(file, documents, running)


def _steps_in(file: str, documents: dict[str, Block], running: str) -> Iterator[BuildStep]:
    document = documents[file]
    for name, job in jobs_of(document).items():
        steps = steps_of(job) or [job]  # A job may call a workflow, and give it `build`.
        for place, step in enumerate(steps):
            if "build" not in (inputs := texts_of(step, "with")):
                continue
            # Where the use is in another file, any of the running one may have led to it.
            setting = [file != running and documents.get(running), *map(job.get, _STEERING)]
            setting += [{**earlier, "name": None} for earlier in steps[:place]]
            used = (str(one.get("uses", "")).removeprefix("./") for one in steps[: place + 1])
            setting += [
                it for to in used if to for at, it in documents.items() if at.startswith(to)
            ]
            variables = texts_of(document, "env") | texts_of(job, "env") | texts_of(step, "env")
            naming = tuple(map(inputs.get, _NAMING))
            yield BuildStep(file, name, naming, inputs["build"].strip(), variables, setting)
