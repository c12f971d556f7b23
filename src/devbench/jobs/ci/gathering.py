"""The results that a report rests on: this job's own, or those of every job of a run."""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from itertools import islice
from pathlib import Path

from devbench.errors import DevbenchError
from devbench.github import archive
from devbench.github.api import Api, Artifact
from devbench.github.names import WHOLE, Slot, slug
from devbench.jobs.ci.inputs import MOST_JOBS, Inputs
from devbench.jobs.ci.job import OUTCOME, Job, Outcome
from devbench.results import stored
from devbench.results.bundle import RESULTS
from devbench.results.model import DeviceInfo, Problem, Result, Results

_LONGEST_CAUSE = 3000
_SENT_NOTHING = Outcome(error="Its job sent no results. Re-run it, and check its runner.")


@dataclass(frozen=True)
class Part:
    name: str
    outcome: Outcome
    path: Path | None = None
    results: Results | None = None

    @property
    def usable(self) -> bool:
        return self.results is not None and not self.outcome.error

    @property
    def cause(self) -> str:
        """Why it is not usable. A fork may have written any amount of it."""
        return self.outcome.error[:_LONGEST_CAUSE] or "The job left no results."

    @property
    def lost(self) -> bool:
        """Whether its job sent nothing at all."""
        return self.outcome is _SENT_NOTHING

    @property
    def judged(self) -> Results:
        """Its results, or else one that names it as unavailable."""
        if self.results and self.usable:
            return self.results
        problem = Problem(cause=self.cause)
        device = DeviceInfo(id=f"part {self.name}", model=self.name)
        result = Result(benchmark="every benchmark", device=device, unavailable=problem)
        return Results(part=self.name, results=[result])


def own_part(job: Job) -> Part:
    outcome, path = job.outcome(), job.results / RESULTS
    if not path.exists():
        return Part("", outcome)
    return Part("", outcome, path, stored.load(Results, path))


def uploaded_results(api: Api) -> dict[Slot, Artifact]:
    """The newest of each job, since a re-run may leave several."""
    found: dict[Slot, Artifact] = {}
    for artifact in api.artifacts_of(api.event.measuring_run):
        if slot := Slot.parse(artifact.name, "results"):
            found.setdefault(slot, artifact)
    return found


def gather(api: Api, job: Job, inputs: Inputs, uploaded: dict[Slot, Artifact]) -> list[Part]:
    """A part for each artifact of one suite, and one for each job that should have sent one."""
    if len(uploaded) > MOST_JOBS:
        raise DevbenchError(f"The run has more than {MOST_JOBS} parts. Use fewer jobs.")
    names = {slug(name): name for name in inputs.part_names}
    slots = sorted(uploaded, key=lambda slot: (slot.part, slot.shard))
    parts = [_fetch(api, job, uploaded[slot], _name(slot, names)) for slot in slots]
    # A part's results say among how many jobs α was split, even if `parts` is not set here.
    expected = max([inputs.jobs, *(part.results.parts for part in parts if part.results)])
    missing = islice(_missing(slots, names, expected), MOST_JOBS)
    return parts + [Part(name, _SENT_NOTHING) for name in missing]


def _missing(slots: list[Slot], names: dict[str, str], expected: int) -> Iterator[str]:
    shards = {slot.part: slot for slot in slots}
    yield from (name for part, name in names.items() if part not in shards)
    for one in shards.values():
        every = (replace(one, shard=shard) for shard in range(1, one.shards + 1))
        yield from (_name(slot, names) for slot in every if slot not in slots)
    if not names:
        known = sum(slot.shards for slot in shards.values())
        yield from (f"{number} of {expected}" for number in range(known + 1, expected + 1))


def _name(slot: Slot, names: dict[str, str]) -> str:
    shard = f"shard {slot.shard}/{slot.shards}" if slot.shards > 1 else ""
    part = names.get(slot.part) or slot.part.partition("~")[0].replace(".", "-")
    return shard if slot.part == WHOLE else f"{part} {shard}".strip()


def _fetch(api: Api, job: Job, artifact: Artifact, name: str) -> Part:
    try:
        with archive.download(api, artifact, archive.RESULTS_LIMIT, job.folder) as contents:
            outcome = contents.read(Outcome, OUTCOME) or Outcome()
            results = contents.read(Results, RESULTS)
    except DevbenchError as error:
        return Part(name, Outcome(error=str(error)))
    if outcome.error and api.event.relays_fork:
        outcome.error = f"The fork's run reported: {outcome.error}"
    if results is None:
        return Part(name, outcome)
    path = job.folder / "parts" / str(artifact.id) / RESULTS
    stored.save(results, path)
    return Part(name, outcome, path, results)
