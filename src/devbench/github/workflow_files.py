"""A checkout's workflow files, and the text that they give the action."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Any, Self

from pydantic import BaseModel, Field
from ruamel.yaml import YAML
from ruamel.yaml.error import YAMLError

_FILES = (".github/workflows/*.y*ml", ".github/actions/**/action.y*ml")
_MAY_TAKE_PART = re.compile(rb"devbench|workflow_call|composite", re.IGNORECASE)

Block = dict[str, Any]
"""A workflow, a job or a step. Each value is as it is written: `1.10` and `true` are text."""


class WorkflowText(BaseModel):
    """All that the files give under each name, before GitHub fills in any `${{ }}`."""

    inputs: dict[str, list[str]] = Field(default_factory=dict)
    variables: dict[str, list[str]] = Field(default_factory=dict)

    @classmethod
    def read(cls, top: Path, running: str) -> Self:
        """`running` is the path of the run's workflow."""
        text = cls()
        for document in workflow_files(top, running).values():
            jobs = jobs_of(document).values()
            for block in (document, *jobs, *(step for job in jobs for step in steps_of(job))):
                for key, found in (("with", text.inputs), ("env", text.variables)):
                    for name, written in texts_of(block, key).items():
                        if written.strip() not in found.setdefault(name, []):
                            found[name].append(written.strip())
        return text

    def lacks(self, name: str, word: str) -> bool:
        """Whether the files were there to read, and nowhere give that input a text with `word`."""
        return bool(self.inputs) and not any(word in text for text in self.inputs.get(name, []))


def workflow_files(top: Path, running: str) -> dict[str, Block]:
    """Each workflow and action that may lead to this one and can be read, by its path."""
    documents = {}
    for path in sorted(path for pattern in _FILES for path in top.glob(pattern)):
        with suppress(OSError, YAMLError, ValueError, RecursionError):
            file, data = str(path.relative_to(top)), path.read_bytes()
            if file == running or _MAY_TAKE_PART.search(data):
                documents[file] = YAML(typ="base").load(data)
    return _only(dict, documents)


def jobs_of(document: Block) -> dict[str, Block]:
    """By their keys. An action's `runs` is a job whose key is empty."""
    return _only(dict, document.get("jobs")) | _only(dict, {"": document.get("runs")})


def steps_of(job: Block) -> list[Block]:
    steps = job.get("steps")
    return [step for step in steps if isinstance(step, dict)] if isinstance(steps, list) else []


def texts_of(block: Block, key: str) -> dict[str, str]:
    """Its `with` or its `env`."""
    return _only(str, block.get(key))


def _only(kind: type, mapping: object) -> dict[str, Any]:
    items = mapping.items() if isinstance(mapping, dict) else ()
    return {str(name): value for name, value in items if isinstance(value, kind)}
