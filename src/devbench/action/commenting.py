"""When the comment is written. Failing to write it is a warning: the summary has the report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from devbench.action.inputs import Inputs
from devbench.github import workflow
from devbench.github.api import Api, ApiError, Pull
from devbench.github.comment import Comment, Thread
from devbench.github.names import slug

_READ_ONLY = (
    "A run for a fork or for Dependabot has a read-only token whatever it asks for: "
    "comment from a second workflow, on workflow_run."
)


class Commenter:
    """Keeps this job's comment on the run's pull request, if it has one."""

    def __init__(self, api: Api, inputs: Inputs, *, warns: bool = True) -> None:
        self._api, self._inputs, self._event = api, inputs, api.event
        self._warns = warns
        self.suite = slug(inputs.suite_name)

    @cached_property
    def pull(self) -> Pull | None:
        """The run's pull request as it is now, not as the event saw it."""
        payload = self._event.payload
        with self._tolerating():
            if payload.pull_request:
                return self._api.pull(payload.pull_request.number)
            if (run := payload.workflow_run) and run.event == "pull_request" and run.head_branch:
                pulls = self._api.open_pulls_from(run.head_repository, run.head_branch)
                if len(pulls) == 1:
                    return pulls[0]
                workflow.annotate(
                    "warning",
                    f"{len(pulls)} open pull requests have this run's branch as their head, "
                    "so none gets the comment. The report is in the job's summary.",
                )
        return None

    def sole_suite(self) -> str | None:
        """The suite of our only comment, if we have just one."""
        with self._tolerating():
            if self.pull and len(keys := Thread(self._api, self.pull.number).keys()) == 1:
                return keys.pop().partition("/")[0]
        return None

    def show_pending(self, banner: str) -> None:
        def change(old: Comment | None) -> Comment | None:
            if self._superseded or (old is None and self._inputs.comment == "on-change"):
                return None
            return replace(self._blank, banner=banner, verdict=old.verdict if old else "")

        self._revise(change)

    def show_verdict(self, verdict: str, overtaken: str, *, news: bool) -> str | None:
        """Post the verdict; or, after a later push, `overtaken` in place of this run's banner."""

        def change(old: Comment | None) -> Comment | None:
            if self._superseded:
                return self._without_verdict(old, overtaken)
            if old is None and not news and self._inputs.comment == "on-change":
                return None
            return replace(self._blank, verdict=verdict)

        return self._revise(change)

    def show_no_verdict(self, banner: str, *, news: bool) -> str | None:
        def change(old: Comment | None) -> Comment | None:
            return self._without_verdict(old, banner) if old or news else None

        return self._revise(change)

    def _without_verdict(self, old: Comment | None, banner: str) -> Comment | None:
        """An earlier verdict goes: with nothing to follow it, it would pass for current."""
        ours = self._blank
        if self._superseded and not (old and old.banner and old.run_id == ours.run_id):
            return None
        if old and old.commit == ours.commit and old.run_id > ours.run_id:
            return None
        return replace(ours, banner=banner)

    @property
    def _superseded(self) -> bool:
        return self.pull is not None and self.pull.head_sha != self._event.head

    @property
    def _blank(self) -> Comment:
        """Parts that have no reporter keep a comment each, as they would erase each other."""
        part = self._inputs.job_name if self._inputs.role != "report" else ""
        key = f"{self.suite}/{slug(part)}" if part else self.suite
        return Comment(key, self._event.measuring_run, self._event.head)

    def _revise(self, change: Callable[[Comment | None], Comment | None]) -> str | None:
        if self._inputs.comment == "never" or self._inputs.role == "measure":
            return None
        with self._tolerating():
            if self.pull:
                return Thread(self._api, self.pull.number).revise(self._blank.key, change)
        return None

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            hint = f" {_READ_ONLY}" if error.status == 403 else ""
            if self._warns:
                workflow.annotate("warning", f"{error}{hint} The report is in the job's summary.")
