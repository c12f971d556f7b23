"""Why a program could not be started. The system's own errors mislead: a binary whose loader is
missing "does not exist".
"""

import platform
import shutil
from pathlib import Path

from devbench.devices.executable import APPLE, PROCESSORS, Executable, examine


def why_not_started(program: Path, search_path: str | None) -> str | None:
    """A phrase that follows "it"; None if nothing is seen to be wrong with the file."""
    try:
        file = examine(program)
    except OSError as error:
        return f"could not be read at {program}: {error.strerror}"
    if file.damage:
        return file.damage
    if file.shebang is not None:
        return _script(file.shebang, search_path)
    if file.processor:
        return _elf(file)
    if file.system:
        native = file.system == APPLE and platform.system() == "Darwin"
        return None if native else _built_for(file.system)
    return "is neither a program for this machine nor a script that starts with #!"


def _script(shebang: str, search_path: str | None) -> str | None:
    words = [word for word in shebang.split() if not word.startswith("-") and "=" not in word]
    needed = words[:2] if words and Path(words[0]).name == "env" else words[:1]
    for interpreter in needed:
        if not shutil.which(interpreter, path=search_path):
            return f"needs the interpreter {interpreter}, which this machine lacks"
    return None


def _elf(file: Executable) -> str | None:
    if file.for_android:
        return _built_for(f"Android on {file.processor}")
    if platform.system() != "Linux":
        return _built_for(f"Linux on {file.processor}")
    if _machine() in PROCESSORS and file.processor != _machine():
        return _built_for(f"{file.processor}")
    if file.loader and not Path(file.loader).exists():
        return f"needs the loader {file.loader}, which this machine lacks"
    return None


def _built_for(target: str) -> str:
    system = platform.system().replace("Darwin", "macOS")
    return f"is built for {target}, and this machine is {system} on {_machine()}"


def _machine() -> str:
    return platform.machine().replace("aarch64", "arm64")
