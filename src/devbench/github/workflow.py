"""Talking to the runner: outputs, the job's summary, annotations, and a log that obeys nobody."""

import os
import secrets
import sys
from collections.abc import Iterator, Mapping
from contextlib import contextmanager, redirect_stderr
from pathlib import Path
from typing import Literal

from devbench.github.event import variable

_ANNOTATION_LIMIT = 4000
_PRIVATE = (
    "ACTIONS_ID_TOKEN_REQUEST_TOKEN",
    "ACTIONS_RUNTIME_TOKEN",
    "DEVBENCH_FOLDER",
    "GH_TOKEN",
    "GITHUB_ENV",
    "GITHUB_OUTPUT",
    "GITHUB_PATH",
    "GITHUB_STATE",
    "GITHUB_STEP_SUMMARY",
    "GITHUB_TOKEN",
    "INPUT_TOKEN",
)


def set_outputs(outputs: Mapping[str, object]) -> None:
    """No value can guess the delimiter, so none can end early and set another output."""
    end = secrets.token_hex(16)
    lines = (f"{name}<<{end}\n{value}\n{end}\n" for name, value in outputs.items())
    _append("GITHUB_OUTPUT", "".join(lines))


def write_summary(markdown: str) -> None:
    _append("GITHUB_STEP_SUMMARY", markdown)


def annotate(level: Literal["notice", "warning", "error"], message: str) -> None:
    text = message[:_ANNOTATION_LIMIT].replace("%", "%25").replace("\r", "%0D").replace("\n", "%0A")
    print(f"::{level} title=devbench::{text}", flush=True)


@contextmanager
def commands_stopped() -> Iterator[None]:
    """Whatever is printed in here is only text to the runner.

    The runner reads stdout and stderr apart, in no fixed order, so both go to stdout.
    """
    resume = secrets.token_hex(16)
    print(f"::stop-commands::{resume}", flush=True)
    try:
        with redirect_stderr(sys.stdout):
            yield
    finally:
        print(f"\n::{resume}::", flush=True)


def forget_private_variables() -> None:
    """Keep tokens and the runner's command files from programs that this process starts."""
    for name in _PRIVATE:
        os.environ.pop(name, None)


def _append(name: str, text: str) -> None:
    with Path(variable(name)).open("a", encoding="utf-8", errors="replace") as file:
        file.write(text)
