"""When the comment and the status are written. To fail is a warning: the summary has the report."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from functools import cached_property

from devbench.action.accepting import Consent
from devbench.action.inputs import Inputs
from devbench.github import alerts, workflow
from devbench.github.api import Api, ApiError, Pull, RefusedError
from devbench.github.comment import Comment, LastVerdict, Thread
from devbench.github.owner import Owner
from devbench.github.statuses import State, Statuses

_READ_ONLY = (
    "A fork's run has a read-only token whatever it asks for: report on its pull request from a "
    "second workflow, on workflow_run."
)


class Commenter:
    """Keeps one owner's comment on the run's pull request, and its status on the run's commit."""

    def __init__(self, api: Api, inputs: Inputs, owner: Owner, *, warns: bool = True) -> None:
        self.api, self.inputs, self.owner, self._event = api, inputs, owner, api.event
        self._warns = warns
        self._refused = False
        """Whether GitHub has said that the token may not comment."""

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

    @property
    def is_overtaken(self) -> bool:
        """Whether the run's commit is no longer the head of its pull request."""
        return self.pull is not None and self.pull.head_sha != self._event.head

    @property
    def can_comment(self) -> bool:
        """As far as is known yet."""
        return not (self.inputs.comment == "never" or self._event.runs_fork or self._refused)

    def read(self, number: int) -> Comment | None:
        """The comment that speaks for this job on a pull request. Raises if that is not known."""
        if self.inputs.comment == "never":
            return None
        owner = self.owner.whole if self.inputs.role == "measure" else self.owner
        return Thread(self.api, number).read(owner)

    def sole_owner(self) -> Owner | None:
        """That of the only comment that can be this workflow's."""
        owners = set()
        with self._tolerating():
            comments = Thread(self.api, self.pull.number).all() if self.pull else []
            owners = {comment.record.owner.whole for comment in comments if comment.record.owner}
        own = [one for one in owners if one.workflow in ("", self._event.measuring_workflow)]
        return own[0] if len(own) == 1 else None

    def show_status(self, state: State, title: str) -> None:
        if self.inputs.role == "measure":
            return
        try:
            Statuses(self.api).set(self.owner, state, title)
        except ApiError as error:
            if self._warns:
                message = f"The commit's status was not set. {self._explained(error)}"
                workflow.annotate("notice" if error.status == 403 else "warning", message)

    def show_pending(self, banner: str) -> None:
        """Only above an earlier comment: a new one would use up the notification."""

        def change(old: Comment | None) -> Comment | None:
            if old is None or self.is_overtaken:
                return None
            record = old.record.model_copy(update={"owner": self.owner})
            return replace(self._blank, banner=banner, verdict=old.verdict, record=record)

        self._revise(change)

    def show_verdict(
        self, verdict: str, record: LastVerdict, consent: Consent, overtaken: str, *, news: bool
    ) -> str | None:
        """Post the verdict; or, after a later push, `overtaken` in place of this run's banner."""

        def change(old: Comment | None) -> Comment | None:
            if self.is_overtaken:
                return self._without_verdict(old, overtaken)
            if old is None and not news and self.inputs.comment == "on-change":
                return None
            return self._written(consent.noted_in(record, _record_of(old)), verdict=verdict)

        return self._revise(change)

    def show_no_verdict(self, banner: str, *, news: bool) -> str | None:
        def change(old: Comment | None) -> Comment | None:
            return self._without_verdict(old, banner) if old or news else None

        return self._revise(change)

    def show_after_merging(
        self, number: int, verdict: str, record: LastVerdict, consent: Consent
    ) -> str | None:
        """Put the branch's verdict in place of a merged pull request's own, and notify."""
        record = record.model_copy(update={"merged": True})

        def change(old: Comment | None) -> Comment:
            return self._written(consent.noted_in(record, _record_of(old)), verdict=verdict)

        if self.inputs.comment != "never":
            with self._tolerating():
                return Thread(self.api, number).revise(self.owner, change)
        return None

    def alert(self, verdict: str) -> str | None:
        """Tell of a regression that no pull request can be told of."""
        if self.inputs.comment != "never":
            text = f"{verdict}\n{' '.join(self.inputs.mentions)}"
            with self._tolerating():
                return alerts.alert(self.api, self.owner, text)
        return None

    def _without_verdict(self, old: Comment | None, banner: str) -> Comment | None:
        """An earlier verdict goes: with nothing to follow it, it would pass for current."""
        own_banner = old and old.banner and old.run_id == self._event.measuring_run
        if self.is_overtaken and not own_banner:
            return None
        return self._written(_record_of(old), banner=banner)

    def _written(self, record: LastVerdict, *, banner: str = "", verdict: str = "") -> Comment:
        record = record.model_copy(update={"relayed": self._event.relays, "owner": self.owner})
        return replace(self._blank, banner=banner, verdict=verdict, record=record)

    def _must_stay(self, old: Comment) -> bool:
        """A newer run has the last word, as has the branch. A relay is for runs that had none."""
        run = self._event.measuring_run
        is_newer = old.run_id > run and old.commit == self._event.head
        said = old.run_id == run and bool(old.verdict) and not (old.banner or old.record.relayed)
        return is_newer or old.record.merged or (self._event.relays and said)

    @property
    def _blank(self) -> Comment:
        return Comment(self.owner.key, self._event.measuring_run, self._event.head)

    def _revise(self, change: Callable[[Comment | None], Comment | None]) -> str | None:
        def unless_it_stays(old: Comment | None) -> Comment | None:
            return None if old and self._must_stay(old) else change(old)

        if self.inputs.comment == "never" or self.inputs.role == "measure":
            return None
        with self._tolerating():
            if self.pull:
                return Thread(self.api, self.pull.number).revise(self.owner, unless_it_stays)
        return None

    def _explained(self, error: ApiError) -> str:
        if isinstance(error, RefusedError) and error.status == 403 and self._event.runs_fork:
            return f"{error.refusal} {_READ_ONLY}"
        return str(error)

    @contextmanager
    def _tolerating(self) -> Iterator[None]:
        try:
            yield
        except ApiError as error:
            self._refused |= isinstance(error, RefusedError) and error.status == 403
            if self._warns:
                message = f"{self._explained(error)} The report is in the job's summary."
                workflow.annotate("warning", message)


def _record_of(comment: Comment | None) -> LastVerdict:
    return comment.record if comment else LastVerdict()
