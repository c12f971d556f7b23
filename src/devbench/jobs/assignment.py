"""Which devices each benchmark runs on, and which of them are one pool."""

import hashlib
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import dataclass, replace

from devbench.devices.selection import PHONES, Inventory, Selector, Target
from devbench.measure.case import device_fault, setup_of
from devbench.results.model import DeviceInfo, Result, State
from devbench.results.payload import LocalPayload
from devbench.results.reasons import RUNS_ON, Code, Reason
from devbench.suite import Only, Suite, Variant
from devbench.suite.config import Config
from devbench.system.errors import DevbenchError


@dataclass(frozen=True)
class Assignment:
    variant: Variant
    payload: LocalPayload
    devices: list[Target]


def assign(
    suite: Suite,
    devices: Sequence[str],
    payloads: Sequence[tuple[Variant, LocalPayload]],
    only: Sequence[str] = (),
    stored: Sequence[Result] = (),
) -> tuple[list[Assignment], list[Reason]]:
    """Find each variant's devices, and note the benchmarks that the run's own `devices` omit.

    `stored` are base's results, whose phones are expected.
    """
    aliases = suite.config.aliases
    selector = Selector(
        Inventory(suite.config.ios_tool),
        {name: alias.match for name, alias in aliases.items()},
        [name for name, alias in aliases.items() if alias.optional],
    )
    assignments: list[Assignment] = []
    left_out: list[DevbenchError] = []
    notes = []
    expected: defaultdict[str, dict[str, DeviceInfo]] = defaultdict(dict)
    for result in stored:
        if result.metrics:
            expected[result.benchmark] |= {device.id: device for device in result.devices}
    for variant, local in payloads:
        selectors = devices or variant.benchmark.devices or suite.config.devices
        phones = list(expected[variant.name].values())
        if targets := selector.choose(selectors, local.payload.kind, phones):
            assignments.append(Assignment(variant, local, targets))
            continue
        problem = (
            f"cannot run on {', '.join(selectors) or 'a phone'}: {RUNS_ON[local.payload.kind]}"
        )
        left_out.append(variant.error(variant.benchmark.program_key, problem=problem))
        notes.append(
            Code.BENCHMARK_LEFT_OUT(
                benchmark=variant.name, devices=list(selectors), kind=local.payload.kind
            )
        )
    if left_out and not (devices and assignments):
        raise left_out[0]
    return _narrowed(assignments, Only(suite, only)), notes


def _narrowed(assignments: list[Assignment], only: Only) -> list[Assignment]:
    """Keep the devices that `only` names, where it names any."""
    only.check_devices(
        (one.variant.name, one.variant.params, target.info)
        for one in assignments
        for target in one.devices
    )
    kept = []
    for one in assignments:
        case = one.variant.name, one.variant.params
        if targets := [target for target in one.devices if only.holds(*case, target.info)]:
            kept.append(replace(one, devices=targets))
    return kept


def pools(
    targets: Sequence[Target], config: Config, stored: Sequence[Result]
) -> tuple[list[list[Target]], list[Reason]]:
    """Group the phones of one model, OS and setup. One that cannot be used is then only a note.

    `stored` are base's results, which know the model of a phone that does not answer.
    """
    known = {device.id: device for result in stored for device in result.devices}
    groups: dict[str, list[Target]] = {}
    for target in targets:
        info = target.info if target.info.os else known.get(target.info.id, target.info)
        pool = _pool_of(info, config)
        named = replace(target, info=target.info.model_copy(update={"pool": pool}))
        groups.setdefault(pool or target.info.id, []).append(named)
    found, notes = [], []
    for group in groups.values():
        usable = [target for target in group if not target.problem]
        found += [usable] if usable else [[target] for target in group]
        notes += [
            Code.TWIN_LEFT_OUT(device=target.info.label, fault=device_fault(target.problem))
            for target in group
            if usable and target.problem
        ]
    return found, notes


def _pool_of(device: DeviceInfo, config: Config) -> str | None:
    if not (config.pool and device.kind in PHONES and device.model and device.os):
        return None
    alike = (
        device.kind,
        device.model,
        device.os,
        device.emulator,
        *map(list, setup_of(device, config)),
    )
    return hashlib.sha256(repr(alike).encode()).hexdigest()[:12]


def without_optional_faults(
    results: list[Result], assignments: Sequence[Assignment]
) -> tuple[list[Result], list[Reason]]:
    """An optional phone's fault becomes a note, unless nothing else was measured."""
    optional = {c.info.id: c.info.label for a in assignments for c in a.devices if c.optional}
    kept, notes = [], []
    for result in results:
        fault, name = result.unavailable, optional.get(result.device.id)
        if (
            fault
            and name
            and all(twin.id in optional for twin in result.twins)
            and fault.code not in (Code.CANCELLED, Code.BUG)
        ):
            notes.append(Code.OPTIONAL_DEVICE_LEFT_OUT(device=name, fault=fault))
            if result.metrics:
                kept.append(result.model_copy(update={"state": State()}))
        else:
            kept.append(result)
    return (kept, notes) if kept else (results, [])
