"""Finding the shared libraries that a program loads, without running it."""

import mmap
import os
import re
from collections.abc import Callable, Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

_LIBRARY_NAME = re.compile(r".+\.(so(\..+)?|dylib)")
_ORIGIN = re.compile(r"\$ORIGIN|\$\{ORIGIN\}")


@dataclass(frozen=True)
class Linkage:
    """What an ELF file asks of the dynamic loader. It is empty for any other file."""

    needed: tuple[str, ...] = ()
    folders: tuple[str, ...] = ()
    """Its RUNPATH, or else its RPATH."""
    forced: bool = False
    """Whether those are an RPATH, which the loader searches before LD_LIBRARY_PATH."""


def linkage(path: Path) -> Linkage:
    with suppress(Exception), path.open("rb") as file:  # A damaged file can raise anything.
        if file.read(4) != b"\x7fELF":
            return Linkage()
        from elftools.elf.dynamic import DynamicSegment
        from elftools.elf.elffile import ELFFile

        segments = (s for s in ELFFile(file).iter_segments() if isinstance(s, DynamicSegment))
        tags = [vars(tag) for segment in segments for tag in segment.iter_tags()]
        needed, runpath, rpath = (
            [tag[key] for tag in tags if key in tag] for key in ("needed", "runpath", "rpath")
        )
        folders = tuple(filter(None, ":".join(runpath or rpath).split(":")))
        return Linkage(tuple(needed), folders, forced=not runpath)
    return Linkage()


def search_path(env: Mapping[str, str]) -> list[str]:
    """List the folders that a benchmark's own `env` has the loader search."""
    lists = (env.get(name, "") for name in ("LD_LIBRARY_PATH", "DYLD_LIBRARY_PATH"))
    return [folder for folders in lists for folder in folders.split(":") if folder]


def libraries_near(
    program: Path,
    *declared: Path,
    first: Sequence[Path] = (),
    moved: Callable[[Path], Path] = lambda folder: folder,
    wanted: Callable[[Path], bool] = lambda library: True,
) -> list[Path]:
    """List the further libraries that a program names, directly or through other libraries.

    They are looked for in `first`, along each file's run path, beside the program and in its
    `../lib`. `moved` gives a run path's place in this checkout, and `wanted` has the last word.
    """
    users = [program, *declared]
    last = [program.parent, program.parent.parent / "lib"]
    for user in users:
        folders = [*first, *map(moved, _run_path(user)), *last]
        nearby = {path.name: path for folder in reversed(folders) for path in _libraries_in(folder)}
        taken = {path.name for path in users}
        names = [name for name, path in nearby.items() if name not in taken and wanted(path)]
        users += [nearby[name] for name in _names_in(user, names)]
    return sorted(users[1 + len(declared) :])


def _run_path(user: Path) -> Iterator[Path]:
    asked = linkage(user)
    for origin in dict.fromkeys([user.parent, user.resolve().parent]):
        for folder in (*asked.folders, *(os.path.dirname(name) for name in asked.needed)):  # noqa: PTH120
            expanded = os.path.normpath(_ORIGIN.sub(str(origin).replace("\\", r"\\"), folder))
            if expanded.startswith("/"):
                yield Path(expanded)


def _libraries_in(folder: Path) -> list[Path]:
    with suppress(OSError):
        return [p for p in folder.iterdir() if _LIBRARY_NAME.fullmatch(p.name) and p.is_file()]
    return []


def _names_in(path: Path, names: list[str]) -> list[str]:
    """What a file needs, or opens by name, is among its NUL-terminated strings."""
    with (
        suppress(OSError, ValueError),  # It is unreadable, which hashing will say; or empty.
        path.open("rb") as file,
        mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data,
    ):
        return [name for name in names if data.find(os.fsencode(name) + b"\0") >= 0]
    return []
