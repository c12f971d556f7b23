"""The closed list of reasons: all that `measure`, `judge` and the jobs can say beside a number.

A reason is a code and its facts. Each code has its sentence here, which `report.wording` fills in.
Codes are stored, so one that a release wrote must still open: see `format_2`.
"""

from collections.abc import Callable
from enum import Flag, StrEnum, auto
from functools import cache
from typing import Any, Self

from pydantic import Field, TypeAdapter, model_validator

from devbench.results.stored import Stored

_DEEPEST = 16
"""Levels of JSON in a reason that holds others. A fork's file could have hundreds."""

Words = str | tuple[str, str]
"""A format string over a reason's facts; or two, a cause and its remedy."""
SET_BUILD = "Set the action's `build` input, and it builds base itself."
RUNS_ON = {
    "binary": "a binary runs on `android` or `host`",
    "command": "this is no file here but a command on PATH, which runs only on the device `host`",
    "apk": "an APK runs only on `android`",
    "app": "an app runs only on `ios`",
}
_DIFFERENCES = {
    "files": "{files:some}",
    "resources": "the resource {resources:some}",
    "args": "args {args:edits}",
    "env": "env {env:some}",
}


class Effect(Flag):
    """What a reason means for its case, beyond being said."""

    NONE = 0
    UNPAIRS = auto()
    """It is why base was not launched, although there is a baseline."""
    WITHHOLDS = auto()
    """It keeps the title from ✅, whether it is of a result or of the run."""
    EXCUSES = auto()
    """It may be why its case looks worse, so `regressed` becomes an open `suspect`."""
    DISCOUNTS = auto()
    """The sides did not do the same work, so nothing in its result is `improved`."""
    NOTICE = auto()
    """It stands in the open, under the title, and not in the folded notes."""


_DOUBT = Effect.WITHHOLDS | Effect.NOTICE


class Reason(Stored):
    """Make one by calling its code: `Code.VERSION_CHANGED(base="1", head="2")`."""

    code: "Code"
    facts: dict[str, Any] = Field(default_factory=dict)

    @model_validator(mode="before")
    @classmethod
    def _with_typed_facts(cls, written: Any) -> Any:
        if not isinstance(written, dict):
            return written
        if not _is_shallow(written, _DEEPEST):
            raise ValueError("its reasons are nested too deeply")
        try:
            code: Code = _type(Code).validate_python(written["code"])
            return {"code": code, "facts": code.checked(written.get("facts", {}))}
        except (KeyError, TypeError, ValueError):
            raise ValueError("it is no reason that devbench knows, with its facts") from None

    def __hash__(self) -> int:
        return hash((self.code, repr(self.facts)))


class Code(StrEnum):
    """Each is its stored name, its words, the types of its facts, and its effect.

    Words that depend on a fact are a function that chooses them. It never writes a fact into them,
    as a fact's braces would then be read as fields. `report.wording` lists the formats.

    A change or a threshold is a fraction, and a time is in seconds. `error`, `how`, `cause`
    and `remedy` are another's words: a device's, a reader's or a program's. Reasons that differ
    only in their words share a code, and give those as `text`.
    """

    words: Words | Callable[..., Words]
    facts: dict[str, Any]
    effect: Effect

    def __new__(
        cls,
        name: str,
        words: Words | Callable[..., Words],
        facts: dict[str, Any] | None = None,
        effect: Effect = Effect.NONE,
    ) -> Self:
        code = str.__new__(cls, name)
        code._value_, code.words, code.facts, code.effect = name, words, facts or {}, effect
        return code

    def __call__(self, **facts: object) -> Reason:
        return Reason.model_construct(code=self, facts=facts)

    def checked(self, facts: dict[str, Any]) -> dict[str, Any]:
        """The facts that a file gives, each as its type. Raises if one is missing or wrong."""
        return {name: _type(kind).validate_python(facts[name]) for name, kind in self.facts.items()}

    # Sentences that an older format stored.
    STORED_TEXT = "stored-text", "{text}", {"text": str}
    STORED_PROBLEM = (
        "stored-problem",
        ("{cause}", "{remedy}"),
        {"cause": str, "remedy": str},
    )
    STORED_FAILURE = "stored-failure", "It {how}.", {"how": str}
    STORED_UNPAIRED = "stored-unpaired", "{text}", {"text": str}, Effect.UNPAIRS

    # Why a launch failed. Each begins with "It", which `wording.phrase` takes off.
    CRASHED = "crashed", "It {how}.", {"how": str}
    TIMED_OUT = "timed-out", "It {how}.", {"how": str}
    NOT_STAGED = "not-staged", "It could not be staged. {error:no_stop}.", {"error": str}
    UNUSABLE_OUTPUT = (
        "unusable-output",
        "It reported no usable result. {error:no_stop}.",
        {"error": str},
    )
    UNKNOWN_OUTPUT = (
        "unknown-output",
        "It reported no usable result. No reader knows its output. Have it print a line such as "
        '{{"metric": "decode", "value": 41.2, "unit": "ms"}}, or give a metric a regex.',
    )
    UNKNOWN_FILES = (
        "unknown-files",
        "It reported no usable result. No reader knows what is in {places:list}, or nothing was "
        "written there. Check results: in the config, or give a metric a regex.",
        {"places": list[str]},
    )
    TOOK_DEVICE_DOWN = (
        "took-device-down",
        "It took the device down with it. {cause}",
        {"cause": str},
    )
    ENTRY_FLAKED = (
        "entry-flaked",
        "It failed {entry} in {failures} of {launches} launches.",
        {"entry": str, "failures": int, "launches": int},
    )

    # Why a case was not finished, through no fault of its program.
    DEVICE_FAULT = (
        "device-fault",
        ("{cause}", "{remedy}"),
        {"cause": str, "remedy": str},
    )
    DEVICE_UNFIT = "device-unfit", "{error}", {"error": str}
    FILE_CHANGED = (
        "file-changed",
        (
            "{path} changed during the run, so it is no longer the file that was hashed.",
            "Run it again, and leave that file alone meanwhile.",
        ),
        {"path": str},
    )
    CANCELLED = (
        "cancelled",
        ("The run was cancelled before this was measured.", "Run it again."),
    )
    BUG = (
        "bug",
        (
            "This is a bug in devbench: {error:no_stop}, in {place}.",
            "Its traceback is in logs/devbench.log. Please report it, with that file.",
        ),
        {"error": str, "place": str},
    )
    NO_TURN = "no-turn", "{text}", {"text": str}

    # Why base was not launched.
    NO_BUILD = "no-build", "The baseline has results, but no build to launch.", None, Effect.UNPAIRS
    VERSION_CHANGED = (
        "version-changed",
        "Its `version` changed from {base:or none} to {head}.",
        {"base": str | None, "head": str},
        Effect.UNPAIRS,
    )
    COMMAND_NOT_STORED = (
        "command-not-stored",
        "A command on PATH is not part of a build. To launch base's too, set the action's `build`, "
        "use `--against`, or name a built checkout of base as base-dir.",
        None,
        Effect.UNPAIRS,
    )
    BASE_LOST = "base-lost", "{text}", {"text": str}, Effect.UNPAIRS | _DOUBT

    # How a case was measured.
    READER_NOTE = "reader-note", "{text}", {"text": str}
    LAUNCH_NOTE = "launch-note", "{text}", {"text": str}
    NEVER_COUNTED = "never-counted", "{text}", {"text": str}, _DOUBT
    SHARED_CODE = "shared-code", "{text}", {"text": str}, _DOUBT
    EQUAL_BUILDS = (
        "equal-builds",
        "The files that base and head declare are the same, byte for byte. They were launched "
        "anyway, as a program on the host can read other files.",
        None,
        Effect.NOTICE,
    )
    FILE_SHARED_BY_SIDES = (
        "file-shared-by-sides",
        (
            "One launch left {path} in the working directory, where both sides find it. If it is "
            "a cache, one may have used the other's work.",
            "Delete it, and have it written under `{{payload}}`, each side's own folder.",
        ),
        {"path": str},
        _DOUBT,
    )
    FILE_LEFT_ON_PHONE = (
        "file-left-on-phone",
        (
            "One launch left {path} on the phone, where both sides find it. If it is a cache, one "
            "may have used the other's work.",
            "Delete it, and have it written under `$TMPDIR`, of which each side has its own.",
        ),
        {"path": str},
        _DOUBT,
    )
    RUNNERS_FILE_DIFFERS = (
        "runners-file-differs",
        (
            "{path} lies outside the checkout and is not the file that base had, so this change "
            "may not be the cause of a difference.",
            "If the job makes that file, make it in the workspace or in `$RUNNER_TEMP`.",
        ),
        {"path": str},
        Effect.EXCUSES | Effect.NOTICE,
    )
    TOOLCHAINS_DIFFER = (
        "toolchains-differ",
        (
            "Base's {file} was made by {base}, and head's by {head}, which may cause or hide a "
            "difference.",
            "Give devbench the `build` command, so that it can build both alike.",
        ),
        {"file": str, "base": str, "head": str},
        Effect.EXCUSES | _DOUBT,
    )
    CLOCKS_CAPPED = (
        "clocks-capped",
        "The phone capped its clocks during {launches} of {of} launches, which adds noise; all "
        "of them count. Point a fan at it, or make each launch shorter.",
        {"launches": int, "of": int},
    )
    COPIES_FAILED = (
        "copies-failed",
        "On the host, both builds are run from copies. If the program needs files that lie "
        "beside it, list them as libraries or resources, or give a checkout of base as base-dir.",
    )
    HEAD_FAILS_MORE = (
        "head-fails-more",
        "Head failed in {failures} of {launches} launches, and base in {of_base:or none}.",
        {"failures": int, "launches": int, "of_base": int},
    )
    HEAD_HANGS = (
        "head-hangs",
        "Head hung in {timeouts} of {launches} launches, and base in none. That is too seldom "
        "for a proof, and too often for a pass.",
        {"timeouts": int, "launches": int},
        _DOUBT,
    )
    FAILS_ON_TWIN = (
        "fails-on-twin",
        "On the phone {id} base kept failing, so the others of its model measured this: it "
        "{failure:phrase}.",
        {"id": str, "failure": Reason},
        Effect.NOTICE,
    )
    FILTER_FAILED = (
        "filter-failed",
        "Its entries could not be launched alone, so it was launched whole. Correct its "
        "`filter`, or set that to false.",
    )
    NOT_INTERLEAVED = (
        "not-interleaved",
        "It was measured in plain pairs, and not interleaved: {why}.",
        {"why": str},
    )
    WORK_DIFFERS = (
        "work-differs",
        "{what}: {base} in base, {head} in head.",
        {"what": str, "base": str, "head": str},
        _DOUBT | Effect.DISCOUNTS,
    )
    BOTH_FELL_BACK = (
        "both-fell-back",
        "It asked for {accelerator}, and ran on the CPU instead.",
        {"accelerator": str},
    )
    NOTHING_IN_COMMON = (
        "nothing-in-common",
        (
            "The two have no metric in common ({base:some} against {head:some}), so their wall "
            "time was compared.",
            "If two of those mean the same, say so with `--same NAME=NAME`.",
        ),
        {"base": list[str], "head": list[str]},
        Effect.NOTICE,
    )
    OUTPUT_UNREAD = (
        "output-unread",
        (
            "No reader knows its output, such as “{line}”, so only its wall time was measured.",
            "Give a metric a `regex`, or set `reader: wall-time` if that is what you want.",
        ),
        {"line": str},
        Effect.NOTICE,
    )
    TAIL_MOVED = (
        "tail-moved",
        (
            "The {statistic} of {metric} looks {change:percent} worse, far more than its median.",
            "To test that, give the metric `statistic: [median, {statistic}]`.",
        ),
        {"metric": str, "statistic": str, "change": float},
        _DOUBT,
    )
    TOO_FEW_SAMPLES = (
        "too-few-samples",
        (
            "The {statistic} of {metric} needs {needed} samples in a launch, and had {samples}.",
            "Make the program report more, or give that metric a `statistic` that needs fewer.",
        ),
        {"metric": str, "statistic": str, "samples": int, "needed": int},
        _DOUBT,
    )
    SOAKED = (
        "soaked",
        "Each launch was measured hot, after its own side had run for {seconds:duration} "
        "(`soak`). The temperatures are from before that.",
        {"seconds": float},
    )
    SOAK_TOO_LONG = (
        "soak-too-long",
        (
            "On {device}, no slowdown under `soak` can be proved in {seconds:duration}.",
            "Set `budget: {needed:minutes}`, or make up the difference with `confirm`.",
        ),
        {"device": str, "seconds": float, "needed": float},
        Effect.NOTICE,
    )
    UNIT_VARIED = (
        "unit-varied",
        "{metric} was also reported in another kind of unit, which was left out.",
        {"metric": str},
    )
    FLOOR_IN_OTHER_UNIT = (
        "floor-in-other-unit",
        "at-least is in {floor_unit}, but {metric} is in {unit:or no unit}, so that it has no "
        "floor.",
        {"floor_unit": str, "metric": str, "unit": str},
    )
    LIMIT_IN_OTHER_UNIT = (
        "limit-in-other-unit",
        "The limit of {metric} was not checked: it is in {limit_unit}, but the metric is in "
        "{unit:or no unit}.",
        {"limit_unit": str, "metric": str, "unit": str},
        _DOUBT,
    )
    LIMIT_WITHOUT_DIRECTION = (
        "limit-without-direction",
        (
            "The limit of {metric} was not checked, as it is not known which way is better.",
            "Set `better: lower` or `higher`.",
        ),
        {"metric": str},
        _DOUBT,
    )

    # How a run went.
    DEVICE_NOTE = "device-note", "{device}: {text}", {"device": str, "text": str}
    DEVICE_CAME_BACK = (
        "device-came-back",
        "{device}: {cause} It came back, and its launches were repeated.",
        {"device": str, "cause": str},
    )
    FAULT_AFTERWARDS = (
        "fault-afterwards",
        "{device}: After measuring: {fault:sentence}",
        {"device": str, "fault": Reason},
        Effect.NOTICE,
    )
    DEVICE_NOT_READY = "device-not-ready", "{text}", {"text": str}, Effect.NOTICE
    OPTIONAL_DEVICE_LEFT_OUT = (
        "optional-device-left-out",
        "{device} is optional, and was left out. {fault:sentence}",
        {"device": str, "fault": Reason},
        Effect.NOTICE,
    )
    TWIN_LEFT_OUT = (
        "twin-left-out",
        "{device} dropped out, and left its work to the others of its model. {fault:sentence}",
        {"device": str, "fault": Reason},
        Effect.NOTICE,
    )
    TWIN_NOT_FREE = (
        "twin-not-free",
        "{device} was not yet free when the others of its model had done its work.",
        {"device": str},
    )
    RESUMED = (
        "resumed",
        lambda asked, **_: (
            "This goes on from {launches:count earlier launch/earlier launches} of the same two "
            "builds.",
            "To start afresh, leave out `--resume`."
            if asked
            else "To start afresh, add the label `devbench-afresh` and re-run the job.",
        ),
        {"launches": int, "asked": bool},
        Effect.NOTICE,
    )
    NOT_RESUMED = (
        "not-resumed",
        "Nothing was resumed: the earlier run measured other builds, args, settings or devices.",
        None,
        Effect.NOTICE,
    )
    STARTED_AFRESH = (
        "started-afresh",
        "This run started afresh, and set aside {attempts:count earlier attempt} that ended "
        "`{conclusion}`.",
        {"attempts": int, "conclusion": str},
        Effect.NOTICE,
    )
    BUDGET_SUFFICES = (
        "budget-suffices",
        lambda change, **_: (
            "On {device}, {seconds:duration} can prove "
            + (
                "a slowdown that is far larger than the noise"
                if change is None
                else "{change:findable}"
            )
            + " in a typical metric. The shortest proof takes {needed:duration}."
        ),
        {"device": str, "seconds": float, "needed": float, "change": float | None},
    )
    BUDGET_TOO_SHORT = (
        "budget-too-short",
        (
            "On {device}, launching every benchmark once a side takes {screening:duration} and "
            "a proof up to {proof:duration} more, so {seconds:duration} may not prove even a "
            "very large slowdown.",
            "Set `confirm: {confirm:minutes}`, which is spent only on what looks slower.",
        ),
        {"device": str, "seconds": float, "screening": float, "proof": float, "confirm": float},
        Effect.NOTICE,
    )
    SIDES_DIFFER = (
        "sides-differ",
        lambda **differ: (
            "What differs from base: "
            + "; ".join(words for kind, words in _DIFFERENCES.items() if differ[kind])
            + "."
        ),
        {"files": list[str], "resources": list[str], "args": list[tuple[str, str]]}
        | {"env": list[str]},
        Effect.NOTICE,
    )
    PHONE_MISSING = (
        "phone-missing",
        "Base was also measured on {model} ({id}), which this run did not find or use.",
        {"model": str, "id": str},
        Effect.NOTICE,
    )
    BENCHMARK_LEFT_OUT = (
        "benchmark-left-out",
        lambda kind, **_: (
            "{benchmark} was left out, as it cannot run on {devices:or a phone}"
            + (f": {RUNS_ON[kind]}." if kind in RUNS_ON else ".")
        ),
        {"benchmark": str, "devices": list[str], "kind": str},
        Effect.NOTICE,
    )
    ONLY_MATCHED_NOTHING = (
        "only-matched-nothing",
        (
            "--only: there is no benchmark named {text!r}, and no such metric was reported.",
            "Write a name as a report prints it.",
        ),
        {"text": str},
        _DOUBT,
    )
    UNUSED_SETTING = (
        "unused-setting",
        "No metric of {benchmark} matches {pattern!r} in its config. {metrics:nearest {pattern}}",
        {"benchmark": str, "pattern": str, "metrics": list[str]},
        Effect.NOTICE,
    )

    # Why a case or a metric has no comparison.
    NO_METRIC = "no-metric", "It reported no metric."
    ENTRY_FAILED = "entry-failed", "{text:or It reported an error.}", {"text": str}
    NO_READING = (
        "no-reading",
        "It was reported as {value:g}, which means that it could not be measured.",
        {"value": float},
    )
    NO_VALUE = "no-value", "{side:capital} reported no usable value for it.", {"side": str}
    NO_BASE_NUMBERS = "no-base-numbers", "Base was not launched, and has no stored numbers."
    BASE_FAILED = (
        "base-failed",
        "There is nothing to compare it with: base {failure:phrase}.",
        {"failure": Reason},
    )
    BASE_ENTRY_FAILED = "base-entry-failed", "There is nothing to compare it with: base fails."
    DEFINITION_CHANGED = (
        "definition-changed",
        "Its args or env changed, so base's stored numbers are of something else.",
    )
    UNIT_CHANGED = (
        "unit-changed",
        "Its unit changed from {base:or none} to {head:or none}.",
        {"base": str, "head": str},
    )
    NEVER_IN_ONE_PAIR = (
        "never-in-one-pair",
        "Base and head never reported it in launches that ran side by side.",
    )
    OTHER_HARDWARE = (
        "other-hardware",
        "Base's numbers are from different hardware ({model}).",
        {"model": str},
    )
    REMOVED = "removed", "Base has it, and head does not."

    # What qualifies a verdict.
    OTHER_DEVICE = (
        "other-device",
        "Base's numbers are from another device ({id}), and devices differ.",
        {"id": str},
    )
    OLDER_BASELINE = (
        "older-baseline",
        "The baseline is {commits:count commit} before the merge base, so the cause may lie on the "
        "target branch.",
        {"commits": int},
    )
    BUILD_NOISE = (
        "build-noise",
        "These two builds do differ, but on the target branch chance differences between builds "
        "move this metric by up to {change:percent}. Reproducible builds would settle it.",
        {"change": float},
    )
    BUILD_NOISE_UNKNOWN = (
        "build-noise-unknown",
        (
            "These two builds do differ, but by under {change:setting}, as two builds of one "
            "source can. It takes {steps} pushes to the target branch to learn how much yours do.",
            "If your builds are reproducible, set `threshold`, and a change like this counts at "
            "once.",
        ),
        {"change": float, "steps": int},
    )
    PAST_LIMIT = (
        "past-limit",
        "It is past its limit of {limit:amount {unit}}{main_too:if , and so is base}.",
        {"limit": float, "unit": str, "main_too": bool},
    )
    NEAR_LIMIT = (
        "near-limit",
        "It is too near its limit of {limit:amount {unit}} to tell whether it has crossed it.",
        {"limit": float, "unit": str},
    )
    PROVED_TOGETHER = "proved-together", "It is proved together with the other models."
    PHONE_DISAGREES = (
        "phone-disagrees",
        (
            "The phone {id} disagrees with the others of its model: on it the value is "
            "{change:moved} than base's, and on them {others:moved}.",
            "Check it with `devbench doctor`, or set `pool: false` to judge each phone by itself.",
        ),
        {"id": str, "change": float, "others": float},
    )
    NO_DIRECTION = (
        "no-direction",
        "It moved, but nothing says which way is better: set `better` for this metric.",
    )
    NEGATIVE_VALUE = (
        "negative-value",
        "Head's value is negative and base's is not: it may be an error code.",
    )
    TOO_GOOD = (
        "too-good",
        "That is a very large improvement: check that the work is still being done.",
    )
    NOT_EXACT = (
        "not-exact",
        "It is declared `exact`, but its launches differ by enough to change the verdict. Remove "
        "`exact` to have it tested.",
    )
    SELDOM_REPORTED = (
        "seldom-reported",
        "Both sides reported it in only {pairs} of {of} tries.",
        {"pairs": int, "of": int},
    )
    NAME_VARIES = (
        "name-varies",
        "Only one launch reported a metric of this name. Give it a name that stays the same, "
        "with no time, count or id in it.",
    )
    SLOWER_WITH_NEW_ARGS = (
        "slower-with-new-args",
        "Base is shown with its own args and env, which this change edits: with head's, it is no "
        "faster than head. If the benchmark is meant to change, raise its `version`.",
    )
    BASE_KEPT_ITS_ARGS = (
        "base-kept-its-args",
        "With head's args and env base {failure:phrase}, so it is shown with its own. If the "
        "benchmark is meant to change, raise its `version`.",
        {"failure": Reason},
    )
    ONLY_IN_WHOLE_LAUNCHES = (
        "only-in-whole-launches",
        "It looks slower only when the other entries run too.",
    )
    SLOW_NOW_AND_THEN = (
        "slow-now-and-then",
        "Most launches are as fast as base's, but a few are so slow that the mean is "
        "{change:percent} worse.",
        {"change": float},
    )
    NOT_THE_SAME_WORK = (
        "not-the-same-work",
        "It is faster, but its output or its work is not base's.",
    )
    SECONDARY_MUCH_WORSE = (
        "secondary-much-worse",
        (
            "It is usually only for information, but looks too much worse for a pass.",
            "Give it `gate: true` to have it checked in full, or `gate: false` to let it pass.",
        ),
    )
    MUST_NOT_MOVE = (
        "must-not-move",
        "It is `exact` with `gate: true`, and neither way is better, so it must not move.",
    )
    OUTPUT_CHANGED = (
        "output-changed",
        "Base gives “{base}”, and head “{head}”.",
        {"base": str, "head": str},
    )
    OUTPUT_OFF = (
        "output-off",
        lambda size, error, **_: (
            "Base gives {base}, and head {head}."
            if size == 1
            else "{differing:,} of {size:,} numbers are not base's. The largest error"
            + ("" if error is None else ", by {error:.3g},")
            + " is at {index}: base gives {base}, and head {head}."
        ),
        {"base": str, "head": str, "index": list[int], "error": float | None}
        | {"differing": int, "size": int},
    )
    OUTPUT_SELDOM_DIFFERS = (
        "output-seldom-differs",
        "It differed from base's in {differing} of {launches} launches, which may be chance.",
        {"differing": int, "launches": int},
    )
    OUTPUT_WAVERS = (
        "output-wavers",
        (
            "Base disagrees with itself from one launch to the next, so this says nothing of head.",
            "Fix the program's seed, or give the output a `tolerance`.",
        ),
    )
    OUTPUT_MISSING = (
        "output-missing",
        "Neither side gave this output. Check its `regex`, `file` or name.",
    )

    # Why a profile names nothing, or less than it might.
    NO_PROFILER = (
        "no-profiler",
        "devbench has no profiler for this kind of device. To see which function got slower, run "
        "it on Android or on a Linux host.",
    )
    PROFILER_FAILED = (
        "profiler-failed",
        ("There is no profile: {cause}", "{remedy}"),
        {"cause": str, "remedy": str},
    )
    PROFILED_LAUNCH_FAILED = (
        "profiled-launch-failed",
        "There is no profile, as {side} failed under the profiler: {failure:sentence}",
        {"side": str, "failure": Reason},
    )
    NO_TURN_TO_PROFILE = (
        "no-turn-to-profile",
        "Worse slowdowns were profiled in its place. To profile this one, run it alone with "
        "`--only`.",
    )
    PROFILE_OF_ALL_ENTRIES = (
        "profile-of-all-entries",
        "No function is named, as its entries each run for a fixed time and were profiled "
        "together. A `filter` would let this one be profiled alone.",
    )
    NO_SYMBOLS = (
        "no-symbols",
        "In {side}, there are no symbols for {files:list}. To see function names, give the "
        "unstripped files as `symbols`.",
        {"side": str, "files": list[str]},
    )
    SYMBOLS_DO_NOT_MATCH = (
        "symbols-do-not-match",
        "In {side}, nothing under `symbols` is an unstripped copy of {files:list}. To see "
        "function names, give the files that were stripped to make them.",
        {"side": str, "files": list[str]},
    )
    NOT_ON_CPU = (
        "not-on-cpu",
        "The profile shows CPU time to be flat, so the time is not on the CPU. Look for waiting, "
        "system calls, or work on an accelerator.",
    )
    GROWTH_NOT_PLACED = (
        "growth-not-placed",
        "The profile could not tell where the time went, from {samples:,} samples.",
        {"samples": int},
    )
    NOTHING_GREW = "nothing-grew", "No function grew by more than the sampling noise."
    NOTHING_KEPT = (
        "nothing-kept",
        "The profiled launches wrote no file that matches {patterns:list}. `keep` is relative to "
        "the working directory.",
        {"patterns": list[str]},
    )

    # What pairs left open, and what would settle it.
    LOOKS_BETTER = (
        "looks-better",
        "It looks better, but the launches so far do not prove that.",
        {"pairs": int},
    )
    LOOKS_WORSE = (
        "looks-worse",
        "It looks worse, but the launches so far do not prove that.",
        {"pairs": int},
    )
    TOO_FEW_PAIRS = (
        "too-few-pairs",
        "There were too few launches to tell a change from noise.",
        {"pairs": int},
    )
    TOO_NOISY = (
        "too-noisy",
        "Its launches vary by {deviation:percent}, so {findable:hidden}.",
        {"pairs": int, "deviation": float, "findable": float},
    )
    TOO_NOISY_TO_CHECK = (
        "too-noisy-to-check",
        (
            "Base's own launches vary so much that the budget cannot rule out even "
            "{margin:setting}.",
            "Steady the benchmark, or raise `budget`.",
        ),
        {"margin": float},
    )
    OUT_OF_TIME = (
        "out-of-time",
        "Time ran out before a slowdown was ruled out: raise `budget`, or run it again with its "
        "launches kept (re-run the job, or `--resume`).",
    )
    NEEDS_CONFIRM = (
        "needs-confirm",
        "To settle it, set `confirm: {seconds:minutes}`, which is spent only on what looks "
        "slower; or run it again with its launches kept (re-run the job, or `--resume`).",
        {"seconds": float},
    )
    NEEDS_STEADYING = (
        "needs-steadying",
        "Steady the benchmark, or raise its threshold: `devbench calibrate` shows its noise.",
    )
    NEEDS_LAUNCHES = (
        "needs-launches",
        "Proving {change:percent} needs about `--launches {pairs}`.",
        {"change": float, "pairs": int},
    )

    # What stored numbers left open.
    DIFFERENT_TIMES = (
        "different-times",
        "The two sides were measured at different times, which proves nothing.",
    )
    STORED_TOO_NOISY = (
        "stored-too-noisy",
        "These numbers are from different times, so {findable:hidden}.",
        {"findable": float},
    )
    NEEDS_BASE_BUILD = (
        "needs-base-build",
        "To settle it, let `devbench run` launch base's build too, by `--baseline` or "
        "`--base-dir`.",
    )
    ONE_LAUNCH = (
        "one-launch",
        "One launch cannot tell a change from noise: for a verdict, launch each side several "
        "times, or let `devbench run` launch them in turns.",
    )
    SAMPLES = (
        "samples",
        lambda samples, **_: (
            ("{side:capital} has one sample.")
            if samples == 1
            else (
                "{side:capital} has {samples} samples in {launches:count launch/launches}, from "
                "{low:amount} to {high:amount {unit}}."
            )
        ),
        {"side": str, "samples": int, "launches": int, "low": float, "high": float, "unit": str},
    )

    # Where head asks less of itself than base did; and small steps that add up.
    GATING_METRIC_REMOVED = "gating-metric-removed", "It counted, and is no longer measured."
    GATE_DROPPED = "gate-dropped", "It no longer counts."
    DIRECTION_CHANGED = (
        "direction-changed",
        "Now {head} is better, not {base}.",
        {"base": str, "head": str},
    )
    THRESHOLD_RAISED = (
        "threshold-raised",
        "Its threshold rose from {base:setting} to {head:setting}.",
        {"base": float, "head": float},
    )
    MARGIN_RAISED = (
        "margin-raised",
        "Its margin rose from {base:setting} to {head:setting}.",
        {"base": float, "head": float},
    )
    FLOOR_RAISED = (
        "floor-raised",
        "Its `at-least` rose from {base:amount {base_unit}} to {head:amount {unit}}.",
        {"base": float, "base_unit": str, "head": float, "unit": str},
    )
    LIMIT_LOOSENED = (
        "limit-loosened",
        "Its limit went from {base:amount {unit}} to {head:amount {unit}}.",
        {"base": float, "head": float, "unit": str},
    )
    SETTING_REMOVED = "setting-removed", "It no longer has its `{setting}`.", {"setting": str}
    RENAMED = (
        "renamed",
        "{head} is compared with base's {base}, which differs only in name.",
        {"base": str, "head": str},
    )
    CREEP = (
        "creep",
        "It got {change:size} worse in {steps} small steps since {since:.7}, and is now "
        "{level:amount {unit}}.",
        {"change": float, "steps": int, "since": str, "level": float, "unit": str},
    )

    # The search for a baseline.
    FIRST_BASELINE = (
        "first-baseline",
        "This run is stored as a baseline, which the next pull request or push is compared with.",
        None,
        Effect.NOTICE,
    )
    FIRST_COMMIT = (
        "first-commit",
        "This is the first commit, so there is nothing to compare it with.",
    )
    NO_PINNED_BASELINE = (
        "no-pinned-baseline",
        lambda expired, **_: (
            "The baseline of {ref} " + ("has expired." if expired else "was never stored."),
            SET_BUILD,
        ),
        {"ref": str, "expired": bool},
    )
    NO_BASELINE = (
        "no-baseline",
        lambda stores, expired, **_: (
            "Neither {commit:.7} nor the {searched} commits before it have a baseline for "
            "`{suite}`{expired:if : it has expired}.",
            ""
            if stores
            else SET_BUILD
            if expired
            else SET_BUILD + " Or merge in a later commit of {branch:or the target branch}: each "
            "push stores one, if the workflow has `on: push` for that branch.",
        ),
        {"commit": str, "searched": int, "suite": str, "expired": bool, "branch": str | None}
        | {"stores": bool},
    )
    SEARCH_FAILED = "search-failed", "{error}", {"error": str}
    BASELINE_REFUSED = "baseline-refused", "{error}", {"error": str}, Effect.NOTICE
    OTHER_PARTS_BUILD = (
        "other-parts-build",
        "Base has no build for this part, so that of its other parts was used.",
        None,
        Effect.NOTICE,
    )
    HISTORY_LEFT_OUT = "history-left-out", "The history was left out. {error}", {"error": str}
    BASE_NOT_BUILT = (
        "base-not-built",
        "Base, {commit:.7}, does not build. {error}{log:if  Its whole log is "
        "logs/base-build.log, in the results.}",
        {"commit": str, "error": str, "log": str},
        _DOUBT,
    )
    BUILD_CHANGED = (
        "build-changed",
        "The `build` command changed from {base!r} to {head!r}. Each side was built with its own.",
        {"base": str, "head": str},
        Effect.NOTICE,
    )
    BASE_BUILT_AS_HEAD = (
        "base-built-as-head",
        "The `build` command changed from {base!r} to {head!r}, and base was built with the new "
        "one too, so what that change does was not measured. Keep build flags in a script of the "
        "repository, where each commit has its own.",
        {"base": str, "head": str},
        _DOUBT,
    )
    WORKFLOW_CHANGED = (
        "workflow-changed",
        "The job that builds has changed in {file}, and base was built in the new job too, so "
        "what that change does to the build was not measured. Keep the build's set-up in a script "
        "of the repository, where each commit has its own.",
        {"file": str},
        _DOUBT,
    )

    # What the action adds to a report.
    UPLOAD_FAILED = (
        "upload-failed",
        "The {artifact} could not be uploaded; the job's log says why. If the artifact quota is "
        "full, delete old artifacts, and lower `retention-days` or set `store-build: false`.",
        {"artifact": str},
        Effect.NOTICE,
    )
    LABEL_OUTGROWN = (
        "label-outgrown",
        (
            "The label `devbench-accept` covers only what was reported when it was added. "
            "New or larger since: {metrics:list}{more:if  and {more:,} more}.",
            "To accept that too, take the label off and add it again.",
        ),
        {"metrics": list[str], "more": int},
        Effect.NOTICE,
    )
    LABEL_UNREAD = (
        "label-unread",
        (
            "GitHub did not say what the label `devbench-accept` covers, if it is there.",
            "So it accepts nothing: re-run the job.",
        ),
        None,
        Effect.NOTICE,
    )
    MERGED_UNANNOUNCED = (
        "merged-unannounced",
        lambda pulls: (
            "This was found after merging, and no comment had shown it."
            + (
                ""
                if len(pulls) == 1
                else " Pull requests {pulls:list} were measured together, so it may be another's."
            )
        ),
        {"pulls": list[int]},
        Effect.NOTICE,
    )

    # Why no verdict may rest on a job.
    JOB_UNFINISHED = (
        "job-unfinished",
        "The job was cancelled or killed before it had finished measuring.",
    )
    JOB_ERROR = "job-error", "{error}", {"error": str}
    PART_FAILED = (
        "part-failed",
        "In part {part}: {failure:sentence}",
        {"part": str, "failure": Reason},
    )
    FORK_REPORTED = (
        "fork-reported",
        "The fork's run reported: {failure:sentence}",
        {"failure": Reason},
    )
    OVERTAKEN = "overtaken", "A later commit was pushed before this one's verdict was in."
    REPORT_UNFINISHED = (
        "report-unfinished",
        "The report was not finished, so this is not a pass. Re-run the job.",
    )


def _is_shallow(node: object, levels: int) -> bool:
    if not isinstance(node, dict):
        return True
    return levels > 0 and all(_is_shallow(child, levels - 1) for child in node.values())


@cache
def _type(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


Reason.model_rebuild()
