"""The files that a program's arguments name, which a phone has only if they are resources."""

import os
import re
import stat
from collections.abc import Mapping, Sequence
from pathlib import Path

from devbench.suite import parse_resources

_WRITES = re.compile(r"-o|--?(\w+[-_])*(out|output|log)([-_]?(file|path|dir))?", re.IGNORECASE)
_EVERY_MACHINES_OWN = ("dev", "proc", "sys")


def with_placeholders(
    args: Sequence[str], declared: Mapping[str, str], program: Path
) -> tuple[list[str], dict[str, str]]:
    """Return `args` with `{NAME}` for each input file in them, and the resources to add."""
    resources = dict(declared)

    def placeholder(word: str, flag: str) -> str:
        for name, path in resources.items():
            if word and os.path.normpath(Path(path).absolute()) == os.path.abspath(word):  # noqa: PTH100
                return f"{{{name}}}"
        if not _is_input(word, flag, program):
            return word
        (name,) = parse_resources([f"{Path(word).absolute()}"])
        while name in resources or name == "payload":
            name += "_"
        resources[name] = word
        return f"{{{name}}}"

    rewritten = []
    for before, arg in zip(["", *args], args, strict=False):
        key, equals, value = ("", "", arg) if os.path.exists(arg) else arg.rpartition("=")  # noqa: PTH110
        flag = key or (before if before.startswith("-") and "=" not in before else "")
        words = [value] if os.path.exists(value) else value.split(",")  # noqa: PTH110
        rewritten.append(key + equals + ",".join(placeholder(word, flag) for word in words))
    return rewritten, {name: path for name, path in resources.items() if name not in declared}


def _is_input(word: str, flag: str, program: Path) -> bool:
    """Not what an earlier run wrote, nor a subcommand that is spelt like a folder."""
    if not os.path.exists(word) or _WRITES.fullmatch(flag) or "{" in word:  # noqa: PTH110
        return False
    path = Path(word).resolve()
    if path.parts[1:2] and path.parts[1] in _EVERY_MACHINES_OWN:
        return False
    if not path.is_dir():
        return path.is_file()
    holds_the_work = any(one.resolve().is_relative_to(path) for one in (Path(), program))
    is_scratch = path.stat().st_mode & stat.S_ISVTX
    return bool(flag or "/" in word) and not (holds_the_work or is_scratch)
