"""What `measure` needs from a device, whatever its kind.

The program's faults come back in an `Exit`; the device's own are raised as `DeviceError`.
Every call has a deadline.
"""

from collections.abc import Callable, Mapping
from contextlib import AbstractContextManager
from dataclasses import dataclass, field
from typing import Protocol, Self, runtime_checkable

from devbench.profiles.recording import Frame, SampledStacks
from devbench.results.model import Condition, DeviceInfo
from devbench.results.payload import LocalPayload
from devbench.system.choices import CompileMode, Counter, Cpus
from devbench.system.masking import hide_secrets


@dataclass(frozen=True)
class Problem:
    """What is wrong with a device, and how to mend it, in plain sentences."""

    cause: str
    remedy: str = ""


class DeviceError(Exception):
    """The device's fault, never the author's."""

    def __init__(self, cause: str, remedy: str, *, transient: bool = False) -> None:
        super().__init__(f"{cause} {remedy}")
        self.problem = Problem(cause=cause, remedy=remedy)
        self.transient = transient
        """Whether `Device.recover` is worth trying."""


class BusyError(DeviceError):
    """Another job holds the device."""


class LostInLaunchError(DeviceError):
    """The device rebooted, froze or left the bus while the program was running.

    That may be chance or the program's doing: only more launches, of both sides, can tell.
    `Device.recover` gets over any number of these, so it is the caller who bounds them.
    """

    def __init__(self, problem: Problem) -> None:
        super().__init__(problem.cause, problem.remedy, transient=True)


class CancelledError(Exception):
    """Raised by a device's calls once `Device.cancel` has been called."""


@dataclass(frozen=True)
class Preparation:
    """What to do to a device for the length of a run."""

    setup: tuple[str, ...] = ()
    """The user's commands for the device's own shell."""
    teardown: tuple[str, ...] = ()
    fixed_performance: bool = False
    lease_seconds: float = 1200.0
    """How long to wait for another job to let go of the device."""
    on_wait: Callable[[str], None] = lambda reason: None


@dataclass(frozen=True)
class AppOptions:
    activity: str | None = None
    """What an APK's cold start opens, if not its launcher activity."""
    compile: CompileMode | None = None
    """How an APK is compiled ahead of time. None is `speed`, but for a Macrobenchmark's app."""
    may_uninstall: bool = False
    """Whether an app that devbench did not install may make way; on Android, with its data."""
    done_file: str = "tmp/BENCH_DONE"
    log_file: str = "tmp/BENCH_LOG"


@dataclass(frozen=True)
class Command:
    """One launch. No shell interprets `args` or `env`, whose secrets are masked from now on."""

    args: tuple[str, ...] = ()
    env: Mapping[str, str] = field(default_factory=dict)
    timeout: float = 600.0
    ranks: int | None = None
    """Start this many processes at once, with RANK and WORLD_SIZE. If one fails, stop the rest."""
    cpus: Cpus | None = None
    counters: frozenset[Counter] = frozenset()
    files: tuple[str, ...] = ()
    """Glob patterns of result files, relative to the working directory or the app's container.

    `{rank}` in one stands for the rank. A file left by an earlier launch is never returned.
    """
    logcat: bool = False
    profile: int | None = None
    """Sample its stacks this many times a second. `ProfilerError` is raised if that fails."""
    app: AppOptions = AppOptions()
    echo: Callable[[str], None] | None = None
    """Given the exact command, and then its output as it comes.

    The command can be pasted: its files stay on the device until the next session there.
    """

    def __post_init__(self) -> None:
        hide_secrets(self.env)


@dataclass(frozen=True)
class Turns:
    """What was seen of a program that ran in turns with another."""

    count: int
    waits: int
    """The turns at whose end it was asleep or reading, and not at work."""


@dataclass(frozen=True)
class Exit:
    """How one process ended, and what it left."""

    exit_status: int | None
    """128 + N for signal N; None where it is not known."""
    failure: str | None = None
    """None if it ran well; else a phrase that follows "it", such as "exited with status 1"."""
    timed_out: bool = False
    """It was stopped at its timeout."""
    bystander: bool = False
    """It was stopped only because another rank failed."""
    stdout: bytes = b""
    stderr: bytes = b""
    logcat: bytes = b""
    files: Mapping[str, bytes] = field(default_factory=dict)
    seconds: float | None = None
    """Wall time, taken on the device; None where it cannot be, as for an app."""
    counters: Mapping[Counter, float] = field(default_factory=dict)
    """Peak resident bytes; instructions; and the joules on the device's rails meanwhile."""
    uncounted: Mapping[Counter, str] = field(default_factory=dict)
    """Why a counter that the device does have gave nothing, in a sentence for the report."""
    rails: Mapping[str, float] = field(default_factory=dict)
    """Those joules, by power rail."""
    clocks: Mapping[str, float] = field(default_factory=dict)
    """The mean frequency of each cluster while it ran, in Hz, by a name such as `cpu4-7`."""
    capped: bool | None = None
    """Whether a cluster was held below what it could reach earlier. None where it is not known."""
    backtrace: tuple[Frame, ...] = ()
    """Of the thread that crashed, innermost first."""
    recording: SampledStacks | None = None
    """What the profiler saw, if one was asked for and the program ran well."""
    turns: Turns | None = None
    inherited: tuple[str, ...] = ()
    """Files that one launch left where both sides find them, and that it may have used."""
    notes: tuple[str, ...] = ()
    """Sentences for the report, such as that the device lacks a counter."""


class Staged(Protocol):
    """A payload that is on a device, ready to launch, until the session ends."""

    @property
    def folder(self) -> str:
        """The payload's folder as the program sees it: what `{payload}` stands for."""

    @property
    def resources(self) -> Mapping[str, str]:
        """The path of each resource as the program sees it, by name."""

    def launch(self, command: Command) -> list[Exit]:
        """Run to the end, leave no process behind, and return one `Exit` for each rank."""


@runtime_checkable
class TakesTurns(Protocol):
    """A staged program that can be stopped and continued, as an app cannot."""

    def launch_in_turns(self, command: Command, other: Self, its_command: Command) -> list[Exit]:
        """Run both, this one first, and return the `Exit` of each. See `devices.turns`."""


class Device(Protocol):
    """A phone, or the host. It is used by one thread at a time, except for `cancel`."""

    def session(self, preparation: Preparation) -> AbstractContextManager[list[str]]:
        """Lease and prepare the device; yield notes for the report; put everything back."""

    def stage(self, payload: LocalPayload) -> Staged:
        """Put a payload on the device. Base and head lie side by side, in paths of equal length."""

    def count_cores(self, cpus: Cpus | None) -> int:
        """How many cores a binary may run on: what `{cores}` stands for."""

    def condition(self) -> Condition: ...

    def recover(self) -> None:
        """After a transient error, wait a bounded time for the device and prepare it again.

        What was staged stays usable.
        """

    def cancel(self) -> None:
        """From any thread, make the current call and later ones raise `CancelledError`.

        The session still ends by putting everything back, within 7 seconds.
        """

    def restore(self) -> None:
        """Outside a session, undo what a killed run left, unless another job holds the device."""


@dataclass(frozen=True)
class Attached:
    """A device that this machine can see."""

    info: DeviceInfo
    address: str
    """What its tool calls it: adb's serial, which may be `host:port`, or a UDID."""
    state: str
    """`ready`, or a word for what is wrong, such as `offline` or `locked`."""
    connect: Callable[[], Device]
    problem: Problem | None = None
    """Set unless it is ready."""
    only_by_id: bool = False
    """Whether it is used only where its id is given: an iPhone on Wi-Fi may be anybody's."""
    sees_workspace: bool = False
    """Whether a program on it can reach this machine's files, declared or not."""
    cooldown: float = 0.0
    """Seconds to pause between pairs, for a device that cannot tell how hot it is."""
    can_profile: bool = False
    """Whether its kind knows `Command.profile`."""
