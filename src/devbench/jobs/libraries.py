"""The shared libraries that must travel with a program."""

import mmap
from pathlib import Path


def libraries_near(binary: Path) -> list[Path]:
    """Those beside it, or in `../lib`, that it names, itself or through one another."""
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
