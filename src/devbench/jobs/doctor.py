"""Trying on each device all that a run will ask of it, and the transcript of that."""

import platform
from collections.abc import Callable, Sequence
from dataclasses import dataclass, replace
from importlib import import_module
from importlib.metadata import version
from pathlib import Path
from types import ModuleType

from pydantic import BaseModel, JsonValue, ValidationError

from devbench.devices import transcript
from devbench.devices.findings import Checklist, CheckResult, Limits
from devbench.devices.probing import REPORT_IT
from devbench.devices.protocol import DeviceError, Problem
from devbench.devices.selection import KINDS, PHONES, Inventory, Selector, Target
from devbench.devices.transcript import Exchange, Mask
from devbench.results.model import DeviceInfo, DeviceKind
from devbench.results.payload import PayloadKind
from devbench.results.stored import write_text
from devbench.suite.config import Config
from devbench.system.errors import DevbenchError, bug

_PAYLOADS: tuple[PayloadKind, ...] = ("binary", "app")
"""Between them, they run on every kind of device."""


class Examined(BaseModel):
    """One device's part of a transcript."""

    kind: DeviceKind
    model: str
    os: str | None
    findings: list[CheckResult]
    understood: dict[str, JsonValue] = {}
    """What the parsers made of `exchanges`. Corrected, it is what a test expects of them."""
    exchanges: list[Exchange]


class Transcript(BaseModel):
    devbench: str
    host: str
    devices: list[Examined]


@dataclass(frozen=True)
class Watcher:
    """Is told of each device, and then of each finding as it is made."""

    device: Callable[[DeviceInfo], None]
    finding: Callable[[CheckResult], None]


def doctor(selectors: Sequence[str], watcher: Watcher) -> Transcript:
    """Examine the devices one by one, so that none disturbs another's noise or push."""
    with transcript.listening() as heard:
        inventory = Inventory()
        targets = _targets(inventory, selectors)
        listings = [one.exchange() for one in heard if one.device == "host"]
        examined = []
        for target in targets:
            watcher.device(target.info)
            start = len(heard)
            findings = _examine(target, watcher.finding)
            # Most of what an iPhone tells is in its tool's listing.
            listing = listings if target.info.kind == "ios" else []
            examined.append((target, findings, listing + [one.exchange() for one in heard[start:]]))
    names = [name for one in inventory.seen for name in (one.info.id, one.address)]
    mask = Mask([*names, *(target.info.id for target in targets if target.info.id not in KINDS)])
    return Transcript(
        devbench=version("devbench-action"),
        host=f"{platform.system()} {platform.release()}, Python {platform.python_version()}",
        devices=[_masked(*each, mask) for each in examined],
    )


def save(written: Transcript, path: Path) -> None:
    if path.exists() and not path.is_file():
        raise DevbenchError(f"{path} is not a plain file. Name one with `--out`.")
    write_text(written.model_dump_json(indent=1) + "\n", path)


def load(path: Path) -> Transcript:
    try:
        return Transcript.model_validate_json(path.read_bytes())
    except ValidationError:
        raise DevbenchError(
            f"{path} is not a transcript. Give the file that `devbench doctor` wrote."
        ) from None


def replay(device: Examined) -> dict[str, JsonValue]:
    """Return what today's parsers make of a device's answers."""
    understood: dict[str, JsonValue] = _checkup(device.kind).replay(device.exchanges)
    return understood


def _targets(inventory: Inventory, selectors: Sequence[str]) -> list[Target]:
    """With no selectors: the host, every phone, and any tool that could not list its phones."""
    unlisted: list[DeviceKind] = []
    if not selectors:
        present = [kind for kind in KINDS if inventory.on_offer(kind)]
        unlisted = [kind for kind in PHONES if kind in inventory.problems]
        selectors = [kind for kind in KINDS if kind in present or kind in unlisted]
    selector = Selector(inventory, {}, ())
    found: dict[str, Target] = {}
    for payload in _PAYLOADS:
        for target in selector.choose(selectors, payload):
            found.setdefault(target.info.id, target)
    # A Mac that has only iPhones needs no adb.
    has_phones = any(one.info.kind in PHONES for one in inventory.seen)
    return [replace(one, optional=has_phones and id in unlisted) for id, one in found.items()]


def _examine(target: Target, tell: Callable[[CheckResult], None]) -> list[CheckResult]:
    findings, fields = Checklist(tell), Config.model_fields
    limits = Limits(fields["max_temperature"].default, fields["min_battery"].default)
    try:
        if target.problem:
            findings.ended_by(target.problem, vital=not target.optional)
        elif target.attached:
            _checkup(target.info.kind).examine(target.attached, limits, findings)
    except DeviceError as error:
        findings.ended_by(error.problem)
    except DevbenchError as error:
        findings.ended_by(Problem(str(error)))
    except Exception as error:  # A phone that breaks a parser is what the transcript is for.
        what, place = bug(error)
        findings.ended_by(Problem(f"This is a bug in devbench: {what} at {place}.", REPORT_IT))
    return findings.found


def _masked(
    target: Target, findings: list[CheckResult], exchanges: list[Exchange], mask: Mask
) -> Examined:
    exchanges = mask.exchanges(exchanges)
    device = Examined.model_validate(
        {
            "kind": target.info.kind,
            "model": mask.text(target.info.model),
            "os": target.info.os,
            "findings": [
                replace(one, detail=mask.text(one.detail), advice=mask.text(one.advice))
                for one in findings
            ],
            "exchanges": exchanges,
        }
    )
    try:
        device.understood = replay(device)
    except Exception as error:
        device.understood = {"bug": " at ".join(bug(error))}
    return device


def _checkup(kind: str | None) -> ModuleType:
    return import_module(f"devbench.devices.{kind}.checkup")
