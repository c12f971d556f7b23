"""When the comment is written. Failing to write it is a warning: the summary has the report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import replace
from functools import cached_property

from devbench.action.inputs import Inputs
from devbench.github import workflow
from devbench.github.api import Api, ApiError, Pull, RefusedError
from devbench.github.comment import Comment, LastVerdict, Thread
from devbench.github.names import slug

_READ_ONLY = (
    "A fork's run has a read-only token whatever it asks for: comment on its pull request from a "
    "second workflow, on workflow_run."
)


class Commenter:
    """Keeps this job's comment on the run's pull request, if it has one."""

    def __init__(self, api: Api, inputs: Inputs, *, warns: bool = True) -> None:
        self.api, self._inputs, self._event = api, inputs, api.event
        self._warns = warns
        self.suite = slug(inputs.suite_name)
        self._refused = False
        """Whether GitHub has said that the token may not do what was tried."""

    @cached_property
    def pull(self) -> Pull | None:
        """The run's pull request as it is now, not as the event saw it."""
        payload = self._event.payload
        with self._tolerating():
            if payload.pull_request:
                return self.api.pull(payload.pull_request.number)
            if (run := payload.workflow_run) and run.event == "pull_request" and run.head_branch:
                pulls = self.api.open_pulls_from(run.head_repository, run.head_branch)
                if len(pulls) == 1:
                    return pulls[0]
                workflow.annotate(
                    "warning",
                    f"{len(pulls)} open pull requests have this run's branch as their head, "
                    "so none gets the comment. The report is in the job's summary.",
                )
        return None

    @property
    def labels(self) -> tuple[str, ...]:
        """Read afresh, so that a re-run sees them; or else as the event saw them."""
        if self.pull:
            return self.pull.labels
        described = self._event.payload.pull_request
        return tuple(label.name for label in described.labels) if described else ()

    def record(self, number: int) -> LastVerdict | None:
        """That of our comment on this pull request; None if it has none and never will."""
        if self._inputs.comment != "never":
            with suppress(ApiError):
                if comment := Thread(self.api, number).read(self._key):
                    return comment.record
                if self.pull and not self._event.runs_fork:
                    return LastVerdict()
        return None

    @property
    def nothing_records(self) -> bool:
        """Whether the token may not comment, and no relay has done so in its place."""
        if not (self._refused and self.pull):
            return False
        record = self.record(self.pull.number)
        return not (record and record.relayed)

    def sole_suite(self) -> str | None:
        """The suite of our only comment, if we have just one."""
        with self._tolerating():
            if self.pull and len(keys := Thread(self.api, self.pull.number).keys()) == 1:
                return keys.pop().partition("/")[0]
        return None

    def show_pending(self, banner: str) -> None:
        """Only above an earlier comment: a new one would use up the notification."""

        def change(old: Comment | None) -> Comment | None:
            if old is None or self._superseded:
                return None
            return replace(self._blank, banner=banner, verdict=old.verdict, record=old.record)

        self._revise(change)

    def show_verdict(
        self, verdict: str, record: LastVerdict, overtaken: str, *, news: bool
    ) -> str | None:
        """Post the verdict; or, after a later push, `overtaken` in place of this run's banner."""

        def change(old: Comment | None) -> Comment | None:
            if self._superseded:
                return self._without_verdict(old, overtaken)
            if old is None and not news and self._inputs.comment == "on-change":
                return None
            return self._written(record, verdict=verdict)

        return self._revise(change)

    def show_no_verdict(self, banner: str, *, news: bool) -> str | None:
        def change(old: Comment | None) -> Comment | None:
            return self._without_verdict(old, banner) if old or news else None

        return self._revise(change)

    def show_after_merging(self, number: int, verdict: str, record: LastVerdict) -> str | None:
        """Put the branch's verdict in place of a merged pull request's own, and notify."""
        comment = self._written(record.model_copy(update={"merged": True}), verdict=verdict)
        if self._inputs.comment != "never":
            with self._tolerating():
                return Thread(self.api, number).revise(self._key, lambda old: comment)
        return None

    def _without_verdict(self, old: Comment | None, banner: str) -> Comment | None:
        """An earlier verdict goes: with nothing to follow it, it would pass for current."""
        ours = self._blank
        if self._superseded and not (old and old.banner and old.run_id == ours.run_id):
            return None
        if old and old.commit == ours.commit and old.run_id > ours.run_id:
            return None
        return self._written(old.record if old else LastVerdict(), banner=banner)

    def _written(self, record: LastVerdict, *, banner: str = "", verdict: str = "") -> Comment:
        record = record.model_copy(update={"relayed": self._event.relays})
        return replace(self._blank, banner=banner, verdict=verdict, record=record)

    def _must_stay(self, old: Comment) -> bool:
        """What the branch found is final, and a relay is for runs that could not comment."""
        by_that_run = old.run_id == self._event.measuring_run and not old.record.relayed
        said = bool(old.verdict) and not old.banner
        return old.record.merged or (self._event.relays and by_that_run and said)

    @property
    def _superseded(self) -> bool:
        return self.pull is not None and self.pull.head_sha != self._event.head

    @property
    def _key(self) -> str:
        """Parts that have no reporter keep a comment each, as they would erase each other."""
        part = self._inputs.job_name if self._inputs.role != "report" else ""
        return f"{self.suite}/{slug(part)}" if part else self.suite

    @property
    def _blank(self) -> Comment:
        return Comment(self._key, self._event.measuring_run, self._event.head)

    def _revise(self, change: Callable[[Comment | None], Comment | None]) -> str | None:
        def unless_it_stays(old: Comment | None) -> Comment | None:
            return None if old and self._must_stay(old) else change(old)

        if self._inputs.comment == "never" or self._inputs.role == "measure":
            return None
        with self._tolerating():
            if self.pull:
                return Thread(self.api, self.pull.number).revise(self._key, unless_it_stays)
        return None

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            self._refused |= isinstance(error, RefusedError) and error.status == 403
            hint = f" {_READ_ONLY}" if error.status == 403 and self._event.runs_fork else ""
            if self._warns:
                workflow.annotate("warning", f"{error}{hint} The report is in the job's summary.")
