"""What a report calls cases, devices and commits, and how it describes a device."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass

from devbench.report.context import Context
from devbench.report.escape import one_line
from devbench.report.numbers import counted, duration
from devbench.results.model import Condition, DeviceInfo, Result, Results

NAME_LIMIT = 200


@dataclass(frozen=True)
class Commit:
    name: str
    url: str | None


def is_hash(text: str) -> bool:
    return bool(re.fullmatch(r"[0-9a-f]{7,64}", text))


def commit(sha: str | None, context: Context) -> Commit | None:
    """Only a hash becomes a link: a fork's results may hold anything."""
    if not sha:
        return None
    if not is_hash(sha):
        return Commit(one_line(sha, 60) or "?", None)
    return Commit(sha[:7], context.repository_url and f"{context.repository_url}/commit/{sha}")


class Names:
    """A device goes by its alias or model, and by its id too where two would share a name."""

    def __init__(self, devices: Iterable[DeviceInfo]) -> None:
        known: dict[str, DeviceInfo] = {}
        for device in devices:
            # A phone that could not be reached may be known by its id alone.
            if device.id not in known or not known[device.id].model:
                known[device.id] = device
        uses = Counter(map(_short_name, known.values()))
        self._devices = {}
        for device in known.values():
            name = _short_name(device)
            details = [one_line(device.id, 40)] if uses[name] > 1 else []
            details += ["emulator"] if device.emulator else []
            self._devices[device.id] = f"{name} ({', '.join(details)})" if details else name

    def device(self, result: Result) -> str:
        if result.twins:
            return f"{one_line(result.device.model, 60)} ({len(result.devices)} phones)"
        return self._devices.get(result.device.id) or _short_name(result.device)

    def case(self, result: Result, metric: str | None = None) -> str:
        """Such as `llama threads=4 on Pixel 8`, or `tg32 of llama threads=4 on Pixel 8`."""
        case = one_line(result.label, NAME_LIMIT)
        if device := self.device(result):
            case += f" on {device}"
        return case if metric is None else f"{one_line(metric, NAME_LIMIT)} of {case}"


def other_names(devices: Iterable[DeviceInfo]) -> str:
    """All that a reader may know these devices by, as words for a filter."""
    known = (name for device in devices for name in (device.alias, device.model, device.id))
    return " ".join(dict.fromkeys(one_line(name, 60) for name in known if name))


def _short_name(device: DeviceInfo) -> str:
    return one_line(device.alias or device.model or device.id, 60)


def heat(conditions: Sequence[Condition]) -> list[str]:
    """Such as `31–34 °C` and `3 throttled`, as far as they are known."""
    degrees = [round(state.temperature) for state in conditions if state.temperature is not None]
    words = []
    if degrees:
        low, high = min(degrees), max(degrees)
        words.append(f"{low} °C" if low == high else f"{low}–{high} °C")
    if throttled := sum((state.thermal_status or 0) > 0 for state in conditions):
        words.append(f"{throttled} throttled")
    return words


def describe_devices(parts: Iterable[Results], names: Names) -> list[str]:
    """A sentence for each device that launched something."""
    used: dict[str, list[Result]] = defaultdict(list)
    seconds: dict[str, float] = defaultdict(float)
    for part in parts:
        own = defaultdict(list)
        for result in part.results:
            # The ranks of a case share its launches.
            if not result.rank and not result.identical and (result.conditions or result.seconds):
                own[names.device(result)].append(result)
        for device, results in own.items():
            used[device] += results
            seconds[device] += _wall_time(results)
    return [f"{name}: {_describe(results, seconds[name])}." for name, results in used.items()]


def _wall_time(results: Sequence[Result]) -> float:
    """Like phones work side by side, so each attempt lasts until its last launch ends."""
    ends: dict[int, float] = defaultdict(float)
    for trial in (trial for result in results for trial in result.trials):
        for launch in trial.launches:
            if launch.started is not None:
                end = launch.started + (launch.seconds or 0.0)
                ends[trial.attempt] = max(ends[trial.attempt], end)
    return sum(ends.values()) or sum((one.seconds or 0.0) / len(one.devices) for one in results)


def _describe(results: list[Result], seconds: float) -> str:
    device = results[0].device
    conditions = [state for result in results for state in result.conditions]
    facts = [one_line(fact, 60) for fact in (device.os, device.abi) if fact]
    if launches := sum(len(result.launches) for result in results):
        facts.append(counted(launches, "launch", "launches"))
    if seconds > 0:
        facts.append(duration(seconds))
    if all(state.temperature is None for state in conditions):
        facts.append("temperature unknown")
    return ", ".join(facts + heat(conditions))
