"""A case, as it is planned: what to launch, where, and against what."""

from dataclasses import dataclass, field

from devbench.devices.protocol import AppOptions, Command, Staged
from devbench.devices.selection import Target
from devbench.measure.bases import BasePayload
from devbench.measure.clock import Clock
from devbench.measure.observer import Observer
from devbench.results.model import DeviceInfo, Result
from devbench.results.payload import LocalPayload
from devbench.suite import Variant

_STREAMS = ("stdout", "stderr", "logcat")


@dataclass(frozen=True)
class Settings:
    """What holds for every case of a run."""

    budget: float
    seed: int
    threshold: float | None = None
    launches: int | None = None
    """A fixed number of pairs or launches, in place of the stopping rule."""
    within_budget: bool = True
    debug: bool = False
    clock: Clock = field(default_factory=Clock)


@dataclass(frozen=True)
class Case:
    variant: Variant
    chosen: Target
    head: LocalPayload
    base: BasePayload | None
    alpha: float
    stored: tuple[Result, ...] = ()
    """What the baseline measured of this case on this device, for each rank."""
    unpaired: str | None = None

    @property
    def device(self) -> DeviceInfo:
        return self.chosen.info

    def new_result(self, rank: int | None = None) -> Result:
        return Result(
            benchmark=self.variant.name,
            params=self.variant.params,
            rank=rank,
            device=self.device,
            payload=self.head.payload.digest,
            definition=self.variant.definition,
            version=self.variant.benchmark.version,
            alpha=self.alpha,
            unpaired=self.unpaired,
        )

    def defines(self, result: Result) -> bool:
        """A result's definition is its variant's, followed by any that the output itself gave."""
        return (result.definition or "").partition(" ")[0] == self.variant.definition

    def command(self, staged: Staged, echo: Observer | None) -> Command:
        """Both sides get head's arguments and environment, so that editing them hides nothing."""
        benchmark = self.variant.benchmark
        return Command(
            args=self.variant.args(staged.resources),
            env=self.variant.env(staged.resources),
            timeout=benchmark.timeout,
            ranks=benchmark.ranks,
            cpus=benchmark.cpus,
            counters=benchmark.counters,
            files=tuple(self.variant.fill(f) for f in benchmark.results if f not in _STREAMS),
            logcat="logcat" in benchmark.results,
            app=AppOptions(
                activity=benchmark.activity,
                may_uninstall=benchmark.may_uninstall,
                done_file=benchmark.done_file,
                log_file=benchmark.log_file,
            ),
            echo=echo.echo if echo else None,
        )
