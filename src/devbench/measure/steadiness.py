"""Waiting, before a pair, for a device to cool and charge.

The coin keeps pairs fair on a hot phone; heat only makes them noisier. So waiting is worth part
of the budget, but never all of it.
"""

from collections.abc import Callable

from devbench.devices.protocol import Device
from devbench.measure.case import Settings
from devbench.results.model import Condition, DeviceInfo
from devbench.suite.config import Config

MAX_WAIT_SECONDS = 180.0
"""A phone that is no better after this long is measured as it is from then on."""
BUDGET_SHARE = 0.5
IPHONE_COOLDOWN_SECONDS = 2.0


class Steadier:
    def __init__(
        self,
        device: Device,
        info: DeviceInfo,
        config: Config,
        settings: Settings,
        pause: Callable[[float, str], None],
    ) -> None:
        self._device = device
        self._config = config
        self._pause = pause
        self._now = settings.clock.now
        self._allowance = settings.budget * BUDGET_SHARE
        default = IPHONE_COOLDOWN_SECONDS if info.kind == "ios" else 0.0
        self._cooldown = default if config.cooldown is None else config.cooldown
        self._first = True
        self.gave_up_on: str | None = None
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
            self._pause(min(0.5 + (now - started) / 10, deadline - now), f"waiting: {trouble}")
            self._allowance -= self._now() - now
            condition = self._device.condition()
        return condition

    def _trouble(self, condition: Condition) -> str | None:
        if condition.thermal_status:
            return f"throttled, at thermal status {condition.thermal_status}"
        if (heat := condition.temperature) is not None and heat > self._config.max_temperature:
            return f"at {heat:.0f} °C, above max-temperature ({self._config.max_temperature:g})"
        if (charge := condition.battery) is not None and charge < self._config.min_battery:
            return f"at {charge}% charge, below min-battery ({self._config.min_battery}%)"
        return None
