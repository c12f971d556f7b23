"""What `devbench doctor` finds out about a device: one line for each thing that it tries."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Literal

from devbench.devices.protocol import Problem

Health = Literal["fine", "noisy", "absent", "broken"]


@dataclass(frozen=True)
class CheckResult:
    topic: str
    health: Health
    detail: str
    advice: str = ""
    """What is lost without something absent, or the remedy for something broken."""
    fails: bool = False
    """It is broken, and every run needs it."""


@dataclass(frozen=True)
class Limits:
    """What a run waits for, unless its config says otherwise."""

    max_temperature: float
    min_battery: int


class Checklist:
    """Takes one device's findings, each on the topic that was last begun."""

    def __init__(self, tell: Callable[[CheckResult], None]) -> None:
        self.found: list[CheckResult] = []
        self._tell = tell
        self._topic, self._is_vital = "connection", True

    def begin(self, topic: str, *, vital: bool = True) -> None:
        """What only apps, counters, profiles or one key need is not `vital`."""
        self._topic, self._is_vital = topic, vital

    def fine(self, detail: str) -> None:
        self._add(CheckResult(self._topic, "fine", detail))

    def noisy(self, detail: str, remedy: str) -> None:
        self._add(CheckResult(self._topic, "noisy", detail, remedy))

    def absent(self, detail: str, loss: str) -> None:
        self._add(CheckResult(self._topic, "absent", detail, loss))

    def broken(self, cause: str, remedy: str) -> None:
        self._add(CheckResult(self._topic, "broken", cause, remedy, fails=self._is_vital))

    def ended_by(self, problem: Problem, *, vital: bool = True) -> None:
        """Take a fault after which nothing more can be tried."""
        self._is_vital = vital
        self.broken(problem.cause, problem.remedy)

    def _add(self, finding: CheckResult) -> None:
        self.found.append(finding)
        self._tell(finding)
