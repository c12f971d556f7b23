"""Whether a run passes."""

from collections.abc import Collection

from devbench.errors import NoDeviceError
from devbench.judge import Judgement
from devbench.results.model import Results
from devbench.results.verdict import Verdict


def exit_status(judgement: Judgement, fail_on: Collection[Verdict]) -> int:
    return 1 if judgement.count(fail_on) else 0


def require_a_device(results: Results) -> None:
    if results.no_device:
        problems = (result.unavailable for result in results.results if result.unavailable)
        lines = dict.fromkeys(f"{problem.cause} {problem.remedy}".strip() for problem in problems)
        raise NoDeviceError("\n".join(["No device could be used.", *lines]))
