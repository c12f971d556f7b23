"""Waiting, before a pair, for a device to cool and charge.

The coin keeps pairs fair on a hot phone; heat only makes them noisier. So waiting is worth part
of the budget, but never all of it.
"""

from collections.abc import Callable

from devbench.devices.protocol import Attached, Device
from devbench.measure.case import Settings
from devbench.results.model import Condition
from devbench.results.reasons import Code, Reason
from devbench.suite.config import Config

MAX_WAIT_SECONDS = 180.0
"""A phone that is no better after this long is measured as it is from then on."""
BUDGET_SHARE = 0.5


class Cooler:
    """Makes one device's pairs wait until it is fit to be measured on."""

    def __init__(
        self,
        device: Device,
        attached: Attached,
        name: str,
        config: Config,
        settings: Settings,
        pause: Callable[[float, str], None],
    ) -> None:
        self._device = device
        self._config = config
        self._pause = pause
        self._now = settings.clock.now
        self._name = name
        self._allowance = (settings.budget or config.budget) * BUDGET_SHARE
        self._cooldown = attached.cooldown if config.cooldown is None else config.cooldown
        self._first = True
        self.gave_up_on: Reason | None = None
        """What was wrong when a pair first had to go ahead all the same."""

    def wait(self, seconds_left: float) -> Condition:
        if self._cooldown and not self._first:
            self._pause(self._cooldown, "cooling down")
        self._first = False
        started = self._now()
        deadline = started + min(MAX_WAIT_SECONDS, self._allowance, seconds_left)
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
        return condition

    def _trouble(self, condition: Condition) -> Reason | None:
        name, hottest, emptiest = self._name, self._config.max_temperature, self._config.min_battery
        if condition.thermal_status:
            return Code.STILL_THROTTLED(device=name, status=condition.thermal_status)
        if condition.temperature is not None and condition.temperature > hottest:
            return Code.STILL_HOT(device=name, celsius=condition.temperature, limit=hottest)
        if condition.battery is not None and condition.battery < emptiest:
            return Code.STILL_DRAINED(device=name, charge=condition.battery, limit=emptiest)
        return None
