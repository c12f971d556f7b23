"""Finding an earlier attempt's launches for a run, and saying what became of them."""

import shutil
from collections.abc import Sequence
from contextlib import suppress
from pathlib import Path, PurePosixPath

from devbench.jobs.request import Resumption
from devbench.judge import judge
from devbench.measure.case import Case, Settings
from devbench.measure.resuming import with_earlier
from devbench.results.bundle import PROFILES, open_bundle
from devbench.results.model import Results
from devbench.results.reasons import Code, Reason
from devbench.system.errors import DevbenchError


def resumed(
    cases: Sequence[Case],
    earlier: Results | None,
    resumption: Resumption | None,
    settings: Settings,
) -> tuple[list[Case], list[Reason]]:
    """Return the cases with whatever they go on from, and what the report is to say of that."""
    if not (resumption and earlier):
        return list(cases), []
    going_on = with_earlier(cases, earlier.results, settings, asked=resumption.asked)
    carried = [case.earlier for case in going_on if case.earlier]
    if not carried:
        return going_on, [Code.NOT_RESUMED()] if resumption.asked else []
    if resumption.afresh:
        attempts = max(results[0].attempts for results in carried)
        conclusion = judge(earlier).conclusion.value
        return list(cases), [Code.STARTED_AFRESH(attempts=attempts, conclusion=conclusion)]
    launches = sum(len(results[0].launches) for results in carried)
    # A fresh start stays on record, so that it cannot be hidden by one more re-run.
    restarts = [one for one in earlier.reasons if one.code is Code.STARTED_AFRESH]
    return going_on, [*restarts, Code.RESUMED(launches=launches, asked=resumption.asked)]


def keep_profiles(cases: Sequence[Case], resumption: Resumption | None, out: Path) -> None:
    """Copy the files of the earlier attempt's profiles, which its results still name."""
    profiles = (one for case in cases for result in case.earlier for one in result.profiles)
    for name in (name for profile in profiles for name in profile.files):
        parts = PurePosixPath(name).parts
        if resumption and parts[:1] == (PROFILES,) and ".." not in parts:
            with suppress(OSError):
                (out / name).parent.mkdir(parents=True, exist_ok=True)
                shutil.copyfile(resumption.folder / name, out / name)


def open_earlier(resumption: Resumption) -> Results | None:
    """What the runner kept may be gone or damaged. What the user names must be there."""
    try:
        results = open_bundle(resumption.folder).results
    except (DevbenchError, OSError):
        if resumption.asked:
            raise
        return None
    if results is None and resumption.asked:
        raise DevbenchError(
            f"--resume: {resumption.folder} has a build, but no results. "
            "Give the folder that an earlier `devbench run` wrote."
        )
    return results
