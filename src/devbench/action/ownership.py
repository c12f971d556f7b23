"""Keeping apart the workflows, jobs and cells of a matrix that would get one suite's name.

A suite that the user has not named belongs to its workflow. Within a run, artifacts of one name
replace each other, so a job that may have a namesake there is given a `part`.
"""

import json
import os
import re
from collections.abc import Iterator
from pathlib import Path

from devbench.action import expansions
from devbench.action.inputs import Inputs
from devbench.github.names import slug
from devbench.github.owner import Owner
from devbench.github.workflow import Event
from devbench.github.workflow_files import (
    Block,
    WorkflowText,
    jobs_of,
    steps_of,
    texts_of,
    workflow_files,
)
from devbench.system.masking import masked


def owner_of(inputs: Inputs, event: Event) -> Owner:
    return Owner(
        suite=slug(inputs.suite_name),
        name=inputs.suite_name,
        part=inputs.job_name if inputs.measures else "",
        workflow="" if inputs.name else event.measuring_workflow,
    )


def implied_part(inputs: Inputs, event: Event, text: WorkflowText, top: Path) -> str:
    """What tells this job from the others of its run, unless its inputs do."""
    if inputs.job_name or inputs.part_names or not inputs.measures:
        return ""
    job = "" if inputs.name or _is_only_job(inputs, event, top) else event.job
    return masked(", ".join(filter(None, [job, *_cell(inputs, text)])))


def _cell(inputs: Inputs, text: WorkflowText) -> Iterator[str]:
    """This job's values of the matrix, but for those that the suite's name is made of."""
    given = os.environ.get("DEVBENCH_MATRIX") or "null"
    try:
        matrix = dict(json.loads(given) or {})
    except (ValueError, TypeError):  # Any other text that a user gives names the cell.
        matrix = {"": given}
    naming = "name" if inputs.name else "binary" if inputs.binary else "config"
    written = expansions.expansion(inputs, text, naming).written or ""
    if naming == "binary":
        written = written.rpartition("/")[2]
    in_name = re.findall(r"\${{\s*matrix\.([\w-]+)\s*}}", written)
    for key, value in sorted(matrix.items()):
        if key not in in_name:
            yield value if value and isinstance(value, str) else json.dumps(value, sort_keys=True)


def _is_only_job(inputs: Inputs, event: Event, top: Path) -> bool:
    """Whether the workflows' files show that no other job gets this name. In doubt, one does."""
    documents = workflow_files(top, event.workflow)
    jobs = _jobs_named(inputs.suite_name, documents.get(event.workflow, {}))
    if event.job not in jobs:  # It may be of a workflow that this one calls.
        jobs = jobs.union(*(_jobs_named(inputs.suite_name, one) for one in documents.values()))
    return jobs == {event.job}


def _jobs_named(name: str, document: Block) -> set[str]:
    steps = ((key, step) for key, job in jobs_of(document).items() for step in steps_of(job))
    return {key for key, step in steps if key and _may_be_named(step, name)}


def _may_be_named(step: Block, name: str) -> bool:
    """Whether the step may be a use of this action that measures a whole suite of that name."""
    given = {key: text.strip() for key, text in texts_of(step, "with").items()}
    is_ours = "devbench" in str(step.get("uses")).lower()
    if not (is_ours or {"binary", "config"} & given.keys()):
        return False
    use = Inputs.model_validate(given)
    is_other = use.name or use.job_name or not use.measures
    return not is_other and (use.suite_name == name or "${{" in use.suite_name)
