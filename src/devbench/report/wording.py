"""The sentence of each reason. To add one, give its code an entry in `SENTENCES`.

An entry is a format string over the reason's facts; or two, where a cause has a remedy; or, where
the sentence branches, a function of the facts. Facts are only ever values, never formats.
"""

from collections.abc import Callable
from string import Formatter
from typing import Any

from devbench.report import numbers
from devbench.results.model import Failure
from devbench.results.reasons import Code, Reason
from devbench.system.errors import suggestion

_Words = str | tuple[str, str]
SET_BUILD = "Set the action's `build` input, and it builds base itself."


def sentence(reason: Reason) -> str:
    """A reason in words, as plain text that is not escaped yet."""
    return " ".join(filter(None, cause_and_remedy(reason)))


def cause_and_remedy(reason: Reason) -> tuple[str, str]:
    """The two halves of its sentence. The second is empty unless the entry sets a remedy apart."""
    entry = SENTENCES[reason.code]
    words = entry(**reason.facts) if callable(entry) else entry
    cause, remedy = (words, "") if isinstance(words, str) else words
    if callable(entry):
        return cause, remedy
    return _FORMATTER.vformat(cause, (), reason.facts), _FORMATTER.vformat(remedy, (), reason.facts)


def phrase(reason: Reason) -> str:
    """Why a launch failed, in words that follow "it", such as "exited with status 1"."""
    return sentence(reason).removeprefix("It ").removesuffix(".")


def failure_sentence(failure: Failure, subject: str = "") -> str:
    """Such as "Base was killed by SIGSEGV (exit status 139)."."""
    subject = subject or ("Base" if failure.side == "base" else "It")
    how, status = phrase(failure.reason), failure.exit_status
    unsaid = status is not None and f"status {status}" not in how
    return with_full_stop(f"{subject} {how}" + (f" (exit status {status})" if unsaid else ""))


def with_full_stop(text: str) -> str:
    return text if text.endswith((".", "!", "?")) else f"{text}."


def is_bug(reason: Reason) -> bool:
    """Whether it is a bug in devbench, or passes one on."""
    nested = (fact for fact in reason.facts.values() if isinstance(fact, Reason))
    return reason.code is Code.BUG or any(map(is_bug, nested))


def _findable(fraction: float) -> str:
    if fraction >= 9:
        return "nothing short of a tenfold change"
    return f"a change of about {numbers.rough_percent(fraction)} or more"


_FORMATS: dict[str, Callable[[Any], str]] = {
    "percent": numbers.rough_percent,
    "setting": numbers.setting,
    "minutes": numbers.minutes,
    "duration": numbers.duration,
    "signed": lambda change: f"{numbers.percent(change, signed=True)}%",
    "findable": _findable,
    "pairs": lambda count: numbers.counted(count, "pair"),
    "commits": lambda count: numbers.counted(count, "commit"),
    "sentence": sentence,
    "phrase": phrase,
    "list": ", ".join,
    "capital": str.capitalize,
    "no_stop": lambda text: text.rstrip("."),
    "or_none": lambda value: str(value or "none"),
    "or_no_unit": lambda unit: unit or "no unit",
}
"""What may follow the colon in `{fact:format}`, beside Python's own formats."""


class _Formatter(Formatter):
    def format_field(self, value: Any, format_spec: str) -> str:
        named = _FORMATS.get(format_spec)
        return named(value) if named else format(value, format_spec)


_FORMATTER = _Formatter()
RUNS_ON = {
    "binary": "a binary runs on `android` or `host`",
    "command": "this is no file here but a command on PATH, which runs only on the device `host`",
    "apk": "an APK runs only on `android`",
    "app": "an app runs only on `ios`",
}


def _left_out(benchmark: str, devices: list[str], kind: str) -> str:
    why = f": {RUNS_ON[kind]}" if kind in RUNS_ON else ""
    return f"{benchmark} was left out, as it cannot run on {', '.join(devices) or 'a phone'}{why}."


def _unused_setting(benchmark: str, pattern: str, metrics: list[str]) -> str:
    # Finding the nearest name takes time in the square of its length.
    hint = suggestion(pattern[:200], [name[:200] for name in metrics[:20]], "metrics")
    return f"No metric of {benchmark} matches {pattern!r} in its config. {hint}"


def _samples(side: str, samples: int, launches: int, low: float, high: float, unit: str) -> str:
    if samples == 1:
        return f"{side.capitalize()} has one sample."
    within = numbers.counted(launches, "launch", "launches")
    span = f"{numbers.amount(low, '')} to {numbers.amount(high, unit)}"
    return f"{side.capitalize()} has {samples} samples in {within}, from {span}."


def _floor_raised(base: float, base_unit: str, head: float, unit: str) -> str:
    before, after = numbers.amount(base, base_unit), numbers.amount(head, unit)
    return f"Its `at-least` rose from {before} to {after}."


def _creep(change: float, steps: int, since: str, level: float, unit: str) -> str:
    return (
        f"It got {numbers.rough_percent(abs(change))} worse in {steps} small steps since "
        f"{since[:7]}, and is now {numbers.amount(level, unit)}."
    )


def _output_off(
    base: str, head: str, index: list[int], error: float | None, differing: int, size: int
) -> str:
    if size == 1:
        return f"Base gives {base}, and head {head}."
    by = "" if error is None else f", by {error:.3g},"
    return (
        f"{differing:,} of {size:,} numbers are not base's. The largest error{by} is at {index}: "
        f"base gives {base}, and head {head}."
    )


def _resumed(launches: int, asked: bool) -> _Words:
    how = "leave out `--resume`" if asked else "add the label `devbench-afresh` and re-run the job"
    kept = numbers.counted(launches, "earlier launch", "earlier launches")
    return f"This goes on from {kept} of the same two builds.", f"To start afresh, {how}."


def _started_afresh(attempts: int, conclusion: str) -> str:
    earlier = numbers.counted(attempts, "earlier attempt")
    return f"This run started afresh, and set aside {earlier} that ended `{conclusion}`."


def _budget_suffices(device: str, seconds: float, needed: float, change: float | None) -> str:
    size = "a plain slowdown" if change is None else _findable(change)
    return (
        f"On {device}, {numbers.duration(seconds)} can prove {size} in a typical metric. "
        f"The least that can prove any is `budget: {numbers.minutes(needed)}`."
    )


def _budget_too_short(
    device: str, seconds: float, screening: float, proof: float, confirm: float
) -> _Words:
    return (
        f"On {device}, one pair of every case takes {numbers.duration(screening)} and a proof up "
        f"to {numbers.duration(proof)} more, so {numbers.duration(seconds)} may not prove even a "
        "plain slowdown.",
        f"Set `confirm: {numbers.minutes(confirm)}`, which is spent only on what looks slower.",
    )


def _loads_heads_library(path: str, forced: bool) -> _Words:
    if forced:
        return (
            f"Base loads head's {path}, by a path that is linked into it.",
            "Give the library a soname, and link with `-Wl,--enable-new-dtags`; or pair through a "
            "checkout of base.",
        )
    return f"Base's build lacks a library, so it loads head's {path}.", "Store base's build again."


def _sides_differ(
    files: list[str], resources: list[str], args: list[tuple[str, str]], env: list[str]
) -> str:
    def some(names: list[str], most: int = 3) -> str:
        more = f" and {len(names) - most} more" if len(names) > most else ""
        return ", ".join(names[:most]) + more

    edits = [f"{base or 'nothing'} → {head or 'nothing'}" for base, head in args]
    parts = {"": files, "the resource ": resources, "args ": edits, "env ": env}
    said = (f"{kind}{some(names)}" for kind, names in parts.items() if names)
    return f"What differs from base: {'; '.join(said)}."


def _no_pinned_baseline(ref: str, expired: bool) -> _Words:
    return (
        f"The baseline of {ref} {'has expired' if expired else 'was never stored'}.",
        SET_BUILD,
    )


def _no_baseline(
    commit: str, searched: int, suite: str, expired: bool, branch: str | None, stores: bool
) -> _Words:
    cause = (
        f"Neither {commit[:7]} nor the {searched} commits before it have a baseline for the suite "
        f"{suite}{': it has expired' if expired else ''}."
    )
    branch = branch or "the target branch"
    if stores:
        return cause, "This run stores one, for the next to be compared with."
    if expired:
        return cause, SET_BUILD
    return cause, (
        f"{SET_BUILD} Or merge in a later commit of {branch}: each push stores one, if the "
        "workflow has `on: push` for that branch."
    )


def _base_not_built(commit: str, error: str, log: str) -> str:
    whole = " Its whole log is logs/base-build.log, in the results." if log else ""
    return f"Base, {commit[:7]}, does not build. {error}{whole}"


def _label_outgrown(metrics: list[str], more: int) -> _Words:
    names = ", ".join(metrics) + (f" and {more:,} more" if more else "")
    return (
        "The label `devbench-accept` covers only what the comment showed when it was added. "
        f"New or larger since: {names}.",
        "To accept that too, take the label off, add it again, and re-run the job.",
    )


def _merged_unannounced(pulls: list[int]) -> str:
    found = "This was found after merging, and no comment had shown it."
    if len(pulls) == 1:
        return found
    numbers = ", ".join(map(str, pulls))
    return f"{found} Pull requests {numbers} were measured together, so it may be another's."


def _no_job_sent_results(parts: list[str]) -> str:
    names = f" ({', '.join(parts)})" if len(parts) > 1 else ""
    return f"No measuring job sent results{names}. See why they failed or were skipped."


_UNUSABLE = "It reported no usable result."
_USED_ANYWAY = "when the wait ran out, and was used as it was."

SENTENCES: dict[Code, _Words | Callable[..., _Words]] = {
    # Sentences that an older format stored.
    Code.STORED_TEXT: "{text}",
    Code.STORED_PROBLEM: ("{cause}", "{remedy}"),
    Code.STORED_FAILURE: "It {how}.",
    Code.STORED_UNPAIRED: "{text}",
    # Why a launch failed. Each begins with "It", which `phrase` takes off.
    Code.CRASHED: "It {how}.",
    Code.TIMED_OUT: "It {how}.",
    Code.NOT_STAGED: "It could not be staged. {error:no_stop}.",
    Code.UNUSABLE_OUTPUT: _UNUSABLE + " {error:no_stop}.",
    Code.UNKNOWN_OUTPUT: _UNUSABLE + " No reader knows its output. Have it print a line such as "
    '{{"metric": "decode", "value": 41.2, "unit": "ms"}}, or give a metric a regex.',
    Code.UNKNOWN_FILES: _UNUSABLE + " No reader knows what is in {places:list}, or nothing was "
    "written there. Check results: in the config, or give a metric a regex.",
    Code.TOOK_DEVICE_DOWN: "It took the device down with it. {cause}",
    Code.ENTRY_FLAKED: "It failed {entry} in {failures} of {launches} launches.",
    # Why a case was not finished, through no fault of its program.
    Code.DEVICE_FAULT: ("{cause}", "{remedy}"),
    Code.DEVICE_UNFIT: "{error}",
    Code.FILE_CHANGED: (
        "{path} changed during the run, so it is no longer the file that was hashed.",
        "Run it again, and leave that file alone meanwhile.",
    ),
    Code.CANCELLED: ("The run was cancelled before this was measured.", "Run it again."),
    Code.BUG: (
        "This is a bug in devbench: {error:no_stop}, in {place}.",
        "Its traceback is in logs/devbench.log. Please report it, with that file.",
    ),
    Code.NO_TURN_IN_BUDGET: "The budget ran out before its turn: raise `budget`.",
    Code.NO_TURN_AFTER_HANG: "It was not launched, as another benchmark's failures used up the "
    "budget.",
    Code.NO_TURN_BEFORE_CANCEL: "The run was cancelled before its turn.",
    # Why base was not launched.
    Code.NO_BUILD: "The baseline has results, but no build to launch.",
    Code.VERSION_CHANGED: "Its `version` changed from {base:or_none} to {head}.",
    Code.COMMAND_NOT_STORED: "A command on PATH is not part of a build. To pair it, check out and "
    "build base in the job, and name that folder as base-dir.",
    Code.BASE_FILE_DAMAGED: "Base's {path} is damaged in its build. Store it again.",
    Code.BASE_FILE_MISSING: "Base's {path} is neither in its build nor in this runner's cache. "
    "Give the resource a url, or set store: true.",
    Code.BASE_FILE_NOT_FETCHED: "Base's {path} could not be fetched. {error}",
    Code.BASE_DIR_INCOMPLETE: "Base's files are not all in base-dir. {error}",
    Code.BASE_NOT_STAGED: "Base could not be staged. {error}",
    # How a case was measured.
    Code.READER_NOTE: "{text}",
    Code.LAUNCH_NOTE: "{text}",
    Code.NEVER_COUNTED: "{text}",
    Code.SAME_PAYLOAD: "Base and head have the same payload, so both ran the same code. To compare "
    "a script or program that it starts, list that as a resource, or use base-dir.",
    Code.EQUAL_BUILDS: "The files that base and head declare are the same, byte for byte. They "
    "were launched anyway, as a program on the host can read other files.",
    Code.SAME_CHECKOUT: "base-dir is head's own checkout, so both sides ran the same code.",
    Code.BASE_GIVEN_HEADS_FILE: "Base was given head's {path}. To give it its own, make the path "
    "relative.",
    Code.BASE_RAN_HEADS_SCRIPT: (
        "Both sides ran head's {path}.",
        "To give base its own, list it under `resources` and pass it as `{{name}}`; or pair "
        "through a checkout of base.",
    ),
    Code.BASE_LOADS_HEADS_LIBRARY: _loads_heads_library,
    Code.FILE_SHARED_BY_SIDES: (
        "One launch left {path} in the working directory, where both sides find it. If it is a "
        "cache, one may have used the other's work.",
        "Delete it, and have it written under `{{payload}}`, each side's own folder.",
    ),
    Code.RUNNERS_FILE_DIFFERS: (
        "{path} lies outside the checkout and is not the file that base had, so this change may "
        "not be the cause of a difference.",
        "If the job makes that file, make it in the workspace or in `$RUNNER_TEMP`.",
    ),
    Code.CLOCKS_CAPPED: "The phone capped its clocks during {launches} of {of} launches, which "
    "adds noise; all of them count. Cool it better, lower `max-temperature`, or set "
    "`fixed-performance: true`.",
    Code.COPIES_FAILED: "On the host, a pair runs copies of both payloads. If the program needs "
    "files that lie beside it, list them as libraries or resources, or pair it through base-dir.",
    Code.HEAD_FAILS_MORE: "Head failed in {failures} of {launches} launches, and base in "
    "{of_base:or_none}.",
    Code.HEAD_HANGS: "Head hung in {timeouts} of {launches} launches, and base in none. That is "
    "too seldom for a proof, and too often for a pass.",
    Code.FAILS_ON_TWIN: "On the phone {id} base kept failing, so its twins measured this: it "
    "{failure:phrase}.",
    Code.FILTER_FAILED: "Its entries could not be launched alone, so it was launched whole. "
    "Correct its `filter`, or set that to false.",
    Code.WORK_DIFFERS: "{what}: {base} in base, {head} in head.",
    Code.BOTH_FELL_BACK: "It asked for {accelerator}, and ran on the CPU instead.",
    Code.OUTPUT_UNREAD: (
        "No reader knows its output, such as “{line}”, so only its wall time was measured.",
        "Give a metric a `regex`, or set `reader: wall-time` if that is what you want.",
    ),
    Code.TAIL_MOVED: (
        "The {statistic} of {metric} looks {change:percent} worse, far more than its median.",
        "To test that, give the metric `statistic: [median, {statistic}]`.",
    ),
    Code.TOO_FEW_SAMPLES: (
        "The {statistic} of {metric} needs {needed} samples in a launch, and had {samples}.",
        "Make the program report more, or give that metric a `statistic` that needs fewer.",
    ),
    Code.SOAKED: "Each launch was measured hot, after its own side had run for {seconds:duration} "
    "(`soak`). The temperatures are from before that.",
    Code.SOAK_TOO_LONG: (
        "On {device}, no slowdown under `soak` can be proved in {seconds:duration}.",
        "Set `budget: {needed:minutes}`, or make up the difference with `confirm`.",
    ),
    Code.UNIT_VARIED: "{metric} was also reported in another kind of unit, which was left out.",
    Code.FLOOR_IN_OTHER_UNIT: "at-least is in {floor_unit}, but {metric} is in {unit:or_no_unit}, "
    "so that it has no floor.",
    # How a run went.
    Code.DEVICE_NOTE: "{device}: {text}",
    Code.DEVICE_CAME_BACK: "{device}: {cause} It came back, and the pair was run again.",
    Code.FAULT_AFTERWARDS: "{device}: After measuring: {fault:sentence}",
    Code.STILL_THROTTLED: "{device}: It was still throttled, at thermal status {status} "
    + _USED_ANYWAY,
    Code.STILL_HOT: "{device}: It was still at {celsius:.0f} °C, above max-temperature ({limit:g}) "
    + _USED_ANYWAY,
    Code.STILL_DRAINED: "{device}: It was still at {charge}% charge, below min-battery ({limit}%) "
    + _USED_ANYWAY,
    Code.OPTIONAL_DEVICE_LEFT_OUT: "{device} is optional, and was left out. {fault:sentence}",
    Code.TWIN_LEFT_OUT: "{device} dropped out, and left its work to its twins. {fault:sentence}",
    Code.TWIN_NOT_FREE: "{device} was not yet free when its twins had done its work.",
    Code.RESUMED: _resumed,
    Code.NOT_RESUMED: "Nothing was resumed: the earlier run measured other payloads, args, "
    "settings or devices.",
    Code.STARTED_AFRESH: _started_afresh,
    Code.BUDGET_SUFFICES: _budget_suffices,
    Code.BUDGET_TOO_SHORT: _budget_too_short,
    Code.SIDES_DIFFER: _sides_differ,
    Code.PHONE_MISSING: "Base was also measured on {model} ({id}), which this run did not find or "
    "use.",
    Code.BENCHMARK_LEFT_OUT: _left_out,
    Code.UNUSED_SETTING: _unused_setting,
    # Why a case or a metric has no comparison.
    Code.NO_METRIC: "It reported no metric.",
    Code.ENTRY_FAILED: lambda text: text or "It reported an error.",
    Code.NO_READING: "It was reported as {value:g}, which means that it could not be measured.",
    Code.NO_VALUE: "{side:capital} reported no usable value for it.",
    Code.NO_BASE_NUMBERS: "Base was not launched, and has no stored numbers.",
    Code.BASE_FAILED: "There is nothing to compare it with: base {failure:phrase}.",
    Code.BASE_ENTRY_FAILED: "There is nothing to compare it with: base fails.",
    Code.DEFINITION_CHANGED: "Its args or env changed, so base's stored numbers are of something "
    "else.",
    Code.UNIT_CHANGED: "Its unit changed from {base:or_none} to {head:or_none}.",
    Code.NEVER_IN_ONE_PAIR: "Base and head never reported it in the same pair.",
    Code.OTHER_HARDWARE: "Base's numbers are from different hardware ({model}).",
    Code.REMOVED: "Base has it, and head does not.",
    # What qualifies a verdict.
    Code.OTHER_DEVICE: "Base's numbers are from another device ({id}), and devices differ.",
    Code.OLDER_BASELINE: "The baseline is {commits:commits} before the merge base, so the cause "
    "may lie on the target branch.",
    Code.BUILD_NOISE: "These two builds do differ, but on the target branch the luck of a build "
    "moves this metric by up to {change:percent}. Reproducible builds would settle it.",
    Code.BUILD_NOISE_UNKNOWN: (
        "These two builds do differ, but by under {change:setting}, as two builds of one source "
        "can. It takes {steps} pushes to the target branch to learn how much yours do.",
        "If your builds are reproducible, set `threshold`, and a change like this counts at once.",
    ),
    Code.PROVED_TOGETHER: "It is proved together with the other models.",
    Code.PHONE_DISAGREES: (
        "The phone {id} disagrees with its twins: it shows {change:signed}, and they show "
        "{others:signed}.",
        "Check it with `devbench doctor`, or set `pool: false` to judge each phone by itself.",
    ),
    Code.NO_DIRECTION: "It moved, but nothing says which way is better: set `better` for this "
    "metric.",
    Code.NEGATIVE_VALUE: "Head's value is negative and base's is not: it may be an error code.",
    Code.TOO_GOOD: "That is a very large improvement: check that the work is still being done.",
    Code.NOT_EXACT: "It is declared `exact`, but its launches differ by enough to change the "
    "verdict. Remove `exact` to have it tested.",
    Code.SELDOM_REPORTED: "Both sides reported it in only {pairs} of {of} pairs.",
    Code.NAME_VARIES: "Only one launch reported a metric of this name. Give it a name that stays "
    "the same, with no time, count or id in it.",
    Code.SLOWER_WITH_NEW_ARGS: "Base is shown with its own args and env, which this change edits: "
    "with head's, it is no faster than head. If the benchmark is meant to change, raise its "
    "`version`.",
    Code.BASE_KEPT_ITS_ARGS: "With head's args and env base {failure:phrase}, so it is shown with "
    "its own. If the benchmark is meant to change, raise its `version`.",
    Code.ONLY_IN_WHOLE_LAUNCHES: "It looks slower only when the other entries run too.",
    Code.SLOW_NOW_AND_THEN: "Most launches are as fast as base's, but a few are so slow that the "
    "mean is {change:percent} worse.",
    Code.NOT_THE_SAME_WORK: "It is faster, but its output or its work is not base's.",
    Code.MUST_NOT_MOVE: "It is `exact`, gates and has no direction, so it must not move.",
    Code.OUTPUT_CHANGED: "Base gives “{base}”, and head “{head}”.",
    Code.OUTPUT_OFF: _output_off,
    Code.OUTPUT_SELDOM_DIFFERS: "It differed from base's in {differing} of {launches} launches, "
    "which may be chance.",
    Code.OUTPUT_WAVERS: (
        "Base disagrees with itself from one launch to the next, so this says nothing of head.",
        "Fix the program's seed, or give the output a `tolerance`.",
    ),
    Code.OUTPUT_MISSING: "Neither side gave this output. Check its `regex`, `file` or name.",
    # Why a profile names nothing, or less than it might.
    Code.NO_PROFILER: "devbench has no profiler for this kind of device. "
    "To see which function got slower, run it on Android or on a Linux host.",
    Code.PROFILER_FAILED: ("There is no profile: {cause}", "{remedy}"),
    Code.PROFILED_LAUNCH_FAILED: "There is no profile, as {side} failed under the profiler: "
    "{failure:sentence}",
    Code.NO_TURN_TO_PROFILE: "Worse slowdowns were profiled in its place. "
    "To profile this one, run it alone with `--only`.",
    Code.PROFILE_OF_ALL_ENTRIES: "No function is named, as its entries each run for a fixed time "
    "and were profiled together. A `filter` would let this one be profiled alone.",
    Code.NO_SYMBOLS: "In {side}, there are no symbols for {files:list}. "
    "To see function names, give the unstripped files as `symbols`.",
    Code.SYMBOLS_DO_NOT_MATCH: "In {side}, nothing under `symbols` is an unstripped copy of "
    "{files:list}. To see function names, give the files that were stripped to make them.",
    Code.NOT_ON_CPU: "No function grew by more than the sampling noise: the time is not on the "
    "CPU. Look for waiting, system calls, or work on an accelerator.",
    Code.GROWTH_NOT_PLACED: "No function grew by more than the noise of {samples:,} samples: the "
    "time is not on the CPU, or is spread too thinly to place.",
    Code.NOTHING_GREW: "No function grew by more than the sampling noise.",
    Code.NOTHING_KEPT: "The profiled launches wrote no file that matches {patterns:list}. "
    "`keep` is relative to the working directory.",
    # What pairs left open, and what would settle it.
    Code.LOOKS_BETTER: "It looks better, but {pairs} pairs do not prove that.",
    Code.LOOKS_WORSE: "It looks worse, but {pairs} pairs do not prove that.",
    Code.TOO_FEW_PAIRS: "{pairs:pairs} cannot tell a change from noise.",
    Code.TOO_NOISY: "Pairs scatter by {deviation:percent}, so these {pairs} leave room for a "
    "slowdown of {findable:percent}.",
    Code.TOO_NOISY_TO_CHECK: (
        "Base's own launches vary so much that the budget cannot rule out even {margin:setting}.",
        "Steady the benchmark, or raise `budget`.",
    ),
    Code.OUT_OF_TIME: "Time ran out before it was cleared: raise `budget`, or run it again with "
    "its launches kept (re-run the job, or `--resume`).",
    Code.NEEDS_CONFIRM: "To settle it, set `confirm: {seconds:minutes}`, which is spent only on "
    "what looks slower; or run it again with its launches kept (re-run the job, or `--resume`).",
    Code.NEEDS_STEADYING: "Steady the benchmark, or raise its threshold: `devbench calibrate` "
    "suggests one.",
    Code.NEEDS_LAUNCHES: "Proving {change:percent} needs about {pairs} pairs: raise `--launches`.",
    # What stored numbers left open.
    Code.DIFFERENT_TIMES: "The two sides were measured at different times, which proves nothing.",
    Code.STORED_TOO_NOISY: "Numbers from different times could have found {findable:findable}.",
    Code.NEEDS_BASE_BUILD: "Pairs would settle it: run with base's build, by `--baseline` or "
    "`--base-dir`.",
    Code.ONE_LAUNCH: "One launch cannot tell a change from noise: for a verdict, launch each side "
    "several times, or let `devbench run` pair them.",
    Code.SAMPLES: _samples,
    # Where head asks less of itself than base did; and small steps that add up.
    Code.GATING_METRIC_REMOVED: "It gated, and is no longer measured.",
    Code.GATE_DROPPED: "It no longer gates.",
    Code.DIRECTION_CHANGED: "Now {head} is better, not {base}.",
    Code.THRESHOLD_RAISED: "Its threshold rose from {base:setting} to {head:setting}.",
    Code.MARGIN_RAISED: "Its margin rose from {base:setting} to {head:setting}.",
    Code.FLOOR_RAISED: _floor_raised,
    Code.CREEP: _creep,
    # The search for a baseline.
    Code.FIRST_COMMIT: "This is the first commit, so there is nothing to compare it with.",
    Code.NO_PINNED_BASELINE: _no_pinned_baseline,
    Code.NO_BASELINE: _no_baseline,
    Code.SEARCH_FAILED: "{error}",
    Code.BASELINE_REFUSED: "{error}",
    Code.OTHER_PARTS_BUILD: "Base has no build for this part, so that of its other parts was used.",
    Code.HISTORY_LEFT_OUT: "The history was left out. {error}",
    Code.BASE_NOT_BUILT: _base_not_built,
    Code.BUILD_CHANGED: "The `build` command changed from {base!r} to {head!r}. Each side was "
    "built with its own.",
    Code.BASE_BUILT_AS_HEAD: "The `build` command changed from {base!r} to {head!r}, and base was "
    "built with the new one too, so what that change does was not measured. Keep build flags in a "
    "script of the repository, where each commit has its own.",
    # What the action adds to a report.
    Code.UPLOAD_FAILED: "The {artifact} could not be uploaded; the job's log says why. If the "
    "artifact quota is full, delete old artifacts, and lower `retention-days` or set "
    "`store-build: false`.",
    Code.LABEL_OUTGROWN: _label_outgrown,
    Code.MERGED_UNANNOUNCED: _merged_unannounced,
    # Why no verdict may rest on a job.
    Code.JOB_UNFINISHED: "The job was cancelled or killed before it had finished measuring.",
    Code.JOB_ERROR: "{error}",
    Code.RUNNER_FAILED: "The runner failed: {error}. Check its disk.",
    Code.JOB_SENT_NOTHING: "Its job sent no results. Re-run it, and check its runner.",
    Code.JOB_LEFT_NO_RESULTS: "The job left no results.",
    Code.NO_JOB_SENT_RESULTS: _no_job_sent_results,
    Code.PART_FAILED: "In part {part}: {failure:sentence}",
    Code.FORK_REPORTED: "The fork's run reported: {failure:sentence}",
    Code.OVERTAKEN: "A later commit was pushed before this one's verdict was in.",
    Code.REPORT_UNFINISHED: "The report was not finished, so this is not a pass. Re-run the job.",
}
