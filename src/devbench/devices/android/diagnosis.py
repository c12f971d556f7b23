"""Why a program could not be started. The shell's own errors mislead: a binary whose loader is
missing "does not exist".
"""

import re
from collections.abc import Callable, Sequence
from pathlib import Path

_ABIS = {3: "x86", 40: "armeabi-v7a", 62: "x86_64", 183: "arm64-v8a", 243: "riscv64"}
_LOADER = re.compile(rb"(/[\w./+-]*/(?:ld[\w.+-]*\.so[\d.]*|linker(?:64)?))\0")
_REBUILD = "build it with the Android NDK"


def why_not_started(
    program: Path, abis: Sequence[str], exists: Callable[[str], bool]
) -> str | None:
    """A phrase that follows "it"; None if nothing is seen to be wrong with the file."""
    try:
        with program.open("rb") as file:
            start = file.read(4096)
    except OSError:
        return None
    if start.startswith(b"#!"):
        return _script(start, exists)
    if start.startswith(b"\x7fELF"):
        return _elf(start, abis, exists)
    if start.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
        return f"is built for macOS or iOS ({_REBUILD})"
    if start.startswith(b"MZ"):
        return f"is built for Windows ({_REBUILD})"
    if start.startswith(b"version https://git-lfs"):
        return "is a Git LFS pointer, not the program (check out with `lfs: true`)"
    return None


def _script(start: bytes, exists: Callable[[str], bool]) -> str | None:
    line = start[2:].partition(b"\n")[0].decode(errors="replace").replace("\0", "")
    if line.endswith("\r"):
        return "has Windows line ends, which spoil its #! line"
    interpreter = next(iter(line.split()), None)
    if interpreter and not exists(interpreter):
        return f"needs the interpreter {interpreter}, which the phone lacks (use #!/system/bin/sh)"
    return None


def _elf(start: bytes, abis: Sequence[str], exists: Callable[[str], bool]) -> str | None:
    abi = _ABIS.get(int.from_bytes(start[18:20], "little"), "another processor")
    if abis and abi not in abis:
        return f"is built for the wrong ABI: {abi}, where the phone runs {', '.join(abis)}"
    found = _LOADER.search(start)
    if found and not exists(found[1].decode()):
        return f"needs the loader {found[1].decode()}, which the phone lacks ({_REBUILD})"
    return None
