"""The step that puts back the phones, if the one that measured did not end by itself."""

from devbench.errors import DevbenchError
from devbench.github import workflow
from devbench.jobs.ci.job import Job


def restore() -> None:
    if not Job.from_environment().phones_in_use.exists():
        return
    from devbench.jobs.devices import restore_devices

    try:
        with workflow.commands_stopped():
            restore_devices()
    except DevbenchError as error:
        workflow.annotate("warning", f"The next run will put the phones back. {error}")
