"""The last step, and the only one that fails the job."""

from devbench.github import workflow
from devbench.jobs.ci.job import Job
from devbench.report import plain


def gate() -> int:
    """The job's exit status."""
    ruling = Job.from_environment().ruling()
    if ruling.exit_status:
        workflow.annotate("error", plain(ruling.reason))
    return ruling.exit_status
