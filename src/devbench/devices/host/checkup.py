"""`devbench doctor` on the host."""

import os
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

from devbench.devices import probing
from devbench.devices.findings import Checklist, Limits
from devbench.devices.host import energy
from devbench.devices.protocol import Attached, Preparation
from devbench.devices.transcript import Exchange


def examine(attached: Attached, limits: Limits, findings: Checklist) -> None:
    device = attached.connect()
    findings.begin("push")
    with tempfile.TemporaryDirectory() as folder, device.session(Preparation()):
        tried = probing.stage(device, probing.probe(Path(folder), "/bin/sh"), findings)
        tried.endings()
        tried.noise()
        findings.begin("pinning", vital=False)
        core = max(os.sched_getaffinity(0)) if sys.platform == "linux" else 0
        if notes := tried.loop(cpus=(core,)).notes:
            findings.absent(" ".join(notes), "The scheduler chooses the cores.")
        else:
            findings.fine(f"A launch runs on core {core}.")
        tried.counter("memory")
        tried.counter("instructions")
        tried.counter("energy", pause=energy.SHORTEST_SECONDS)
        tried.profiler()


def replay(exchanges: Sequence[Exchange]) -> dict[str, object]:
    """The host's programs are launched directly, and leave nothing to parse."""
    return {}
