"""Why a program could not be started. The system's own errors mislead: a binary whose loader is
missing "does not exist".
"""

import platform
import re
import shutil
from pathlib import Path

_ELF_MACHINES = {3: "x86", 40: "arm", 62: "x86_64", 183: "arm64", 243: "riscv64"}
_MACH_O = (b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_LOADER = re.compile(rb"(/[\w./+-]*/(?:ld[\w.+-]*\.so[\d.]*|linker(?:64)?))\0")


def why_not_started(program: Path, search_path: str | None) -> str | None:
    """A phrase that follows "it"; None if nothing is seen to be wrong with the file."""
    try:
        with program.open("rb") as file:
            start = file.read(4096)
    except OSError as error:
        return f"could not be read at {program}: {error.strerror}"
    if start.startswith(b"#!"):
        return _script(start, search_path)
    if start.startswith(b"\x7fELF"):
        return _elf(start)
    if start.startswith(_MACH_O):
        return None if platform.system() == "Darwin" else _built_for("macOS or iOS")
    if start.startswith(b"MZ"):
        return _built_for("Windows")
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the program (check out with `lfs: true`)"
    return "is neither a program for this machine nor a script that starts with #!"


def _script(start: bytes, search_path: str | None) -> str | None:
    line = start[2:].partition(b"\n")[0].decode(errors="replace")
    if line.endswith("\r"):
        return "has Windows line ends, which spoil its #! line"
    words = [word for word in line.split() if not word.startswith("-") and "=" not in word]
    needed = words[:2] if words and Path(words[0]).name == "env" else words[:1]
    for interpreter in needed:
        if not shutil.which(interpreter, path=search_path):
            return f"needs the interpreter {interpreter}, which this machine lacks"
    return None


def _elf(start: bytes) -> str | None:
    number = int.from_bytes(start[18:20], "little")
    machine = _ELF_MACHINES.get(number, "another processor")
    found = _LOADER.search(start)
    loader = found[1].decode() if found else None
    if loader and loader.startswith("/system/"):
        return _built_for(f"Android on {machine}")
    if platform.system() != "Linux":
        return _built_for(f"Linux on {machine}")
    if _machine() in _ELF_MACHINES.values() and machine != _machine():
        return _built_for(machine)
    if loader and not Path(loader).exists():
        return f"needs the loader {loader}, which this machine lacks"
    return None


def _built_for(target: str) -> str:
    system = platform.system().replace("Darwin", "macOS")
    return f"is built for {target}, and this machine is {system} on {_machine()}"


def _machine() -> str:
    return platform.machine().replace("aarch64", "arm64")
