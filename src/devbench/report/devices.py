"""How a report names devices, and what it says of their state."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence

from devbench.report.escape import one_line
from devbench.report.numbers import counted, duration
from devbench.results.model import Condition, DeviceInfo, Result


def device_names(devices: Iterable[DeviceInfo]) -> dict[str, str]:
    """A name for each id: the alias or model, and the id too where two devices would share it."""
    known: dict[str, DeviceInfo] = {}
    for device in devices:
        # A phone that could not be reached may be known by its id alone.
        if device.id not in known or not known[device.id].model:
            known[device.id] = device
    uses = Counter(map(_short_name, known.values()))
    names = {}
    for device in known.values():
        name = _short_name(device)
        details = [one_line(device.id, 40)] if uses[name] > 1 else []
        details += ["emulator"] if device.emulator else []
        names[device.id] = f"{name} ({', '.join(details)})" if details else name
    return names


def _short_name(device: DeviceInfo) -> str:
    return one_line(device.alias or device.model or device.id, 60)


def heat(conditions: Sequence[Condition]) -> list[str]:
    """Such as `31–34 °C` and `3 throttled`, as far as they are known."""
    degrees = [round(state.temperature) for state in conditions if state.temperature is not None]
    words = []
    if degrees:
        low, high = min(degrees), max(degrees)
        words.append(f"{low} °C" if low == high else f"{low}–{high} °C")
    if throttled := _throttled(conditions):
        words.append(f"{throttled} throttled")
    return words


def describe_devices(results: Iterable[Result], names: dict[str, str]) -> list[str]:
    """A sentence for each device that launched something."""
    used = defaultdict(list)
    for result in results:
        # The ranks of a case share its launches.
        if not result.rank and not result.identical and (result.conditions or result.seconds):
            used[result.device.id].append(result)
    return [f"{names[device]}: {_describe(results)}." for device, results in used.items()]


def _describe(results: list[Result]) -> str:
    device = results[0].device
    conditions = [state for result in results for state in result.conditions]
    facts = [one_line(fact, 60) for fact in (device.os, device.abi) if fact]
    if pairs := sum(len(result.order) for result in results):
        facts.append(counted(pairs, "pair"))
    if seconds := sum(result.seconds or 0 for result in results):
        facts.append(duration(seconds))
    if all(state.temperature is None for state in conditions):
        facts.append("temperature unknown")
    return ", ".join(facts + heat(conditions))


def _throttled(conditions: Sequence[Condition]) -> int:
    return sum((state.thermal_status or 0) > 0 for state in conditions)
