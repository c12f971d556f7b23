"""The steps that find base: in a stored build, else by building it, else in an older build."""

import shlex
from contextlib import suppress
from dataclasses import replace
from functools import cached_property
from itertools import islice
from pathlib import Path

from devbench.action import building
from devbench.action.base_recipe import NOT_SHOWN, as_head, as_itself, changed_command
from devbench.action.job import Job, Plan
from devbench.github import workflow
from devbench.github.api import ApiError, RefusedError
from devbench.github.baselines import CARRIED, FURTHEST, Baselines, Builds, CarriedHistory
from devbench.github.commits import Ancestry, CheckedOutCommit
from devbench.jobs.releases import remote_tags
from devbench.jobs.request import Request
from devbench.payloads.building import BuildError, Credential, fetch
from devbench.payloads.storing import keep_build, write_build
from devbench.results import stored
from devbench.results.build import KEPT_MANIFEST, MANIFEST, Build
from devbench.results.bundle import BUILD
from devbench.results.history import History
from devbench.results.model import Baseline
from devbench.results.reasons import Code, Reason
from devbench.results.retention import RECENT_BASELINES, with_releases
from devbench.system.errors import DevbenchError
from devbench.system.git import GitError
from devbench.system.masking import masked


def search() -> None:
    """Store head's build, and fetch base: its stored build, or else its checkout."""
    job = Job.from_environment()
    with job.step() as plan:
        inputs = plan.inputs
        request = inputs.request(plan.commit)
        finder = _Finder(job, plan, request)
        build = plan.expansion("build").written or (NOT_SHOWN if inputs.build else None)
        job.amend_outcome(
            config=inputs.config or None, build=build, inline=_as_arguments(plan, request)
        )
        if plan.stores and inputs.store_build != "false":
            _store(job, plan, request)
        finder.find(may_build=bool(inputs.build))
        workflow.set_outputs({"measure": "true", "builds-base": "true" if plan.base_recipe else ""})


def fall_back() -> None:
    """Base did not build: fetch the nearest stored build."""
    job = Job.from_environment()
    with job.step() as plan:
        _Finder(job, plan, plan.inputs.request(plan.commit)).find(may_build=False)


def carry_history(job: Job, plan: Plan) -> None:
    """Have a failed run upload the branch's history: a re-run's artifact replaces the first."""
    event = job.event(plan)
    uploads = plan.inputs.measures and not event.on_enterprise_server
    if not (uploads and event.measures_branch and job.outcome().error):
        return
    with suppress(DevbenchError):
        api = job.api(plan)
        baselines = Baselines(api, Ancestry(api, None), plan.own_artifacts, job.baseline)
        if history := baselines.history(plan.commit, thorough=False)[0]:
            stored.save(CarriedHistory(history=history), job.results / CARRIED)


def _store(job: Job, plan: Plan, request: Request) -> None:
    """Make head's build the base of later runs: as an artifact, or in the runner's cache."""
    inputs, payloads = plan.inputs, _all_payloads(request)
    if inputs.uploads_build:
        workspace, public = request.provenance.workspace, job.event(plan).is_public
        manifest = write_build(payloads, job.build, workspace, plan.commit, public=public).manifest
    else:
        manifest = keep_build(payloads, job.build, plan.commit)
    if inputs.build:
        command = plan.expansion("build")
        manifest.command, manifest.command_digest = command.written, command.digest
        manifest.environment_digest = as_head(job, plan, plan.commit).recipe.environment
    if not plan.expansion("args").is_public:
        for built in manifest.payloads:
            built.invocation = None
    if inputs.uploads_build:
        stored.save(manifest, job.build / MANIFEST)
        name = inputs.slot.name("build", plan.commit)
        workflow.set_outputs(
            {"build-artifact": name, "retention-days": inputs.build_retention_days}
        )
    else:
        stored.save(manifest, job.results / KEPT_MANIFEST)


def _all_payloads(request: Request) -> building.Payloads:
    """A run with `only` still stores all that was built: it hides any earlier one's artifact."""
    try:
        return building.payloads_of(replace(request, selection=replace(request.selection, only=())))
    except DevbenchError:
        if not request.selection.only:
            raise
        return building.payloads_of(request)


class _Finder:
    """Puts the baseline in the job's folder, and records it in the plan."""

    def __init__(self, job: Job, plan: Plan, request: Request) -> None:
        self._job, self._plan, self._request, self._api = job, plan, request, job.api(plan)
        self._event, self._pinned = self._api.event, plan.inputs.baseline or None
        self._has_artifacts = not self._event.on_enterprise_server
        self._ancestry = Ancestry(
            self._api, CheckedOutCommit.at(plan.checkout) if plan.checkout else None
        )
        self._baselines = Baselines(self._api, self._ancestry, plan.own_artifacts, job.baseline)

    def find(self, *, may_build: bool) -> None:
        plan = self._plan
        if plan.inputs.base_dir:
            plan.baseline = Baseline(commit=_commit_in(Path(plan.inputs.base_dir), plan.commit))
        else:
            try:
                wanted = self._wanted()
                if not (wanted and may_build and self._get_exactly(wanted)):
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

    def _get_exactly(self, commit: str) -> bool:
        """Take its stored build if that was made alike, or else its checkout, if that is had."""
        plan, heads = self._plan, self._heads
        found, wanted = self._stored(commit), as_head(self._job, plan, commit)
        build = Build.open(self._job.baseline / BUILD) if found else None
        alike = build.manifest if build and building.has_heads_toolchain(build, heads) else None
        credential, heads_way = Credential(self._event.server_url, self._api.token), wanted.recipe
        try:
            if not (alike and wanted.made(alike)):
                wanted = as_itself(wanted, fetch(heads_way, credential), self._event.workflow)
            if found and alike and wanted.made(alike):
                self._take(*found, commit)
                return True
            if wanted.recipe != heads_way:
                fetch(wanted.recipe, credential)
        except BuildError as error:
            building.give_up_base(self._job, plan, commit, error)
            return False
        commands = build and not wanted.is_own and changed_command(build.manifest, wanted.command)
        plan.reasons += wanted.reasons or (
            [Code.BASE_BUILT_AS_HEAD(base=commands["base"], head=commands["head"])]
            if commands
            else []
        )
        plan.baseline = self._described(Baseline(commit=commit), commit)
        plan.base_recipe = wanted.recipe
        return True

    def _stored(self, commit: str) -> tuple[Baseline, Builds] | None:
        """Fetch the commit's build, if it can be launched; and its results in any case."""
        try:
            if self._has_artifacts:
                found = self._kept(commit, 0) or self._baselines.fetch(commit, 0)
                if found and self._serves():
                    return found
                self._baselines.fetch_results(commit)
        except ApiError as error:
            self._plan.reasons.append(Code.SEARCH_FAILED(error=str(error)))
        return None

    def _get_nearest(self, commit: str | None) -> None:
        plan, furthest = self._plan, 0 if self._pinned else FURTHEST
        searched = commit if self._has_artifacts else None
        kept = searched and self._kept(searched, furthest)
        if searched and (found := kept or self._baselines.fetch(searched, furthest)):
            self._take(*found, searched)
        elif self._baselines.refused:
            plan.search_error = self._baselines.refused[0]
        else:
            plan.no_baseline = plan.no_baseline or self._absence(commit)
            if plan.stores and not self._pinned:
                plan.reasons.append(Code.FIRST_BASELINE())

    def _kept(self, commit: str, furthest: int) -> tuple[Baseline, Builds] | None:
        """Fetch the nearest baseline whose files are still in this runner's cache."""
        if self._plan.inputs.store_build == "auto" and self._plan.inputs.build:
            for baseline in self._baselines.kept(commit, furthest):
                if self._serves():
                    return baseline, {}
        return None

    def _serves(self) -> bool:
        return building.serves(Build.open(self._job.baseline / BUILD), self._heads)

    @cached_property
    def _heads(self) -> building.Payloads:
        """Collecting them hashes every file, and may download a model."""
        return building.payloads_of(self._request)

    def _take(self, baseline: Baseline, builds: Builds, wanted: str) -> None:
        plan, slots = self._plan, list(builds)
        plan.baseline = self._described(baseline, wanted)
        if slots and slots[0].part != plan.inputs.slot.part:
            plan.reasons.append(Code.OTHER_PARTS_BUILD())
        if plan.inputs.build:
            manifest = Build.open(self._job.baseline / BUILD).manifest
            if commands := changed_command(manifest, plan.expansion("build")):
                plan.reasons.append(
                    Code.BUILD_CHANGED(base=commands["base"], head=commands["head"])
                )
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
        if plan.stores and plan.history and len(plan.history.entries) >= RECENT_BASELINES:
            plan.history = self._with_releases(plan.history)

    def _with_releases(self, history: History) -> History:
        """Note them before old entries are thinned out. If that fails, the next push can."""
        event = self._event
        with suppress(ApiError, GitError):
            tags = remote_tags(event.repository_url, Credential(event.server_url, self._api.token))
            branch = islice(self._ancestry.line_from(self._plan.commit), RECENT_BASELINES)
            return with_releases(history, tags, branch if tags else ())
        return history

    def _history_start(self) -> str | None:
        plan = self._plan
        if plan.stores:
            # If it is being measured again, it may hold the only history that has not expired.
            return plan.commit
        if plan.inputs.base_dir:
            return self._ancestry.base_of(plan.commit)
        return plan.baseline.commit if plan.baseline else None


def _commit_in(base_dir: Path, head: str) -> str | None:
    """The commit of `base_dir`, if it is a checkout of its own; otherwise git finds head's."""
    checkout = CheckedOutCommit.at(base_dir)
    return checkout.commit if checkout and checkout.commit != head else None


def _as_arguments(plan: Plan, request: Request) -> list[str]:
    """An inline benchmark, as `devbench run` takes it."""
    inputs = plan.inputs
    if not inputs.binary:
        return []
    options = [("--resource", line) for line in inputs.resources.splitlines()]
    options += [("--library", line) for line in inputs.libraries.splitlines()]
    options += [("--cpus", inputs.cpus)]
    options += [("--device", device) for device in request.selection.devices]
    words = [word for flag, value in options if value.strip() for word in (flag, value.strip())]
    words += ["--interleave"] * (inputs.interleave == "true")
    args = (plan.expansion("args").words or [NOT_SHOWN]) if inputs.args else []
    return [masked(word) for word in (*words, "--", inputs.binary, *args)]
