"""What a phone tells of itself: its identity, its cores and their clocks, its heat and battery."""

import re
from collections import defaultdict
from collections.abc import Mapping
from dataclasses import dataclass

from devbench.devices.android.adb import Adb
from devbench.devices.android.shell import invocation
from devbench.devices.cores import Speeds, name_cores
from devbench.results.model import Condition, DeviceInfo

FIRST_SDK = 26
"""Android 8."""

_PROPERTY = re.compile(r"^\[([^]]+)\]: \[(.*)\]\r?$", re.MULTILINE)
_VIRTUAL_HARDWARE = ("goldfish", "ranchu", "cutf_cvm", "vbox86", "gce_x86", "redroid")
_SHARED_SERIAL = re.compile(r"|unknown|0123456789ABCDEF|EMULATOR.*", re.IGNORECASE)

_CORE_FILE = re.compile(r"^/sys/devices/system/cpu/cpu(\d+)/(?:cpufreq/)?(\w+):(.*)$", re.MULTILINE)
_STEADY_GOVERNORS = ("performance", "powersave", "userspace")

_DIVIDER = "-- battery --"
PRINT_CONDITION = (
    f"dumpsys battery | {{ dumpsys thermalservice; echo {_DIVIDER}; "
    'read -rN -1; print -r -- "$REPLY"; }'
)
"""It asks both services at once, as it stands before every launch."""
_CPU_COOLING = re.compile(r"CoolingDevice\{mValue=(\d+), mType=2,")
"""How many steps the thermal service has taken a cluster's clock down."""
_LIVE = re.compile(r"Current temperatures from HAL:\s*((?:Temperature\{.*\}\s*)*)")
_SENSOR = re.compile(r"mValue=(-?\d+(?:\.\d+)?), mType=(-?\d+), mName=(.*?), mStatus=(\d+)")
_TYPES = {2: "BATTERY", 3: "SKIN"}


def parse_properties(text: str) -> dict[str, str]:
    return dict(_PROPERTY.findall(text))


def identify(address: str, properties: dict[str, str]) -> DeviceInfo:
    serial = properties.get("ro.serialno") or properties.get("ro.boot.serialno", "")
    release = properties.get("ro.build.version.release")
    return DeviceInfo(
        id=address if _SHARED_SERIAL.fullmatch(serial) else serial,
        model=properties.get("ro.product.model", ""),
        kind="android",
        os=f"Android {release}" if release else None,
        abi=properties.get("ro.product.cpu.abi"),
        emulator=address.startswith("emulator-")
        or "1" in (properties.get("ro.kernel.qemu"), properties.get("ro.boot.qemu"))
        or properties.get("ro.hardware") in _VIRTUAL_HARDWARE,
    )


def abis(properties: dict[str, str]) -> list[str]:
    listed = properties.get("ro.product.cpu.abilist") or properties.get("ro.product.cpu.abi", "")
    return [abi for abi in listed.split(",") if abi]


def sdk(properties: Mapping[str, str]) -> int:
    """Return the API level; 0 if it is not told."""
    level = properties.get("ro.build.version.sdk", "")
    return int(level) if level.isdecimal() else 0


def is_too_old(properties: dict[str, str]) -> bool:
    return 0 < sdk(properties) < FIRST_SDK


def is_booting(properties: dict[str, str]) -> bool:
    """Android sets `sys.boot_completed` last; a system with no zygote never does."""
    completed = properties.get("sys.boot_completed")
    return "ro.zygote" in properties if completed is None else completed != "1"


@dataclass(frozen=True)
class Core:
    """One core's speed. A field is None if the phone does not let the shell read it."""

    capacity: int | None = None
    top_khz: int | None = None
    limit_khz: int | None = None
    locked: bool | None = None
    cluster: tuple[int, ...] | None = None
    """The cores that share its clock."""
    locked_khz: int | None = None


def read_cores(adb: Adb) -> dict[int, Core]:
    return parse_cores(adb.output(invocation("list_cores")))


def parse_cores(text: str) -> dict[int, Core]:
    """Read the cores from lines of `path:contents`."""
    files: defaultdict[int, dict[str, str]] = defaultdict(dict)
    for number, name, value in _CORE_FILE.findall(text):
        files[int(number)][name] = value.strip()
    return {number: _core(files[number]) for number in sorted(files)}


def speeds(cores: Mapping[int, Core]) -> Speeds:
    """Capacity goes first, as a little core may have the faster clock. Offline cores have none."""
    known = {number: core for number, core in cores.items() if core.capacity or core.top_khz}
    figures = [core.capacity for core in known.values()], [core.top_khz for core in known.values()]
    if not (complete := [figure for figure in figures if all(figure)]):
        return {}
    return {number: tuple(one[at] or 0 for one in complete) for at, number in enumerate(known)}


def describe_clocks(cores: dict[int, Core]) -> str:
    def those(locked: bool | None) -> list[int]:
        return [number for number, core in cores.items() if core.locked is locked]

    free, unknown = those(False), those(None)
    if len(unknown) == len(cores):
        return "its CPU clocks cannot be read back, and may be unlocked"
    named, state = (free, "unlocked") if free else (those(True), f"locked{_locked_at(cores)}")
    if len(named) == len(cores):
        return f"its CPU clocks read back as {state}"
    rest = f", and those of {name_cores(unknown)} cannot be read" if unknown else ""
    return f"the clocks of its {name_cores(named)} read back as {state}{rest}"


def at_full_speed(cores: Mapping[int, Core]) -> bool:
    held = [core.locked_khz == core.top_khz for core in cores.values() if core.locked_khz]
    return bool(held) and all(held)


def _locked_at(cores: Mapping[int, Core]) -> str:
    rates = dict.fromkeys(f"{one.locked_khz / 1e6:.2f}" for one in cores.values() if one.locked_khz)
    heat = ", which is full speed, and so brings a cap on sooner" * at_full_speed(cores)
    return f" at {' / '.join(rates)} GHz{heat}" if rates else ""


def _core(files: dict[str, str]) -> Core:
    def number(name: str) -> int | None:
        return int(files[name]) if files.get(name, "").isdecimal() else None

    top, floor = number("cpuinfo_max_freq"), number("scaling_min_freq")
    limit = number("scaling_max_freq")
    locked = floor >= limit if floor and limit else None
    governor = files.get("scaling_governor", "")
    khz = {"powersave": floor, "userspace": None}.get(governor, limit or top)
    if governor in _STEADY_GOVERNORS or (floor and top and floor >= top):
        locked = True
    cluster = tuple(sorted(map(int, re.findall(r"\d+", files.get("related_cpus", "")))))
    return Core(
        number("cpu_capacity"), top, limit, locked, cluster or None, khz if locked else None
    )


@dataclass(frozen=True)
class _Sensor:
    kind: str | None
    celsius: float
    status: int


def parse_dumps(said: str) -> Condition:
    thermal, _, battery = said.partition(_DIVIDER)
    return parse_condition(thermal, battery)


def parse_condition(thermal: str, battery: str) -> Condition:
    """Read heat and battery from `dumpsys thermalservice` and `dumpsys battery`.

    The temperature is the skin's, on which Android throttles, or else the battery's. A core's own
    swings by tens of degrees within a second, and so says little about the next launch.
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
        capped=any(map(int, steps)) if (steps := _CPU_COOLING.findall(thermal)) else None,
        battery=level,
    )


def _live_sensors(thermal: str) -> list[_Sensor]:
    """Read the current temperatures: the cached ones above them can be hours old."""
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
