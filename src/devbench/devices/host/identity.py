"""What this machine is called in results."""

import hashlib
import platform
import re
import subprocess
from pathlib import Path

from devbench.results.model import DeviceInfo


def identify() -> DeviceInfo:
    """The id is a hash, as results are published and a machine's own id is not meant to be."""
    if platform.system() == "Darwin":
        registry = _ask("/usr/sbin/ioreg", "-rd1", "-c", "IOPlatformExpertDevice")
        machine = _find(r'"IOPlatformUUID" = "(.+)"', registry)
        processor = _ask("/usr/sbin/sysctl", "-n", "machdep.cpu.brand_string")
        system = f"macOS {platform.mac_ver()[0]}"
    else:
        machine = _read("/etc/machine-id")
        processor = _find(r"^(?:model name|Model)\s*: (.+)", _read("/proc/cpuinfo"))
        system = f"{platform.system()} {platform.release()}"
    model = " ".join(processor.split()) or platform.machine()
    # Hosted runners are clones of one image, id and all, on different processors.
    digest = hashlib.sha256(f"devbench {machine or platform.node()} {model}".encode()).hexdigest()
    return DeviceInfo(
        id=f"host-{digest[:8]}", model=model, kind="host", os=system, abi=platform.machine()
    )


def _find(pattern: str, text: str) -> str:
    found = re.search(pattern, text, re.MULTILINE)
    return found[1] if found else ""


def _read(path: str) -> str:
    try:
        return Path(path).read_text(errors="replace").strip()
    except OSError:
        return ""


def _ask(*argv: str) -> str:
    try:
        return subprocess.run(argv, capture_output=True, text=True, timeout=10).stdout.strip()
    except (OSError, subprocess.TimeoutExpired):
        return ""
