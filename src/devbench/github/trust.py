"""Which artifacts may serve as a baseline. Its binaries will be run, so the name is not enough.

A fork's pull request can upload an artifact of any name, from a branch called `main`. Only those
of this repository's own `push`, `schedule` and `workflow_dispatch` runs on the commit count.
"""

from functools import cache

from devbench.github.api import Api, Artifact, Run
from devbench.github.event import TRUSTED_EVENTS
from devbench.github.names import Kind, Slot

_RUNS_SEARCHED = 5


class TrustedArtifacts:
    def __init__(self, api: Api) -> None:
        self._api = api
        self._run = cache(api.run)
        self._named = cache(api.artifacts_named)
        self._builds: dict[str, dict[Slot, Artifact]] = {}
        self.saw_expired = False

    def find(self, slot: Slot, kind: Kind, commit: str) -> Artifact | None:
        """The newest one."""
        for artifact in self._named(slot.name(kind, commit)):
            if artifact.from_fork or artifact.run_id is None:
                continue
            if artifact.expired:
                self.saw_expired = True
            elif self._trusts(self._run(artifact.run_id), commit):
                return artifact
        return None

    def builds(self, suite: str, commit: str) -> dict[Slot, Artifact]:
        """The suite's builds in every slot, from the one run likeliest to be a run of this job."""
        if commit not in self._builds:
            self._builds[commit] = self._search_runs(suite, commit)
        return self._builds[commit]

    def _search_runs(self, suite: str, commit: str) -> dict[Slot, Artifact]:
        runs = [run for run in self._api.runs_on(commit) if self._trusts(run, commit)]
        runs.sort(key=lambda run: (run.workflow != self._api.event.workflow, -run.id))
        for run in runs[:_RUNS_SEARCHED]:
            found: dict[Slot, Artifact] = {}
            for artifact in (one for one in self._api.artifacts_of(run.id) if not one.expired):
                slot = Slot.parse(artifact.name, "build")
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
        )
