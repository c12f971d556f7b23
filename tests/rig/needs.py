"""What a test needs from the machine. Each function returns it, or skips with the reason."""

import os
import socket
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]
SHARED = Path(os.environ.get("DEVBENCH_SAMPLES") or ROOT.parent / "shared")
NO_SHARED = "the outside samples are not in the folder that DEVBENCH_SAMPLES names"


def shared(path):
    """A file or folder of outside samples, captures or noise."""
    if not (SHARED / path).exists():
        pytest.skip(f"{NO_SHARED}: {path}")
    return SHARED / path


def isolation():
    """A network namespace of the tests' own, without which adb, adbd and act must not start."""
    if not os.environ.get("DEVBENCH_ISOLATED"):
        pytest.skip("needs a network namespace: run scripts/test on Linux, with user namespaces on")


def rig(part):
    """The folder that `tests/rig/setup/PART/setup.sh` filled."""
    folder = ROOT / ".rig" / part
    if not folder.with_suffix(".stamp").exists():
        missing = folder.with_suffix(".missing")
        reason = missing.read_text().strip() if missing.exists() else "run scripts/test"
        pytest.skip(f"the rig has no {part}: {reason}")
    return folder


def free_port():
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        return probe.getsockname()[1]
