"""The results that a report rests on: this job's own, or those of every job of a run."""

from collections.abc import Iterator
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from devbench.action.inputs import MOST_JOBS, Inputs
from devbench.action.job import OUTCOME, Job, JobOutcome
from devbench.github import archive
from devbench.github.api import Api, Artifact
from devbench.github.names import WHOLE, ArtifactSlot, slug
from devbench.github.owner import ORIGIN, JobOrigin
from devbench.report import sentence
from devbench.results import stored
from devbench.results.bundle import RESULTS
from devbench.results.model import DeviceInfo, Result, Results, State
from devbench.results.reasons import Code, Reason
from devbench.results.stored import Stored
from devbench.system.errors import DevbenchError

_LONGEST_CAUSE = 3000


class Part(Stored):
    """What one measuring job gave."""

    name: str
    outcome: JobOutcome
    origin: JobOrigin | None = None
    path: Path | None = None
    lost: bool = False
    """Its job sent nothing at all."""

    @cached_property
    def results(self) -> Results | None:
        return stored.load(Results, self.path) if self.path else None

    @property
    def usable(self) -> bool:
        return self.results is not None and not self.outcome.error

    @property
    def reason(self) -> Reason:
        """Why it is not usable. A fork may have written any amount, so a long one is cut."""
        reason = self.outcome.error or Code.JOB_ERROR(error="The job left no results.")
        text = sentence(reason)
        return Code.JOB_ERROR(error=text[:_LONGEST_CAUSE]) if text[_LONGEST_CAUSE:] else reason

    @property
    def judged(self) -> Results:
        """Its results, or else one that names it as unavailable or cancelled."""
        if self.results and self.usable:
            return self.results
        device = DeviceInfo(id=f"part {self.name}", model=self.name)
        unfinished = root_of(self.reason).code is Code.JOB_UNFINISHED
        state = State.unavailable(Code.CANCELLED() if unfinished else self.reason)
        result = Result(benchmark="every benchmark", device=device, state=state)
        return Results(part=self.name, results=[result])


def own_part(job: Job) -> Part:
    path = job.results / RESULTS
    return Part(name="", outcome=job.outcome(), path=path if path.exists() else None)


def root_of(reason: Reason) -> Reason:
    """The reason itself, without the words that say which part or fork gave it."""
    while reason.code in (Code.PART_FAILED, Code.FORK_REPORTED):
        reason = reason.facts["failure"]
    return reason


def uploaded_results(api: Api, run_id: int) -> dict[ArtifactSlot, Artifact]:
    """The newest results artifact of each job, since a re-run may leave several."""
    found: dict[ArtifactSlot, Artifact] = {}
    for artifact in api.artifacts_of(run_id):
        if slot := ArtifactSlot.parse(artifact.name, "results"):
            found.setdefault(slot, artifact)
    return found


def gather(
    api: Api, job: Job, inputs: Inputs, uploaded: dict[ArtifactSlot, Artifact]
) -> list[Part]:
    """A part for each artifact of one suite, and one for each job that should have sent one."""
    if len(uploaded) > MOST_JOBS:
        raise DevbenchError(f"The run has more than {MOST_JOBS} parts. Use fewer jobs.")
    names = {slug(name): name for name in inputs.part_names}
    slots = sorted(uploaded, key=lambda slot: (slot.part, slot.shard))
    parts = [fetch_part(api, job, uploaded[slot], _name(slot, names)) for slot in slots]
    # A part's results say among how many jobs α was split, even if `parts` is not set here.
    expected = max([inputs.jobs, *(part.results.parts for part in parts if part.results)])
    missing = islice(_missing(slots, names, expected), MOST_JOBS)
    silent = Code.JOB_ERROR(error="Its job sent no results. Re-run it, and check its runner.")
    nothing = JobOutcome(error=silent)
    return parts + [Part(name=name, outcome=nothing, lost=True) for name in missing]


def _missing(slots: list[ArtifactSlot], names: dict[str, str], expected: int) -> Iterator[str]:
    shards = {slot.part: slot for slot in slots}
    yield from (name for part, name in names.items() if part not in shards)
    for one in shards.values():
        every = (replace(one, shard=shard) for shard in range(1, one.shards + 1))
        yield from (_name(slot, names) for slot in every if slot not in slots)
    if not names:
        known = sum(slot.shards for slot in shards.values())
        yield from (f"{number} of {expected}" for number in range(known + 1, expected + 1))


def _name(slot: ArtifactSlot, names: dict[str, str]) -> str:
    shard = f"shard {slot.shard}/{slot.shards}" if slot.shards > 1 else ""
    part = names.get(slot.part) or slot.part.partition("~")[0].replace(".", "-")
    return shard if slot.part == WHOLE else f"{part} {shard}".strip()


def fetch_part(api: Api, job: Job, artifact: Artifact, name: str = "") -> Part:
    try:
        with archive.download(api, artifact, archive.RESULTS_LIMIT, job.folder) as contents:
            outcome = contents.read(JobOutcome, OUTCOME) or JobOutcome.unfinished()
            results, origin = contents.read(Results, RESULTS), contents.read(JobOrigin, ORIGIN)
    except DevbenchError as error:
        return Part(name=name, outcome=JobOutcome(error=Code.JOB_ERROR(error=str(error))))
    if outcome.error and api.event.relays_fork:
        outcome.error = Code.FORK_REPORTED(failure=outcome.error)
    if results is None:
        return Part(name=name, outcome=outcome, origin=origin)
    path = job.folder / "parts" / str(artifact.id) / RESULTS
    stored.save(results, path)
    return Part(name=name, outcome=outcome, origin=origin, path=path)
