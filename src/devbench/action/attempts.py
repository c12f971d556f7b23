"""The results of each pull request's last attempt, kept on the runner for the next to go on from.

A run reads and writes only its own pull request's, so a fork's cannot reach another's.
"""

import hashlib
import json
import logging
from pathlib import Path

from devbench.action.inputs import Inputs
from devbench.github.workflow import Event
from devbench.results import stored
from devbench.results.bundle import RESULTS
from devbench.results.model import Results
from devbench.system.cache import DAY, Retention, cache_dir
from devbench.system.errors import DevbenchError

LABEL = "devbench-afresh"
_RETENTION = Retention("attempts/*", 30 * DAY)
"""As long as GitHub lets a job be re-run."""

_log = logging.getLogger(__name__)


def earlier(event: Event, inputs: Inputs) -> Path | None:
    """The folder with the last attempt's results, if there was one."""
    folder = _folder(event, inputs)
    return folder if folder and (folder / RESULTS).is_file() else None


def keep(event: Event, inputs: Inputs, results: Results) -> None:
    """An attempt that launched nothing leaves the one before it in place."""
    folder = _folder(event, inputs)
    if folder and any(result.launches for result in results.results):
        try:
            stored.save(results, folder / RESULTS)
            _RETENTION.prune()
        except DevbenchError as error:
            _log.warning("A re-run may not be able to go on from this one. %s", error)


def _folder(event: Event, inputs: Inputs) -> Path | None:
    pull = event.payload.pull_request
    if pull is None:
        return None
    suite = inputs.slot.name("results", "") + ("" if inputs.name else event.workflow)
    identity = json.dumps([event.repository_url, pull.number, suite])
    return cache_dir() / "attempts" / hashlib.sha256(identity.encode()).hexdigest()[:24]
