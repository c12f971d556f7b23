"""Waiting, before a pair, for a device to cool and charge.

The coin keeps pairs fair on a hot phone; heat only makes them noisier. So waiting is worth part
of the budget, but never all of it.
"""

import math
from collections.abc import Callable

from devbench.devices.protocol import Attached, Device
from devbench.measure.case import Settings
from devbench.results.model import Condition
from devbench.results.reasons import Code, Reason
from devbench.suite.config import Config

MAX_WAIT_SECONDS = 180.0
"""A phone that is no better after this long, or the longest soak, is used as it is from then on."""
BUDGET_SHARE = 0.5


class Cooler:
    """Keeps one device's time, and makes its pairs wait until it is fit to be measured on."""

    def __init__(
        self,
        device: Device,
        attached: Attached,
        name: str,
        config: Config,
        settings: Settings,
        pause: Callable[[float, str], None],
        go_on: Callable[[], None],
    ) -> None:
        """`go_on` is called when the pauses of a wait are over."""
        self._device = device
        self._config = config
        self._pause, self._go_on = pause, go_on
        self._now = settings.clock.now
        self._name = name
        self._debug = settings.debug
        budget, self._confirm = settings.time(config)
        self._allowance = (budget + self._confirm) * BUDGET_SHARE
        self._patience = max(MAX_WAIT_SECONDS, *(one.soak for one in config.benchmarks.values()))
        self.began, self._deadline = self._now(), math.inf
        self._cooldown = attached.cooldown if config.cooldown is None else config.cooldown
        self._first = True
        self.gave_up_on: Reason | None = None
        """What was wrong when a pair first had to go ahead all the same."""

    def begin(self, budget: float) -> None:
        self.began = self._now()
        self._deadline = self.began + budget

    @property
    def seconds_left(self) -> float:
        """Of the budget; below zero once it has been passed."""
        return self._deadline - self._now()

    def condition(self) -> Condition:
        return self._device.condition()

    def wait(self, needed: float) -> Condition:
        """Wait, but leave the `needed` seconds of the time that there is."""
        if self._cooldown and not self._first:
            self._pause(self._cooldown, "cooling down")
        self._first = False
        started = self._now()
        spare = 0.0 if self._debug else self.seconds_left + self._confirm - needed
        deadline = started + min(self._patience, self._allowance, spare)
        condition = self._device.condition()
        while not self.gave_up_on and (trouble := self._trouble(condition)):
            now = self._now()
            if now >= deadline:
                self.gave_up_on = trouble
                break
            goal = "charge" if trouble.code is Code.STILL_DRAINED else "cool"
            self._pause(min(0.5 + (now - started) / 10, deadline - now), f"waiting to {goal}")
            self._allowance -= self._now() - now
            condition = self._device.condition()
        self._go_on()
        return condition

    def _trouble(self, condition: Condition) -> Reason | None:
        name, hottest, emptiest = self._name, self._config.max_temperature, self._config.min_battery
        if condition.thermal_status and self._config.waits_to_cool:
            return Code.STILL_THROTTLED(device=name, status=condition.thermal_status)
        if condition.temperature is not None and condition.temperature > hottest:
            return Code.STILL_HOT(device=name, celsius=condition.temperature, limit=hottest)
        if condition.battery is not None and condition.battery < emptiest:
            return Code.STILL_DRAINED(device=name, charge=condition.battery, limit=emptiest)
        return None
