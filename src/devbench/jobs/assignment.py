"""Which devices each benchmark runs on."""

from collections.abc import Sequence
from dataclasses import dataclass

from devbench.devices.selection import Inventory, Selector, Target
from devbench.errors import DevbenchError
from devbench.jobs.options import RunOptions
from devbench.results.model import Result
from devbench.results.payload import LocalPayload, PayloadKind
from devbench.suite import Suite, Variant

_NEEDS: dict[PayloadKind, str] = {
    "binary": "a binary runs on `android` or `host`",
    "command": "this is no file here but a command on PATH, which runs only on the device `host`",
    "apk": "an APK runs only on `android`",
    "app": "an app runs only on `ios`",
}


@dataclass(frozen=True)
class Assignment:
    variant: Variant
    payload: LocalPayload
    devices: list[Target]


def assign(
    suite: Suite, options: RunOptions, payloads: Sequence[tuple[Variant, LocalPayload]]
) -> tuple[list[Assignment], list[str]]:
    """Also returns notes on the benchmarks that the run's own choice of devices leaves out."""
    aliases = suite.config.aliases
    selector = Selector(
        Inventory(suite.config.ios_tool),
        {name: alias.match for name, alias in aliases.items()},
        [name for name, alias in aliases.items() if alias.optional],
    )
    assignments: list[Assignment] = []
    left_out: list[DevbenchError] = []
    notes = []
    for variant, local in payloads:
        selectors = options.devices or variant.benchmark.devices or suite.config.devices
        if devices := selector.choose(selectors, local.payload.kind):
            assignments.append(Assignment(variant, local, devices))
            continue
        problem = f"cannot run on {', '.join(selectors) or 'a phone'}: {_NEEDS[local.payload.kind]}"
        left_out.append(variant.error(variant.benchmark.program_key, problem=problem))
        notes.append(f"{variant.name} was left out, as it {problem}.")
    if left_out and not (options.devices and assignments):
        raise left_out[0]
    return assignments, notes


def without_optional_faults(
    results: list[Result], assignments: Sequence[Assignment]
) -> tuple[list[Result], list[str]]:
    """An optional phone's fault becomes a note, unless nothing else was measured."""
    optional = {c.info.id: c.info.label for a in assignments for c in a.devices if c.optional}
    kept, notes = [], []
    for result in results:
        if result.unavailable and result.device.id in optional and result.stopped != "cancelled":
            problem = result.unavailable
            name = optional[result.device.id]
            notes.append(f"{name} is optional, and was left out. {problem.cause} {problem.remedy}")
            if result.metrics:
                kept.append(result.model_copy(update={"unavailable": None}))
        else:
            kept.append(result)
    return (kept, notes) if kept else (results, [])
