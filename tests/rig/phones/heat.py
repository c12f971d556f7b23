"""How a Pixel 8 warms, caps its clocks and tells of it. It keeps no time of its own.

The thresholds and steps are those in Google's `thermal_info_config_shiba.json`. How fast the phone
warms is assumed, as is that power goes with the square of the clock.
"""

import math

ROOM = 28.0
STEPS = (2367, 2245, 2130, 1945, 1836, 1572, 1418, 1328, 1221, 1065, 910, 712)
"""The middle cluster's frequencies in MHz, from the top."""
CAPS = ((37.0, 35.1, 6), (39.0, 39.0, 9), (41.0, 41.0, 11))
"""Each begins at one temperature, ends below another, and may take so many steps down."""
STATUSES = ((39.0, 37.1), (43.0, 41.1), (45.0, 43.1))
TARGET, LEAST_WATTS, WATTS_PER_DEGREE = 39.0, 0.8, 0.4
"""Under a cap, the cores may draw the least at the target, and more for each degree below it."""
POLLS_IN_A_TIME_CONSTANT = 240 / 7
"""The service acts every 7 s. A phone that is made to warm faster is made to act faster too."""


class Heat:
    """`degrees_per_watt` is what a steady load warms it by.

    A cap goes as deep as it may. `by_power`, it goes only as deep as the load calls for, as with
    the proportional term of the real service, and so lifts on an idle phone that is still warm.
    """

    def __init__(self, degrees_per_watt=4.0, time_constant=240.0, celsius=ROOM, by_power=False):
        self.celsius, self.status, self.step = celsius, 0, 0
        self._degrees_per_watt, self._time_constant = degrees_per_watt, time_constant
        self._cap, self._by_power = 0, by_power
        self.until_poll = 0.0

    @property
    def clock(self):
        """As a share of the full one."""
        return STEPS[self.step] / STEPS[0]

    def advance(self, seconds, watts):
        steady = ROOM + self._degrees_per_watt * watts
        while seconds > 0:
            span = min(seconds, self.until_poll)
            self.celsius += (steady - self.celsius) * -math.expm1(-span / self._time_constant)
            seconds, self.until_poll = seconds - span, self.until_poll - span
            if self.until_poll <= 0:
                self._poll(watts)

    def _poll(self, watts):
        self.until_poll = self._time_constant / POLLS_IN_A_TIME_CONSTANT
        self._cap, self.status = self._level(CAPS, self._cap), self._level(STATUSES, self.status)
        lowest = CAPS[self._cap - 1][2] if self._cap else 0
        if self._by_power:
            allowed = max(LEAST_WATTS + WATTS_PER_DEGREE * (TARGET - self.celsius), LEAST_WATTS)
            fitting = (
                at
                for at, mhz in enumerate(STEPS)
                if watts * (mhz / STEPS[self.step]) ** 2 <= allowed
            )
            lowest = min(lowest, next(fitting, lowest))
        self.step = min(self.step + 2, lowest) if self.step <= lowest else self.step - 1

    def _level(self, thresholds, level):
        return sum(self.celsius >= one[at < level] for at, one in enumerate(thresholds))
