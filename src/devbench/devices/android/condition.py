"""Heat and battery, from `dumpsys`."""

import re
from dataclasses import dataclass

from devbench.devices.android.adb import Adb
from devbench.results.model import Condition

_DIVIDER = "-- battery --"
_LIVE = re.compile(r"Current temperatures from HAL:\s*((?:Temperature\{.*\}\s*)*)")
_SENSOR = re.compile(r"mValue=(-?\d+(?:\.\d+)?), mType=(-?\d+), mName=(.*?), mStatus=(\d+)")
_TYPES = {2: "BATTERY", 3: "SKIN"}


@dataclass(frozen=True)
class _Sensor:
    kind: str | None
    celsius: float
    status: int


def read_condition(adb: Adb) -> Condition:
    said = adb.ask(f"dumpsys thermalservice; echo {_DIVIDER}; dumpsys battery")
    thermal, _, battery = said.partition(_DIVIDER)
    return parse_condition(thermal, battery)


def parse_condition(thermal: str, battery: str) -> Condition:
    """The temperature is the skin's, on which Android throttles, or else the battery's.

    A core's own swings by tens of degrees within a second, and so says little about the next pair.
    """
    sensors = _live_sensors(thermal)
    level, battery_celsius = _battery(battery)
    readings = (
        [sensor.celsius for sensor in sensors if sensor.kind == "SKIN"]
        or [sensor.celsius for sensor in sensors if sensor.kind == "BATTERY"]
        or [celsius for celsius in [battery_celsius] if celsius is not None]
    )
    return Condition(
        temperature=round(max(readings), 1) if readings else None,
        thermal_status=_status(thermal, sensors),
        battery=level,
    )


def _live_sensors(thermal: str) -> list[_Sensor]:
    """The cached readings above these can be hours old."""
    live = _LIVE.search(thermal)
    return [
        # Some of Samsung's phones number the types one higher, but name each sensor for its type.
        _Sensor(
            name.removeprefix("TYPE_") if name.startswith("TYPE_") else _TYPES.get(int(number)),
            float(value),
            int(status),
        )
        for value, number, name, status in _SENSOR.findall(live[1] if live else "")
        if _is_plausible(float(value))
    ]


def _status(thermal: str, sensors: list[_Sensor]) -> int | None:
    status = _number(thermal, "Thermal Status")
    if status is None or status > 0:
        return status
    if "IsStatusOverride: true" in thermal or "HAL Ready: false" in thermal:
        return max((sensor.status for sensor in sensors if sensor.kind == "SKIN"), default=None)
    return status


def _battery(battery: str) -> tuple[int | None, float | None]:
    if re.search(r"^\s*present: false|UPDATES STOPPED", battery, re.MULTILINE):
        return None, None
    level, scale, tenths = (_number(battery, key) for key in ("level", "scale", "temperature"))
    return (
        round(100 * level / (scale or 100)) if level is not None and level >= 0 else None,
        tenths / 10 if tenths is not None and _is_plausible(tenths / 10) else None,
    )


def _is_plausible(celsius: float) -> bool:
    """A sensor that is missing reads 0, or -99.9."""
    return 0 < celsius < 150


def _number(text: str, key: str) -> int | None:
    found = re.search(rf"^\s*{key}: (-?\d+)\s*$", text, re.MULTILINE)
    return int(found[1]) if found else None
