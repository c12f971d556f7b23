"""What a report says of the devices' state."""

from collections import defaultdict
from collections.abc import Iterable, Sequence

from devbench.judge.wording import counted
from devbench.report.escape import one_line
from devbench.report.names import Names
from devbench.report.numbers import duration
from devbench.results.model import Condition, Result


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


def describe_devices(results: Iterable[Result], names: Names) -> list[str]:
    """A sentence for each device that launched something."""
    used = defaultdict(list)
    for result in results:
        # The ranks of a case share its launches.
        if not result.rank and not result.identical and (result.conditions or result.seconds):
            used[names.device(result)].append(result)
    return [f"{device}: {_describe(results)}." for device, results in used.items()]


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
