"""`devbench history`: the record of recent baselines that a bundle carries."""

from pathlib import Path

from devbench.errors import DevbenchError
from devbench.results.bundle import open_bundle
from devbench.results.history import History


def open_history(path: Path) -> History:
    results = open_bundle(path).results
    if results is None or results.history is None or not results.history.entries:
        raise DevbenchError(
            f"{path} has no history. The action records it on each push: "
            "download a run's devbench-results artifact, and give that folder."
        )
    return results.history
