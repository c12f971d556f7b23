"""What can be told of a program by looking at its file."""

import mmap
from dataclasses import dataclass
from pathlib import Path

_ABIS = {0x03: "x86", 0x28: "armeabi-v7a", 0x3E: "x86_64", 0xB7: "arm64-v8a", 0xF3: "riscv64"}


@dataclass(frozen=True)
class Program:
    abi: str | None
    """Android's name for the processor of an ELF file; None for any other file."""
    for_android: bool
    """It asks for Android's linker or shell. A static program may run there all the same."""
    libraries: list[Path]
    """Shared libraries nearby that it names, itself or through one another."""


def inspect(binary: Path) -> Program:
    with binary.open("rb") as file:
        start = file.read(4096)
    is_elf = start.startswith(b"\x7fELF")
    abi = _ABIS.get(int.from_bytes(start[18:20], "little")) if is_elf else None
    return Program(abi, b"/system/bin/" in start, _libraries(binary))


def _libraries(binary: Path) -> list[Path]:
    nearby = {
        path.name: path
        for folder in (binary.parent.parent / "lib", binary.parent)
        for pattern in ("*.so", "*.so.*", "*.dylib")
        for path in folder.glob(pattern)
        if path.is_file() and path != binary
    }
    needed = [binary]
    for user in needed:
        needed += [nearby.pop(name) for name in _names_in(user, list(nearby))]
    return sorted(needed[1:])


def _names_in(path: Path, names: list[str]) -> list[str]:
    """The loader's own list of what a file needs is among its NUL-terminated strings."""
    if not path.stat().st_size:
        return []
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        return [name for name in names if data.find(name.encode(errors="replace") + b"\0") >= 0]
