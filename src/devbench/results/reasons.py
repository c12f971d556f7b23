"""The closed list of reasons: all that `measure`, `judge` and the jobs can say beside a number.

A reason is a code and its facts. Only `report.wording` makes a sentence of one. Codes are stored,
and `--format json` prints them, so none is ever renamed.
"""

from enum import Flag, StrEnum, auto
from functools import cache
from typing import Any, Self

from pydantic import Field, TypeAdapter, model_validator

from devbench.results.stored import Stored

_DEEPEST = 16
"""Levels of JSON in a reason that holds others. A fork's file could have hundreds."""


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
_BASE_LOST = Effect.UNPAIRS | _DOUBT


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
            code = Code(written["code"])
            return {"code": code, "facts": code.checked(written.get("facts", {}))}
        except (KeyError, TypeError, ValueError):
            raise ValueError("it is no reason that devbench knows, with its facts") from None

    def __hash__(self) -> int:
        return hash((self.code, repr(self.facts)))


class Code(StrEnum):
    """Each is its stored name, the types of its facts, and its effect.

    A change or a threshold is a fraction, and a time is in seconds. `error`, `how`, `cause`,
    `remedy` and `text` are another's words: a device's, a reader's or a program's.
    """

    facts: dict[str, Any]
    effect: Effect

    def __new__(
        cls, name: str, facts: dict[str, Any] | None = None, effect: Effect = Effect.NONE
    ) -> Self:
        code = str.__new__(cls, name)
        code._value_, code.facts, code.effect = name, facts or {}, effect
        return code

    def __call__(self, **facts: object) -> Reason:
        return Reason.model_construct(code=self, facts=facts)

    def checked(self, facts: dict[str, Any]) -> dict[str, Any]:
        """The facts that a file gives, each as its type. Raises if one is missing or wrong."""
        return {name: _type(kind).validate_python(facts[name]) for name, kind in self.facts.items()}

    # Sentences that an older format stored.
    STORED_TEXT = "stored-text", {"text": str}
    STORED_PROBLEM = "stored-problem", {"cause": str, "remedy": str}
    STORED_FAILURE = "stored-failure", {"how": str}
    STORED_UNPAIRED = "stored-unpaired", {"text": str}, Effect.UNPAIRS

    # Why a launch failed.
    CRASHED = "crashed", {"how": str}
    TIMED_OUT = "timed-out", {"how": str}
    NOT_STAGED = "not-staged", {"error": str}
    UNUSABLE_OUTPUT = "unusable-output", {"error": str}
    UNKNOWN_OUTPUT = "unknown-output"
    UNKNOWN_FILES = "unknown-files", {"places": list[str]}
    TOOK_DEVICE_DOWN = "took-device-down", {"cause": str}
    ENTRY_FLAKED = "entry-flaked", {"entry": str, "failures": int, "launches": int}

    # Why a case was not finished, through no fault of its program.
    DEVICE_FAULT = "device-fault", {"cause": str, "remedy": str}
    DEVICE_UNFIT = "device-unfit", {"error": str}
    FILE_CHANGED = "file-changed", {"path": str}
    CANCELLED = "cancelled"
    BUG = "bug", {"error": str, "place": str}
    NO_TURN_IN_BUDGET = "no-turn-in-budget"
    NO_TURN_AFTER_HANG = "no-turn-after-hang"
    NO_TURN_BEFORE_CANCEL = "no-turn-before-cancel"

    # Why base was not launched.
    NO_BUILD = "no-build", None, Effect.UNPAIRS
    VERSION_CHANGED = "version-changed", {"base": str | None, "head": str}, Effect.UNPAIRS
    COMMAND_NOT_STORED = "command-not-stored", None, Effect.UNPAIRS
    BASE_FILE_DAMAGED = "base-file-damaged", {"path": str}, _BASE_LOST
    BASE_FILE_MISSING = "base-file-missing", {"path": str}, _BASE_LOST
    BASE_FILE_NOT_FETCHED = "base-file-not-fetched", {"path": str, "error": str}, _BASE_LOST
    BASE_DIR_INCOMPLETE = "base-dir-incomplete", {"error": str}, _BASE_LOST
    BASE_NOT_STAGED = "base-not-staged", {"error": str}, _BASE_LOST

    # How a case was measured.
    READER_NOTE = "reader-note", {"text": str}
    LAUNCH_NOTE = "launch-note", {"text": str}
    NEVER_COUNTED = "never-counted", {"text": str}, _DOUBT
    SAME_PAYLOAD = "same-payload", None, _DOUBT
    EQUAL_BUILDS = "equal-builds", None, Effect.NOTICE
    SAME_CHECKOUT = "same-checkout", None, _DOUBT
    BASE_GIVEN_HEADS_FILE = "base-given-heads-file", {"path": str}, _DOUBT
    BASE_RAN_HEADS_SCRIPT = "base-ran-heads-script", {"path": str}, _DOUBT
    BASE_LOADS_HEADS_LIBRARY = "base-loads-heads-library", {"path": str, "forced": bool}, _DOUBT
    FILE_SHARED_BY_SIDES = "file-shared-by-sides", {"path": str}, _DOUBT
    RUNNERS_FILE_DIFFERS = "runners-file-differs", {"path": str}, Effect.EXCUSES | Effect.NOTICE
    CLOCKS_CAPPED = "clocks-capped", {"launches": int, "of": int}
    COPIES_FAILED = "copies-failed"
    HEAD_FAILS_MORE = "head-fails-more", {"failures": int, "launches": int, "of_base": int}
    HEAD_HANGS = "head-hangs", {"timeouts": int, "launches": int}, _DOUBT
    FAILS_ON_TWIN = "fails-on-twin", {"id": str, "failure": Reason}, Effect.NOTICE
    FILTER_FAILED = "filter-failed"
    WORK_DIFFERS = (
        "work-differs",
        {"what": str, "base": str, "head": str},
        _DOUBT | Effect.DISCOUNTS,
    )
    BOTH_FELL_BACK = "both-fell-back", {"accelerator": str}
    OUTPUT_UNREAD = "output-unread", {"line": str}, Effect.NOTICE
    TAIL_MOVED = "tail-moved", {"metric": str, "statistic": str, "change": float}, _DOUBT
    TOO_FEW_SAMPLES = (
        "too-few-samples",
        {"metric": str, "statistic": str, "samples": int, "needed": int},
        _DOUBT,
    )
    SOAKED = "soaked", {"seconds": float}
    SOAK_TOO_LONG = (
        "soak-too-long",
        {"device": str, "seconds": float, "needed": float},
        Effect.NOTICE,
    )
    UNIT_VARIED = "unit-varied", {"metric": str}
    FLOOR_IN_OTHER_UNIT = "floor-in-other-unit", {"floor_unit": str, "metric": str, "unit": str}

    # How a run went.
    DEVICE_NOTE = "device-note", {"device": str, "text": str}
    DEVICE_CAME_BACK = "device-came-back", {"device": str, "cause": str}
    FAULT_AFTERWARDS = "fault-afterwards", {"device": str, "fault": Reason}, Effect.NOTICE
    STILL_THROTTLED = "still-throttled", {"device": str, "status": int}, Effect.NOTICE
    STILL_HOT = "still-hot", {"device": str, "celsius": float, "limit": float}, Effect.NOTICE
    STILL_DRAINED = "still-drained", {"device": str, "charge": int, "limit": int}, Effect.NOTICE
    OPTIONAL_DEVICE_LEFT_OUT = (
        "optional-device-left-out",
        {"device": str, "fault": Reason},
        Effect.NOTICE,
    )
    TWIN_LEFT_OUT = "twin-left-out", {"device": str, "fault": Reason}, Effect.NOTICE
    TWIN_NOT_FREE = "twin-not-free", {"device": str}
    RESUMED = "resumed", {"launches": int, "asked": bool}, Effect.NOTICE
    NOT_RESUMED = "not-resumed", None, Effect.NOTICE
    STARTED_AFRESH = "started-afresh", {"attempts": int, "conclusion": str}, Effect.NOTICE
    BUDGET_SUFFICES = (
        "budget-suffices",
        {"device": str, "seconds": float, "needed": float, "change": float | None},
    )
    BUDGET_TOO_SHORT = (
        "budget-too-short",
        {"device": str, "seconds": float, "screening": float, "proof": float, "confirm": float},
        Effect.NOTICE,
    )
    SIDES_DIFFER = (
        "sides-differ",
        {"files": list[str], "resources": list[str], "args": list[tuple[str, str]]}
        | {"env": list[str]},
        Effect.NOTICE,
    )
    PHONE_MISSING = "phone-missing", {"model": str, "id": str}, Effect.NOTICE
    BENCHMARK_LEFT_OUT = (
        "benchmark-left-out",
        {"benchmark": str, "devices": list[str], "kind": str},
        Effect.NOTICE,
    )
    UNUSED_SETTING = (
        "unused-setting",
        {"benchmark": str, "pattern": str, "metrics": list[str]},
        Effect.NOTICE,
    )

    # Why a case or a metric has no comparison.
    NO_METRIC = "no-metric"
    ENTRY_FAILED = "entry-failed", {"text": str}
    NO_READING = "no-reading", {"value": float}
    NO_VALUE = "no-value", {"side": str}
    NO_BASE_NUMBERS = "no-base-numbers"
    BASE_FAILED = "base-failed", {"failure": Reason}
    BASE_ENTRY_FAILED = "base-entry-failed"
    DEFINITION_CHANGED = "definition-changed"
    UNIT_CHANGED = "unit-changed", {"base": str, "head": str}
    NEVER_IN_ONE_PAIR = "never-in-one-pair"
    OTHER_HARDWARE = "other-hardware", {"model": str}
    REMOVED = "removed"

    # What qualifies a verdict.
    OTHER_DEVICE = "other-device", {"id": str}
    OLDER_BASELINE = "older-baseline", {"commits": int}
    BUILD_NOISE = "build-noise", {"change": float}
    BUILD_NOISE_UNKNOWN = "build-noise-unknown", {"change": float, "steps": int}
    PROVED_TOGETHER = "proved-together"
    PHONE_DISAGREES = "phone-disagrees", {"id": str, "change": float, "others": float}
    NO_DIRECTION = "no-direction"
    NEGATIVE_VALUE = "negative-value"
    TOO_GOOD = "too-good"
    NOT_EXACT = "not-exact"
    SELDOM_REPORTED = "seldom-reported", {"pairs": int, "of": int}
    NAME_VARIES = "name-varies"
    SLOWER_WITH_NEW_ARGS = "slower-with-new-args"
    BASE_KEPT_ITS_ARGS = "base-kept-its-args", {"failure": Reason}
    ONLY_IN_WHOLE_LAUNCHES = "only-in-whole-launches"
    SLOW_NOW_AND_THEN = "slow-now-and-then", {"change": float}
    NOT_THE_SAME_WORK = "not-the-same-work"
    MUST_NOT_MOVE = "must-not-move"
    OUTPUT_CHANGED = "output-changed", {"base": str, "head": str}
    OUTPUT_OFF = (
        "output-off",
        {"base": str, "head": str, "index": list[int], "error": float | None}
        | {"differing": int, "size": int},
    )
    OUTPUT_SELDOM_DIFFERS = "output-seldom-differs", {"differing": int, "launches": int}
    OUTPUT_WAVERS = "output-wavers"
    OUTPUT_MISSING = "output-missing"

    # Why a profile names nothing, or less than it might.
    NO_PROFILER = "no-profiler"
    PROFILER_FAILED = "profiler-failed", {"cause": str, "remedy": str}
    PROFILED_LAUNCH_FAILED = "profiled-launch-failed", {"side": str, "failure": Reason}
    NO_TURN_TO_PROFILE = "no-turn-to-profile"
    PROFILE_OF_ALL_ENTRIES = "profile-of-all-entries"
    NO_SYMBOLS = "no-symbols", {"side": str, "files": list[str]}
    SYMBOLS_DO_NOT_MATCH = "symbols-do-not-match", {"side": str, "files": list[str]}
    NOT_ON_CPU = "not-on-cpu"
    GROWTH_NOT_PLACED = "growth-not-placed", {"samples": int}
    NOTHING_GREW = "nothing-grew"
    NOTHING_KEPT = "nothing-kept", {"patterns": list[str]}

    # What pairs left open, and what would settle it.
    LOOKS_BETTER = "looks-better", {"pairs": int}
    LOOKS_WORSE = "looks-worse", {"pairs": int}
    TOO_FEW_PAIRS = "too-few-pairs", {"pairs": int}
    TOO_NOISY = "too-noisy", {"pairs": int, "deviation": float, "findable": float}
    TOO_NOISY_TO_CHECK = "too-noisy-to-check", {"margin": float}
    OUT_OF_TIME = "out-of-time"
    NEEDS_CONFIRM = "needs-confirm", {"seconds": float}
    NEEDS_STEADYING = "needs-steadying"
    NEEDS_LAUNCHES = "needs-launches", {"change": float, "pairs": int}

    # What stored numbers left open.
    DIFFERENT_TIMES = "different-times"
    STORED_TOO_NOISY = "stored-too-noisy", {"findable": float}
    NEEDS_BASE_BUILD = "needs-base-build"
    ONE_LAUNCH = "one-launch"
    SAMPLES = (
        "samples",
        {"side": str, "samples": int, "launches": int, "low": float, "high": float, "unit": str},
    )

    # Where head asks less of itself than base did; and small steps that add up.
    GATING_METRIC_REMOVED = "gating-metric-removed"
    GATE_DROPPED = "gate-dropped"
    DIRECTION_CHANGED = "direction-changed", {"base": str, "head": str}
    THRESHOLD_RAISED = "threshold-raised", {"base": float, "head": float}
    MARGIN_RAISED = "margin-raised", {"base": float, "head": float}
    FLOOR_RAISED = "floor-raised", {"base": float, "base_unit": str, "head": float, "unit": str}
    CREEP = "creep", {"change": float, "steps": int, "since": str, "level": float, "unit": str}

    # The search for a baseline.
    FIRST_COMMIT = "first-commit"
    NO_PINNED_BASELINE = "no-pinned-baseline", {"ref": str, "expired": bool}
    NO_BASELINE = (
        "no-baseline",
        {"commit": str, "searched": int, "suite": str, "expired": bool, "branch": str | None}
        | {"stores": bool},
    )
    SEARCH_FAILED = "search-failed", {"error": str}
    BASELINE_REFUSED = "baseline-refused", {"error": str}, Effect.NOTICE
    OTHER_PARTS_BUILD = "other-parts-build", None, Effect.NOTICE
    HISTORY_LEFT_OUT = "history-left-out", {"error": str}
    BASE_NOT_BUILT = "base-not-built", {"commit": str, "error": str, "log": str}, _DOUBT
    BUILD_CHANGED = "build-changed", {"base": str, "head": str}, Effect.NOTICE
    BASE_BUILT_AS_HEAD = "base-built-as-head", {"base": str, "head": str}, _DOUBT

    # What the action adds to a report.
    UPLOAD_FAILED = "upload-failed", {"artifact": str}, Effect.NOTICE
    LABEL_OUTGROWN = "label-outgrown", {"metrics": list[str], "more": int}, Effect.NOTICE
    MERGED_UNANNOUNCED = "merged-unannounced", {"pulls": list[int]}, Effect.NOTICE

    # Why no verdict may rest on a job.
    JOB_UNFINISHED = "job-unfinished"
    JOB_ERROR = "job-error", {"error": str}
    RUNNER_FAILED = "runner-failed", {"error": str}
    JOB_SENT_NOTHING = "job-sent-nothing"
    JOB_LEFT_NO_RESULTS = "job-left-no-results"
    NO_JOB_SENT_RESULTS = "no-job-sent-results", {"parts": list[str]}
    PART_FAILED = "part-failed", {"part": str, "failure": Reason}
    FORK_REPORTED = "fork-reported", {"failure": Reason}
    OVERTAKEN = "overtaken"
    REPORT_UNFINISHED = "report-unfinished"


def _is_shallow(node: object, levels: int) -> bool:
    if not isinstance(node, dict):
        return True
    return levels > 0 and all(_is_shallow(child, levels - 1) for child in node.values())


@cache
def _type(kind: Any) -> TypeAdapter[Any]:
    return TypeAdapter(kind)


Reason.model_rebuild()
