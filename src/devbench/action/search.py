"""The steps that find base: in an artifact, else by building it, else in an older artifact."""

import shlex
from dataclasses import replace
from pathlib import Path

from devbench.action import building
from devbench.action.inputs import Inputs
from devbench.action.job import Job, Plan
from devbench.github import workflow
from devbench.github.api import ApiError, RefusedError
from devbench.github.baselines import FURTHEST, Baselines, Builds
from devbench.github.commits import Ancestry, CheckedOutCommit
from devbench.jobs.request import Request
from devbench.jobs.run import store_build
from devbench.payloads.building import BuildError, Credential, fetch
from devbench.results import stored
from devbench.results.build import MANIFEST, Build
from devbench.results.bundle import BUILD
from devbench.results.model import Baseline
from devbench.results.reasons import Code, Reason
from devbench.system.errors import DevbenchError


def search() -> None:
    """Store head's build, and fetch base: its artifact, or else its checkout."""
    job = Job.from_environment()
    with job.step() as plan:
        inputs = plan.inputs
        request, finder = inputs.request(plan.commit), _Finder(job, plan)
        how = {"config": inputs.config or None, "build": inputs.build or None}
        job.amend_outcome(**how, inline=_as_arguments(inputs, request))
        if plan.stores and inputs.store_build == "true":
            _store(request, job.build, inputs.build or None)
            workflow.set_outputs({"build-artifact": inputs.slot.name("build", plan.commit)})
        finder.find(request if inputs.build else None)
        workflow.set_outputs({"measure": "true", "builds-base": "true" if plan.builds_base else ""})


def fall_back() -> None:
    """Base did not build: fetch the nearest artifact."""
    job = Job.from_environment()
    with job.step() as plan:
        _Finder(job, plan).find(None)


def _store(request: Request, folder: Path, command: str | None) -> None:
    """A run with `only` still stores all that was built: it hides any earlier one's artifact."""
    try:
        build = store_build(replace(request, selection=replace(request.selection, only=())), folder)
    except DevbenchError:
        if not request.selection.only:
            raise
        build = store_build(request, folder)
    stored.save(build.manifest.model_copy(update={"command": command}), folder / MANIFEST)


class _Finder:
    """Puts the baseline in the job's folder, and records it in the plan."""

    def __init__(self, job: Job, plan: Plan) -> None:
        self._job, self._plan, self._api = job, plan, job.api(plan)
        self._event, self._pinned = self._api.event, plan.inputs.baseline or None
        self._has_artifacts = not self._event.on_enterprise_server
        self._ancestry = Ancestry(
            self._api, CheckedOutCommit.at(plan.checkout) if plan.checkout else None
        )
        self._baselines = Baselines(self._api, self._ancestry, plan.inputs.slot, job.baseline)

    def find(self, buildable: Request | None) -> None:
        """With `buildable`, base may be built for that request."""
        plan = self._plan
        if plan.inputs.base_dir:
            plan.baseline = Baseline(commit=_commit_in(Path(plan.inputs.base_dir), plan.commit))
        else:
            try:
                wanted = self._wanted()
                if not (wanted and buildable and self._get_exactly(wanted, buildable)):
                    self._get_nearest(wanted)
            except ApiError as error:
                plan.search_error = Code.SEARCH_FAILED(error=str(error))
        if self._has_artifacts and not plan.search_error:
            self._get_history()
            plan.reasons += self._baselines.refused

    def _wanted(self) -> str | None:
        if self._pinned:
            return self._resolve(self._pinned)
        base = self._ancestry.base_of(self._plan.commit)
        if base and self._plan.stores and self._event.name != "push":
            # A nightly run answers for every commit since the last one that was measured.
            return self._baselines.last_measured(base) or base
        return base

    def _resolve(self, ref: str) -> str:
        try:
            return self._api.resolve(ref)
        except RefusedError as refusal:
            if refusal.status not in (404, 422):
                raise
        raise DevbenchError(f"baseline: {self._event.repository} has no tag or commit {ref!r}.")

    def _get_exactly(self, commit: str, request: Request) -> bool:
        """Fetch its artifact if that serves, or else its checkout. False if neither can be had."""
        plan, heads = self._plan, building.payloads_of(request)
        try:
            if self._has_artifacts:
                found = self._baselines.fetch(commit, 0)
                if found and building.serves(Build.open(self._job.baseline / BUILD), heads):
                    self._take(*found, commit)
                    return True
                self._baselines.fetch_results(commit)
        except ApiError as error:
            plan.reasons.append(Code.SEARCH_FAILED(error=str(error)))
        credential = Credential(self._event.server_url, self._api.token)
        try:
            fetch(building.recipe(self._job, plan, commit), credential)
        except BuildError as error:
            building.give_up_base(self._job, plan, commit, error)
            return False
        plan.baseline, plan.builds_base = self._described(Baseline(commit=commit), commit), True
        return True

    def _get_nearest(self, commit: str | None) -> None:
        plan, furthest = self._plan, 0 if self._pinned else FURTHEST
        if commit and self._has_artifacts and (found := self._baselines.fetch(commit, furthest)):
            self._take(*found, commit)
        elif self._baselines.refused:
            plan.search_error = self._baselines.refused[0]
        else:
            plan.no_baseline = plan.no_baseline or self._absence(commit)

    def _take(self, baseline: Baseline, builds: Builds, wanted: str) -> None:
        plan, slots = self._plan, list(builds)
        plan.baseline = self._described(baseline, wanted)
        if slots[0].part != plan.inputs.slot.part:
            plan.reasons.append(Code.OTHER_PARTS_BUILD())
        command = Build.open(self._job.baseline / BUILD).manifest.command
        if command and plan.inputs.build and command != plan.inputs.build:
            plan.reasons.append(Code.BUILD_CHANGED(base=command, head=plan.inputs.build))
        if len(slots) == 1:
            artifact = builds[slots[0]]
            run = ["gh", "run", "download", str(artifact.run_id), "--repo", self._event.repository]
            download = shlex.join([*run, "--name", artifact.name, "--dir", "baseline"])
            self._job.amend_outcome(download=download)

    def _described(self, baseline: Baseline, wanted: str) -> Baseline:
        role = {"pinned": self._pinned, "merge_base": None if self._pinned else wanted}
        return baseline.model_copy(update=role)

    def _absence(self, base: str | None) -> Reason:
        expired, pull = self._baselines.saw_expired, self._event.payload.pull_request
        if base is None:
            return Code.FIRST_COMMIT()
        if self._pinned:
            return Code.NO_PINNED_BASELINE(ref=self._pinned, expired=expired)
        return Code.NO_BASELINE(
            commit=base,
            searched=FURTHEST,
            suite=self._plan.inputs.suite_name,
            expired=expired,
            branch=pull.base_ref if pull else None,
            stores=self._plan.stores,
        )

    def _get_history(self) -> None:
        plan = self._plan
        try:
            if plan.stores and plan.baseline and plan.baseline.commit:
                parent = self._ancestry.first_parent(plan.commit)
                plan.baseline.parent = plan.baseline.commit == parent
            if start := self._history_start():
                plan.history, plan.recent = self._baselines.history(start, thorough=plan.stores)
        except ApiError as error:
            plan.reasons.append(Code.HISTORY_LEFT_OUT(error=str(error)))

    def _history_start(self) -> str | None:
        plan = self._plan
        if plan.stores and self._event.name != "push":
            # It is being measured again, and may hold the only history that has not expired.
            return plan.commit
        if plan.stores or plan.inputs.base_dir:
            return self._ancestry.base_of(plan.commit)
        return plan.baseline.commit if plan.baseline else None


def _commit_in(base_dir: Path, head: str) -> str | None:
    """The commit of `base_dir`, if it is a checkout of its own; otherwise git finds head's."""
    checkout = CheckedOutCommit.at(base_dir)
    return checkout.commit if checkout and checkout.commit != head else None


def _as_arguments(inputs: Inputs, request: Request) -> list[str]:
    """An inline benchmark, as `devbench run` takes it."""
    if not inputs.binary:
        return []
    (benchmark,) = request.suite.config.benchmarks.values()
    options = [("--resource", line) for line in inputs.resources.splitlines()]
    options += [("--library", line) for line in inputs.libraries.splitlines()]
    options += [("--device", device) for device in request.selection.devices]
    words = [word for flag, value in options if value.strip() for word in (flag, value.strip())]
    return [*words, "--", inputs.binary, *benchmark.args]
