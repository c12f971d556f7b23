"""What a report on GitHub says beside the results: links, and how to reproduce them."""

from devbench.github.event import Event
from devbench.jobs.ci.job import Outcome
from devbench.report import Context


def context_of(event: Event, outcome: Outcome | None = None, *, accepted: bool = False) -> Context:
    """A fork's run never chooses the commands that a reader is invited to paste."""
    how = Outcome() if outcome is None or event.relays_fork else outcome
    return Context(
        repository_url=event.repository_url,
        run_url=f"{event.repository_url}/actions/runs/{event.measuring_run}",
        commit=event.head,
        occasion="pull request" if event.proposes else "push",
        download=how.download,
        config=how.config,
        inline=tuple(how.inline),
        accepted=accepted,
        from_fork=event.relays_fork,
    )
