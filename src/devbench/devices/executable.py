"""What the first bytes of a file say of the program in it."""

import re
from dataclasses import dataclass
from pathlib import Path

_PROCESSORS = {3: "x86", 40: "arm", 62: "x86_64", 183: "arm64", 243: "riscv64"}
PROCESSORS = frozenset(_PROCESSORS.values())
_ABIS = {"arm": "armeabi-v7a", "arm64": "arm64-v8a"}
_LOADER = re.compile(rb"(/[\w./+-]*/(?:ld[\w.+-]*\.so[\d.]*|linker(?:64)?))\0")
APPLE = "macOS or iOS"


@dataclass(frozen=True)
class Executable:
    """The kind of program in a file. Each field is None for a file of another kind."""

    shebang: str | None = None
    """Of a script: what follows `#!`."""
    processor: str | None = None
    """Of an ELF file."""
    loader: str | None = None
    """Of an ELF file that is not static."""
    system: str | None = None
    """Of a program for a system that does not use ELF."""
    damage: str | None = None
    """Why it can run nowhere, as a phrase that follows "it"."""

    @property
    def abi(self) -> str | None:
        """Android's name for the processor."""
        return self.processor and _ABIS.get(self.processor, self.processor)

    @property
    def for_android(self) -> bool:
        """It asks for Android's linker or shell. A static program may run there all the same."""
        return (self.loader or self.shebang or "").startswith("/system/")


def examine(program: Path) -> Executable:
    with program.open("rb") as file:
        start = file.read(4096)
    if start.startswith(b"#!"):
        line = start[2:].partition(b"\n")[0].decode(errors="replace").replace("\0", "")
        damage = "has Windows line ends, which spoil its #! line" if line.endswith("\r") else None
        return Executable(shebang=line.strip(), damage=damage)
    if start.startswith(b"\x7fELF"):
        processor = _PROCESSORS.get(int.from_bytes(start[18:20], "little"), "another processor")
        found = _LOADER.search(start)
        return Executable(processor=processor, loader=found[1].decode() if found else None)
    if start.startswith((b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")):
        return Executable(system=APPLE)
    if start.startswith(b"MZ"):
        return Executable(system="Windows")
    if start.startswith(b"version https://git-lfs"):
        return Executable(
            damage="is a Git LFS pointer, not the program (check out with `lfs: true`)"
        )
    return Executable()
