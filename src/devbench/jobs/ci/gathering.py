"""The results that a report rests on: this job's own, or those of every job of a run."""

from dataclasses import dataclass
from pathlib import Path

from devbench.errors import DevbenchError, NoDeviceError
from devbench.github import archive
from devbench.github.api import Api, Artifact
from devbench.github.names import WHOLE, Slot, slug
from devbench.jobs.ci.inputs import Inputs
from devbench.jobs.ci.job import OUTCOME, Job, Outcome
from devbench.results import stored
from devbench.results.bundle import RESULTS
from devbench.results.model import DeviceInfo, Problem, Result, Results

_MOST_PARTS = 256
_SENT_NOTHING = "Its job sent no results: it was skipped, or its runner died or never started."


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
    def judged(self) -> Results:
        """Its results, or else one that names it as unavailable."""
        if self.results and self.usable:
            return self.results
        problem = Problem(cause=self.outcome.error or _SENT_NOTHING, remedy="Re-run that job.")
        device = DeviceInfo(id=f"part {self.name}", model=self.name)
        result = Result(benchmark=f"part {self.name}", device=device, unavailable=problem)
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
    if len(uploaded) > _MOST_PARTS:
        raise DevbenchError(f"The run has more than {_MOST_PARTS} parts. Use fewer jobs.")
    names = {slug(name): name for name in inputs.part_names}
    slots = sorted(uploaded, key=lambda slot: (slot.part, slot.shard))
    parts = [_fetch(api, job, uploaded[slot], _name(slot, names)) for slot in slots]
    missing = [name for part, name in names.items() if all(slot.part != part for slot in slots)]
    for last in dict.fromkeys(Slot(slot.suite, slot.part, 0, slot.shards) for slot in slots):
        for shard in range(1, min(last.shards, _MOST_PARTS) + 1):
            if (slot := Slot(last.suite, last.part, shard, last.shards)) not in uploaded:
                missing.append(_name(slot, names))
    expected = max([inputs.jobs, *(part.results.parts for part in parts if part.results)])
    known = len(parts) + len(missing)
    # A named part that sent nothing may stand for several shards.
    if not names:
        missing += [f"{n} of {expected}" for n in range(known + 1, min(expected, _MOST_PARTS) + 1)]
    absent = Outcome(error=_SENT_NOTHING, exit_status=NoDeviceError.exit_status)
    return parts + [Part(name, absent) for name in missing[:_MOST_PARTS]]


def _name(slot: Slot, names: dict[str, str]) -> str:
    shard = f"shard {slot.shard}/{slot.shards}" if slot.shards > 1 else ""
    part = names.get(slot.part) or slot.part.partition("~")[0].replace(".", "-")
    return shard if shard and slot.part == WHOLE else f"{part} {shard}".strip()


def _fetch(api: Api, job: Job, artifact: Artifact, name: str) -> Part:
    try:
        with archive.download(api, artifact, archive.RESULTS_LIMIT, job.folder) as contents:
            outcome = contents.read(Outcome, OUTCOME) or Outcome()
            results = contents.read(Results, RESULTS)
    except DevbenchError as error:
        return Part(name, Outcome(error=str(error)))
    if results is None:
        return Part(name, outcome)
    path = job.folder / "parts" / str(artifact.id) / RESULTS
    stored.save(results, path)
    return Part(name, outcome, path, results)
