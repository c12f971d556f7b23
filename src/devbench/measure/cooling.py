"""Waiting, before each launch, for a device to cool and charge.

The coin keeps pairs fair on a hot phone; heat only makes them noisier. So waiting is worth part
of the budget, but never all of it. `benchmarks/heat.py` holds these figures against others.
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
BUDGET_SHARE = 0.75
_LAUNCHES_WORTH_A_CAP = 6
"""A cap that takes longer than so many launches to lift changes too slowly to spoil many pairs."""
_SECONDS_WORTH_A_CAP = 10.0
"""It is worth this long, however short the launches."""
_TOO_COOL_TO_THROTTLE = 32.0
"""Below this many °C, a cap has some cause that no wait mends."""
_STEP_BACK = 0.5
_AS_AT_THE_START = 2.0
"""Both in °C."""


class Knee:
    """Learns from how warm a start a launch runs into a cap on the clocks."""

    def __init__(self) -> None:
        self._warmest = math.inf
        self._last_start: float | None = None

    def is_near(self, condition: Condition) -> bool:
        celsius = condition.temperature
        if celsius is None:
            return bool(condition.capped)
        return celsius >= _TOO_COOL_TO_THROTTLE and (condition.capped or celsius > self._warmest)

    def before_launch(self, condition: Condition) -> None:
        self._last_start = None if condition.capped else condition.temperature

    def after_launch(self, condition: Condition) -> None:
        if condition.capped and self._last_start is not None:
            self._warmest = min(self._warmest, self._last_start - _STEP_BACK)
        self._last_start = None


class Cooler:
    """Keeps one device's time, and makes its launches wait until it is fit to be measured on."""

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
        self._knee = Knee()
        self._waited_in_vain = 0.0
        """The longest that a wait for a cap has been allowed, and still ran out."""
        self._starting_temperature: float | None = None
        self.gave_up_on: Reason | None = None
        """What was wrong when a launch first had to go ahead all the same."""

    def begin(self, budget: float) -> None:
        self.began = self._now()
        self._deadline = self.began + budget

    @property
    def seconds_left(self) -> float:
        """Of the budget; below zero once it has been passed."""
        return self._deadline - self._now()

    def condition(self) -> Condition:
        return self._device.condition()

    def rest(self) -> None:
        """Take the pause that stands between two trials, or two soaks."""
        if self._cooldown and not self._first:
            self._pause(self._cooldown, "cooling down")
        self._first = False

    def wait(self, launch: float, needed: float) -> Condition:
        """Wait before a launch of so many seconds, but leave the `needed` seconds of the budget."""
        worth = min(max(_LAUNCHES_WORTH_A_CAP * launch, _SECONDS_WORTH_A_CAP), MAX_WAIT_SECONDS)
        if worth < 2 * self._waited_in_vain:
            worth = 0.0
        condition = self._device.condition()
        self._knee.after_launch(condition)
        condition = self._wait(condition, self._knee.is_near, worth, needed)
        if self._knee.is_near(condition):
            self._waited_in_vain = max(self._waited_in_vain, worth)
        self._knee.before_launch(condition)
        return condition

    def wait_to_soak(self, needed: float) -> Condition:
        """Wait until it is as cool as the run found it, so that a side meets only its own heat."""

        def is_warm(condition: Condition) -> bool:
            warmer = (condition.temperature or 0) - (self._starting_temperature or math.inf)
            return warmer > _AS_AT_THE_START or self._knee.is_near(condition)

        return self._wait(self._device.condition(), is_warm, self._patience, needed)

    def _wait(
        self,
        condition: Condition,
        is_warm: Callable[[Condition], bool],
        worth: float,
        needed: float,
    ) -> Condition:
        """Wait out any trouble; and for `worth` seconds at most, a phone that is only warm."""
        started = self._now()
        spare = 0.0 if self._debug else self.seconds_left + self._confirm - needed
        longest = min(self._patience, self._allowance, spare)
        worth = min(worth, longest) if self._config.waits_to_cool else 0.0
        while not self.gave_up_on:
            now, trouble = self._now(), self._trouble(condition)
            left = started + (longest if trouble else worth * is_warm(condition)) - now
            if left <= 0:
                self.gave_up_on = trouble
                break
            goal = "charge" if self._is_drained(condition) else "cool"
            self._pause(min(0.5 + (now - started) / 10, left), f"waiting to {goal}")
            self._allowance -= self._now() - now
            condition = self._device.condition()
        self._go_on()
        self._starting_temperature = self._starting_temperature or condition.temperature
        return condition

    def _trouble(self, condition: Condition) -> Reason | None:
        name, hottest, emptiest = self._name, self._config.max_temperature, self._config.min_battery
        if condition.thermal_status and self._config.waits_to_cool:
            state = f"throttled, at thermal status {condition.thermal_status}"
        elif condition.temperature is not None and condition.temperature > hottest:
            state = f"at {condition.temperature:.0f} °C, above max-temperature ({hottest:g})"
        elif self._is_drained(condition):
            state = f"at {condition.battery}% charge, below min-battery ({emptiest}%)"
        else:
            return None
        said = f"{name}: It was still {state} when the wait ran out, and was used as it was."
        return Code.DEVICE_NOT_READY(text=said)

    def _is_drained(self, condition: Condition) -> bool:
        return condition.battery is not None and condition.battery < self._config.min_battery
