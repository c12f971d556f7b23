"""Finding the baseline among the artifacts of earlier commits, and fetching it as a bundle."""

import shutil
from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import cache, cached_property, lru_cache
from itertools import chain, islice
from pathlib import Path

from devbench.github import archive
from devbench.github.api import Api, Artifact, Run
from devbench.github.archive import BadArtifactError, ExpiredError
from devbench.github.commits import Ancestry
from devbench.github.names import WHOLE, ArtifactSlot, Kind
from devbench.github.owner import ORIGIN, JobOrigin
from devbench.github.workflow import TRUSTED_EVENTS
from devbench.results import stored
from devbench.results.build import KEPT_MANIFEST, MANIFEST, Built, Manifest
from devbench.results.bundle import BUILD, RESULTS
from devbench.results.history import History, merge, side_by_side
from devbench.results.model import Baseline, Results
from devbench.results.reasons import Code, Reason
from devbench.results.stored import FORMAT, Stored

CARRIED = "history.json"
FURTHEST = 20
"""How many commits before the merge base a baseline may lie."""
_DEEPEST = 1000
"""How far back a branch's own run looks for the last one, where none is within `FURTHEST`."""
_NEAR = 3
"""At how many commits other jobs' builds are looked for, which takes a few requests each."""
_RUNS_SEARCHED = 5
_CUT_OFF = {Code.SEARCH_FAILED, Code.HISTORY_LEFT_OUT, Code.BASELINE_REFUSED}

Builds = dict[ArtifactSlot, Artifact]


class CarriedHistory(Stored):
    """What a run that failed passes on, as its upload may replace the only other copy."""

    format: int = FORMAT
    history: History


@dataclass(frozen=True)
class _Measured:
    """What the results artifacts of one slot and commit hold between them."""

    results: Results | None
    history: History | None
    kept: Manifest | None


class TrustedArtifacts:
    """The artifacts that may serve as a baseline. Its binaries are run, so a name is not enough.

    A fork's pull request can upload an artifact of any name, from a branch called `main`. Only
    this repository's own `push`, `schedule` and `workflow_dispatch` runs on the commit count.
    """

    def __init__(self, api: Api, workflow: str) -> None:
        """With `workflow`, only the runs of that file count."""
        self._api, self._workflow = api, workflow
        self._run = cache(api.run)
        self._named = cache(api.artifacts_named)
        self._builds: dict[str, Builds] = {}
        self.saw_expired = False

    def find(self, slot: ArtifactSlot, kind: Kind, commit: str) -> Artifact | None:
        """The newest trusted artifact of this slot and commit."""
        return next(self.each(slot, kind, commit), None)

    def each(self, slot: ArtifactSlot, kind: Kind, commit: str) -> Iterator[Artifact]:
        """Newest first. A commit has several if it was measured again, as by a schedule."""
        for artifact in self._named(slot.name(kind, commit)):
            if artifact.from_fork or artifact.run_id is None:
                continue
            if artifact.expired:
                self.saw_expired = True
            elif self._trusts(self._run(artifact.run_id), commit):
                yield artifact

    def builds(self, suite: str, commit: str) -> Builds:
        """The suite's builds in every slot, from the one run likeliest to be a run of this job."""
        if commit not in self._builds:
            self._builds[commit] = self._search_runs(suite, commit)
        return self._builds[commit]

    def _search_runs(self, suite: str, commit: str) -> Builds:
        # Unfiltered, a branch's tip has a run for every comment and every relay.
        listed = {run for one in TRUSTED_EVENTS for run in self._api.runs(one, head_sha=commit)}
        runs = [run for run in listed if self._trusts(run, commit)]
        runs.sort(key=lambda run: (run.workflow != self._api.event.workflow, -run.id))
        for run in runs[:_RUNS_SEARCHED]:
            found: Builds = {}
            for artifact in (one for one in self._api.artifacts_of(run.id) if not one.expired):
                slot = ArtifactSlot.parse(artifact.name, "build")
                if slot and slot.suite == suite and artifact.name.endswith(commit):
                    found.setdefault(slot, artifact)
            if found:
                return found
        return {}

    def _trusts(self, run: Run, commit: str) -> bool:
        return (
            run.event in TRUSTED_EVENTS
            and run.head_sha == commit
            and run.head_repository == self._api.event.repository
            and self._workflow in ("", run.workflow)
        )


@dataclass(frozen=True)
class OwnArtifacts:
    """Which artifacts are a job's own."""

    slot: ArtifactSlot
    workflow: str = ""
    """If set, only those of this workflow."""
    job: str = ""
    """If set, no results that say that they are another job's."""
    stands_apart: bool = False
    """Its part only keeps it from its namesakes, which may be built quite differently."""


class Baselines:
    """The baselines of one job. `folder` is where the one that is found is put."""

    def __init__(self, api: Api, ancestry: Ancestry, own: OwnArtifacts, folder: Path) -> None:
        self._api, self._ancestry, self._folder = api, ancestry, folder
        self._own, self._slot = own, own.slot
        self._artifacts = TrustedArtifacts(api, own.workflow)
        self._measured = lru_cache(maxsize=1)(self._download)
        self._histories: dict[str, list[History]] = {}
        self.refused: list[Reason] = []
        """Why each artifact that was passed over could not be used."""

    @property
    def saw_expired(self) -> bool:
        return self._artifacts.saw_expired

    def fetch(self, commit: str, furthest: int = FURTHEST) -> tuple[Baseline, Builds] | None:
        """The baseline of `commit`, or else of its nearest ancestor with one; and its artifacts."""
        for distance, candidate, builds in self._candidates(commit, furthest):
            try:
                if self._unpack(builds):
                    self._save_results(list(builds), candidate)
                    return Baseline(commit=candidate, distance=distance), builds
            except BadArtifactError as error:
                self._pass_over(error)
        return None

    def fetch_results(self, commit: str) -> None:
        """Fetch only what was measured at `commit`, for a base whose files come from elsewhere."""
        shutil.rmtree(self._folder, ignore_errors=True)
        self._save_results([self._slot], commit)

    def kept(self, commit: str, furthest: int) -> Iterator[Baseline]:
        """Fetch in turn, from `commit` back, each baseline whose files stayed on a runner."""
        for distance, candidate in enumerate(
            islice(self._ancestry.line_from(commit), furthest + 1)
        ):
            if manifest := self._measured(self._slot, candidate).kept:
                self.fetch_results(candidate)
                stored.save(manifest, self._folder / BUILD / MANIFEST)
                yield Baseline(commit=candidate, distance=distance)

    def last_measured(self, commit: str) -> str | None:
        """The nearest commit from `commit` back whose build or results are still stored."""
        near = islice(self._ancestry.line_from(commit), FURTHEST + 1)
        for candidate in chain(near, self._measured_further_back(commit)):
            kinds: tuple[Kind, ...] = ("build", "results")
            if any(self._artifacts.find(self._slot, kind, candidate) for kind in kinds):
                return candidate
        return None

    def history(self, commit: str, *, thorough: bool) -> tuple[History | None, list[str]]:
        """The record carried by the nearest baseline from `commit` back; and the commits passed.

        A thorough search adds what that record lacks: the runs that overlapped with its own.
        """
        found: list[History] = []
        line: list[str] = []
        for candidate in islice(self._ancestry.line_from(commit), FURTHEST + 1):
            line.insert(0, candidate)
            found += self._unrecorded(candidate, found)
            if found and not thorough:
                return merge(found), line
        if thorough and not found:
            further = (self._unrecorded(one, []) for one in self._measured_further_back(commit))
            found += next(filter(None, further), [])
        if not found and self._own.stands_apart:
            # It may have had the suite to itself, or an earlier release did not keep it apart.
            former = OwnArtifacts(
                replace(self._slot, part=WHOLE), self._own.workflow, self._api.event.job
            )
            earlier = Baselines(self._api, self._ancestry, former, self._folder)
            return earlier.history(commit, thorough=thorough)
        # A push of many commits puts the one before it out of the reach of that walk.
        latest = (entry for history in found for entry in history.entries[-_NEAR:])
        for base in {entry.base for entry in latest if entry.base}.difference(line):
            found += self._unrecorded(base, found)
        return merge(found, line) if found else None, line

    def _measured_further_back(self, commit: str) -> Iterator[str]:
        """The ancestors beyond `FURTHEST` on which this workflow ran, nearest first."""
        further = islice(self._ancestry.line_from(commit), FURTHEST + 1, _DEEPEST)
        ran = (one for one in further if one in self._ran_on)
        return islice(ran, FURTHEST)

    @cached_property
    def _ran_on(self) -> set[str]:
        event = self._api.event
        where = {"branch": event.branch} if event.branch else {}
        runs = (run for name in TRUSTED_EVENTS for run in self._api.runs(name, **where))
        return {run.head_sha for run in runs if run.workflow == event.workflow}

    def _candidates(self, commit: str, furthest: int) -> Iterator[tuple[int, str, Builds]]:
        """This job's own part at any distance comes before another's, which may be built apart."""
        line = []
        for distance, candidate in enumerate(
            islice(self._ancestry.line_from(commit), furthest + 1)
        ):
            line.append(candidate)
            if own := self._artifacts.find(self._slot, "build", candidate):
                yield distance, candidate, {self._slot: own}
            elif distance < _NEAR:
                builds = self._artifacts.builds(self._slot.suite, candidate)
                shards = {slot: builds[slot] for slot in builds if slot.part == self._slot.part}
                if _complete(shards):
                    yield distance, candidate, shards
        for distance, candidate in enumerate([] if self._own.stands_apart else line[:_NEAR]):
            builds = self._artifacts.builds(self._slot.suite, candidate)
            if _complete(builds) and all(slot.part != self._slot.part for slot in builds):
                yield distance, candidate, builds

    def _unpack(self, builds: Builds) -> bool:
        """Put the builds together as one. False if they differ on any benchmark."""
        folder = self._folder / BUILD
        shutil.rmtree(self._folder, ignore_errors=True)
        folder.mkdir(parents=True)
        payloads: dict[object, Built] = {}
        for artifact in builds.values():
            with archive.download(self._api, artifact, archive.BUILD_LIMIT, folder) as contents:
                manifest = contents.unpack_build(folder)
            for built in manifest.payloads:
                key = built.benchmark, tuple(sorted(built.params.items()))
                if payloads.setdefault(key, built).payload.digest != built.payload.digest:
                    return False
        together = manifest.model_copy(update={"payloads": [*payloads.values()]})
        stored.save(together, folder / MANIFEST)
        return True

    def _save_results(self, slots: list[ArtifactSlot], commit: str) -> None:
        """Another part's numbers are left out: its cases are not this job's to miss."""
        found = [self._measured(slot, commit) for slot in slots if slot.part == self._slot.part]
        parts = [one.results for one in found if one.results]
        histories = [one.history for one in found if one.history]
        self._histories[commit] = [side_by_side(histories)] if histories else []
        if parts:
            results = {(one.key, one.device.id): one for part in parts for one in part.results}
            update = {"results": [*results.values()], "history": None, "baseline": None}
            stored.save(parts[0].model_copy(update=update), self._folder / RESULTS)

    def _unrecorded(self, commit: str, known: list[History]) -> list[History]:
        """The history stored at `commit`, unless one in `known` has that commit already."""
        if any(entry.commit == commit for history in known for entry in history.entries):
            return []
        if commit not in self._histories:
            history = self._measured(self._slot, commit).history
            self._histories[commit] = [history] if history else []
        return self._histories[commit]

    def _download(self, slot: ArtifactSlot, commit: str) -> _Measured:
        """A run that failed or was cancelled uploads too, and must not hide an earlier one."""
        runs: list[Results] = []
        carried: list[History] = []
        kept, whole = None, False
        for artifact in self._artifacts.each(slot, "results", commit):
            limit, scratch = archive.RESULTS_LIMIT, self._folder.parent
            try:
                with archive.download(self._api, artifact, limit, scratch) as contents:
                    origin = contents.read(JobOrigin, ORIGIN) if self._own.job else None
                    if origin and origin.job != self._own.job:
                        continue
                    results = contents.read(Results, RESULTS)
                    kept = kept or contents.read(Manifest, KEPT_MANIFEST)
                    if passed_on := contents.read(CarriedHistory, CARRIED):
                        carried.append(passed_on.history)
            except BadArtifactError as error:
                self._pass_over(error)
                continue
            if results and (whole := _is_whole(results, commit)):
                runs.insert(0, results)
                break
            runs += [results] if results else []
        histories = [run.history for run in runs if run.history]
        # The newest wins a conflict, but a run that was cut short has few points of its own.
        histories = [*histories, *carried] if whole else [*carried, *histories]
        return _Measured(next(iter(runs), None), merge(histories) if histories else None, kept)

    def _pass_over(self, error: BadArtifactError) -> None:
        if isinstance(error, ExpiredError):
            self._artifacts.saw_expired = True
        else:
            self.refused.append(Code.BASELINE_REFUSED(error=str(error)))


def _complete(builds: Builds) -> bool:
    """With a shard missing, its benchmarks would pass for new ones."""
    return bool(builds) and all(
        ArtifactSlot(slot.suite, slot.part, shard, slot.shards) in builds
        for slot in builds
        for shard in range(1, slot.shards + 1)
    )


def _is_whole(results: Results, commit: str) -> bool:
    """Whether its run measured to the end, and had the history to add itself to."""
    troubles = {reason.code for reason in (*results.reasons, results.no_baseline) if reason}
    recorded = results.history and any(one.commit == commit for one in results.history.entries)
    return bool(recorded) and not (results.cancelled or results.no_device or troubles & _CUT_OFF)
