"""Reading a checkout's workflow files, for the text that they give the action."""

import re
from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_FILES = (".github/workflows/*.y*ml", ".github/actions/**/action.y*ml")
_MAY_TAKE_PART = re.compile(rb"devbench|workflow_call|composite", re.IGNORECASE)


class WorkflowText(BaseModel):
    """All that the files give under each name, before GitHub fills in any `${{ }}`."""

    inputs: dict[str, list[str]] = Field(default_factory=dict)
    variables: dict[str, list[str]] = Field(default_factory=dict)

    @classmethod
    def read(cls, top: Path, running: str) -> Self:
        """`running` is the path of the run's workflow."""
        text = cls()
        for block in _blocks(top, running):
            for key, found in (("with", text.inputs), ("env", text.variables)):
                for name, written in _texts(block, key).items():
                    if written not in found.setdefault(name, []):
                        found[name].append(written)
        return text


def workflow_files(top: Path, running: str) -> Iterator[tuple[str, bytes]]:
    """Each workflow and action that may lead to this one, by its path."""
    for path in sorted(path for pattern in _FILES for path in top.glob(pattern)):
        with suppress(OSError):
            file, data = str(path.relative_to(top)), path.read_bytes()
            if file == running or _MAY_TAKE_PART.search(data):
                yield file, data


def _blocks(top: Path, running: str) -> Iterator[dict[str, Any]]:
    """Each workflow, job and step of those."""
    for _, data in workflow_files(top, running):
        with suppress(YAMLError, ValueError, RecursionError, AttributeError, TypeError):
            document = YAML(typ="safe").load(data)
            jobs = [*document.get("jobs", {}).values(), document.get("runs", {})]
            steps = [step for job in jobs for step in job.get("steps", [])]
            yield from (it for it in [document, *jobs, *steps] if isinstance(it, dict))


def _texts(block: dict[str, Any], key: str) -> dict[str, str]:
    given = block[key] if isinstance(block.get(key), dict) else {}
    return {str(name): str(value).strip() for name, value in given.items()}
