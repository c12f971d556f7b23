"""What `devbench doctor` prints."""

import json
import shutil
import sys
import textwrap
from collections.abc import Sequence
from pathlib import Path

from devbench.cli.screen import say, show
from devbench.devices.findings import CheckResult
from devbench.jobs import doctor
from devbench.report import plain
from devbench.results.model import DeviceInfo
from devbench.system.errors import DevbenchError


def examine(selectors: Sequence[str], out: Path) -> int:
    """Print each finding as it is made, write the transcript, and return the exit status."""
    transcript = doctor.doctor(selectors, doctor.Watcher(_show_device, _show_finding))
    failed = [one.topic for device in transcript.devices for one in device.findings if one.fails]
    if failed:
        show(f"\nA run needs what is broken: {', '.join(dict.fromkeys(failed))}.\n")
    elif selectors or any(device.kind != "host" for device in transcript.devices):
        show("\nAll that every run needs is there.\n")
    else:
        show(
            "\nOnly the device `host` can be used: no phone is attached. On Android, allow USB "
            "debugging; on an iPhone, trust this Mac.\n"
        )
    try:
        doctor.save(transcript, out)
    except DevbenchError as error:
        say(f"warning: The transcript was not written: {error}")
    else:
        say(f"For a bug report, {out} has the transcript, with serials and names masked.")
    return int(bool(failed))


def replay(path: Path) -> int:
    """Print what the parsers make of a transcript. Return 1 if the file expects otherwise."""
    differs = False
    for device in doctor.load(path).devices:
        _show_line(f"{device.model}, {device.os}")
        understood = doctor.replay(device)
        for name in understood | device.understood:
            now, then = understood.get(name), device.understood.get(name)
            _show_line(f"  {name}: {json.dumps(now, ensure_ascii=False)}")
            if not _agrees(now, then):
                differs = True
                _show_line(f"    but the file has: {json.dumps(then, ensure_ascii=False)}")
    return int(differs)


def _agrees(now: object, then: object) -> bool:
    """A field that the file's release did not have yet is no difference."""
    if isinstance(now, dict) and isinstance(then, dict):
        return all(key in now and _agrees(now[key], value) for key, value in then.items())
    if isinstance(now, list) and isinstance(then, list):
        return len(now) == len(then) and all(map(_agrees, now, then))
    return now == then


def _show_device(info: DeviceInfo) -> None:
    show("\n")
    name = "This machine" if info.kind == "host" else info.label
    _show_line(", ".join(filter(None, [name, info.os, info.abi])))


def _show_finding(finding: CheckResult) -> None:
    start = f"  {finding.health:<7} {finding.topic:<18} "
    text = plain(f"{finding.detail} {finding.advice}")
    width = max(shutil.get_terminal_size().columns, 60) if sys.stdout.isatty() else sys.maxsize
    show(
        textwrap.fill(
            text,
            width,
            break_long_words=False,
            break_on_hyphens=False,
            initial_indent=start,
            subsequent_indent=" " * len(start),
        )
        + "\n"
    )


def _show_line(text: str) -> None:
    show(plain(text).rstrip() + "\n")
